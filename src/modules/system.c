/* Blocking calls, and the conversions between Python's values and the operating system's. */
#include "modules/system.h"

#include "heap/interrupt.h"
#include "modules/io/io.h"
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/gate.h"
#include "object/object.h"
#include "runtime/limits.h"
#include "runtime/runtime.h"
#include "runtime/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>

typedef struct PendingCall {
    SystemCall *work;
    Operands operands;
    ssize_t result;
} PendingCall;

static void perform(void *data)
{
    PendingCall *pending = data;
    const Operands *call = &pending->operands;

    if (!call->holds_fd)
        pending->result = pending->work(call);
    else if (sandbox_hold(call->host, call->fd))
        pending->result = sandbox_let_go(call->host, call->fd, pending->work(call));
}

static ssize_t make_call(Vm *vm, SystemCall *work, const Operands *operands, bool really_waits)
{
    PendingCall pending = {work, *operands, -1};

    pending.operands.host = vm->host;
    pending.operands.stop = limits_system_stop(vm);
    if (really_waits)
        gc_wait(vm, operands->subject, perform, &pending);
    else
        vm_blocking(vm, perform, &pending);
    return pending.result;
}

static ssize_t call_poll(const Operands *call)
{
    return poll(&(struct pollfd){call->fd, (short)call->flags}, 1, deadline_milliseconds(call->number));
}

bool descriptor_wait(Vm *vm, int fd, int events, int64_t deadline, Value subject)
{
    return check_result(vm, WAITING(vm, call_poll, .fd = fd, .flags = events, .number = deadline, .subject = subject));
}

/* A doubt takes a full collection to end, so that is put off for as long as the descriptor may soon be ready. */
static void settle_before_waiting(Vm *vm, const Operands *call)
{
    gc_settle(vm, STAKE_NOTICE, call->subject);
    if (LIKELY(!gc_has_doubts(vm, STAKE_ACTION)))
        return;
    if (call->awaits == AWAITS_ANOTHER || is_sandboxed(vm) /* where the descriptor may be the host's */ ||
        (!(fcntl(call->fd, F_GETFL) & O_NONBLOCK) &&
         make_call(vm, call_poll, &(Operands){.fd = call->fd, .flags = call->awaits, .number = gc_end_of_patience(vm)},
                   true) <= 0))
        gc_settle_thoroughly(vm, STAKE_ACTION, call->subject);
}

ssize_t blocking_call_once(Vm *vm, SystemCall *work, const Operands *operands)
{
    if (operands->awaits)
        settle_before_waiting(vm, operands);
    return make_call(vm, work, operands, operands->awaits);
}

ssize_t blocking_call(Vm *vm, SystemCall *work, const Operands *operands)
{
    ssize_t result;

    while ((result = blocking_call_once(vm, work, operands)) == -1 && errno == EINTR)
        vm_poll(vm);
    return result;
}

/* Gives 0 after a signal too, once its handlers have run. */
static ssize_t wait_until(Vm *vm, SystemCall *work, Operands operands, int64_t deadline)
{
    operands.number = deadline;

    ssize_t result = make_call(vm, work, &operands, deadline > 0 && !gc_is_unsettled(vm, STAKE_NOTICE));
    if (result != -1 || errno != EINTR)
        return result;
    vm_poll(vm);
    return 0;
}

/* Only a wait that really blocks is worth settling for, so while that is to do, it first looks without waiting. The
 * command breaks off a wait with a signal. A library may not, so it looks up now and then. */
ssize_t blocking_wait(Vm *vm, SystemCall *work, Operands operands)
{
    const int64_t deadline = operands.number;

    handle_signals_before_wait(vm);
    for (;;) {
        bool is_unsettled = gc_is_unsettled(vm, STAKE_NOTICE), has_finalized = false;
        int64_t patience = gc_end_of_patience(vm), end = is_unsettled ? 0 : MIN(deadline, patience);

        if (limits_system_stop(vm))
            end = MIN(end, deadline_after(OS_STOP_INTERVAL));

        ssize_t result = wait_until(vm, work, operands, end);
        int64_t now = result ? 0 : os_monotonic_time();
        if (result || now >= deadline)
            return result;
        if (is_unsettled)
            has_finalized = gc_settle(vm, STAKE_NOTICE, operands.subject);
        else if (now >= patience)
            has_finalized = gc_settle_thoroughly(vm, STAKE_NOTICE, operands.subject);
        if (vm_is_stopped(vm))
            raise_stop(vm);
        if (has_finalized && operands.ends_early && operands.ends_early(vm))
            return 0;
    }
}

void raise_errno(Vm *vm)
{
    raise_os_error(vm, errno, EMPTY, EMPTY);
}

bool descriptors_reclaim(Vm *vm)
{
    if (errno != EMFILE && errno != ENFILE)
        return false;
    gc_collect(vm);
    return true;
}

static ssize_t call_open(const Operands *call)
{
    return call->host->open(call->host, call->path, call->flags, (mode_t)call->number);
}

/* A named pipe would block until its other end is opened. A reader can do that waiting in its first read instead. */
static ssize_t call_stoppable_open(const Operands *call)
{
    const Host *host = call->host;
    struct stat status;

    for (;;) {
        int fd = host->open(host, call->path, call->flags | O_NONBLOCK, (mode_t)call->number);

        if (fd >= 0)
            fcntl(fd, F_SETFL, call->flags & ~O_ASYNC); /* which open ignores */
        if (fd >= 0 || errno != ENXIO || host->stat(host, call->path, &status) != 0 || !S_ISFIFO(status.st_mode))
            return fd;
        if (os_is_stopped(call->stop)) {
            errno = EINTR;
            return -1;
        }
        poll(NULL, 0, deadline_milliseconds(deadline_after(OS_STOP_INTERVAL)));
    }
}

static ssize_t call_read(const Operands *call)
{
    return call->host->read(call->host, call->fd, call->data, call->size);
}

static ssize_t call_write(const Operands *call)
{
    return call->host->write(call->host, call->fd, call->data, call->size);
}

int descriptor_open(Vm *vm, const char *path, int flags, mode_t mode)
{
    /* Outside a sandbox, the descriptor may go to a reader that would take the lack of a writer for the end. */
    SystemCall *work =
        is_sandboxed(vm) && limits_system_stop(vm) && !(flags & O_NONBLOCK) ? call_stoppable_open : call_open;

    return NEW_DESCRIPTOR(vm, BLOCKING(vm, work, .path = path, .flags = flags, .number = mode));
}

ssize_t system_read(Vm *vm, int fd, void *data, size_t size, bool may_wait, Value subject)
{
    handle_signals_before_wait(vm);
    return BLOCKING(vm, call_read, .subject = subject, .fd = fd, .data = data, .size = size,
                    .awaits = may_wait ? POLLIN : 0);
}

ssize_t system_write(Vm *vm, int fd, const void *data, size_t size)
{
    return BLOCKING(vm, call_write, .fd = fd, .data = (void *)data, .size = size);
}

/* An event loop asks for 256 KiB at each read, and mostly gets a few bytes. */
typedef struct ReadState {
    Bytes *spare; /* all zeroes; NULL while it is in use */
} ReadState;

VM_STATE(ReadState, read_state)

Bytes *read_room_take(Vm *vm, size_t size)
{
    ReadState *state = read_state(vm);
    Bytes *room = state->spare;

    if (!room || room->size != size)
        return bytes_new(vm, NULL, size);
    state->spare = NULL;
    return room;
}

Value read_room_finish(Vm *vm, Bytes *room, size_t size)
{
    enum { SMALLEST_SPARE = 1024, LARGEST_SPARE = 1024 * 1024 };
    Bytes *result = bytes_truncate(vm, room, size);

    if (result != room && room->size >= SMALLEST_SPARE && room->size <= LARGEST_SPARE) {
        memset(room->data, 0, size);
        read_state(vm)->spare = room;
    }
    return to_value(result);
}

struct iovec *buffer_pieces(Vm *vm, Loans *loans, Value buffers, bool writable, size_t *count)
{
    Tuple *items = tuple_from_iterable(vm, buffers);
    struct iovec *pieces = heap_scratch(vm, (items->len + 1) * sizeof *pieces);

    for (size_t i = 0; i < items->len; i++) {
        Span span = (writable ? loans_take_writable : loans_take)(vm, loans, items->items[i]);
        pieces[i] = (struct iovec){span.data, span.size};
    }
    *count = items->len;
    return pieces;
}

int descriptor_close_held(Vm *vm, int fd)
{
    return (int)sandbox_let_go(vm->host, fd, vm->host->close(vm->host, fd));
}

void descriptor_set_inheritable(Vm *vm, int fd, bool inheritable)
{
    check_result(vm, fcntl(fd, F_SETFD, inheritable ? 0 : FD_CLOEXEC));
}

void descriptor_set_blocking(Vm *vm, int fd, bool blocking)
{
    int flags = (int)check_result(vm, fcntl(fd, F_GETFL));
    check_result(vm, fcntl(fd, F_SETFL, blocking ? flags & ~O_NONBLOCK : flags | O_NONBLOCK));
}

int descriptor_of(Vm *vm, Value file)
{
    if (is_bool(file))
        warn(vm, EXC_RuntimeWarning, 1, "bool is used as a file descriptor");
    if (!is_int(file)) {
        Value method = get_attr_optional(vm, file, NAME("fileno"));
        if (!method)
            raise_error(vm, EXC_TypeError, "argument must be an int, or have a fileno() method.");
        file = call(vm, method, NO_ARGS);
        if (!is_int(file))
            raise_error(vm, EXC_TypeError, "fileno() returned a non-integer");
    }
    int fd = to_c_int(vm, file);
    if (fd < 0)
        raise_error(vm, EXC_ValueError, "file descriptor cannot be a negative integer (%d)", fd);
    return fd;
}

Value path_from_value(Vm *vm, Value path)
{
    if (is_str(path) || is_bytes(path))
        return path;
    Value method = lookup_special(vm, path, NAME("__fspath__"));
    if (!method || method == NONE)
        raise_error(vm, EXC_TypeError, "expected str, bytes or os.PathLike object, not %T", path);
    Value result = call(vm, method, NO_ARGS);
    if (!is_str(result) && !is_bytes(result))
        raise_error(vm, EXC_TypeError, "expected %T.__fspath__() to return str or bytes, not %T", path, result);
    return result;
}

const char *path_bytes(Vm *vm, Value path)
{
    Bytes *bytes = is_str(path) ? str_encode(vm, as_str(path), NULL, "surrogateescape") : as_bytes(path);

    if (strlen(bytes->data) != bytes->size)
        raise_error(vm, EXC_ValueError, "embedded null byte");
    return bytes->data;
}

Value os_text(Vm *vm, const char *text)
{
    return to_value(str_from_os(vm, text, strlen(text)));
}

int64_t to_int64(Vm *vm, Value number)
{
    int64_t result;

    if (!int_to_int64(to_index(vm, number), &result))
        raise_error(vm, EXC_OverflowError, "Python int too large to convert to C long");
    return result;
}

sigset_t to_signal_set(Vm *vm, Value numbers)
{
    sigset_t set;

    sigemptyset(&set);
    FOR_EACH(vm, item, numbers)
    {
        ptrdiff_t number = to_ptrdiff_clamped(vm, item);

        if (number < 1 || number >= NSIG)
            raise_error(vm, EXC_ValueError, "signal number %zd out of range [1; %d]", number, NSIG - 1);
        sigaddset(&set, (int)number);
    }
    return set;
}

static bool fits_int64(Vm *vm, double number)
{
    if (isnan(number))
        raise_error(vm, EXC_ValueError, "Invalid value NaN (not a number)");
    return number >= -0x1p63 && number < 0x1p63;
}

int64_t to_nanoseconds(Vm *vm, Value seconds)
{
    int64_t whole;

    if (is_float(seconds)) {
        double scaled = as_float(seconds) * NANOSECONDS_PER_SECOND;
        if (fits_int64(vm, scaled))
            return (int64_t)(scaled < 0 ? floor(scaled) : ceil(scaled));
    } else if (int_to_int64(to_index(vm, seconds), &whole) &&
               !__builtin_mul_overflow(whole, NANOSECONDS_PER_SECOND, &whole)) {
        return whole;
    }
    raise_error(vm, EXC_OverflowError, "timestamp out of range for platform time_t");
}

struct timespec to_timespec(Vm *vm, Value seconds)
{
    int64_t whole;

    if (is_float(seconds)) {
        double number = as_float(seconds), below = floor(number);
        if (fits_int64(vm, number))
            return (struct timespec){
                (time_t)below, MIN((long)((number - below) * NANOSECONDS_PER_SECOND), NANOSECONDS_PER_SECOND - 1)};
    } else if (int_to_int64(to_index(vm, seconds), &whole)) {
        return (struct timespec){whole, 0};
    }
    raise_error(vm, EXC_OverflowError, "timestamp out of range for platform time_t");
}

int64_t deadline_after(int64_t timeout)
{
    int64_t deadline;
    return timeout < 0 || __builtin_add_overflow(os_monotonic_time(), timeout, &deadline) ? NO_DEADLINE : deadline;
}

int deadline_milliseconds(int64_t deadline)
{
    if (deadline == NO_DEADLINE)
        return -1;
    int64_t left = deadline - os_monotonic_time();
    return left <= 0 ? 0 : (int)MIN((left - 1) / 1000000 + 1, INT_MAX);
}

void module_add_constants(Vm *vm, Module *module, const IntConstant *constants)
{
    for (; constants->name; constants++)
        module_add_int(vm, module, constants->name, constants->value);
}
