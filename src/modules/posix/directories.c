/* listdir, scandir and DirEntry. */
#include "modules/posix/posix.h"

#include "heap/inspect.h"
#include "object/builder.h"
#include "os/system_host.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct Scan {
    Object object;
    Path path;
    bool is_being_read; /* by a thread that has given up the VM's lock */
    const Host *host;
    HostDirectory *directory; /* NULL once closed */
    size_t noted_size;
} Scan;

typedef struct Entry {
    Object object;
    Field name, path;
    Field statuses[2]; /* of the entry itself, and of what it links to; EMPTY until asked for */
    int directory;     /* what `path` is relative to */
    HostFileKind kind;
    uint64_t inode;
} Entry;

static const TypeSpec scan_spec, entry_spec;

static HostDirectory *open_directory(Scan *scan)
{
    if (scan->path.text)
        return scan->host->open_directory(scan->host, scan->path.text);

    int copy = fcntl(scan->path.fd, F_DUPFD_CLOEXEC, 0);
    HostDirectory *directory = copy < 0 ? NULL : os_host_adopt_directory(copy);
    if (copy >= 0 && !directory) {
        int error = errno;
        close(copy);
        errno = error;
    }
    return directory;
}

static Scan *scan_open(Vm *vm, Value argument, const char *function)
{
    Path path = path_parse(vm, argument, function, "path", PATH_OR_DESCRIPTOR | PATH_OR_NONE);
    Scan *scan = NEW(vm, scan_spec);

    audit(vm, strcmp(function, "listdir") == 0 ? "os.listdir" : "os.scandir", ARGS(path.value));
    scan->path = path;
    if (!path.text)
        path_descriptor(vm, &path);
    gc_touch(vm, scan);
    scan->host = path.text ? vm->host : &os_host;
    scan->directory = UNLOCKED(vm, open_directory(scan));
    if (!scan->directory && descriptors_reclaim(vm))
        scan->directory = UNLOCKED(vm, open_directory(scan));
    path_check(vm, &path, scan->directory ? 0 : -1);
    return scan;
}

static void scan_release(Vm *vm, Object *object)
{
    Scan *scan = (Scan *)object;

    if (scan->directory)
        scan->host->close_directory(scan->host, scan->directory);
    scan->directory = NULL;
    heap_note_outside_memory(vm, &scan->noted_size, 0);
}

static void scan_end(Vm *vm, Scan *scan)
{
    scan_release(vm, &scan->object);
    gc_cancel_finalizer(vm, scan);
}

static void scan_wait_for_reader(Vm *vm, const Scan *scan)
{
    while (scan->is_being_read)
        thread_wait(vm, scan, OS_NEVER);
}

/* Closes the directory at its end. */
static bool scan_step(Vm *vm, Scan *scan, HostEntry *entry)
{
    scan_wait_for_reader(vm, scan);
    if (!scan->directory)
        return false;
    scan->is_being_read = true;

    int result = UNLOCKED(vm, scan->host->read_directory(scan->host, scan->directory, entry)), error = errno;
    scan->is_being_read = false;
    thread_wake_all(vm, scan);
    if (result <= 0)
        scan_end(vm, scan);
    if (result < 0)
        raise_os_error(vm, error, scan->path.value, EMPTY);
    return result;
}

static Value posix_listdir(Vm *vm, Value module, const Arg *arg)
{
    Scan *scan = scan_open(vm, arg[0].value, "listdir");
    List *names = list_new(vm, 0);

    for (HostEntry entry; scan_step(vm, scan, &entry);)
        list_append(vm, names, path_like(vm, &scan->path, entry.name, strlen(entry.name)));
    return to_value(names);
}

static Value posix_scandir(Vm *vm, Value module, const Arg *arg)
{
    enum { LISTING_BUFFER_SIZE = 32 << 10 }; /* the C library's */
    Scan *scan = scan_open(vm, arg[0].value, "scandir");

    heap_note_outside_memory(vm, &scan->noted_size, LISTING_BUFFER_SIZE);
    gc_register_finalizer(vm, scan, STAKE_RESOURCE);
    return to_value(scan);
}

static Value joined_path(Vm *vm, const Path *parent, const char *name)
{
    Builder path;

    builder_start(&path);
    if (parent->text)
        builder_add_text(vm, &path, parent->text);
    if (path.size && path.data[path.size - 1] != '/')
        builder_add_byte(vm, &path, '/');
    builder_add_text(vm, &path, name);
    return path_like(vm, parent, path.data, path.size);
}

static Value scan_next(Vm *vm, Value self)
{
    Scan *scan = (Scan *)self;
    HostEntry found;

    if (!scan_step(vm, scan, &found))
        return EMPTY;
    Entry *entry = NEW(vm, entry_spec);
    gc_set(vm, entry, name, path_like(vm, &scan->path, found.name, strlen(found.name)));
    gc_set(vm, entry, path, joined_path(vm, &scan->path, found.name));
    entry->directory = scan->path.text ? AT_FDCWD : scan->path.fd;
    entry->kind = found.kind;
    entry->inode = found.inode;
    return to_value(entry);
}

static Value scan_close(Vm *vm, Value self, const Arg *arg)
{
    scan_wait_for_reader(vm, (Scan *)self);
    scan_end(vm, (Scan *)self);
    return NONE;
}

static Value scan_enter(Vm *vm, Value self, const Arg *arg)
{
    return self;
}

static void scan_finalize(Vm *vm, Value self)
{
    if (!((Scan *)self)->directory || ((Scan *)self)->is_being_read) /* by a daemon thread, at exit */
        return;
    scan_release(vm, as_object(self));
    warn(vm, EXC_ResourceWarning, 1, "unclosed scandir iterator %R", self);
}

static const TypeSpec scan_spec = {
    .name = "posix.ScandirIterator",
    .size = sizeof(Scan),
    .flags = TYPE_FINALIZES_ON_REQUEST,
    .traced = TRACED(Scan, path.value, path.text),
    .release = scan_release,
    .slots = {.iter = iter_self, .next = scan_next, .finalize = scan_finalize},
    .methods =
        (const Method[]){{"close()", scan_close}, {"__enter__()", scan_enter}, {"__exit__(*args)", scan_close}, {0}},
};

/* ---- DirEntry ---- */

/* EMPTY, with errno, if the system can't say. */
static Value entry_status(Vm *vm, Entry *entry, bool follow)
{
    struct stat status;

    follow &= entry->kind == HOST_SYMLINK || entry->kind == HOST_UNKNOWN;
    if (!entry->statuses[follow] &&
        path_status(vm, entry->directory, path_bytes(vm, entry->path), follow, &status) == 0)
        gc_store(vm, entry, &entry->statuses[follow], stat_result_new(vm, &status));
    return entry->statuses[follow];
}

static Value entry_stat(Vm *vm, Value self, const Arg *arg)
{
    Value status = entry_status(vm, (Entry *)self, arg[0].flag);

    if (!status)
        raise_os_error(vm, errno, ((Entry *)self)->path, EMPTY);
    return status;
}

static Value entry_is(Vm *vm, Value self, HostFileKind kind, mode_t format, bool follow)
{
    Entry *entry = (Entry *)self;

    if (entry->kind != HOST_UNKNOWN && !(follow && entry->kind == HOST_SYMLINK))
        return bool_value(entry->kind == kind);
    Value status = entry_status(vm, entry, follow);
    if (!status && errno != ENOENT)
        raise_os_error(vm, errno, entry->path, EMPTY);
    return bool_value(status && (as_small_int(as_tuple(status)->items[0]) & S_IFMT) == format);
}

static Value entry_is_dir(Vm *vm, Value self, const Arg *arg)
{
    return entry_is(vm, self, HOST_DIRECTORY, S_IFDIR, arg[0].flag);
}

static Value entry_is_file(Vm *vm, Value self, const Arg *arg)
{
    return entry_is(vm, self, HOST_FILE, S_IFREG, arg[0].flag);
}

static Value entry_is_symlink(Vm *vm, Value self, const Arg *arg)
{
    return entry_is(vm, self, HOST_SYMLINK, S_IFLNK, false);
}

static Value entry_is_junction(Vm *vm, Value self, const Arg *arg)
{
    return FALSE;
}

static Value entry_inode(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, ((Entry *)self)->inode);
}

static Value entry_fspath(Vm *vm, Value self, const Arg *arg)
{
    return ((Entry *)self)->path;
}

static Value entry_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "<DirEntry %R>", ((Entry *)self)->name));
}

static const Method entry_methods[] = {
    {"stat(*, follow_symlinks: bool = True)", entry_stat, "Describe the file. The answer is kept."},
    {"is_dir(*, follow_symlinks: bool = True)", entry_is_dir, "Return whether this is a directory."},
    {"is_file(*, follow_symlinks: bool = True)", entry_is_file, "Return whether this is an ordinary file."},
    {"is_symlink()", entry_is_symlink, "Return whether this is a symbolic link."},
    {"is_junction()", entry_is_junction, "Return False: only Windows has junctions."},
    {"inode()", entry_inode, "Return the file's inode number."},
    {"__fspath__()", entry_fspath},
    {0},
};

static const TypeSpec entry_spec = {
    .name = "posix.DirEntry",
    .size = sizeof(Entry),
    .flags = TYPE_GENERIC,
    .traced = TRACED(Entry, name, statuses[1]),
    .slots = {.repr = entry_repr},
    .methods = entry_methods,
    .members = (const Member[]){{"name", offsetof(Entry, name)}, {"path", offsetof(Entry, path)}, {0}},
};

static const Method functions[] = {
    {"listdir(path = None)", posix_listdir, "Return the names in a directory, in no particular order."},
    {"scandir(path = None)", posix_scandir, "Return an iterator over a directory that gives a DirEntry for each name."},
    {0},
};

void posix_add_directories(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
    module_add(vm, module, "DirEntry", to_value(type_from_spec(vm, &entry_spec)));
}
