/* Reading whole files, and the little that import needs to know about paths. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "object/builder.h"
#include "object/codec.h"
#include "runtime/import/internal.h"
#include "runtime/threads.h"

enum { READ_SIZE = 4096 };

bool read_descriptor(Vm *vm, int fd, Span *contents)
{
    const Host *host = vm->host;
    struct stat status;
    Builder builder;

    builder_start(&builder);
    if (host->fstat(host, fd, &status) == 0 && S_ISREG(status.st_mode))
        builder_reserve(vm, &builder, (size_t)status.st_size + READ_SIZE);
    for (;;) {
        char *room = builder_reserve(vm, &builder, builder.size ? 1 : READ_SIZE);
        ssize_t count = UNLOCKED(vm, host->read(host, fd, room, builder.capacity - builder.size));

        if (count == 0)
            break;
        if (count > 0)
            builder.size += (size_t)count;
        else if (errno == EINTR)
            vm_poll(vm);
        else
            return false;
    }
    static_assert(READ_SIZE > sizeof builder.small, "the contents must be in the heap");
    *contents = (Span){builder.data, builder.size};
    return true;
}

typedef struct OpenFile {
    Cleanup cleanup;
    int fd;
} OpenFile;

static void close_file(Vm *vm, Cleanup *cleanup)
{
    int error = errno;

    vm->host->close(vm->host, ((OpenFile *)cleanup)->fd);
    errno = error;
}

bool read_file(Vm *vm, Str *path, Span *contents)
{
    const char *text = str_to_os(vm, path);
    OpenFile file = {.fd = UNLOCKED(vm, vm->host->open(vm->host, text, O_RDONLY, 0))};

    if (file.fd < 0)
        return false;
    cleanup_push(vm, &file.cleanup, close_file);
    bool succeeded = read_descriptor(vm, file.fd, contents);
    cleanup_run(vm, &file.cleanup);
    return succeeded;
}

Str *path_parent(Vm *vm, Str *path)
{
    const char *slash = memrchr(path->data, '/', path->size);

    return str_cut(vm, path, 0, !slash ? 0 : slash == path->data ? 1 : (size_t)(slash - path->data));
}

Str *path_absolute(Vm *vm, Str *path)
{
    char folder[PATH_MAX];

    if ((path->size && path->data[0] == '/') || !vm->host->getcwd(vm->host, folder, sizeof folder))
        return path;

    Str *current = str_from_os(vm, folder, strlen(folder));
    if (path->size == 0 || str_equals_text(path, "."))
        return current;
    return str_format(vm, "%U%s%U", current, current->size > 1 ? "/" : "", path);
}

bool read_regular_file(Vm *vm, Str *path, Span *contents)
{
    struct stat status;

    return vm->host->stat(vm->host, str_to_os(vm, path), &status) == 0 && S_ISREG(status.st_mode) &&
           read_file(vm, path, contents);
}
