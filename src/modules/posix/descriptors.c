/* Calls on file descriptors. A new descriptor is never inherited unless that is asked for. */
#include "modules/posix/posix.h"

#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

static ssize_t call_openat(const Operands *call)
{
    return openat(call->fd, call->path, call->flags | O_CLOEXEC, (mode_t)call->number);
}

static Value posix_open(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "open", "path", 0);
    int directory = directory_descriptor(vm, arg[3].value);

    audit(vm, "open", ARGS(path.value, NONE, small_int(INT_ARG(1) | O_CLOEXEC)));
    int fd = directory == AT_FDCWD ? descriptor_open(vm, path.text, INT_ARG(1), (mode_t)arg[2].index)
                                   : NEW_DESCRIPTOR(vm, BLOCKING(vm, call_openat, .fd = directory, .path = path.text,
                                                                 .flags = INT_ARG(1), .number = arg[2].index));

    return small_int(path_check(vm, &path, fd));
}

static Value posix_close(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, UNLOCKED(vm, vm->host->close(vm->host, INT_ARG(0))));
}

static Value posix_closerange(Vm *vm, Value module, const Arg *arg)
{
    if (INT_ARG(1) > MAX(INT_ARG(0), 0))
        UNLOCKED(vm, (os_close_range(MAX(INT_ARG(0), 0), INT_ARG(1) - 1), 0));
    return NONE;
}

static Value posix_dup(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(vm, NEW_DESCRIPTOR(vm, fcntl(INT_ARG(0), F_DUPFD_CLOEXEC, 0))));
}

static Value posix_dup2(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(
        vm, UNLOCKED(vm, arg[2].flag ? dup2(INT_ARG(0), INT_ARG(1)) : dup3(INT_ARG(0), INT_ARG(1), O_CLOEXEC))));
}

static Value make_pipe(Vm *vm, int flags)
{
    int ends[2];

    check_result(vm, NEW_DESCRIPTOR(vm, pipe2(ends, flags)));
    return TUPLE(vm, small_int(ends[0]), small_int(ends[1]));
}

static Value posix_pipe(Vm *vm, Value module, const Arg *arg)
{
    return make_pipe(vm, O_CLOEXEC);
}

static Value posix_pipe2(Vm *vm, Value module, const Arg *arg)
{
    return make_pipe(vm, INT_ARG(0));
}

static Value posix_memfd_create(Vm *vm, Value module, const Arg *arg)
{
    const char *name = path_bytes(vm, path_from_value(vm, arg[0].value));
    return small_int(check_result(vm, NEW_DESCRIPTOR(vm, memfd_create(name, (unsigned)arg[1].index))));
}

static Bytes *room_to_read(Vm *vm, ptrdiff_t size)
{
    if (size < 0)
        raise_os_error(vm, EINVAL, EMPTY, EMPTY);
    return read_room_take(vm, (size_t)size);
}

static Value posix_read(Vm *vm, Value module, const Arg *arg)
{
    Bytes *room = room_to_read(vm, arg[1].index);
    return read_room_finish(
        vm, room, (size_t)check_result(vm, system_read(vm, INT_ARG(0), room->data, room->size, true, module)));
}

static Value posix_write(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(vm, system_write(vm, INT_ARG(0), arg[1].span->data, arg[1].span->size)));
}

static ssize_t call_pread(const Operands *call)
{
    return pread(call->fd, call->data, call->size, call->number);
}

static Value posix_pread(Vm *vm, Value module, const Arg *arg)
{
    Bytes *room = room_to_read(vm, arg[1].index);
    ssize_t count =
        BLOCKING(vm, call_pread, .fd = INT_ARG(0), .data = room->data, .size = room->size, .number = arg[2].index);

    return read_room_finish(vm, room, (size_t)check_result(vm, count));
}

static ssize_t call_pwrite(const Operands *call)
{
    return pwrite(call->fd, call->data, call->size, call->number);
}

static Value posix_pwrite(Vm *vm, Value module, const Arg *arg)
{
    const Span *span = arg[1].span;
    return small_int(check_result(vm, BLOCKING(vm, call_pwrite, .fd = INT_ARG(0), .data = span->data,
                                               .size = span->size, .number = arg[2].index)));
}

static ssize_t call_readv(const Operands *call)
{
    return os_stoppable_readv(call->stop, call->fd, call->data, call->size);
}

static ssize_t call_writev(const Operands *call)
{
    return os_stoppable_writev(call->stop, call->fd, call->data, call->size);
}

static Value transfer_pieces(Vm *vm, SystemCall *work, const Arg *arg, bool reads, int64_t offset, int flags)
{
    Loans loans = {0};
    size_t count;
    struct iovec *pieces = buffer_pieces(vm, &loans, arg[1].value, reads, &count);
    ssize_t size = check_result(
        vm, BLOCKING(vm, work, .fd = INT_ARG(0), .data = pieces, .size = count, .number = offset, .flags = flags));

    loans_end(vm, &loans);
    return small_int(size);
}

static Value posix_readv(Vm *vm, Value module, const Arg *arg)
{
    return transfer_pieces(vm, call_readv, arg, true, 0, 0);
}

static Value posix_writev(Vm *vm, Value module, const Arg *arg)
{
    return transfer_pieces(vm, call_writev, arg, false, 0, 0);
}

static ssize_t call_preadv(const Operands *call)
{
    return preadv2(call->fd, call->data, (int)call->size, call->number, call->flags);
}

static ssize_t call_pwritev(const Operands *call)
{
    return pwritev2(call->fd, call->data, (int)call->size, call->number, call->flags);
}

static Value posix_preadv(Vm *vm, Value module, const Arg *arg)
{
    return transfer_pieces(vm, call_preadv, arg, true, arg[2].index, INT_ARG(3));
}

static Value posix_pwritev(Vm *vm, Value module, const Arg *arg)
{
    return transfer_pieces(vm, call_pwritev, arg, false, arg[2].index, INT_ARG(3));
}

static ssize_t call_fallocate(const Operands *call)
{
    errno = posix_fallocate(call->fd, call->number, (off_t)call->size);
    return errno ? -1 : 0;
}

static Value posix_allocate(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(
        vm, BLOCKING(vm, call_fallocate, .fd = INT_ARG(0), .number = arg[1].index, .size = (size_t)arg[2].index));
}

static Value posix_advise(Vm *vm, Value module, const Arg *arg)
{
    errno = UNLOCKED(vm, posix_fadvise(INT_ARG(0), arg[1].index, arg[2].index, INT_ARG(3)));
    return none_unless_failed(vm, errno ? -1 : 0);
}

static ssize_t call_sync_all(const Operands *call)
{
    sync();
    return 0;
}

static Value posix_sync(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, BLOCKING(vm, call_sync_all));
}

static ssize_t call_sendfile(const Operands *call)
{
    return sendfile(call->fd, call->other_fd, call->data, call->size);
}

static Value posix_sendfile(Vm *vm, Value module, const Arg *arg)
{
    off_t offset = arg[2].value == NONE ? 0 : to_int64(vm, arg[2].value);
    ssize_t count = BLOCKING(vm, call_sendfile, .fd = INT_ARG(0), .other_fd = INT_ARG(1),
                             .data = arg[2].value == NONE ? NULL : &offset, .size = (size_t)arg[3].index);

    return small_int(check_result(vm, count));
}

static Value posix_lseek(Vm *vm, Value module, const Arg *arg)
{
    return int_from_int64(
        vm, check_result(vm, UNLOCKED(vm, vm->host->seek(vm->host, INT_ARG(0), arg[1].index, INT_ARG(2)))));
}

static ssize_t call_sync(const Operands *call)
{
    return call->flags ? fdatasync(call->fd) : call->host->sync(call->host, call->fd);
}

static Value posix_fsync(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, BLOCKING(vm, call_sync, .fd = descriptor_of(vm, arg[0].value)));
}

static Value posix_fdatasync(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, BLOCKING(vm, call_sync, .fd = descriptor_of(vm, arg[0].value), .flags = true));
}

static ssize_t call_lockf(const Operands *call)
{
    return lockf(call->fd, call->flags, call->number);
}

static Value posix_lockf(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "os.lockf", ARGS(small_int(INT_ARG(0)), small_int(INT_ARG(1)), int_from_int64(vm, arg[2].index)));
    return none_unless_failed(vm, BLOCKING(vm, call_lockf, .awaits = AWAITS_ANOTHER, .subject = module,
                                           .fd = INT_ARG(0), .flags = INT_ARG(1), .number = arg[2].index));
}

static Value posix_get_inheritable(Vm *vm, Value module, const Arg *arg)
{
    return bool_value(!(check_result(vm, fcntl(INT_ARG(0), F_GETFD)) & FD_CLOEXEC));
}

static Value posix_set_inheritable(Vm *vm, Value module, const Arg *arg)
{
    descriptor_set_inheritable(vm, INT_ARG(0), INT_ARG(1));
    return NONE;
}

static Value posix_get_blocking(Vm *vm, Value module, const Arg *arg)
{
    return bool_value(!(check_result(vm, fcntl(INT_ARG(0), F_GETFL)) & O_NONBLOCK));
}

static Value posix_set_blocking(Vm *vm, Value module, const Arg *arg)
{
    descriptor_set_blocking(vm, INT_ARG(0), arg[1].flag);
    return NONE;
}

static const Method functions[] = {
    {"open(path, flags: int, mode: int = 511, *, dir_fd = None)", posix_open, "Open a file and return its descriptor."},
    {"close(fd: int)", posix_close, "Close a descriptor."},
    {"closerange(fd_low: int, fd_high: int, /)", posix_closerange,
     "Close the descriptors in range(fd_low, fd_high), ignoring errors."},
    {"dup(fd: int, /)", posix_dup, "Return another descriptor for the same open file."},
    {"dup2(fd: int, fd2: int, inheritable: bool = True)", posix_dup2,
     "Make fd2 a copy of fd, closing it first if need be."},
    {"pipe()", posix_pipe, "Make a pipe, and return its reading and writing ends."},
    {"pipe2(flags: int, /)", posix_pipe2, "Make a pipe with O_NONBLOCK or O_CLOEXEC set."},
    {"memfd_create(name, flags: int = 1)", posix_memfd_create,
     "Return a descriptor for a new file that exists only in memory."},
    {"read(fd: int, length: index, /)", posix_read, "Read up to length bytes."},
    {"write(fd: int, data: buffer, /)", posix_write, "Write some of data, and return the count."},
    {"pread(fd: int, length: index, offset: index, /)", posix_pread, "Read at offset, without moving."},
    {"pwrite(fd: int, data: buffer, offset: index, /)", posix_pwrite, "Write at offset, without moving."},
    {"readv(fd: int, buffers, /)", posix_readv, "Read into several buffers in turn, and return the count."},
    {"writev(fd: int, buffers, /)", posix_writev, "Write several buffers in turn, and return the count."},
    {"preadv(fd: int, buffers, offset: index, flags: int = 0, /)", posix_preadv,
     "As readv, at offset and without moving."},
    {"pwritev(fd: int, buffers, offset: index, flags: int = 0, /)", posix_pwritev,
     "As writev, at offset and without moving."},
    {"posix_fallocate(fd: int, offset: index, length: index, /)", posix_allocate,
     "Set disk space aside for part of a file."},
    {"posix_fadvise(fd: int, offset: index, length: index, advice: int, /)", posix_advise,
     "Tell the system how part of a file will be used."},
    {"sync()", posix_sync, "Have all that was written to any file put on disk."},
    {"sendfile(out_fd: int, in_fd: int, offset, count: index)", posix_sendfile,
     "Copy up to count bytes from in_fd to out_fd."},
    {"lseek(fd: int, position: index, whence: int, /)", posix_lseek, "Move to position, counted as whence says."},
    {"fsync(fd)", posix_fsync, "Wait until the file is on disk."},
    {"fdatasync(fd)", posix_fdatasync, "Wait until the file's contents are on disk."},
    {"lockf(fd: int, command: int, length: index, /)", posix_lockf, "Take, test or give up a lock on part of a file."},
    {"get_inheritable(fd: int, /)", posix_get_inheritable,
     "Return whether the descriptor stays open in other programs."},
    {"set_inheritable(fd: int, inheritable: int, /)", posix_set_inheritable,
     "Set whether the descriptor stays open in other programs."},
    {"get_blocking(fd: int, /)", posix_get_blocking, "Return whether calls on the descriptor wait."},
    {"set_blocking(fd: int, blocking: bool, /)", posix_set_blocking, "Set whether calls on the descriptor wait."},
    {0},
};

void posix_add_descriptors(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
}
