/* datetime, and the module. */
#include "modules/datetime/datetime.h"

#include "object/module.h"
#include "os/os.h"

#define UNIX_EPOCH (UNIX_EPOCH_ORDINAL * DAY)

/* ---- Making one ---- */

/* The arguments are the seven fields, tzinfo and fold. */
static Value take_arguments(Vm *vm, Civil *civil, Value zone, const Arg *arg)
{
    civil_take_arguments(vm, civil, FIELD_YEAR, 7, arg);
    civil_take_arguments(vm, civil, FIELD_FOLD, 1, arg + 8);
    return arg[7].value ? zone_argument(vm, arg[7].value) : zone;
}

static Value datetime_create(Vm *vm, Value class, const Arg *arg)
{
    Value restored = arg[2].value ? EMPTY : moment_from_state(vm, as_type(class), arg[0].value, arg[1].value);
    Civil civil = {0};

    if (restored)
        return restored;
    require_date_arguments(vm, arg);

    Value zone = take_arguments(vm, &civil, EMPTY, arg);
    return moment_allocate(vm, as_type(class), civil, zone);
}

static Value datetime_replace(Vm *vm, Value self, const Arg *arg)
{
    Civil civil = *civil_of(self);
    Value zone = take_arguments(vm, &civil, zone_of(self), arg);

    return moment_new(vm, type_of(vm, self), civil, zone);
}

static Value datetime_combine(Vm *vm, Value self, const Arg *arg)
{
    if (!has_spec(vm, arg[0].value, &date_spec))
        raise_error(vm, EXC_TypeError, "combine() argument 1 must be datetime.date, not %T", arg[0].value);
    if (!has_spec(vm, arg[1].value, &time_of_day_spec))
        raise_error(vm, EXC_TypeError, "combine() argument 2 must be datetime.time, not %T", arg[1].value);

    Civil civil = *civil_of(arg[1].value);
    memcpy(&civil, civil_of(arg[0].value), offsetof(Civil, hour));
    return moment_new(vm, as_type(self), civil, arg[2].value ? zone_argument(vm, arg[2].value) : zone_of(arg[1].value));
}

static Value datetime_parse(Vm *vm, Value self, const Arg *arg)
{
    return CALL(vm, import_attribute(vm, "_strptime", "_strptime_datetime"), self, arg[0].value, arg[1].value);
}

/* ---- Timestamps ---- */

static Value from_utc_fields(Vm *vm, Type *type, Civil utc, Value zone)
{
    return call_method(vm, zone, NAME("fromutc"), ARGS(moment_new(vm, type, utc, zone)));
}

static Value at_timestamp(Vm *vm, Value class, Duration timestamp, Value zone)
{
    Civil civil = civil_from_timestamp(vm, timestamp, !zone);

    return zone ? from_utc_fields(vm, as_type(class), civil, zone) : moment_new(vm, as_type(class), civil, EMPTY);
}

static Value datetime_now(Vm *vm, Value self, const Arg *arg)
{
    return at_timestamp(vm, self, os_wall_time() / 1000, zone_argument(vm, arg[0].value));
}

static Value datetime_from_timestamp(Vm *vm, Value self, const Arg *arg)
{
    Value zone = zone_argument(vm, arg[1].value);

    return at_timestamp(vm, self, timestamp_of(vm, arg[0].value, false), zone);
}

static void warn_of_naive_utc(Vm *vm, const char *method, const char *instead)
{
    warn(vm, EXC_DeprecationWarning, 1,
         "datetime.datetime.%s() is deprecated and scheduled for removal in a future version. Use timezone-aware "
         "objects to represent datetimes in UTC: datetime.datetime.%sdatetime.UTC).",
         method, instead);
}

static Value datetime_utc_now(Vm *vm, Value self, const Arg *arg)
{
    warn_of_naive_utc(vm, "utcnow", "now(");
    return moment_new(vm, as_type(self), civil_from_timestamp(vm, os_wall_time() / 1000, false), EMPTY);
}

static Value datetime_utc_from_timestamp(Vm *vm, Value self, const Arg *arg)
{
    warn_of_naive_utc(vm, "utcfromtimestamp", "fromtimestamp(timestamp, ");
    return moment_new(vm, as_type(self), civil_from_timestamp(vm, timestamp_of(vm, arg[0].value, false), false), EMPTY);
}

/* Without an offset, it is in the system's zone. */
static int64_t timestamp_with_offset(Vm *vm, Value self, int64_t offset)
{
    return offset == NO_OFFSET ? local_timestamp(vm, civil_of(self))
                               : civil_reading(civil_of(self)) - offset - UNIX_EPOCH;
}

static Value datetime_timestamp(Vm *vm, Value self, const Arg *arg)
{
    int64_t offset = moment_offset(vm, self);

    if (offset == NO_OFFSET && zone_of(self))
        raise_error(vm, EXC_TypeError, "can't subtract offset-naive and offset-aware datetimes");
    return binary_op(vm, BINARY_TRUE_DIVIDE, small_int(timestamp_with_offset(vm, self, offset)), small_int(SECOND));
}

static Value datetime_as_timezone(Vm *vm, Value self, const Arg *arg)
{
    Value zone = zone_argument(vm, arg[0].value);

    if (zone && zone == zone_of(self))
        return self;

    int64_t timestamp = timestamp_with_offset(vm, self, moment_offset(vm, self));
    Civil utc = civil_from_reading(vm, timestamp + UNIX_EPOCH);
    return from_utc_fields(vm, type_of(vm, self), utc, zone ?: local_zone_at(vm, timestamp));
}

/* ---- Arithmetic ---- */

static Value datetime_shift(Vm *vm, Value moment, Value delta, int sign)
{
    if (!has_spec(vm, moment, &datetime_spec) || !is_delta(vm, delta))
        return NOT_IMPLEMENTED;

    Civil civil = civil_from_reading(vm, civil_reading(civil_of(moment)) + sign * delta_duration(delta));
    return moment_new(vm, type_of(vm, moment), civil, zone_of(moment));
}

static Value datetime_add(Vm *vm, Value left, Value right)
{
    return is_delta(vm, left) ? datetime_shift(vm, right, left, 1) : datetime_shift(vm, left, right, 1);
}

static Value datetime_subtract(Vm *vm, Value left, Value right)
{
    if (!has_spec(vm, left, &datetime_spec) || !has_spec(vm, right, &datetime_spec))
        return datetime_shift(vm, left, right, -1);

    int64_t difference = civil_reading(civil_of(left)) - civil_reading(civil_of(right));
    if (zone_of(left) == zone_of(right))
        return delta_new(vm, difference);

    int64_t left_offset = moment_offset(vm, left), right_offset = moment_offset(vm, right);
    if ((left_offset == NO_OFFSET) != (right_offset == NO_OFFSET))
        raise_error(vm, EXC_TypeError, "can't subtract offset-naive and offset-aware datetimes");
    return delta_new(vm, difference - (left_offset - right_offset));
}

/* ---- Other forms ---- */

static Value datetime_date(Vm *vm, Value self, const Arg *arg)
{
    return moment_allocate(vm, type_from_spec(vm, &date_spec), *civil_of(self), EMPTY);
}

static Value datetime_time(Vm *vm, Value self, const Arg *arg)
{
    return moment_allocate(vm, type_from_spec(vm, &time_of_day_spec), *civil_of(self), EMPTY);
}

static Value datetime_time_with_zone(Vm *vm, Value self, const Arg *arg)
{
    return moment_allocate(vm, type_from_spec(vm, &time_of_day_spec), *civil_of(self), zone_of(self));
}

static Value datetime_utc_time_tuple(Vm *vm, Value self, const Arg *arg)
{
    int64_t offset = moment_offset(vm, self);
    Civil utc = civil_from_reading(vm, civil_reading(civil_of(self)) - (offset == NO_OFFSET ? 0 : offset));

    return moment_time_tuple(vm, &utc, 0);
}

static Value datetime_iso_format(Vm *vm, Value self, const Arg *arg)
{
    Builder out;

    if (!is_str(arg[0].value) || arg[0].str->length != 1)
        raise_error(vm, EXC_TypeError, "isoformat() argument 1 must be a unicode character, not %T", arg[0].value);
    builder_start(&out);
    write_iso_date(vm, &out, civil_of(self));
    builder_add_str(vm, &out, arg[0].str);
    write_iso_time(vm, &out, self, arg[1].text);
    return to_value(builder_to_str(vm, &out));
}

/* ---- The type ---- */

static void datetime_populate(Vm *vm, Type *type, Dict *dict)
{
    dict_set_str(vm, dict, NAME("min"), moment_allocate(vm, type, (Civil){MIN_YEAR, 1, 1}, EMPTY));
    dict_set_str(vm, dict, NAME("max"),
                 moment_allocate(vm, type, (Civil){MAX_YEAR, 12, 31, 23, 59, 59, SECOND - 1}, EMPTY));
    dict_set_str(vm, dict, NAME("resolution"), delta_new(vm, 1));
}

#define LATER_FIELDS "month = ?, day = ?, hour = ?, minute = ?, second = ?, microsecond = ?, tzinfo = ?"

static const Method datetime_methods[] = {
    {"@classmethod now(tz = None)", datetime_now, "The present, in a zone or else as naive local time."},
    {"@classmethod utcnow()", datetime_utc_now, "The present in UTC, but naive. Deprecated."},
    {"@classmethod fromtimestamp(timestamp, tz = None)", datetime_from_timestamp,
     "The time at a POSIX timestamp, in a zone or else as naive local time."},
    {"@classmethod utcfromtimestamp(timestamp, /)", datetime_utc_from_timestamp,
     "The time in UTC at a POSIX timestamp, but naive. Deprecated."},
    {"@classmethod combine(date, time, tzinfo = ?)", datetime_combine, "That time of day on that date."},
    {"@classmethod fromisoformat(text, /)", datetime_from_iso_format, "Read a date and time in a form of ISO 8601."},
    {"@classmethod strptime(text: str, format: str, /)", datetime_parse, "Read text by the directives of strftime."},
    {"replace(year = ?, " LATER_FIELDS ", *, fold = ?)", datetime_replace, "A copy with some fields changed."},
    {"__replace__(*, year = ?, " LATER_FIELDS ", fold = ?)", datetime_replace, "A copy with some fields changed."},
    {"astimezone(tz = None)", datetime_as_timezone, "The same instant in another zone, or in the system's."},
    {"timestamp()", datetime_timestamp, "The POSIX timestamp, as a float."},
    {"date()", datetime_date, "The date alone."},
    {"time()", datetime_time, "The time of day, without the zone."},
    {"timetz()", datetime_time_with_zone, "The time of day, with the zone."},
    {"utctimetuple()", datetime_utc_time_tuple, "The fields in UTC, as a time.struct_time."},
    {"isoformat(sep = 'T', timespec: text = 'auto')", datetime_iso_format,
     "YYYY-MM-DD, sep and HH:MM:SS, then any microseconds and offset."},
    {"utcoffset()", moment_utc_offset, "tzinfo.utcoffset(self), or None."},
    {"dst()", moment_dst, "tzinfo.dst(self), or None."},
    {"tzname()", moment_zone_name, "tzinfo.tzname(self), or None."},
    {"__reduce_ex__(protocol: int, /)", moment_reduce, "How to pickle this datetime."},
    {0},
};

const TypeSpec datetime_spec = {
    .name = "datetime.datetime",
    .base = &date_spec,
    .flags = TYPE_SUBCLASSABLE,
    .create = {"datetime(year, " LATER_FIELDS ", *, fold = ?)", datetime_create,
               "A date and a time of day, perhaps in a zone."},
    .slots = {.binary[BINARY_ADD] = datetime_add, .binary[BINARY_SUBTRACT] = datetime_subtract},
    .methods = datetime_methods,
    .members = clock_members,
    .populate = datetime_populate,
};

static void populate(Vm *vm, Module *module)
{
    module_add_int(vm, module, "MINYEAR", MIN_YEAR);
    module_add_int(vm, module, "MAXYEAR", MAX_YEAR);
    module_add(vm, module, "UTC", utc_zone(vm));
}

const ModuleSpec datetime_module = {
    .name = "_datetime",
    .doc = "Dates, times, spans of time and time zones.",
    .types = (const TypeSpec *const[]){&delta_spec, &date_spec, &time_of_day_spec, &datetime_spec, &zone_spec,
                                       &fixed_zone_spec, NULL},
    .populate = populate,
};
