/* Which files on disk the program has open, so that touching another one need not wait for a full collection.
 *
 * Settling can leave a doubt about whether an old object is dead (heap/mortal.h). That matters to the system only if
 * the object may hold the very file that is about to be touched. */
#include "modules/io/file.h"

#include "runtime/threads.h"

typedef struct OpenFiles {
    Dict *counts; /* of the open FileIO objects, by file_key */
} OpenFiles;

VM_STATE(OpenFiles, open_files)

/* Two files may share a key, which only makes for a needless collection. */
static Value file_key(dev_t device, ino_t inode)
{
    return small_int((int64_t)((inode ^ (uint64_t)device << 40) & SMALL_INT_MAX));
}

static int64_t open_count(Vm *vm, Value key)
{
    Dict *counts = open_files(vm)->counts;
    Value count = counts ? dict_get(vm, counts, key) : EMPTY;

    return count ? as_small_int(count) : 0;
}

void open_files_add(Vm *vm, FileIo *file)
{
    Value key = file_key(file->device, file->inode);

    if (!file->regular || !file->closes_fd)
        return;
    if (!open_files(vm)->counts)
        open_files(vm)->counts = dict_new(vm);
    dict_set(vm, open_files(vm)->counts, key, small_int(open_count(vm, key) + 1));
    file->is_counted = true;
}

void open_files_remove(Vm *vm, FileIo *file)
{
    if (!file->is_counted)
        return;
    file->is_counted = false;

    Value key = file_key(file->device, file->inode);
    int64_t count = open_count(vm, key) - 1;
    if (count)
        dict_set(vm, open_files(vm)->counts, key, small_int(count));
    else
        dict_pop(vm, open_files(vm)->counts, key);
}

void io_settle_path(Vm *vm, const char *path, Value subject)
{
    struct stat status;

    gc_settle(vm, STAKE_ACTION, subject);
    if (UNLIKELY(gc_has_doubts(vm, STAKE_RESOURCE)) && UNLOCKED(vm, vm->host->stat(vm->host, path, &status)) == 0 &&
        open_count(vm, file_key(status.st_dev, status.st_ino)))
        gc_settle_thoroughly(vm, STAKE_RESOURCE, subject);
}

/* A buffered stream above the file is in the middle of an operation, and so counts as a lock that was just taken. */
void open_files_settle(Vm *vm, const FileIo *file)
{
    LockRecord operation = {0};

    if (!file->is_counted || LIKELY(!gc_is_unsettled(vm, STAKE_RESOURCE) && !gc_has_doubts(vm, STAKE_RESOURCE)) ||
        open_count(vm, file_key(file->device, file->inode)) < 2)
        return;
    gc_note_locked(vm, &operation);
    gc_settle_thoroughly(vm, STAKE_RESOURCE, EMPTY);
    gc_note_unlocked(vm, &operation);
}
