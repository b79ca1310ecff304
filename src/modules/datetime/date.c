/* date. Most of its methods serve datetime too. */
#include "modules/datetime/datetime.h"

#include "object/descriptor.h"
#include "object/struct_sequence.h"

/* ---- Making one ---- */

static Value date_create(Vm *vm, Value class, const Arg *arg)
{
    Value restored = arg[1].value || arg[2].value ? EMPTY : moment_from_state(vm, as_type(class), arg[0].value, EMPTY);
    Civil civil = {0};

    if (restored)
        return restored;
    require_date_arguments(vm, arg);
    civil_take_arguments(vm, &civil, FIELD_YEAR, 3, arg);
    return moment_allocate(vm, as_type(class), civil, EMPTY);
}

/* A subclass of datetime is given just the date too. */
static Value date_of_class(Vm *vm, Value class, Civil civil)
{
    if (as_type(class)->flags & TYPE_IS_CLASS)
        return CALL(vm, class, small_int(civil.year), small_int(civil.month), small_int(civil.day));
    return moment_allocate(vm, as_type(class), civil, EMPTY);
}

static Value date_from_timestamp(Vm *vm, Value self, const Arg *arg)
{
    return date_of_class(vm, self, civil_from_timestamp(vm, timestamp_of(vm, arg[0].value, true), true));
}

static Value date_today(Vm *vm, Value self, const Arg *arg)
{
    return call_method(vm, self, NAME("fromtimestamp"), ARGS(call(vm, import_attribute(vm, "time", "time"), NO_ARGS)));
}

static Value date_from_ordinal(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].index < 1)
        raise_error(vm, EXC_ValueError, "ordinal must be >= 1");
    return date_of_class(vm, self, civil_from_ordinal(arg[0].index));
}

static int iso_component(Vm *vm, Value number)
{
    ptrdiff_t component = to_ptrdiff_clamped(vm, to_index(vm, number));

    if (component != (int)component)
        raise_error(vm, EXC_ValueError, "ISO calendar component out of range");
    return (int)component;
}

static Value date_from_iso_calendar(Vm *vm, Value self, const Arg *arg)
{
    IsoWeekDate date = {iso_component(vm, arg[0].value), iso_component(vm, arg[1].value),
                        iso_component(vm, arg[2].value)};

    return date_of_class(vm, self, civil_from_iso_week_date(vm, date));
}

static Value date_replace(Vm *vm, Value self, const Arg *arg)
{
    Civil civil = *civil_of(self);

    civil_take_arguments(vm, &civil, FIELD_YEAR, 3, arg);
    return date_of_class(vm, to_value(type_of(vm, self)), civil);
}

/* ---- Arithmetic ---- */

static bool is_only_date(Vm *vm, Value value)
{
    return type_of(vm, value)->spec == &date_spec;
}

static Value date_shift(Vm *vm, Value date, Value delta, int sign)
{
    if (!is_only_date(vm, date) || !is_delta(vm, delta))
        return NOT_IMPLEMENTED;

    Duration days = civil_ordinal(civil_of(date)) + sign * floor_divide(delta_duration(delta), DAY);
    return moment_new(vm, type_of(vm, date), civil_from_reading(vm, days * DAY), EMPTY);
}

static Value date_add(Vm *vm, Value left, Value right)
{
    return is_delta(vm, left) ? date_shift(vm, right, left, 1) : date_shift(vm, left, right, 1);
}

static Value date_subtract(Vm *vm, Value left, Value right)
{
    if (is_only_date(vm, left) && is_only_date(vm, right))
        return delta_new(vm, civil_reading(civil_of(left)) - civil_reading(civil_of(right)));
    return date_shift(vm, left, right, -1);
}

/* ---- Other forms ---- */

static Value date_to_ordinal(Vm *vm, Value self, const Arg *arg)
{
    return small_int(civil_ordinal(civil_of(self)));
}

static Value date_weekday(Vm *vm, Value self, const Arg *arg)
{
    return small_int(civil_weekday(civil_of(self)));
}

static Value date_iso_weekday(Vm *vm, Value self, const Arg *arg)
{
    return small_int(civil_weekday(civil_of(self)) + 1);
}

static const StructSequenceSpec iso_calendar_spec = {
    .name = "datetime.IsoCalendarDate",
    .doc = "A date as ISO 8601 numbers its year, week and weekday.",
    .fields = "year week weekday",
    .sealed = true,
};

/* Its type can't be imported. */
static Value iso_calendar_reduce(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, to_value(CORE_TYPE(vm, TUPLE)), TUPLE(vm, to_value(tuple_from_iterable(vm, self))));
}

static Value date_iso_calendar(Vm *vm, Value self, const Arg *arg)
{
    IsoWeekDate date = civil_iso_week_date(civil_of(self));

    return struct_sequence_new(vm, &iso_calendar_spec,
                               (Value[]){small_int(date.year), small_int(date.week), small_int(date.weekday)});
}

static Value date_time_tuple(Vm *vm, Value self, const Arg *arg)
{
    int64_t summer = zone_offset(vm, zone_of(self), NAME("dst"), self);

    return moment_time_tuple(vm, civil_of(self), summer == NO_OFFSET ? -1 : summer != 0);
}

static Value date_iso_format(Vm *vm, Value self, const Arg *arg)
{
    Builder out;

    builder_start(&out);
    write_iso_date(vm, &out, civil_of(self));
    return to_value(builder_to_str(vm, &out));
}

static Value date_ctime(Vm *vm, Value self, const Arg *arg)
{
    static const char days[] = "MonTueWedThuFriSatSun", months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    const Civil *civil = civil_of(self);

    return to_value(str_format(vm, "%.*s %.*s %2d %02d:%02d:%02d %04d", 3, &days[3 * civil_weekday(civil)], 3,
                               &months[3 * (civil->month - 1)], civil->day, civil->hour, civil->minute, civil->second,
                               civil->year));
}

/* ---- The type ---- */

static void date_populate(Vm *vm, Type *type, Dict *dict)
{
    static const Method reduce = {"__reduce__()", iso_calendar_reduce, "Pickle as a plain tuple."};
    Type *iso_calendar = struct_sequence_type(vm, &iso_calendar_spec);

    type_store(vm, iso_calendar, NAME("__reduce__"), method_descriptor_new(vm, iso_calendar, &reduce));
    dict_set_str(vm, dict, NAME("min"), moment_allocate(vm, type, (Civil){MIN_YEAR, 1, 1}, EMPTY));
    dict_set_str(vm, dict, NAME("max"), moment_allocate(vm, type, (Civil){MAX_YEAR, 12, 31}, EMPTY));
    dict_set_str(vm, dict, NAME("resolution"), delta_new(vm, DAY));
}

static const Method date_methods[] = {
    {"@classmethod today()", date_today, "The local date, or for a datetime also the time."},
    {"@classmethod fromtimestamp(timestamp, /)", date_from_timestamp, "The local date at a POSIX timestamp."},
    {"@classmethod fromordinal(ordinal: int, /)", date_from_ordinal, "The day with this number; 0001-01-01 has 1."},
    {"@classmethod fromisoformat(text, /)", date_from_iso_format, "Read a date in a form of ISO 8601."},
    {"@classmethod fromisocalendar(year, week, day)", date_from_iso_calendar, "The inverse of isocalendar."},
    {"replace(year = ?, month = ?, day = ?)", date_replace, "A copy with some fields changed."},
    {"__replace__(*, year = ?, month = ?, day = ?)", date_replace, "A copy with some fields changed."},
    {"toordinal()", date_to_ordinal, "The day's number; 0001-01-01 has 1."},
    {"weekday()", date_weekday, "0 for Monday, to 6 for Sunday."},
    {"isoweekday()", date_iso_weekday, "1 for Monday, to 7 for Sunday."},
    {"isocalendar()", date_iso_calendar, "The year, week and weekday of ISO 8601."},
    {"timetuple()", date_time_tuple, "The fields as a time.struct_time."},
    {"isoformat()", date_iso_format, "YYYY-MM-DD."},
    {"ctime()", date_ctime, "Text like 'Wed Dec  4 20:30:40 2002'."},
    {"strftime(format: str)", moment_strftime, "Text by the directives of time.strftime, and %f, %z and %:z."},
    {"__format__(format: str, /)", moment_format, "As strftime; as str() if the format is empty."},
    {"__reduce__(protocol: int = 2, /)", moment_reduce, "How to pickle this date."},
    {0},
};

static const Member date_members[] = {
    {"year", offsetof(Moment, civil.year), MEMBER_INT},
    {"month", offsetof(Moment, civil.month), MEMBER_INT},
    {"day", offsetof(Moment, civil.day), MEMBER_INT},
    {0},
};

const TypeSpec date_spec = {
    .name = "datetime.date",
    .size = sizeof(Moment),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Moment, zone, zone),
    .create = {"date(year, month = ?, day = ?)", date_create, "A day of the Gregorian calendar."},
    .slots =
        {
            .repr = moment_repr,
            .str = moment_str,
            .hash = moment_hash,
            .compare = moment_compare,
            .binary[BINARY_ADD] = date_add,
            .binary[BINARY_SUBTRACT] = date_subtract,
        },
    .methods = date_methods,
    .members = date_members,
    .populate = date_populate,
};
