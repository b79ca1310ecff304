/* The calls that only Linux has: event and timer descriptors, copies inside the kernel, extended attributes and
 * namespaces. */
#include "modules/posix/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <linux/memfd.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/timerfd.h>
#include <sys/xattr.h>
#include <unistd.h>

/* ---- Event and timer descriptors ---- */

static uint64_t to_counter(Vm *vm, Value value, uint64_t largest)
{
    Value number = to_index(vm, value);
    uint64_t counter;

    if (int_sign(number) < 0)
        raise_error(vm, EXC_ValueError, "value must be positive");
    if (!int_to_uint64(number, &counter) || counter > largest)
        raise_error(vm, EXC_OverflowError, "Python int too large for the counter");
    return counter;
}

static Value posix_eventfd(Vm *vm, Value module, const Arg *arg)
{
    unsigned first = (unsigned)to_counter(vm, arg[0].value, UINT32_MAX);

    return small_int(check_result(vm, NEW_DESCRIPTOR(vm, eventfd(first, INT_ARG(1)))));
}

static Value posix_eventfd_read(Vm *vm, Value module, const Arg *arg)
{
    uint64_t counter = 0;

    check_result(vm, system_read(vm, descriptor_of(vm, arg[0].value), &counter, sizeof counter, true, module));
    return int_from_uint64(vm, counter);
}

static Value posix_eventfd_write(Vm *vm, Value module, const Arg *arg)
{
    uint64_t counter = to_counter(vm, arg[1].value, UINT64_MAX);

    return none_unless_failed(vm, system_write(vm, descriptor_of(vm, arg[0].value), &counter, sizeof counter));
}

static Value posix_timerfd_create(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(vm, NEW_DESCRIPTOR(vm, timerfd_create(INT_ARG(0), INT_ARG(1) | TFD_CLOEXEC))));
}

static Value duration_value(Vm *vm, struct timespec time, bool in_nanoseconds)
{
    return in_nanoseconds ? int_from_int64(vm, time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec)
                          : float_new(vm, (double)time.tv_sec + (double)time.tv_nsec * 1e-9);
}

/* Reads the timer, and sets it if there is a setting. */
static Value swap_timer(Vm *vm, const Arg *arg, const struct itimerspec *setting, bool in_nanoseconds)
{
    int fd = descriptor_of(vm, arg[0].value);
    struct itimerspec old;

    check_result(vm, setting ? timerfd_settime(fd, INT_ARG(1), setting, &old) : timerfd_gettime(fd, &old));
    return TUPLE(vm, duration_value(vm, old.it_value, in_nanoseconds),
                 duration_value(vm, old.it_interval, in_nanoseconds));
}

static Value posix_timerfd_gettime(Vm *vm, Value module, const Arg *arg)
{
    return swap_timer(vm, arg, NULL, false);
}

static Value posix_timerfd_gettime_ns(Vm *vm, Value module, const Arg *arg)
{
    return swap_timer(vm, arg, NULL, true);
}

static Value posix_timerfd_settime(Vm *vm, Value module, const Arg *arg)
{
    return swap_timer(vm, arg, &(struct itimerspec){to_timespec(vm, arg[3].value), to_timespec(vm, arg[2].value)},
                      false);
}

static Value posix_timerfd_settime_ns(Vm *vm, Value module, const Arg *arg)
{
    struct itimerspec setting = {timespec_from_nanoseconds(arg[3].index), timespec_from_nanoseconds(arg[2].index)};

    return swap_timer(vm, arg, &setting, true);
}

/* ---- Copies inside the kernel ---- */

static ssize_t call_copy_file_range(const Operands *call)
{
    return copy_file_range(call->fd, call->data, call->other_fd, call->extra, call->size, 0);
}

static ssize_t call_splice(const Operands *call)
{
    return splice(call->fd, call->data, call->other_fd, call->extra, call->size, (unsigned)call->flags);
}

static off_t *optional_offset(Vm *vm, Value offset, off_t *room)
{
    if (offset == NONE)
        return NULL;
    *room = to_int64(vm, offset);
    return room;
}

static Value transfer(Vm *vm, SystemCall *work, const Arg *arg, int flags)
{
    off_t from, to;

    if (arg[2].index < 0)
        raise_error(vm, EXC_ValueError, "negative value not allowed for count");
    return small_int(
        check_result(vm, BLOCKING(vm, work, .fd = INT_ARG(0), .other_fd = INT_ARG(1), .flags = flags,
                                  .size = (size_t)arg[2].index, .data = optional_offset(vm, arg[3].value, &from),
                                  .extra = optional_offset(vm, arg[4].value, &to))));
}

static Value posix_copy_file_range(Vm *vm, Value module, const Arg *arg)
{
    return transfer(vm, call_copy_file_range, arg, 0);
}

static Value posix_splice(Vm *vm, Value module, const Arg *arg)
{
    return transfer(vm, call_splice, arg, INT_ARG(5));
}

/* ---- Extended attributes ---- */

/* The one of a call's three forms that suits the path. */
#define ON_PATH(call, path, follow, ...)                        \
    UNLOCKED(vm, !(path).text ? f##call((path).fd, __VA_ARGS__) \
                 : (follow)   ? call((path).text, __VA_ARGS__)  \
                              : l##call((path).text, __VA_ARGS__))

static const char *attribute_text(Vm *vm, Value name, const char *function)
{
    return path_parse(vm, name, function, "attribute", 0).text;
}

static Value posix_getxattr(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "getxattr", "path", PATH_OR_DESCRIPTOR);
    const char *name = attribute_text(vm, arg[1].value, "getxattr");
    Bytes *room = read_room_take(vm, XATTR_SIZE_MAX);

    audit(vm, "os.getxattr", ARGS(path.value, arg[1].value));
    return read_room_finish(
        vm, room, (size_t)path_check(vm, &path, ON_PATH(getxattr, path, arg[2].flag, name, room->data, room->size)));
}

static Value posix_setxattr(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "setxattr", "path", PATH_OR_DESCRIPTOR);
    const char *name = attribute_text(vm, arg[1].value, "setxattr");
    const Span *value = arg[2].span;

    audit(vm, "os.setxattr",
          ARGS(path.value, arg[1].value, to_value(bytes_new(vm, value->data, value->size)), small_int(INT_ARG(3))));
    path_check(vm, &path, ON_PATH(setxattr, path, arg[4].flag, name, value->data, value->size, INT_ARG(3)));
    return NONE;
}

static Value posix_removexattr(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "removexattr", "path", PATH_OR_DESCRIPTOR);
    const char *name = attribute_text(vm, arg[1].value, "removexattr");

    audit(vm, "os.removexattr", ARGS(path.value, arg[1].value));
    path_check(vm, &path, ON_PATH(removexattr, path, arg[2].flag, name));
    return NONE;
}

static Value posix_listxattr(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "listxattr", "path", PATH_OR_DESCRIPTOR | PATH_OR_NONE);
    List *names = list_new(vm, 0);
    struct stat status;

    audit(vm, "os.listxattr", ARGS(path.value));

    ssize_t size = ON_PATH(listxattr, path, arg[1].flag, NULL, 0);
    /* A file that only the host table knows, as those of the packed Lib, has none. */
    if (size == 0 || (size < 0 && errno == ENOENT && vm->host->stat(vm->host, path.text, &status) == 0))
        return to_value(names);

    char *text = heap_payload(vm, XATTR_LIST_MAX + 1);
    size = path_check(vm, &path, ON_PATH(listxattr, path, arg[1].flag, text, XATTR_LIST_MAX));
    for (const char *name = text; name < text + size; name += strlen(name) + 1)
        list_append(vm, names, os_text(vm, name));
    return to_value(names);
}

/* ---- Namespaces and randomness ---- */

static Value posix_unshare(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, unshare(INT_ARG(0)));
}

static Value posix_setns(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, setns(descriptor_of(vm, arg[0].value), INT_ARG(1)));
}

static ssize_t call_getrandom(const Operands *call)
{
    return getrandom(call->data, call->size, (unsigned)call->flags);
}

static Value posix_getrandom(Vm *vm, Value module, const Arg *arg)
{
    if (arg[0].index < 0)
        raise_os_error(vm, EINVAL, EMPTY, EMPTY);

    Bytes *room = read_room_take(vm, (size_t)arg[0].index);
    ssize_t count = BLOCKING(vm, call_getrandom, .data = room->data, .size = room->size, .flags = INT_ARG(1));
    return read_room_finish(vm, room, (size_t)check_result(vm, count));
}

static const Method functions[] = {
    {"eventfd(initval, flags: int = 524288)", posix_eventfd,
     "Return a descriptor for a counter that can be waited on."},
    {"eventfd_read(fd)", posix_eventfd_read, "Wait until the counter is not zero, and take its value."},
    {"eventfd_write(fd, value)", posix_eventfd_write, "Add to the counter."},
    {"timerfd_create(clockid: int, /, *, flags: int = 0)", posix_timerfd_create,
     "Return a descriptor that a timer makes readable."},
    {"timerfd_gettime(fd, /)", posix_timerfd_gettime, "Return the seconds left on a timer, and its interval."},
    {"timerfd_gettime_ns(fd, /)", posix_timerfd_gettime_ns, "As timerfd_gettime, in nanoseconds."},
    {"timerfd_settime(fd, /, *, flags: int = 0, initial = 0.0, interval = 0.0)", posix_timerfd_settime,
     "Start or stop a timer, and return its previous setting."},
    {"timerfd_settime_ns(fd, /, *, flags: int = 0, initial: index = 0, interval: index = 0)", posix_timerfd_settime_ns,
     "As timerfd_settime, in nanoseconds."},
    {"copy_file_range(src: int, dst: int, count: index, offset_src = None, offset_dst = None)", posix_copy_file_range,
     "Copy up to count bytes from one file to another, and return how many."},
    {"splice(src: int, dst: int, count: index, offset_src = None, offset_dst = None, flags: int = 0)", posix_splice,
     "Move up to count bytes to or from a pipe, and return how many."},
    {"getxattr(path, attribute, *, follow_symlinks: bool = True)", posix_getxattr, "Return an extended attribute."},
    {"setxattr(path, attribute, value: buffer, flags: int = 0, *, follow_symlinks: bool = True)", posix_setxattr,
     "Set an extended attribute."},
    {"removexattr(path, attribute, *, follow_symlinks: bool = True)", posix_removexattr,
     "Remove an extended attribute."},
    {"listxattr(path = None, *, follow_symlinks: bool = True)", posix_listxattr,
     "Return the names of a file's extended attributes."},
    {"unshare(flags: int)", posix_unshare, "Give this process namespaces or resources of its own."},
    {"setns(fd, nstype: int = 0)", posix_setns, "Move this thread into a namespace."},
    {"getrandom(size: index, flags: int = 0)", posix_getrandom, "Return up to size random bytes."},
    {0},
};

// clang-format off
#define C(name) {#name, name}
static const IntConstant constants[] = {
    C(EFD_CLOEXEC), C(EFD_NONBLOCK), C(EFD_SEMAPHORE),
    C(TFD_CLOEXEC), C(TFD_NONBLOCK), C(TFD_TIMER_ABSTIME), C(TFD_TIMER_CANCEL_ON_SET),
    C(SPLICE_F_MORE), C(SPLICE_F_MOVE), C(SPLICE_F_NONBLOCK), C(XATTR_CREATE), C(XATTR_REPLACE), C(XATTR_SIZE_MAX),
    C(CLONE_FILES), C(CLONE_FS), C(CLONE_NEWCGROUP), C(CLONE_NEWIPC), C(CLONE_NEWNET), C(CLONE_NEWNS), C(CLONE_NEWPID),
    C(CLONE_NEWUSER), C(CLONE_NEWUTS), C(CLONE_SIGHAND), C(CLONE_SYSVSEM), C(CLONE_THREAD), C(CLONE_VM),
    C(GRND_NONBLOCK), C(GRND_RANDOM), C(RWF_APPEND), C(RWF_DSYNC), C(RWF_HIPRI), C(RWF_NOWAIT), C(RWF_SYNC),
    C(MFD_HUGETLB), C(MFD_HUGE_SHIFT), C(MFD_HUGE_MASK), C(MFD_HUGE_2MB), C(MFD_HUGE_1GB),
    C(MFD_HUGE_16GB), C(MFD_HUGE_16MB), C(MFD_HUGE_1MB), C(MFD_HUGE_256MB), C(MFD_HUGE_2GB), C(MFD_HUGE_32MB),
    C(MFD_HUGE_512KB), C(MFD_HUGE_512MB), C(MFD_HUGE_64KB), C(MFD_HUGE_8MB),
#ifdef CLONE_NEWTIME
    C(CLONE_NEWTIME),
#endif
    {0},
};
#undef C
// clang-format on

void posix_add_linux(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
    module_add_constants(vm, module, constants);
}
