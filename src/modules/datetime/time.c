/* time: a time of day, with no date. */
#include "modules/datetime/datetime.h"

/* The arguments are the four fields, tzinfo and fold. */
static Value take_arguments(Vm *vm, Civil *civil, Value zone, const Arg *arg)
{
    civil_take_arguments(vm, civil, FIELD_HOUR, 4, arg);
    civil_take_arguments(vm, civil, FIELD_FOLD, 1, arg + 5);
    return arg[4].value ? zone_argument(vm, arg[4].value) : zone;
}

static Value time_create(Vm *vm, Value class, const Arg *arg)
{
    Value restored =
        arg[2].value || !arg[0].value ? EMPTY : moment_from_state(vm, as_type(class), arg[0].value, arg[1].value);
    Civil civil = {0};

    if (restored)
        return restored;

    Value zone = take_arguments(vm, &civil, EMPTY, arg);
    return moment_allocate(vm, as_type(class), civil, zone);
}

static Value time_replace(Vm *vm, Value self, const Arg *arg)
{
    Civil civil = *civil_of(self);
    Value zone = take_arguments(vm, &civil, zone_of(self), arg);

    return moment_new(vm, type_of(vm, self), civil, zone);
}

static Value time_iso_format(Vm *vm, Value self, const Arg *arg)
{
    Builder out;

    builder_start(&out);
    write_iso_time(vm, &out, self, arg[0].text);
    return to_value(builder_to_str(vm, &out));
}

static void time_populate(Vm *vm, Type *type, Dict *dict)
{
    dict_set_str(vm, dict, NAME("min"), moment_allocate(vm, type, (Civil){0}, EMPTY));
    dict_set_str(vm, dict, NAME("max"), moment_allocate(vm, type, (Civil){0, 0, 0, 23, 59, 59, SECOND - 1}, EMPTY));
    dict_set_str(vm, dict, NAME("resolution"), delta_new(vm, 1));
}

#define FIELDS "hour = ?, minute = ?, second = ?, microsecond = ?, tzinfo = ?"

static const Method time_methods[] = {
    {"@classmethod fromisoformat(text, /)", time_from_iso_format, "Read a time in a form of ISO 8601."},
    {"replace(" FIELDS ", *, fold = ?)", time_replace, "A copy with some fields changed."},
    {"__replace__(*, " FIELDS ", fold = ?)", time_replace, "A copy with some fields changed."},
    {"isoformat(timespec: text = 'auto')", time_iso_format, "HH:MM:SS, then any microseconds and offset."},
    {"strftime(format: str)", moment_strftime, "Text by the directives of time.strftime, and %f, %z and %:z."},
    {"__format__(format: str, /)", moment_format, "As strftime; as str() if the format is empty."},
    {"utcoffset()", moment_utc_offset, "tzinfo.utcoffset(None), or None."},
    {"dst()", moment_dst, "tzinfo.dst(None), or None."},
    {"tzname()", moment_zone_name, "tzinfo.tzname(None), or None."},
    {"__reduce__(protocol: int = 2, /)", moment_reduce, "How to pickle this time."},
    {"__reduce_ex__(protocol: int, /)", moment_reduce, "How to pickle this time."},
    {0},
};

const TypeSpec time_of_day_spec = {
    .name = "datetime.time",
    .size = sizeof(Moment),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Moment, zone, zone),
    .create = {"time(" FIELDS ", *, fold = ?)", time_create, "A time of day, perhaps in a zone."},
    .slots = {.repr = moment_repr, .str = moment_str, .hash = moment_hash, .compare = moment_compare},
    .methods = time_methods,
    .members = clock_members,
    .populate = time_populate,
};
