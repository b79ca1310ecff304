/* tzinfo, the questions that are put to one, and timezone, whose offset is fixed. */
#include "modules/datetime/datetime.h"
#include "object/reduce.h"

typedef struct FixedZone {
    Object object;
    Field name; /* or EMPTY */
    int64_t offset;
} FixedZone;

typedef struct ZoneState {
    Value utc;
} ZoneState;

VM_STATE(ZoneState, zone_state)

static bool is_fixed_zone(Value zone)
{
    return shape_of(zone)->type->spec == &fixed_zone_spec;
}

/* ---- Asking a zone ---- */

Value zone_argument(Vm *vm, Value zone)
{
    if (zone != NONE && !has_spec(vm, zone, &zone_spec))
        raise_error(vm, EXC_TypeError, "tzinfo argument must be None or of a tzinfo subclass, not type '%T'", zone);
    return zone == NONE ? EMPTY : zone;
}

static int64_t checked_offset(Vm *vm, Duration offset)
{
    if (offset <= -DAY || offset >= DAY)
        raise_error(vm, EXC_ValueError,
                    "offset must be a timedelta strictly between -timedelta(hours=24) and timedelta(hours=24), not %R.",
                    delta_new(vm, offset));
    return (int64_t)offset;
}

int64_t zone_offset(Vm *vm, Value zone, Str *method, Value moment)
{
    if (!zone)
        return NO_OFFSET;
    if (is_fixed_zone(zone))
        return method == NAME("dst") ? NO_OFFSET : ((FixedZone *)zone)->offset;

    Value offset = call_method(vm, zone, method, ARGS(moment));
    if (offset == NONE)
        return NO_OFFSET;
    if (!is_delta(vm, offset))
        raise_error(vm, EXC_TypeError, "tzinfo.%U() must return None or timedelta, not '%T'", method, offset);
    return checked_offset(vm, delta_duration(offset));
}

Value zone_name(Vm *vm, Value zone, Value moment)
{
    Value name = zone ? call_method(vm, zone, NAME("tzname"), ARGS(moment)) : NONE;

    if (name != NONE && !is_str(name))
        raise_error(vm, EXC_TypeError, "tzinfo.tzname() must return None or a string, not '%T'", name);
    return name;
}

/* ---- tzinfo ---- */

static Value zone_create(Vm *vm, Value class, const Arg *arg)
{
    return to_value(object_new(vm, as_type(class)));
}

#define ABSTRACT_METHOD(name)                                                                     \
    static Value abstract_##name(Vm *vm, Value self, const Arg *arg)                              \
    {                                                                                             \
        raise_error(vm, EXC_NotImplementedError, "a tzinfo subclass must implement %s()", #name); \
    }

ABSTRACT_METHOD(tzname)
ABSTRACT_METHOD(utcoffset)
ABSTRACT_METHOD(dst)

static void check_utc_moment(Vm *vm, Value zone, Value moment)
{
    if (!has_spec(vm, moment, &datetime_spec))
        raise_error(vm, EXC_TypeError, "fromutc: argument must be a datetime");
    if (zone_of(moment) != zone)
        raise_error(vm, EXC_ValueError, "fromutc: dt.tzinfo is not self");
}

static Value shifted(Vm *vm, Value moment, int64_t offset)
{
    Civil civil = civil_from_reading(vm, civil_reading(civil_of(moment)) + offset);

    return moment_new(vm, type_of(vm, moment), civil, zone_of(moment));
}

/* Moves by the standard offset, and then by the summer time that is in force there. */
static Value zone_from_utc(Vm *vm, Value self, const Arg *arg)
{
    Value moment = arg[0].value;

    check_utc_moment(vm, self, moment);

    int64_t offset = zone_offset(vm, self, NAME("utcoffset"), moment);
    if (offset == NO_OFFSET)
        raise_error(vm, EXC_ValueError, "fromutc: non-None utcoffset() result required");

    int64_t summer = zone_offset(vm, self, NAME("dst"), moment);
    if (summer == NO_OFFSET)
        raise_error(vm, EXC_ValueError, "fromutc: non-None dst() result required");

    offset -= summer;

    Value standard = shifted(vm, moment, offset);
    summer = zone_offset(vm, self, NAME("dst"), standard);
    if (summer == NO_OFFSET)
        raise_error(vm, EXC_ValueError, "fromutc: tz.dst() gave inconsistent results; cannot convert");
    return summer ? shifted(vm, moment, offset + summer) : standard;
}

static Value zone_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value get_arguments = get_attr_optional(vm, self, NAME("__getinitargs__"));
    Value arguments = get_arguments ? call(vm, get_arguments, NO_ARGS) : to_value(vm->roots.empty_tuple);

    return TUPLE(vm, to_value(type_of(vm, self)), arguments, object_state(vm, self));
}

static const Method zone_methods[] = {
    {"tzname(dt, /)", abstract_tzname, "The zone's name at that local time."},
    {"utcoffset(dt, /)", abstract_utcoffset, "How far that local time is ahead of UTC, as a timedelta."},
    {"dst(dt, /)", abstract_dst, "The part of the offset that is summer time, as a timedelta."},
    {"fromutc(dt, /)", zone_from_utc, "The local time for a datetime whose fields are in UTC."},
    {"__reduce__()", zone_reduce, "How to pickle this zone."},
    {0},
};

const TypeSpec zone_spec = {
    .name = "datetime.tzinfo",
    .flags = TYPE_SUBCLASSABLE,
    .create = {"tzinfo(*args, **)", zone_create, "The base of time zones."},
    .methods = zone_methods,
};

/* ---- timezone ---- */

static Value fixed_zone_allocate(Vm *vm, int64_t offset, Value name)
{
    FixedZone *zone = NEW(vm, fixed_zone_spec);

    zone->offset = offset;
    gc_set(vm, zone, name, name);
    return to_value(zone);
}

Value utc_zone(Vm *vm)
{
    ZoneState *state = zone_state(vm);

    return state->utc = state->utc ?: fixed_zone_allocate(vm, 0, EMPTY);
}

Value fixed_zone_new(Vm *vm, int64_t offset, Value name)
{
    return offset == 0 && !name ? utc_zone(vm) : fixed_zone_allocate(vm, checked_offset(vm, offset), name);
}

static Value fixed_zone_create(Vm *vm, Value class, const Arg *arg)
{
    if (!is_delta(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "timezone() argument 1 must be datetime.timedelta, not %T", arg[0].value);
    return fixed_zone_new(vm, checked_offset(vm, delta_duration(arg[0].value)), arg[1].value);
}

static Value fixed_zone_str(Vm *vm, Value self)
{
    const FixedZone *zone = (FixedZone *)self;
    Builder out;

    if (zone->name)
        return zone->name;
    builder_start(&out);
    builder_add_text(vm, &out, "UTC");
    if (zone->offset)
        write_offset(vm, &out, zone->offset, ":");
    return to_value(builder_to_str(vm, &out));
}

static Value fixed_zone_repr(Vm *vm, Value self)
{
    const FixedZone *zone = (FixedZone *)self;

    if (self == utc_zone(vm))
        return to_value(str_format(vm, "%T.utc", self));
    return to_value(
        str_format(vm, zone->name ? "%T(%R, %R)" : "%T(%R)", self, delta_new(vm, zone->offset), zone->name));
}

static void check_moment(Vm *vm, Value moment, const char *method)
{
    if (moment != NONE && !has_spec(vm, moment, &datetime_spec))
        raise_error(vm, EXC_TypeError, "%s(dt) argument must be a datetime instance or None, not %T", method, moment);
}

static Value fixed_zone_name(Vm *vm, Value self, const Arg *arg)
{
    check_moment(vm, arg[0].value, "tzname");
    return fixed_zone_str(vm, self);
}

static Value fixed_zone_offset(Vm *vm, Value self, const Arg *arg)
{
    check_moment(vm, arg[0].value, "utcoffset");
    return delta_new(vm, ((FixedZone *)self)->offset);
}

static Value fixed_zone_dst(Vm *vm, Value self, const Arg *arg)
{
    check_moment(vm, arg[0].value, "dst");
    return NONE;
}

static Value fixed_zone_from_utc(Vm *vm, Value self, const Arg *arg)
{
    check_utc_moment(vm, self, arg[0].value);
    return shifted(vm, arg[0].value, ((FixedZone *)self)->offset);
}

static Value fixed_zone_arguments(Vm *vm, Value self, const Arg *arg)
{
    const FixedZone *zone = (FixedZone *)self;

    return to_value(tuple_from_array(vm, (Value[]){delta_new(vm, zone->offset), zone->name}, zone->name ? 2 : 1));
}

static Hash fixed_zone_hash(Vm *vm, Value self)
{
    return value_hash(vm, delta_new(vm, ((FixedZone *)self)->offset));
}

static Value fixed_zone_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !has_spec(vm, other, &fixed_zone_spec))
        return NOT_IMPLEMENTED;
    return bool_value((((FixedZone *)self)->offset == ((FixedZone *)other)->offset) == (op == COMPARE_EQ));
}

static void fixed_zone_populate(Vm *vm, Type *type, Dict *dict)
{
    dict_set_str(vm, dict, NAME("utc"), utc_zone(vm));
    dict_set_str(vm, dict, NAME("min"), fixed_zone_new(vm, MINUTE - DAY, EMPTY));
    dict_set_str(vm, dict, NAME("max"), fixed_zone_new(vm, DAY - MINUTE, EMPTY));
}

static const Method fixed_zone_methods[] = {
    {"tzname(dt, /)", fixed_zone_name, "The name that was given, or one like UTC+01:00."},
    {"utcoffset(dt, /)", fixed_zone_offset, "The fixed offset."},
    {"dst(dt, /)", fixed_zone_dst, "None."},
    {"fromutc(dt, /)", fixed_zone_from_utc, "The local time for a datetime whose fields are in UTC."},
    {"__getinitargs__()", fixed_zone_arguments, "The arguments that make this zone."},
    {0},
};

const TypeSpec fixed_zone_spec = {
    .name = "datetime.timezone",
    .base = &zone_spec,
    .size = sizeof(FixedZone),
    .traced = TRACED(FixedZone, name, name),
    .create = {"timezone(offset, name: str = ?)", fixed_zone_create, "A zone with a fixed offset from UTC."},
    .slots = {.repr = fixed_zone_repr, .str = fixed_zone_str, .hash = fixed_zone_hash, .compare = fixed_zone_compare},
    .methods = fixed_zone_methods,
    .populate = fixed_zone_populate,
};
