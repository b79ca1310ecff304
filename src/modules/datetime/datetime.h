/* _datetime: what its files share.
 *
 * A date, a time and a datetime are all a Moment, whose unused fields are zero. Arithmetic is on microseconds: a span
 * of time is a Duration, and a reading of the clock counts them from the start of the day before 0001-01-01. */
#pragma once

#include "object/builder.h"
#include "object/object.h"

enum { MIN_YEAR = 1, MAX_YEAR = 9999, LAST_ORDINAL = 3652059, UNIX_EPOCH_ORDINAL = 719163, SECONDS_PER_DAY = 86400 };

#define SECOND 1000000LL
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* What utcoffset() or dst() gives as None. */
#define NO_OFFSET INT64_MIN

typedef __int128 Duration;

typedef struct Civil {
    int year, month, day;
    int hour, minute, second, microsecond, fold;
} Civil;

typedef struct Moment {
    Object object;
    Field zone; /* a tzinfo, or EMPTY */
    Civil civil;
} Moment;

extern const TypeSpec delta_spec, date_spec, time_of_day_spec, datetime_spec, zone_spec, fixed_zone_spec;

static inline const Civil *civil_of(Value moment)
{
    return &((const Moment *)moment)->civil;
}

static inline Value zone_of(Value moment)
{
    return ((const Moment *)moment)->zone;
}

static inline Duration floor_divide(Duration dividend, Duration divisor)
{
    return dividend / divisor - (dividend % divisor != 0 && (dividend < 0) != (divisor < 0));
}

/* ---- calendar.c: the proleptic Gregorian calendar, and the system's time zone ---- */

void civil_check_date(Vm *vm, const Civil *civil);
void civil_check_time(Vm *vm, const Civil *civil);

int civil_ordinal(const Civil *civil);
int civil_weekday(const Civil *civil); /* 0 for Monday */
int64_t civil_time_of_day(const Civil *civil);
int64_t civil_reading(const Civil *civil);

/* The year may be out of range. */
Civil civil_from_ordinal(int64_t ordinal);

/* OverflowError if it is out of range. */
Civil civil_from_reading(Vm *vm, Duration reading);

typedef struct IsoWeekDate {
    int year, week, weekday;
} IsoWeekDate;

IsoWeekDate civil_iso_week_date(const Civil *civil);
Civil civil_from_iso_week_date(Vm *vm, IsoWeekDate date);

/* Timestamps here are microseconds since 1970 began in UTC. */
Duration timestamp_of(Vm *vm, Value seconds, bool rounds_down);
Civil civil_from_timestamp(Vm *vm, Duration timestamp, bool is_local);
int64_t local_timestamp(Vm *vm, const Civil *civil);

/* The system's offset from UTC at that time, as a timezone with its name. */
Value local_zone_at(Vm *vm, int64_t timestamp);

/* ---- delta.c ---- */

Value delta_new(Vm *vm, Duration duration);
Duration delta_duration(Value delta);

static inline bool is_delta(Vm *vm, Value value)
{
    return has_spec(vm, value, &delta_spec);
}

/* ---- zone.c ---- */

Value fixed_zone_new(Vm *vm, int64_t offset, Value name); /* name may be EMPTY */
Value utc_zone(Vm *vm);

/* A tzinfo, or EMPTY for None. */
Value zone_argument(Vm *vm, Value zone);

/* Asks a zone, which may be EMPTY, for "utcoffset" or "dst". `moment` is a datetime or None. */
int64_t zone_offset(Vm *vm, Value zone, Str *method, Value moment);
Value zone_name(Vm *vm, Value zone, Value moment);

/* ---- moment.c: what dates, times and datetimes have in common ---- */

/* Checks the fields, and runs no Python code. */
Value moment_allocate(Vm *vm, Type *type, Civil civil, Value zone);

/* A subclass is called, so that its own __new__ sees the fields. */
Value moment_new(Vm *vm, Type *type, Civil civil, Value zone);

/* Overwrites each field, in the order of Civil from `first` on, whose argument is not EMPTY. */
void civil_take_arguments(Vm *vm, Civil *civil, size_t first, size_t count, const Arg *arg);
enum { FIELD_YEAR = 0, FIELD_HOUR = 3, FIELD_FOLD = 7 };

/* The instance that a pickle's state stands for, or EMPTY if this is no state. */
Value moment_from_state(Vm *vm, Type *type, Value state, Value zone);

/* For a constructor. TypeError if the month or the day is missing. */
void require_date_arguments(Vm *vm, const Arg *arg);

int64_t moment_offset(Vm *vm, Value moment);
Value moment_with_fold(Vm *vm, Value moment, int fold);
Value moment_time_tuple(Vm *vm, const Civil *civil, int is_summer);

Hash moment_hash(Vm *vm, Value self);
Value moment_compare(Vm *vm, Value self, Value other, CompareOp op);
Value moment_repr(Vm *vm, Value self);
Value moment_str(Vm *vm, Value self);
NativeFunction moment_reduce, moment_utc_offset, moment_dst, moment_zone_name, moment_strftime, moment_format;

/* Of the time of day. */
extern const Member clock_members[];

/* ---- text.c ---- */

void write_iso_date(Vm *vm, Builder *out, const Civil *civil);

/* With the moment's offset, if it has one. */
void write_iso_time(Vm *vm, Builder *out, Value moment, const char *timespec);
void write_offset(Vm *vm, Builder *out, int64_t offset, const char *separator);

/* fromisoformat, with the class as self. */
NativeFunction date_from_iso_format, time_from_iso_format, datetime_from_iso_format;
