/* The time module: clocks, sleeping, and the calendar as the C library sees it. */
#include "modules/system.h"
#include "object/builder.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/gate.h"
#include "object/object.h"
#include "object/struct_sequence.h"
#include "runtime/sys.h"
#include "runtime/threads.h"
#include "runtime/variables.h"

#include <errno.h>
#include <limits.h>

/* ---- Clocks ---- */

/* A negative number names a process, a thread or a device. */
static clockid_t own_clock(Vm *vm, clockid_t clock)
{
    if (clock < 0)
        require_grant(vm, GRANT_ALL, "the clocks of other processes");
    return clock;
}

static int64_t read_clock(Vm *vm, clockid_t clock)
{
    struct timespec now;

    check_result(vm, clock_gettime(own_clock(vm, clock), &now));
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

static Value seconds_value(Vm *vm, int64_t nanoseconds)
{
    return float_new(vm, (double)nanoseconds / NANOSECONDS_PER_SECOND);
}

#define CLOCK(name, nanoseconds)                                        \
    static Value time_##name(Vm *vm, Value module, const Arg *arg)      \
    {                                                                   \
        return seconds_value(vm, nanoseconds);                          \
    }                                                                   \
    static Value time_##name##_ns(Vm *vm, Value module, const Arg *arg) \
    {                                                                   \
        return int_from_int64(vm, nanoseconds);                         \
    }

CLOCK(time, os_wall_time())
CLOCK(monotonic, os_monotonic_time())
CLOCK(process_time, read_clock(vm, CLOCK_PROCESS_CPUTIME_ID))
CLOCK(thread_time, read_clock(vm, CLOCK_THREAD_CPUTIME_ID))
CLOCK(clock_gettime, read_clock(vm, (clockid_t)arg[0].index))

static Value resolution(Vm *vm, clockid_t clock)
{
    struct timespec step;

    check_result(vm, clock_getres(own_clock(vm, clock), &step));
    return float_new(vm, (double)step.tv_sec + (double)step.tv_nsec * 1e-9);
}

static Value set_clock(Vm *vm, ptrdiff_t clock, struct timespec time)
{
    check_result(vm, clock_settime((clockid_t)clock, &time));
    return NONE;
}

static Value time_clock_settime(Vm *vm, Value module, const Arg *arg)
{
    return set_clock(vm, arg[0].index, to_timespec(vm, arg[1].value));
}

static Value time_clock_settime_ns(Vm *vm, Value module, const Arg *arg)
{
    return set_clock(vm, arg[0].index, timespec_from_nanoseconds(arg[1].index));
}

static Value time_clock_getres(Vm *vm, Value module, const Arg *arg)
{
    return resolution(vm, (clockid_t)arg[0].index);
}

static Value time_pthread_getcpuclockid(Vm *vm, Value module, const Arg *arg)
{
    clockid_t clock;
    const Thread *thread = vm->threads;

    /* The C library would follow any other number as a pointer. */
    while (thread && thread->identifier != (uint64_t)arg[0].index)
        thread = thread->next;
    int error = thread ? pthread_getcpuclockid((pthread_t)thread->identifier, &clock) : ESRCH;
    if (error)
        raise_os_error(vm, error, EMPTY, EMPTY);
    return small_int(clock);
}

static Value time_get_clock_info(Vm *vm, Value module, const Arg *arg)
{
    static const struct {
        const char *name;
        clockid_t clock;
        const char *clock_name;
    } clocks[] = {
        {"time", CLOCK_REALTIME, "CLOCK_REALTIME"},
        {"monotonic", CLOCK_MONOTONIC, "CLOCK_MONOTONIC"},
        {"perf_counter", CLOCK_MONOTONIC, "CLOCK_MONOTONIC"},
        {"process_time", CLOCK_PROCESS_CPUTIME_ID, "CLOCK_PROCESS_CPUTIME_ID"},
        {"thread_time", CLOCK_THREAD_CPUTIME_ID, "CLOCK_THREAD_CPUTIME_ID"},
    };

    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        if (strcmp(arg[0].text, clocks[i].name) != 0)
            continue;
        Value info = namespace_new(vm);
        set_attr(vm, info, NAME("implementation"), to_value(str_format(vm, "clock_gettime(%s)", clocks[i].clock_name)));
        set_attr(vm, info, NAME("monotonic"), bool_value(clocks[i].clock != CLOCK_REALTIME));
        set_attr(vm, info, NAME("adjustable"), bool_value(clocks[i].clock == CLOCK_REALTIME));
        set_attr(vm, info, NAME("resolution"), resolution(vm, clocks[i].clock));
        return info;
    }
    raise_error(vm, EXC_ValueError, "unknown clock");
}

static Value time_sleep(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "time.sleep", ARGS(arg[0].value));

    int64_t duration = to_nanoseconds(vm, arg[0].value);

    if (duration < 0)
        raise_error(vm, EXC_ValueError, "sleep length must be non-negative");

    /* Even a sleep of no time lets other threads run. */
    int64_t deadline = deadline_after(duration);
    vm_request_poll(vm, POLL_THREAD_SWITCH);
    while (thread_wait(vm, module, deadline))
        continue;
    vm_poll(vm);
    return NONE;
}

/* ---- The calendar ---- */

static const StructSequenceSpec struct_time_spec = {
    .name = "time.struct_time",
    .doc = "A moment as a calendar and a clock show it.",
    .fields = "tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst tm_zone tm_gmtoff",
    .visible = 9,
};

enum { FIELD_ZONE = 9, FIELD_OFFSET, FIELD_COUNT };

static struct tm break_down(Vm *vm, Value seconds, bool local)
{
    time_t moment = seconds == NONE ? os_wall_time() / NANOSECONDS_PER_SECOND : to_timespec(vm, seconds).tv_sec;
    struct tm fields;

    if (!(local ? localtime_r : gmtime_r)(&moment, &fields))
        raise_errno(vm);
    return fields;
}

static Value struct_time_new(Vm *vm, struct tm time)
{
    Value fields[] = {small_int(time.tm_year + 1900L),   small_int(time.tm_mon + 1),  small_int(time.tm_mday),
                      small_int(time.tm_hour),           small_int(time.tm_min),      small_int(time.tm_sec),
                      small_int((time.tm_wday + 6) % 7), small_int(time.tm_yday + 1), small_int(time.tm_isdst),
                      os_text(vm, time.tm_zone),         small_int(time.tm_gmtoff)};
    return struct_sequence_new(vm, &struct_time_spec, fields);
}

static struct tm struct_time_parse(Vm *vm, Value argument, const char *function)
{
    int numbers[FIELD_ZONE];

    if (!is_tuple(argument))
        raise_error(vm, EXC_TypeError, "Tuple or struct_time argument required");
    Tuple *tuple = as_tuple(argument);
    if (tuple->len != COUNT_OF(numbers))
        raise_error(vm, EXC_TypeError, "%s(): illegal time tuple argument", function);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = to_c_int(vm, tuple->items[i]);
    if (numbers[0] < INT_MIN + 1900)
        raise_error(vm, EXC_OverflowError, "year out of range");

    struct tm time = {.tm_year = numbers[0] - 1900,
                      .tm_mon = numbers[1] - 1,
                      .tm_mday = numbers[2],
                      .tm_hour = numbers[3],
                      .tm_min = numbers[4],
                      .tm_sec = numbers[5],
                      .tm_wday = (numbers[6] + 1) % 7,
                      .tm_yday = numbers[7] - 1,
                      .tm_isdst = numbers[8]};
    if (type_of(vm, argument) == struct_sequence_type(vm, &struct_time_spec)) {
        Value zone = tuple->items[FIELD_ZONE], offset = tuple->items[FIELD_OFFSET];
        time.tm_zone = is_str(zone) ? path_bytes(vm, zone) : NULL;
        time.tm_gmtoff = offset == NONE ? 0 : to_int64(vm, offset);
    }
    return time;
}

static void check_field(Vm *vm, int value, int low, int high, const char *name)
{
    if (value < low || value > high)
        raise_error(vm, EXC_ValueError, "%s out of range", name);
}

/* The argument of strftime or asctime: by default now. Zero is allowed in any field, and stands for its least value. */
static struct tm printable_time(Vm *vm, Value argument, const char *function)
{
    if (!argument)
        return break_down(vm, NONE, true);

    struct tm time = struct_time_parse(vm, argument, function);
    check_field(vm, time.tm_mon, -1, 11, "month");
    check_field(vm, time.tm_mday, 0, 31, "day of month");
    check_field(vm, time.tm_hour, 0, 23, "hour");
    check_field(vm, time.tm_min, 0, 59, "minute");
    check_field(vm, time.tm_sec, 0, 61, "seconds");
    check_field(vm, time.tm_wday, 0, 6, "day of week");
    check_field(vm, time.tm_yday, -1, 365, "day of year");
    time.tm_mon = MAX(time.tm_mon, 0);
    time.tm_mday = MAX(time.tm_mday, 1);
    time.tm_yday = MAX(time.tm_yday, 0);
    time.tm_isdst = (time.tm_isdst > 0) - (time.tm_isdst < 0);
    return time;
}

static Value time_gmtime(Vm *vm, Value module, const Arg *arg)
{
    return struct_time_new(vm, break_down(vm, arg[0].value, false));
}

static Value time_localtime(Vm *vm, Value module, const Arg *arg)
{
    return struct_time_new(vm, break_down(vm, arg[0].value, true));
}

static Value time_mktime(Vm *vm, Value module, const Arg *arg)
{
    struct tm time = struct_time_parse(vm, arg[0].value, "mktime");

    time.tm_wday = -1; /* -1 is a valid result too, but only success sets this. */
    time_t moment = mktime(&time);
    if (time.tm_wday == -1)
        raise_error(vm, EXC_OverflowError, "mktime argument out of range");
    return float_new(vm, (double)moment);
}

static Value plain_text(Vm *vm, struct tm time)
{
    static const char days[][4] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

    return to_value(str_format(vm, "%s %s%3d %02d:%02d:%02d %ld", days[time.tm_wday], months[time.tm_mon], time.tm_mday,
                               time.tm_hour, time.tm_min, time.tm_sec, time.tm_year + 1900L));
}

static Value time_asctime(Vm *vm, Value module, const Arg *arg)
{
    return plain_text(vm, printable_time(vm, arg[0].value, "asctime"));
}

static Value time_ctime(Vm *vm, Value module, const Arg *arg)
{
    return plain_text(vm, break_down(vm, arg[0].value, true));
}

/* The C library's strftime gives 0 both for no room and for no output, so room is offered up to a generous bound. */
static void add_formatted(Vm *vm, Builder *text, const char *format, size_t format_size, const struct tm *time)
{
    char *terminated = memcpy(heap_payload(vm, format_size + 1), format, format_size);

    for (size_t room = 128 + format_size; room < 1024 * (format_size + 8); room *= 4) {
        char *output = heap_payload(vm, room);
        size_t size = strftime(output, room, terminated, time);
        if (size) {
            builder_add_str(vm, text, str_from_os(vm, output, size));
            return;
        }
    }
}

static Value time_strftime(Vm *vm, Value module, const Arg *arg)
{
    const char *at = arg[0].str->data, *end = at + arg[0].str->size;
    struct tm time = printable_time(vm, arg[1].value, "strftime");
    Builder text;

    builder_start(&text);
    while (at < end) {
        const char *start = at;
        bool is_format = (int8_t)*at > 0; /* A NUL, and whatever is not ASCII, is copied. */

        while (at < end && ((int8_t)*at > 0) == is_format)
            at++;
        if (is_format)
            add_formatted(vm, &text, start, (size_t)(at - start), &time);
        else
            builder_add(vm, &text, start, (size_t)(at - start));
    }
    return to_value(builder_to_str(vm, &text));
}

static Value time_strptime(Vm *vm, Value module, const Arg *arg)
{
    return call(vm, import_attribute(vm, "_strptime", "_strptime_time"), arg[0].rest);
}

/* The zone is judged by this year's January and July. Summer time is the one further east. */
static void publish_zone(Vm *vm, Module *module)
{
    const int64_t year = 31557600, january = os_wall_time() / NANOSECONDS_PER_SECOND / year * year;
    struct tm first = break_down(vm, small_int(january), true),
              second = break_down(vm, small_int(january + year / 2), true);
    const struct tm *standard = first.tm_gmtoff > second.tm_gmtoff ? &second : &first;
    const struct tm *summer = standard == &first ? &second : &first;

    module_add_int(vm, module, "timezone", -standard->tm_gmtoff);
    module_add_int(vm, module, "altzone", -summer->tm_gmtoff);
    module_add_int(vm, module, "daylight", standard->tm_gmtoff != summer->tm_gmtoff);
    module_add(vm, module, "tzname", TUPLE(vm, os_text(vm, standard->tm_zone), os_text(vm, summer->tm_zone)));
}

static Value time_tzset(Vm *vm, Value module, const Arg *arg)
{
    if (variable_is_own(vm, "TZ"))
        require_grant(vm, GRANT_ALL, "changing the time zone of the process");
    tzset();
    publish_zone(vm, as_module(module));
    return NONE;
}

static const Method functions[] = {
    {"time()", time_time, "Return the seconds since the epoch."},
    {"time_ns()", time_time_ns, "Return the nanoseconds since the epoch."},
    {"monotonic()", time_monotonic, "Read a clock that never goes back, in seconds."},
    {"monotonic_ns()", time_monotonic_ns, "Read a clock that never goes back, in nanoseconds."},
    {"perf_counter()", time_monotonic, "Read the finest clock for measuring durations, in seconds."},
    {"perf_counter_ns()", time_monotonic_ns, "Read the finest clock for measuring durations, in nanoseconds."},
    {"process_time()", time_process_time, "Return the seconds of processor time that this process has used."},
    {"process_time_ns()", time_process_time_ns, "Return the nanoseconds of processor time that this process has used."},
    {"thread_time()", time_thread_time, "Return the seconds of processor time that this thread has used."},
    {"thread_time_ns()", time_thread_time_ns, "Return the nanoseconds of processor time that this thread has used."},
    {"clock_gettime(clk_id: int, /)", time_clock_gettime, "Read one of the system's clocks, in seconds."},
    {"clock_gettime_ns(clk_id: int, /)", time_clock_gettime_ns, "Read one of the system's clocks, in nanoseconds."},
    {"clock_settime(clk_id: int, time, /)", time_clock_settime, "Set one of the system's clocks, in seconds."},
    {"clock_settime_ns(clk_id: int, time: index, /)", time_clock_settime_ns,
     "Set one of the system's clocks, in nanoseconds."},
    {"clock_getres(clk_id: int, /)", time_clock_getres, "Return the smallest step of a clock, in seconds."},
    {"pthread_getcpuclockid(thread_id: index, /)", time_pthread_getcpuclockid,
     "Return the clock of a thread's processor time."},
    {"get_clock_info(name: text, /)", time_get_clock_info, "Describe one of this module's clocks."},
    {"sleep(seconds, /)", time_sleep, "Wait for at least this long."},
    {"gmtime(seconds = None, /)", time_gmtime, "Return a moment, by default now, as a struct_time in UTC."},
    {"localtime(seconds = None, /)", time_localtime,
     "Return a moment, by default now, as a struct_time in the local zone."},
    {"mktime(time, /)", time_mktime, "Return the seconds since the epoch of a local struct_time."},
    {"asctime(time = ?, /)", time_asctime, "Write a struct_time like 'Sun Jun 20 23:21:05 1993'."},
    {"ctime(seconds = None, /)", time_ctime, "Write a moment, by default now, in local time as asctime does."},
    {"strftime(format: str, time = ?, /)", time_strftime, "Write a struct_time, by default now, as format says."},
    {"strptime(*args)", time_strptime, "Read a struct_time from a string, as a format says."},
    {"tzset()", time_tzset, "Take the local zone from the variable TZ again."},
    {0},
};

static const IntConstant constants[] = {
    INT_CONSTANT(CLOCK_REALTIME),          INT_CONSTANT(CLOCK_MONOTONIC),     INT_CONSTANT(CLOCK_MONOTONIC_RAW),
    INT_CONSTANT(CLOCK_BOOTTIME),          INT_CONSTANT(CLOCK_TAI),           INT_CONSTANT(CLOCK_PROCESS_CPUTIME_ID),
    INT_CONSTANT(CLOCK_THREAD_CPUTIME_ID), {"_STRUCT_TM_ITEMS", FIELD_COUNT}, {0},
};

static void time_populate(Vm *vm, Module *module)
{
    module_add_constants(vm, module, constants);
    module_add(vm, module, "struct_time", to_value(struct_sequence_type(vm, &struct_time_spec)));
    publish_zone(vm, module);
}

const ModuleSpec time_module = {
    .name = "time",
    .doc = "Clocks, sleeping, and conversions between seconds since the epoch and the calendar.",
    .functions = functions,
    .populate = time_populate,
};
