/* The fcntl module: control of descriptors and devices, and file locks. */
#include "modules/posix/posix.h"

#include "object/buffer.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>

/* A request's structure is copied to room of this size, as nothing says how much the system will write to it. */
enum { STRUCTURE_ROOM = 1024 };

static ssize_t call_fcntl(const Operands *call)
{
    return call->data ? fcntl(call->fd, call->flags, call->data) : fcntl(call->fd, call->flags, (int)call->number);
}

static ssize_t call_ioctl(const Operands *call)
{
    unsigned request = (unsigned)call->flags;
    return call->data ? ioctl(call->fd, request, call->data) : ioctl(call->fd, request, (int)call->number);
}

static Value control(Vm *vm, SystemCall *work, const char *name, const Arg *arg, bool in_place)
{
    int fd = descriptor_of(vm, arg[0].value);
    Value argument = arg[2].value;

    audit(vm, work == call_fcntl ? "fcntl.fcntl" : "fcntl.ioctl", ARGS(small_int(fd), small_int(INT_ARG(1)), argument));
    if (!is_str(argument) && !has_buffer(vm, argument))
        return small_int(
            check_result(vm, BLOCKING(vm, work, .fd = fd, .flags = INT_ARG(1), .number = to_int64(vm, argument))));

    Loans loans = {0};
    Span given = is_str(argument) ? (Span){(char *)as_str(argument)->data, as_str(argument)->size}
                                  : loans_take(vm, &loans, argument);
    if (given.size > STRUCTURE_ROOM && !in_place)
        raise_error(vm, EXC_ValueError, "%s string arg too long", name);
    char *copy = memcpy(heap_payload(vm, MAX(given.size, STRUCTURE_ROOM) + 1), given.data, given.size);
    ssize_t result = check_result(vm, BLOCKING(vm, work, .fd = fd, .flags = INT_ARG(1), .data = copy));
    if (in_place)
        memcpy(given.data, copy, given.size);
    loans_end(vm, &loans);
    return in_place ? small_int(result) : to_value(bytes_new(vm, copy, given.size));
}

static Value fcntl_fcntl(Vm *vm, Value module, const Arg *arg)
{
    return control(vm, call_fcntl, "fcntl", arg, false);
}

static bool is_writable_buffer(Vm *vm, Value value)
{
    return has_buffer(vm, value) && !buffer_glance(vm, value, BUFFER_FULL_READ_ONLY).read_only;
}

static Value fcntl_ioctl(Vm *vm, Value module, const Arg *arg)
{
    return control(vm, call_ioctl, "ioctl", arg, arg[3].flag && is_writable_buffer(vm, arg[2].value));
}

static ssize_t call_flock(const Operands *call)
{
    return flock(call->fd, call->flags);
}

static Value fcntl_flock(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "fcntl.flock", ARGS(arg[0].value, small_int(INT_ARG(1))));
    return none_unless_failed(vm, BLOCKING(vm, call_flock, .awaits = AWAITS_ANOTHER, .subject = module,
                                           .fd = descriptor_of(vm, arg[0].value), .flags = INT_ARG(1)));
}

static Value fcntl_lockf(Vm *vm, Value module, const Arg *arg)
{
    int fd = descriptor_of(vm, arg[0].value), command = INT_ARG(1);

    audit(vm, "fcntl.lockf",
          ARGS(small_int(fd), small_int(command), int_from_int64(vm, arg[2].index), int_from_int64(vm, arg[3].index),
               small_int(INT_ARG(4))));
    if (command != LOCK_UN && !(command & (LOCK_SH | LOCK_EX)))
        raise_error(vm, EXC_ValueError, "unrecognized lockf argument");
    struct flock lock = {
        .l_type = (short)(command == LOCK_UN  ? F_UNLCK
                          : command & LOCK_SH ? F_RDLCK
                                              : F_WRLCK),
        .l_len = arg[2].index,
        .l_start = arg[3].index,
        .l_whence = (short)arg[4].index,
    };
    return none_unless_failed(vm, BLOCKING(vm, call_fcntl, .awaits = AWAITS_ANOTHER, .subject = module, .fd = fd,
                                           .flags = command & LOCK_NB ? F_SETLK : F_SETLKW, .data = &lock));
}

static const Method functions[] = {
    {"fcntl(fd, cmd: int, arg = 0, /)", fcntl_fcntl,
     "Apply cmd to a descriptor. Given bytes, return them as the system left them."},
    {"ioctl(fd, request: index, arg = 0, mutate_flag: bool = True, /)", fcntl_ioctl,
     "Send a request to a device. A writable buffer is changed in place."},
    {"flock(fd, operation: int, /)", fcntl_flock, "Take or give up a lock on a whole file."},
    {"lockf(fd, cmd: int, len: index = 0, start: index = 0, whence: int = 0, /)", fcntl_lockf,
     "Take or give up a lock on part of a file."},
    {0},
};

// clang-format off
#define C(name) {#name, name}
static const IntConstant constants[] = {
    C(LOCK_SH), C(LOCK_EX), C(LOCK_NB), C(LOCK_UN), C(FD_CLOEXEC), C(FASYNC), C(F_DUPFD), C(F_DUPFD_CLOEXEC), C(F_GETFD),
    C(F_SETFD), C(F_GETFL), C(F_SETFL), C(F_GETLK), C(F_SETLK), C(F_SETLKW), C(F_OFD_GETLK), C(F_OFD_SETLK),
    C(F_OFD_SETLKW), C(F_GETOWN), C(F_SETOWN), C(F_GETSIG), C(F_SETSIG), C(F_RDLCK), C(F_WRLCK), C(F_UNLCK),
    C(F_GETLEASE), C(F_SETLEASE), C(F_GETPIPE_SZ), C(F_SETPIPE_SZ), C(F_ADD_SEALS), C(F_GET_SEALS), C(F_SEAL_SEAL),
    C(F_SEAL_SHRINK), C(F_SEAL_GROW), C(F_SEAL_WRITE), C(F_GETLK64), C(F_SETLK64), C(F_SETLKW64), C(F_EXLCK), C(F_SHLCK),
    C(F_GETOWN_EX), C(F_SETOWN_EX), C(F_OWNER_PGRP), C(F_OWNER_PID), C(F_OWNER_TID), C(F_NOTIFY), C(DN_ACCESS),
    C(DN_ATTRIB), C(DN_CREATE), C(DN_DELETE), C(DN_MODIFY), C(DN_MULTISHOT), C(DN_RENAME), C(LOCK_MAND), C(LOCK_READ),
    C(LOCK_WRITE), C(LOCK_RW),
    C(FICLONE), C(FICLONERANGE), C(F_GET_FILE_RW_HINT), C(F_GET_RW_HINT), C(F_SEAL_FUTURE_WRITE), C(F_SET_FILE_RW_HINT),
    C(F_SET_RW_HINT), C(RWH_WRITE_LIFE_EXTREME), C(RWH_WRITE_LIFE_LONG), C(RWH_WRITE_LIFE_MEDIUM),
    C(RWH_WRITE_LIFE_NONE), C(RWH_WRITE_LIFE_NOT_SET), C(RWH_WRITE_LIFE_SHORT),
    {0},
};
#undef C
// clang-format on

static void fcntl_populate(Vm *vm, Module *module)
{
    module_add_constants(vm, module, constants);
}

const ModuleSpec fcntl_module = {
    .name = "fcntl",
    .doc = "Control of descriptors and devices, and file locks.",
    .functions = functions,
    .populate = fcntl_populate,
};
