/* The select module: waiting for descriptors with select, poll or epoll. */
#include "modules/system.h"
#include "object/object.h"
#include "runtime/import.h"
#include "runtime/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>

/* A descriptor that a sandbox may not know of is swapped for a number that is never open. */
static int shown_descriptor(Vm *vm, int fd)
{
    return sandbox_shows(vm->host, fd) ? fd : INT_MAX;
}

/* Each wait works out what is left of its time, so a signal doesn't make it longer. */
static ssize_t call_poll(const Operands *call)
{
    return poll(call->data, call->size, deadline_milliseconds(call->number));
}

/* Gives nanoseconds, or -1 for None and negative numbers, which mean for ever. `units` of the timeout make a second. */
static int64_t parse_timeout(Vm *vm, Value timeout, int64_t units, const char *complaint)
{
    if (timeout == NONE)
        return -1;
    if (!is_float(timeout) && !has_index(vm, timeout))
        raise_error(vm, EXC_TypeError, "%s", complaint);
    int64_t nanoseconds = to_nanoseconds(vm, timeout);
    return nanoseconds < 0 ? -1 : nanoseconds / units;
}

/* ---- select, with sets as large as the descriptors need ---- */

enum { SET_COUNT = 3 };

/* The system writes its answer over the sets, so each try starts from a copy. `size` is that of one set. */
static ssize_t call_select(const Operands *call)
{
    struct timespec left = timespec_from_nanoseconds(MAX(call->number - os_monotonic_time(), 0));
    char *sets = memcpy(call->extra, call->data, SET_COUNT * call->size);

    return pselect(call->fd + 1, (fd_set *)sets, (fd_set *)(sets + call->size), (fd_set *)(sets + 2 * call->size),
                   call->number == NO_DEADLINE ? NULL : &left, NULL);
}

typedef struct Watched {
    Value file;
    int fd, set;
} Watched;

static unsigned long *word_for(char *sets, size_t set_size, const Watched *watched)
{
    return (unsigned long *)(sets + (size_t)watched->set * set_size) + watched->fd / LONG_BIT;
}

/* The system would pass over a number beyond its table of descriptors. */
static int largest_descriptor(Vm *vm, const Watched *watched, size_t count)
{
    int largest = -1;

    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, shown_descriptor(vm, watched[i].fd));
    if (count)
        check_result(vm, fcntl(largest, F_GETFD));
    return largest;
}

static Value wait_for_watched(Vm *vm, const Watched *watched, size_t count, int64_t deadline, Value subject)
{
    int largest = largest_descriptor(vm, watched, count);
    size_t set_size = (size_t)(largest / LONG_BIT + 1) * sizeof(long);
    char *asked = heap_payload(vm, SET_COUNT * set_size), *ready = heap_payload(vm, SET_COUNT * set_size);
    Value lists = TUPLE(vm, to_value(list_new(vm, 0)), to_value(list_new(vm, 0)), to_value(list_new(vm, 0)));

    for (size_t i = 0; i < count; i++)
        *word_for(asked, set_size, &watched[i]) |= 1UL << watched[i].fd % LONG_BIT;
    check_result(vm, WAITING(vm, call_select, .fd = largest, .data = asked, .extra = ready, .size = set_size,
                             .number = deadline, .subject = subject));
    for (size_t i = 0; i < count; i++) {
        if (*word_for(ready, set_size, &watched[i]) >> watched[i].fd % LONG_BIT & 1)
            list_append(vm, as_list(as_tuple(lists)->items[watched[i].set]), watched[i].file);
    }
    return lists;
}

static Value select_select(Vm *vm, Value module, const Arg *arg)
{
    int64_t timeout = parse_timeout(vm, arg[3].value, 1, "timeout must be a float or None");
    VECTOR(Watched) watched = {0};
    Value subject = arg[0].value; /* unless only this function holds some of the files */

    if (arg[3].value != NONE && timeout < 0)
        raise_error(vm, EXC_ValueError, "timeout must be non-negative");
    for (int set = 0; set < SET_COUNT; set++) {
        if (!is_exact_list(arg[set].value) && !is_exact_tuple(arg[set].value) &&
            !has_exact_kind(arg[set].value, KIND_SET))
            subject = EMPTY;
        FOR_EACH(vm, file, arg[set].value)
        vector_push(vm, &watched, (Watched){file, descriptor_of(vm, file), set});
    }
    return wait_for_watched(vm, watched.items, watched.len, deadline_after(timeout), subject);
}

/* ---- poll ---- */

typedef struct Poll {
    Object object;
    REF(Dict) events; /* by descriptor */
    bool is_waiting;
} Poll;

typedef struct Polling {
    Cleanup cleanup;
    Poll *poll;
} Polling;

static void end_polling(Vm *vm, Cleanup *cleanup)
{
    ((Polling *)cleanup)->poll->is_waiting = false;
}

static void begin_polling(Vm *vm, Polling *polling, Poll *poll)
{
    if (poll->is_waiting)
        raise_error(vm, EXC_RuntimeError, "concurrent poll() invocation");
    poll->is_waiting = true;
    polling->poll = poll;
    cleanup_push(vm, &polling->cleanup, end_polling);
}

static Value poll_register(Vm *vm, Value self, const Arg *arg)
{
    if (arg[1].index < 0)
        raise_error(vm, EXC_ValueError, "value must be positive");
    if (arg[1].index > USHRT_MAX)
        raise_error(vm, EXC_OverflowError, "Python int too large for C unsigned short");
    dict_set(vm, ((Poll *)self)->events, small_int(descriptor_of(vm, arg[0].value)), small_int(arg[1].index));
    return NONE;
}

static Value poll_modify(Vm *vm, Value self, const Arg *arg)
{
    if (!dict_get(vm, ((Poll *)self)->events, small_int(descriptor_of(vm, arg[0].value))))
        raise_os_error(vm, ENOENT, EMPTY, EMPTY);
    return poll_register(vm, self, arg);
}

static Value poll_unregister(Vm *vm, Value self, const Arg *arg)
{
    Value fd = small_int(descriptor_of(vm, arg[0].value));

    if (!dict_pop(vm, ((Poll *)self)->events, fd))
        raise_key_error(vm, fd);
    return NONE;
}

static Value poll_poll(Vm *vm, Value self, const Arg *arg)
{
    int64_t deadline = deadline_after(parse_timeout(vm, arg[0].value, 1000, "timeout must be an integer or None"));
    VECTOR(struct pollfd) watched = {0};
    List *ready = list_new(vm, 0);
    Value fd, events;
    Polling polling;

    const List *numbers = dict_keys(vm, ((Poll *)self)->events);
    for (size_t position = 0; dict_next(((Poll *)self)->events, &position, &fd, &events);)
        vector_push(vm, &watched,
                    (struct pollfd){shown_descriptor(vm, (int)as_small_int(fd)), (short)as_small_int(events)});
    begin_polling(vm, &polling, (Poll *)self);
    check_result(
        vm, WAITING(vm, call_poll, .subject = self, .data = watched.items, .size = watched.len, .number = deadline));
    cleanup_run(vm, &polling.cleanup);
    for (size_t i = 0; i < watched.len; i++) {
        if (watched.items[i].revents)
            list_append(vm, ready, TUPLE(vm, numbers->items[i], small_int((uint16_t)watched.items[i].revents)));
    }
    return to_value(ready);
}

static const Method poll_methods[] = {
    {"register(fd, eventmask: index = 7, /)", poll_register, "Watch a descriptor for these events."},
    {"modify(fd, eventmask: index, /)", poll_modify, "Change the events that a descriptor is watched for."},
    {"unregister(fd, /)", poll_unregister, "Stop watching a descriptor."},
    {"poll(timeout = None, /)", poll_poll, "Wait up to timeout milliseconds, and return a list of (fd, events)."},
    {0},
};

static const TypeSpec poll_spec = {
    .name = "select.poll",
    .size = sizeof(Poll),
    .traced = TRACED(Poll, events, events),
    .methods = poll_methods,
};

static Value select_poll(Vm *vm, Value module, const Arg *arg)
{
    Poll *poll = NEW(vm, poll_spec);

    gc_set(vm, poll, events, dict_new(vm));
    return to_value(poll);
}

/* ---- epoll ---- */

typedef struct Epoll {
    Object object;
    int fd; /* held (runtime/sandbox.h) */
    bool is_open;
} Epoll;

static int open_epoll(Vm *vm, Value self)
{
    if (!((Epoll *)self)->is_open)
        raise_error(vm, EXC_ValueError, "I/O operation on closed epoll object");
    return ((Epoll *)self)->fd;
}

static Value epoll_new(Vm *vm, Value class, const Arg *arg)
{
    if (arg[0].index != -1 && arg[0].index <= 0)
        raise_error(vm, EXC_ValueError, "negative sizehint");
    if (arg[1].index && arg[1].index != EPOLL_CLOEXEC)
        raise_error(vm, EXC_OSError, "invalid flags");
    Epoll *epoll = object_new(vm, as_type(class));
    epoll->fd = (int)check_result(vm, NEW_DESCRIPTOR(vm, sandbox_admit(vm->host, epoll_create1(EPOLL_CLOEXEC))));
    epoll->is_open = sandbox_hold(vm->host, epoll->fd);
    gc_register_finalizer(vm, epoll, STAKE_RESOURCE);
    return to_value(epoll);
}

static Value epoll_fromfd(Vm *vm, Value class, const Arg *arg)
{
    Epoll *epoll = object_new(vm, as_type(class));

    epoll->fd = (int)arg[0].index;
    epoll->is_open = true;
    gc_register_finalizer(vm, epoll, STAKE_RESOURCE);
    return to_value(epoll);
}

static void epoll_release(Vm *vm, Object *object)
{
    Epoll *epoll = (Epoll *)object;

    if (epoll->is_open)
        descriptor_close_held(vm, epoll->fd);
    epoll->is_open = false;
}

static Value epoll_close(Vm *vm, Value self, const Arg *arg)
{
    epoll_release(vm, as_object(self));
    gc_cancel_finalizer(vm, as_object(self));
    return NONE;
}

static Value epoll_change(Vm *vm, Value self, int operation, Value file, ptrdiff_t events)
{
    struct epoll_event event = {(uint32_t)events, {.fd = descriptor_of(vm, file)}};

    check_result(vm, epoll_ctl(open_epoll(vm, self), operation, shown_descriptor(vm, event.data.fd), &event));
    return NONE;
}

static Value epoll_register(Vm *vm, Value self, const Arg *arg)
{
    return epoll_change(vm, self, EPOLL_CTL_ADD, arg[0].value, arg[1].index);
}

static Value epoll_modify(Vm *vm, Value self, const Arg *arg)
{
    return epoll_change(vm, self, EPOLL_CTL_MOD, arg[0].value, arg[1].index);
}

static Value epoll_unregister(Vm *vm, Value self, const Arg *arg)
{
    return epoll_change(vm, self, EPOLL_CTL_DEL, arg[0].value, 0);
}

static ssize_t call_epoll_wait(const Operands *call)
{
    return epoll_wait(call->fd, call->data, (int)call->size, deadline_milliseconds(call->number));
}

/* A finalizer that runs inside the wait may schedule a callback, which the loop must wake up to see. */
static bool serves_event_loop(Vm *vm)
{
    Value module = import_loaded(vm, NAME("_asyncio"));

    return module && call_method(vm, module, NAME("_get_running_loop"), NO_ARGS) != NONE;
}

static Value epoll_poll(Vm *vm, Value self, const Arg *arg)
{
    int64_t deadline = deadline_after(parse_timeout(vm, arg[0].value, 1, "timeout must be an integer or None"));
    ptrdiff_t room = arg[1].index == -1 ? 1023 : arg[1].index;

    if (room < 1)
        raise_error(vm, EXC_ValueError, "maxevents must be greater than 0, got %zd", room);
    struct epoll_event *events = heap_payload(vm, (size_t)room * sizeof *events);
    ssize_t count = check_result(vm, WAITING(vm, call_epoll_wait, .subject = self, .ends_early = serves_event_loop,
                                             .holds_fd = true, .fd = open_epoll(vm, self), .data = events,
                                             .size = (size_t)room, .number = deadline));
    List *ready = list_new(vm, (size_t)count);
    for (ssize_t i = 0; i < count; i++)
        list_append(vm, ready, TUPLE(vm, small_int(events[i].data.fd), small_int(events[i].events)));
    return to_value(ready);
}

static Value epoll_fileno(Vm *vm, Value self, const Arg *arg)
{
    return small_int(open_epoll(vm, self));
}

static Value epoll_enter(Vm *vm, Value self, const Arg *arg)
{
    open_epoll(vm, self);
    return self;
}

static Value epoll_closed(Vm *vm, Value self)
{
    return bool_value(!((Epoll *)self)->is_open);
}

static void epoll_finalize(Vm *vm, Value self)
{
    epoll_release(vm, as_object(self));
}

static const Method epoll_methods[] = {
    {"@classmethod fromfd(fd: int, /)", epoll_fromfd, "Take over an epoll descriptor."},
    {"register(fd, eventmask: index = 7)", epoll_register, "Watch a descriptor for these events."},
    {"modify(fd, eventmask: index)", epoll_modify, "Change the events that a descriptor is watched for."},
    {"unregister(fd)", epoll_unregister, "Stop watching a descriptor."},
    {"poll(timeout = None, maxevents: int = -1)", epoll_poll,
     "Wait up to timeout seconds, and return a list of (fd, events)."},
    {"fileno()", epoll_fileno, "Return the epoll descriptor."},
    {"close()", epoll_close, "Close the epoll descriptor."},
    {"__enter__()", epoll_enter},
    {"__exit__(*args)", epoll_close},
    {0},
};

static const TypeSpec epoll_spec = {
    .name = "select.epoll",
    .size = sizeof(Epoll),
    .flags = TYPE_FINALIZES_ON_REQUEST,
    .release = epoll_release,
    .slots = {.finalize = epoll_finalize},
    .create = {"epoll(sizehint: int = -1, flags: int = 0)", epoll_new, "A set of descriptors that the kernel watches."},
    .methods = epoll_methods,
    .accessors = (const Accessor[]){{"closed", epoll_closed}, {0}},
};

static const Method functions[] = {
    {"select(rlist, wlist, xlist, timeout = None, /)", select_select,
     "Wait up to timeout seconds, and return those of the files that can be read, can be written, or have urgent "
     "data."},
    {"poll()", select_poll, "Return a new, empty set of descriptors to wait for."},
    {0},
};

// clang-format off
#define C(name) {#name, name}
static const IntConstant constants[] = {
    C(PIPE_BUF), C(POLLIN), C(POLLPRI), C(POLLOUT), C(POLLERR), C(POLLHUP), C(POLLNVAL), C(POLLRDNORM), C(POLLRDBAND),
    C(POLLWRNORM), C(POLLWRBAND), C(POLLMSG), C(POLLRDHUP), C(EPOLLIN), C(EPOLLOUT), C(EPOLLPRI), C(EPOLLERR),
    C(EPOLLHUP), C(EPOLLRDHUP), C(EPOLLET), C(EPOLLONESHOT), C(EPOLLEXCLUSIVE), C(EPOLLRDNORM), C(EPOLLRDBAND),
    C(EPOLLWRNORM), C(EPOLLWRBAND), C(EPOLLMSG), C(EPOLL_CLOEXEC), {0},
};
#undef C
// clang-format on

static void select_populate(Vm *vm, Module *module)
{
    module_add_constants(vm, module, constants);
    module_add(vm, module, "error", to_value(exception_type(vm, EXC_OSError)));
}

const ModuleSpec select_module = {
    .name = "select",
    .doc = "Waiting until descriptors are ready.",
    .functions = functions,
    .types = (const TypeSpec *const[]){&epoll_spec, NULL},
    .populate = select_populate,
};
