/* datetime. Its values refuse to be ordered against other types, which most of 2.7's do not. */
#include "modules/datetime/datetime.h"

#include "py2/modules/adapter.h"

/* What has a timetuple may know how to compare itself with a date. */
static Value compare_strictly(Vm *vm, const TypeSpec *spec, Value self, Value other, CompareOp op)
{
    Value result = spec->slots.compare(vm, self, other, op);

    if (result != NOT_IMPLEMENTED)
        return result;
    if (spec == &date_spec && !has_spec(vm, other, &date_spec) && get_attr_optional(vm, other, NAME("timetuple")))
        return NOT_IMPLEMENTED;
    if (op == COMPARE_EQ || op == COMPARE_NE)
        return bool_value(op == COMPARE_NE);
    raise_error(vm, EXC_TypeError, "can't compare %T to %T", self, other);
}

static Value delta_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    return compare_strictly(vm, &delta_spec, self, other, op);
}

static Value date_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    return compare_strictly(vm, &date_spec, self, other, op);
}

static Value time_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    return compare_strictly(vm, &time_of_day_spec, self, other, op);
}

/* ---- timedelta ---- */

static Value delta_repr(Vm *vm, Value self)
{
    Duration duration = delta_duration(self), days = floor_divide(duration, DAY);
    int seconds = (int)((duration - days * DAY) / SECOND), microseconds = (int)((duration - days * DAY) % SECOND);
    const char *format = microseconds ? "%T(%d, %d, %d)" : seconds ? "%T(%d, %d)" : "%T(%d)";

    return to_value(str_format(vm, format, self, (int)days, seconds, microseconds));
}

static Value delta_div(Vm *vm, Value self, const Arg *arg)
{
    return is_int(arg[0].value) ? binary_op(vm, BINARY_FLOOR_DIVIDE, self, arg[0].value) : NOT_IMPLEMENTED;
}

/* ---- date, time and datetime ---- */

static void date_populate(Vm *vm, Type *type, Dict *dict)
{
    static const CallConversion conversion = {.result = as_plain_tuple};

    convert_methods(vm, dict, "isocalendar", &conversion);
}

/* Midnight in UTC is false. */
static bool time_truth(Vm *vm, Value self)
{
    Value offset = call_method(vm, self, NAME("utcoffset"), NO_ARGS);

    return civil_time_of_day(civil_of(self)) != (offset == NONE ? 0 : delta_duration(offset));
}

static Value datetime_strptime(Vm *vm, Value class, const Arg *arg)
{
    Value parsed = CALL(vm, import_attribute(vm, "_strptime", "_strptime"), arg[0].value, arg[1].value);
    Value time = get_item(vm, parsed, small_int(0)), fields[7];

    for (int i = 0; i < 6; i++)
        fields[i] = get_item(vm, time, small_int(i));
    fields[6] = get_item(vm, parsed, small_int(1));
    return call(vm, class, &(Args){fields, COUNT_OF(fields)});
}

/* The core's is deprecated, and warns. */
static Value datetime_utcfromtimestamp(Vm *vm, Value class, const Arg *arg)
{
    Civil at = civil_from_timestamp(vm, timestamp_of(vm, arg[0].value, false), false);

    return CALL(vm, class, small_int(at.year), small_int(at.month), small_int(at.day), small_int(at.hour),
                small_int(at.minute), small_int(MIN(at.second, 59)), small_int(at.microsecond));
}

static Value datetime_utcnow(Vm *vm, Value class, const Arg *arg)
{
    return datetime_utcfromtimestamp(vm, class, &(Arg){.value = call(vm, core_attribute(vm, "time", "time"), NO_ARGS)});
}

static Value datetime_astimezone(Vm *vm, Value self, const Arg *arg)
{
    if (!has_spec(vm, arg[0].value, &zone_spec))
        raise_error(vm, EXC_TypeError, "astimezone() argument 1 must be datetime.tzinfo, not %T", arg[0].value);
    if (zone_of(self) != arg[0].value && call_method(vm, self, NAME("utcoffset"), NO_ARGS) == NONE)
        raise_error(vm, EXC_ValueError, "astimezone() cannot be applied to a naive datetime");
    return method_call(vm, core_method(datetime_spec.methods, "astimezone"), NULL, self, ARGS(arg[0].value));
}

static const Method datetime_methods[] = {
    {"astimezone(tz)", datetime_astimezone, "The same moment in another time zone."},
    {"@classmethod strptime(text, format, /)", datetime_strptime, "Read a datetime from text in this format."},
    {"@classmethod utcnow()", datetime_utcnow, "The present time in UTC, with no tzinfo."},
    {"@classmethod utcfromtimestamp(timestamp, /)", datetime_utcfromtimestamp, "That time in UTC, with no tzinfo."},
    {0},
};

const Adaptation datetime_adaptations[] = {
    {
        "datetime.timedelta",
        {
            .slots = {.repr = delta_repr, .compare = delta_compare},
            .methods = (const Method[]){{"__div__(value, /)", delta_div, "Return self/value."}, {0}},
        },
    },
    {
        "datetime.date",
        {.slots.compare = date_compare, .populate = date_populate},
        .removed = "__replace__ fromisocalendar fromisoformat",
    },
    {
        "datetime.time",
        {.slots = {.compare = time_compare, .truth = time_truth}},
        .removed = "__replace__ fold fromisoformat",
    },
    {
        "datetime.datetime",
        {.methods = datetime_methods},
        .removed = "__replace__ fold fromisoformat timestamp",
    },
    {0},
};

static void datetime_populate(Vm *vm, Module *module)
{
    dict_remove_names(vm, module->dict, "UTC");
}

const ModuleAdapter datetime_adapters[] = {
    {{"datetime", .populate = datetime_populate}, "_datetime", .kept = "date datetime time timedelta tzinfo"},
    {{0}},
};
