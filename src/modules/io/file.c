/* FileIO: a file descriptor, with no buffer. */
#include "modules/io/file.h"
#include "object/shape.h"

#include "object/gate.h"
#include "runtime/sys.h"
#include "runtime/threads.h"
#include "runtime/warnings.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static FileIo *open_file(Vm *vm, Value self)
{
    FileIo *file = (FileIo *)self;

    if (!file->is_open)
        raise_error(vm, EXC_ValueError, "I/O operation on closed file");
    return file;
}

static FileIo *readable_file(Vm *vm, Value self)
{
    if (!open_file(vm, self)->readable)
        raise_unsupported_operation(vm, "File not open for reading");
    return (FileIo *)self;
}

static FileIo *writable_file(Vm *vm, Value self)
{
    if (!open_file(vm, self)->writable)
        raise_unsupported_operation(vm, "File not open for writing");
    return (FileIo *)self;
}

static int close_descriptor(Vm *vm, FileIo *file)
{
    bool owned = file->is_open && file->closes_fd;

    file->is_open = false;
    open_files_remove(vm, file);
    object_note_closed(vm, &file->object);
    return owned ? UNLOCKED(vm, vm->host->close(vm->host, file->fd)) : 0;
}

/* Sets what the file may do, and gives the flags for open. */
static int apply_mode(Vm *vm, FileIo *file, const char *mode)
{
    int kinds = 0, pluses = 0;
    char kind = 0;

    for (const char *at = mode; *at; at++) {
        if (strchr("rwxa", *at)) {
            kind = *at;
            kinds++;
        } else if (*at == '+') {
            pluses++;
        } else if (*at != 'b') {
            raise_error(vm, EXC_ValueError, "invalid mode: %s", mode);
        }
    }
    if (kinds != 1 || pluses > 1)
        raise_error(vm, EXC_ValueError, "Must have exactly one of create/read/write/append mode and at most one plus");
    file->readable = kind == 'r' || pluses;
    file->writable = kind != 'r' || pluses;
    file->created = kind == 'x';
    file->appending = kind == 'a';

    int access = pluses ? O_RDWR : file->readable ? O_RDONLY : O_WRONLY;
    int creation = kind == 'r' ? 0 : O_CREAT | (kind == 'w' ? O_TRUNC : kind == 'x' ? O_EXCL : O_APPEND);
    return access | creation | O_CLOEXEC;
}

static int open_by_name(Vm *vm, Value name, int flags, Value opener)
{
    const char *path = path_bytes(vm, path_from_value(vm, name));

    if (opener == NONE) {
        io_settle_path(vm, path, EMPTY);
        int fd = descriptor_open(vm, path, flags, 0666);
        if (fd < 0)
            raise_os_error(vm, errno, name, EMPTY);
        return fd;
    }
    Value result = CALL(vm, opener, name, small_int(flags));
    if (!is_int(result))
        raise_error(vm, EXC_TypeError, "expected integer from opener");
    int fd = to_c_int(vm, result);
    if (fd < 0)
        raise_error(vm, EXC_ValueError, "opener returned %d", fd);
    if (!is_sandboxed(vm)) /* There, the number may be another's, and none of its own is inherited. */
        descriptor_set_inheritable(vm, fd, false);
    return fd;
}

/* Undoes an __init__ that fails once it has a descriptor. One that it was given stays open. */
typedef struct Opening {
    Cleanup cleanup;
    FileIo *file;
    bool opened_here;
} Opening;

static void abandon_opening(Vm *vm, Cleanup *cleanup)
{
    Opening *opening = (Opening *)cleanup;

    opening->file->closes_fd = opening->opened_here;
    close_descriptor(vm, opening->file);
}

static void inspect_file(Vm *vm, FileIo *file, Value name)
{
    struct stat status = {0};

    if (UNLOCKED(vm, vm->host->fstat(vm->host, file->fd, &status)) < 0 && errno == EBADF)
        raise_errno(vm);
    if (S_ISDIR(status.st_mode))
        raise_os_error(vm, EISDIR, name, EMPTY);
    file->regular = S_ISREG(status.st_mode);
    file->seekable = 0;
    file->block_size = status.st_blksize > 1 ? (size_t)status.st_blksize : DEFAULT_BUFFER_SIZE;
    file->size_estimate = file->regular ? (size_t)status.st_size : 0;
    file->device = status.st_dev;
    file->inode = status.st_ino;
}

static void initialize(Vm *vm, FileIo *file, Value name, const char *mode, bool closes_fd, Value opener)
{
    int64_t number = -1;

    check_result(vm, close_descriptor(vm, file));
    if (is_bool(name))
        warn(vm, EXC_RuntimeWarning, 1, "bool is used as a file descriptor");
    bool is_descriptor = has_index(vm, name) && int_to_int64(to_index(vm, name), &number) && number == (int)number;
    if (is_descriptor && number < 0)
        raise_error(vm, EXC_ValueError, "negative file descriptor");
    int flags = apply_mode(vm, file, mode);
    audit(vm, "open", ARGS(name, to_value(str_from_text(vm, mode)), small_int(flags)));
    if (!is_descriptor && !closes_fd)
        raise_error(vm, EXC_ValueError, "Cannot use closefd=False with file name");

    Opening opening = {.file = file, .opened_here = !is_descriptor};
    file->fd = is_descriptor ? (int)number : open_by_name(vm, name, flags, opener);
    file->is_open = true;
    file->closes_fd = closes_fd;
    cleanup_push(vm, &opening.cleanup, abandon_opening);
    gc_register_finalizer(vm, file, stake_of_file(file));
    inspect_file(vm, file, name);
    open_files_add(vm, file);
    if (as_native_file(vm, to_value(file)))
        instance_set(vm, &file->object, NAME("name"), name);
    else
        set_attr(vm, to_value(file), NAME("name"), name);
    if (file->appending && vm->host->seek(vm->host, file->fd, 0, SEEK_END) < 0 && errno != ESPIPE)
        raise_errno(vm);
    cleanup_pop(vm, &opening.cleanup);
}

FileIo *file_io_new(Vm *vm, Value name, const char *mode, bool closes_fd, Value opener)
{
    FileIo *file = NEW(vm, file_io_spec);

    initialize(vm, file, name, mode, closes_fd, opener);
    return file;
}

static Value file_init(Vm *vm, Value self, const Arg *arg)
{
    initialize(vm, (FileIo *)self, arg[0].value, arg[1].text, arg[2].flag, arg[3].value);
    return NONE;
}

static ssize_t check_transfer(Vm *vm, ssize_t count)
{
    return count < 0 && errno == EAGAIN ? -1 : check_result(vm, count);
}

ssize_t file_io_read(Vm *vm, FileIo *file, void *data, size_t size)
{
    open_files_settle(vm, file);
    return check_transfer(vm,
                          system_read(vm, readable_file(vm, to_value(file))->fd, data, size, !file->regular, EMPTY));
}

ssize_t file_io_write(Vm *vm, FileIo *file, const void *data, size_t size)
{
    open_files_settle(vm, file);
    return check_transfer(vm, system_write(vm, writable_file(vm, to_value(file))->fd, data, size));
}

int64_t file_io_seek(Vm *vm, FileIo *file, int64_t offset, int whence)
{
    int fd = open_file(vm, to_value(file))->fd;

    return check_result(vm, UNLOCKED(vm, vm->host->seek(vm->host, fd, offset, whence)));
}

static Value count_or_none(ssize_t count)
{
    return count < 0 ? NONE : small_int(count);
}

/* What is likely to be left of the file, and one byte more, which finds the end with no need to grow. */
static size_t room_for_the_rest(Vm *vm, FileIo *file)
{
    size_t size = file->size_estimate;

    if (size > 8 * DEFAULT_BUFFER_SIZE) {
        off_t position = vm->host->seek(vm->host, file->fd, 0, SEEK_CUR);
        size -= MIN((size_t)MAX(position, 0), size);
    }
    return size ? size + 1 : DEFAULT_BUFFER_SIZE;
}

static Value file_readall(Vm *vm, Value self, const Arg *arg)
{
    FileIo *file = readable_file(vm, self);
    Bytes *all = read_room_take(vm, MAX(room_for_the_rest(vm, file), 2));
    size_t size = 0;
    ssize_t count;

    while ((count = file_io_read(vm, file, all->data + size, all->size - size)) > 0) {
        size += (size_t)count;
        if (size == all->size)
            all = bytes_grow(vm, all, size, size + DEFAULT_BUFFER_SIZE);
        vm_poll(vm);
    }
    return count < 0 && !size ? NONE : read_room_finish(vm, all, size);
}

static Value file_read(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t size = stream_size_argument(vm, arg[0].value);
    FileIo *file = readable_file(vm, self);

    if (size < 0)
        return file_readall(vm, self, NULL);
    Bytes *room = read_room_take(vm, (size_t)size);
    ssize_t count = file_io_read(vm, file, room->data, room->size);
    return count < 0 ? NONE : read_room_finish(vm, room, (size_t)count);
}

static Value file_readinto(Vm *vm, Value self, const Arg *arg)
{
    return count_or_none(file_io_read(vm, (FileIo *)self, arg[0].span->data, arg[0].span->size));
}

static Value file_write_method(Vm *vm, Value self, const Arg *arg)
{
    ssize_t count = file_io_write(vm, (FileIo *)self, arg[0].span->data, arg[0].span->size);

    if ((size_t)count < arg[0].span->size)
        vm_poll(vm); /* A signal may be what cut the write short. */
    return count_or_none(count);
}

static Value file_seek(Vm *vm, Value self, const Arg *arg)
{
    FileIo *file = open_file(vm, self);
    return int_from_int64(vm, file_io_seek(vm, file, to_int64(vm, arg[0].value), (int)arg[1].index));
}

static Value file_tell(Vm *vm, Value self, const Arg *arg)
{
    return int_from_int64(vm, file_io_seek(vm, (FileIo *)self, 0, SEEK_CUR));
}

static Value file_truncate(Vm *vm, Value self, const Arg *arg)
{
    FileIo *file = writable_file(vm, self);
    int64_t size = arg[0].value == NONE ? file_io_seek(vm, file, 0, SEEK_CUR) : to_int64(vm, arg[0].value);

    int fd = open_file(vm, self)->fd;
    check_result(vm, UNLOCKED(vm, vm->host->truncate(vm->host, fd, size)));
    file->size_estimate = MIN(file->size_estimate, (size_t)size);
    return int_from_int64(vm, size);
}

static Value file_close(Vm *vm, Value self, const Arg *arg)
{
    Value error = EMPTY;

    if (((FileIo *)self)->is_open)
        stream_try(vm, self, NAME("flush"), NO_ARGS, &error);
    if (close_descriptor(vm, (FileIo *)self) < 0) {
        int number = errno;
        raise_in_turn(vm, error,
                      exception_new(vm, EXC_OSError, ARGS(small_int(number), os_text(vm, strerror(number)))));
    }
    raise_in_turn(vm, error, EMPTY);
    return NONE;
}

static Value file_flush(Vm *vm, Value self, const Arg *arg)
{
    if (!((FileIo *)self)->is_open)
        raise_closed_file(vm);
    return NONE;
}

bool file_io_can(Vm *vm, FileIo *file, Ability ability)
{
    open_file(vm, to_value(file));
    if (ability != CAN_SEEK)
        return ability == CAN_READ ? file->readable : file->writable;
    if (!file->seekable)
        file->seekable = vm->host->seek(vm->host, file->fd, 0, SEEK_CUR) >= 0 ? 1 : -1;
    return file->seekable > 0;
}

static Value file_seekable(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(file_io_can(vm, (FileIo *)self, CAN_SEEK));
}

static Value file_readable(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(open_file(vm, self)->readable);
}

static Value file_writable(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(open_file(vm, self)->writable);
}

static Value file_fileno(Vm *vm, Value self, const Arg *arg)
{
    return small_int(open_file(vm, self)->fd);
}

static Value file_isatty(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(vm->host->is_terminal(vm->host, open_file(vm, self)->fd));
}

static void give_warning(Vm *vm, void *source)
{
    if (!warning_is_surely_ignored(vm, EXC_ResourceWarning))
        warn(vm, EXC_ResourceWarning, 1, "unclosed file %R", to_value(source));
}

void file_io_warn_unclosed(Vm *vm, FileIo *file, Value source)
{
    Value error = file->is_open && file->closes_fd ? protect(vm, give_warning, source) : EMPTY;

    if (error && exception_is(vm, error, EXC_Warning))
        report_unraisable(vm, error, NULL, to_value(file));
}

static Value file_dealloc_warn(Vm *vm, Value self, const Arg *arg)
{
    file_io_warn_unclosed(vm, (FileIo *)self, arg[0].value);
    return NONE;
}

static Value file_closed(Vm *vm, Value self)
{
    return bool_value(!((FileIo *)self)->is_open);
}

static Value file_mode(Vm *vm, Value self)
{
    FileIo *file = (FileIo *)self;
    int kind = file->created ? 'x' : file->appending ? 'a' : file->readable ? 'r' : 'w';

    return to_value(str_format(vm, "%cb%s", kind, file->readable && file->writable ? "+" : ""));
}

static Value write_repr(Vm *vm, Value self)
{
    FileIo *file = (FileIo *)self;

    if (!file->is_open)
        return to_value(str_format(vm, "<%T [closed]>", self));
    Value name = get_attr_optional(vm, self, NAME("name"));
    return to_value(str_format(vm, "<%T %s=%R mode=%R closefd=%R>", self, name ? "name" : "fd",
                               name ? name : small_int(file->fd), file_mode(vm, self), bool_value(file->closes_fd)));
}

static Value file_repr(Vm *vm, Value self)
{
    return stream_repr(vm, self, write_repr);
}

static const Method file_methods[] = {
    {"read(size = -1, /)", file_read, "Read up to size bytes with one system call; None if it would block."},
    {"readall()", file_readall, "Read to the end of the file; None if it would block at once."},
    {"readinto(buffer: writable, /)", file_readinto, "Read into buffer with one system call, and return the count."},
    {"write(b: buffer, /)", file_write_method, "Write some of b with one system call, and return the count."},
    {"seek(pos, whence: int = 0, /)", file_seek, "Move to pos, counted as whence says, and return the new position."},
    {"tell()", file_tell, "Return the present position."},
    {"truncate(size = None, /)", file_truncate, "Cut the file to size bytes, by default at the present position."},
    {"flush()", file_flush, "Do nothing, as nothing is buffered."},
    {"close()", file_close, "Close the file. Closing it again does nothing."},
    {"seekable()", file_seekable, "Return whether seek and tell work."},
    {"readable()", file_readable, "Return whether the file was opened for reading."},
    {"writable()", file_writable, "Return whether the file was opened for writing."},
    {"fileno()", file_fileno, "Return the file descriptor."},
    {"isatty()", file_isatty, "Return whether the file is a terminal."},
    {"_dealloc_warn(source, /)", file_dealloc_warn},
    {"__getstate__()", stream_refuse_pickling},
    {0},
};

static const Accessor file_accessors[] = {
    {"closed", file_closed, NULL, "Whether the file is closed."},
    {"mode", file_mode, NULL, "How the file was opened."},
    {0},
};

static const Member file_members[] = {
    {"closefd", offsetof(FileIo, closes_fd), MEMBER_BOOL, "Whether close() closes the descriptor."},
    {"_blksize", offsetof(FileIo, block_size), MEMBER_INDEX},
    {0},
};

const TypeSpec file_io_spec = {
    .name = "_io.FileIO",
    .base = &raw_base_spec,
    .size = sizeof(FileIo),
    .flags = FILE_FLAGS,
    .init = {"FileIO(file, mode: text = 'r', closefd: bool = True, opener = None)", file_init,
             "An unbuffered file, by name or descriptor."},
    .slots = {.repr = file_repr},
    .methods = file_methods,
    .accessors = file_accessors,
    .members = file_members,
};
