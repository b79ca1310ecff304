/* What dates, times and datetimes have in common: making, comparing, pickling and showing them. */
#include "modules/datetime/datetime.h"

#include "base/utf8.h"
#include "object/bytes.h"

static bool has_date(const Type *type)
{
    return type->spec != &time_of_day_spec;
}

static bool has_time(const Type *type)
{
    return type->spec != &date_spec;
}

static int *field_at(Civil *civil, size_t position)
{
    return (int *)((char *)civil + position * sizeof(int));
}

/* The positions of a type's fields, but for fold. */
static size_t first_field(const Type *type)
{
    return has_date(type) ? FIELD_YEAR : FIELD_HOUR;
}

static size_t end_of_fields(const Type *type)
{
    return has_time(type) ? FIELD_FOLD : FIELD_HOUR;
}

/* ---- Making one ---- */

Value moment_allocate(Vm *vm, Type *type, Civil civil, Value zone)
{
    if (has_date(type))
        civil_check_date(vm, &civil);
    else
        civil.year = civil.month = civil.day = 0;
    if (has_time(type))
        civil_check_time(vm, &civil);
    else
        civil = (Civil){civil.year, civil.month, civil.day};

    Moment *moment = object_new(vm, type);
    moment->civil = civil;
    gc_set(vm, moment, zone, zone);
    return to_value(moment);
}

Value moment_new(Vm *vm, Type *type, Civil civil, Value zone)
{
    Value values[FIELD_FOLD + 2];
    Args args = {values};

    if (!(type->flags & TYPE_IS_CLASS))
        return moment_allocate(vm, type, civil, zone);
    for (size_t i = first_field(type); i < end_of_fields(type); i++)
        values[args.count++] = small_int(*field_at(&civil, i));
    if (has_time(type))
        values[args.count++] = zone ?: NONE;
    if (has_time(type) && civil.fold) {
        values[args.count] = small_int(civil.fold);
        args.keywords = as_tuple(TUPLE(vm, to_value(NAME("fold"))));
    }
    return call(vm, to_value(type), &args);
}

void civil_take_arguments(Vm *vm, Civil *civil, size_t first, size_t count, const Arg *arg)
{
    for (size_t i = 0; i < count; i++) {
        if (arg[i].value)
            *field_at(civil, first + i) = to_c_int(vm, arg[i].value);
    }
}

void require_date_arguments(Vm *vm, const Arg *arg)
{
    if (arg[1].value && arg[2].value)
        return;
    to_c_int(vm, arg[0].value);
    raise_error(vm, EXC_TypeError, "function missing required argument %s",
                arg[1].value ? "'day' (pos 3)" : "'month' (pos 2)");
}

Value moment_with_fold(Vm *vm, Value moment, int fold)
{
    Civil civil = *civil_of(moment);

    if (civil.fold == fold)
        return moment;
    civil.fold = fold;
    return moment_allocate(vm, type_of(vm, moment), civil, zone_of(moment));
}

/* ---- Pickles. The state is each field in turn, high byte first; fold is the top bit of the month or the hour. ---- */

static const uint8_t state_widths[FIELD_FOLD] = {2, 1, 1, 1, 1, 1, 3};
enum { FOLD_BIT = 0x80, LARGEST_STATE = 10 };

static int *fold_carrier(const Type *type, Civil *civil)
{
    return has_date(type) ? &civil->month : &civil->hour;
}

Value moment_reduce(Vm *vm, Value self, const Arg *arg)
{
    Type *type = type_of(vm, self);
    Civil civil = *civil_of(self);
    uint8_t state[LARGEST_STATE];
    size_t size = 0;

    if (civil.fold && arg[0].index > 3)
        *fold_carrier(type, &civil) |= FOLD_BIT;
    for (size_t i = first_field(type); i < end_of_fields(type); i++) {
        for (int byte = state_widths[i] - 1; byte >= 0; byte--)
            state[size++] = (uint8_t)(*field_at(&civil, i) >> 8 * byte);
    }

    Value arguments[] = {to_value(bytes_new(vm, state, size)), zone_of(self)};
    return TUPLE(vm, to_value(type), to_value(tuple_from_array(vm, arguments, zone_of(self) ? 2 : 1)));
}

/* A pickle from Python 2 may have been read as Latin-1 text. */
static size_t state_bytes(Value state, uint8_t *bytes)
{
    if (is_bytes(state) && as_bytes(state)->size <= LARGEST_STATE) {
        memcpy(bytes, as_bytes(state)->data, as_bytes(state)->size);
        return as_bytes(state)->size;
    }
    if (!is_str(state) || as_str(state)->length > LARGEST_STATE)
        return 0;

    const char *at = as_str(state)->data;
    for (size_t i = 0; i < as_str(state)->length; i++) {
        uint32_t character = utf8_decode(&at);
        if (character > UINT8_MAX)
            return 0;
        bytes[i] = (uint8_t)character;
    }
    return as_str(state)->length;
}

Value moment_from_state(Vm *vm, Type *type, Value state, Value zone)
{
    uint8_t bytes[LARGEST_STATE] = {0};
    size_t size = state_bytes(state, bytes), used = 0;
    Civil civil = {0};

    if (size == 0)
        return EMPTY;
    for (size_t i = first_field(type); i < end_of_fields(type); i++) {
        for (int byte = 0; byte < state_widths[i]; byte++)
            *field_at(&civil, i) = *field_at(&civil, i) << 8 | bytes[used++];
    }
    civil.fold = has_time(type) && *fold_carrier(type, &civil) & FOLD_BIT;
    *fold_carrier(type, &civil) &= civil.fold ? ~FOLD_BIT : ~0;
    if (used != size || (has_date(type) ? civil.month < 1 || civil.month > 12 : civil.hour >= 24))
        return EMPTY;
    if (zone && zone != NONE && !has_spec(vm, zone, &zone_spec))
        raise_error(vm, EXC_TypeError, "bad tzinfo state arg");
    return moment_allocate(vm, type, civil, zone == NONE ? EMPTY : zone);
}

/* ---- The zone ---- */

/* A time has no date to tell its zone of. */
static Value zone_question(Value moment)
{
    return civil_of(moment)->year ? moment : NONE;
}

int64_t moment_offset(Vm *vm, Value moment)
{
    return zone_offset(vm, zone_of(moment), NAME("utcoffset"), zone_question(moment));
}

static Value optional_delta(Vm *vm, int64_t offset)
{
    return offset == NO_OFFSET ? NONE : delta_new(vm, offset);
}

Value moment_utc_offset(Vm *vm, Value self, const Arg *arg)
{
    return optional_delta(vm, moment_offset(vm, self));
}

Value moment_dst(Vm *vm, Value self, const Arg *arg)
{
    return optional_delta(vm, zone_offset(vm, zone_of(self), NAME("dst"), zone_question(self)));
}

Value moment_zone_name(Vm *vm, Value self, const Arg *arg)
{
    return zone_name(vm, zone_of(self), zone_question(self));
}

/* ---- Comparing ---- */

/* fold changes neither the hash nor, within one zone, the order. */
Hash moment_hash(Vm *vm, Value self)
{
    int64_t offset = zone_of(self) ? moment_offset(vm, moment_with_fold(vm, self, 0)) : NO_OFFSET;
    int64_t reading = civil_reading(civil_of(self)) - (offset == NO_OFFSET ? 0 : offset);

    return hash_of_bytes(vm, (const char *)&reading, sizeof reading);
}

/* So a datetime whose offset depends on fold can equal none in another zone. */
static bool depends_on_fold(Vm *vm, Value moment, int64_t offset)
{
    return civil_of(moment)->year && moment_offset(vm, moment_with_fold(vm, moment, !civil_of(moment)->fold)) != offset;
}

Value moment_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    const TypeSpec *spec = type_of(vm, self)->spec;
    bool is_equality = op == COMPARE_EQ || op == COMPARE_NE;

    if (type_of(vm, other)->spec != spec)
        return NOT_IMPLEMENTED;

    int64_t difference = civil_reading(civil_of(self)) - civil_reading(civil_of(other));
    if (zone_of(self) != zone_of(other)) {
        int64_t own = moment_offset(vm, self), others = moment_offset(vm, other);
        if ((own == NO_OFFSET) != (others == NO_OFFSET) && !is_equality)
            raise_error(vm, EXC_TypeError, "can't compare offset-naive and offset-aware %ss",
                        strchr(spec->name, '.') + 1);
        if (own != others)
            difference = own == NO_OFFSET || others == NO_OFFSET ? 1 : difference - own + others;
        if (is_equality && difference == 0)
            difference = depends_on_fold(vm, self, own) || depends_on_fold(vm, other, others);
    }
    return bool_value(order_satisfies((difference > 0) - (difference < 0), op));
}

/* ---- Showing ---- */

Value moment_repr(Vm *vm, Value self)
{
    const Type *type = type_of(vm, self);
    Civil civil = *civil_of(self);
    size_t end = end_of_fields(type) - (has_time(type) && !civil.microsecond ? 1 + !civil.second : 0);
    Builder out;

    builder_start(&out);
    builder_add_format(vm, &out, "%T(", self);
    for (size_t i = first_field(type); i < end; i++)
        builder_add_format(vm, &out, i + 1 < end ? "%d, " : "%d", *field_at(&civil, i));
    if (civil.fold && has_date(type))
        builder_add_text(vm, &out, ", fold=1");
    if (zone_of(self))
        builder_add_format(vm, &out, ", tzinfo=%R", zone_of(self));
    builder_add_text(vm, &out, civil.fold && !has_date(type) ? ", fold=1)" : ")");
    return to_value(builder_to_str(vm, &out));
}

Value moment_str(Vm *vm, Value self)
{
    bool is_datetime = type_of(vm, self)->spec == &datetime_spec;

    return call_method(vm, self, NAME("isoformat"), is_datetime ? ARGS(to_value(NAME(" "))) : NO_ARGS);
}

Value moment_format(Vm *vm, Value self, const Arg *arg)
{
    return arg[0].str->size ? call_method(vm, self, NAME("strftime"), ARGS(arg[0].value))
                            : to_value(value_str(vm, self));
}

Value moment_time_tuple(Vm *vm, const Civil *civil, int is_summer)
{
    int day_of_year = civil_ordinal(civil) - civil_ordinal(&(Civil){civil->year, 1, 1}) + 1;
    Value fields = TUPLE(vm, small_int(civil->year), small_int(civil->month), small_int(civil->day),
                         small_int(civil->hour), small_int(civil->minute), small_int(civil->second),
                         small_int(civil_weekday(civil)), small_int(day_of_year), small_int(is_summer));

    return CALL(vm, import_attribute(vm, "time", "struct_time"), fields);
}

const Member clock_members[] = {
    {"hour", offsetof(Moment, civil.hour), MEMBER_INT},
    {"minute", offsetof(Moment, civil.minute), MEMBER_INT},
    {"second", offsetof(Moment, civil.second), MEMBER_INT},
    {"microsecond", offsetof(Moment, civil.microsecond), MEMBER_INT},
    {"fold", offsetof(Moment, civil.fold), MEMBER_INT, "1 for the second time that the clock shows this, else 0."},
    {"tzinfo", offsetof(Moment, zone)},
    {0},
};
