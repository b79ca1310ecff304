/* _csv: dialects and their registry. */
#include "modules/csv/csv.h"
#include "modules/system.h"
#include "object/dialect.h"

const ErrorClassSpec csv_error = {"_csv.Error", EXC_Exception};

typedef struct CsvState {
    Dict *dialects;
    ptrdiff_t field_limit;
} CsvState;

VM_STATE(CsvState, csv_state)

static const TypeSpec dialect_spec;

ptrdiff_t csv_field_limit(Vm *vm)
{
    return csv_state(vm)->field_limit;
}

static Value known_dialect(Vm *vm, Value dialect)
{
    if (!dialect)
        RAISE_CSV_ERROR(vm, "unknown dialect");
    return dialect;
}

/* ---- Dialects ---- */

bool dialect_terminator_has(const CsvDialect *dialect, uint32_t character)
{
    const Str *terminator = dialect->line_terminator;

    for (const char *at = terminator->data; at < terminator->data + terminator->size;) {
        if (utf8_decode(&at) == character)
            return true;
    }
    return false;
}

/* What was given, or else what the base has; or EMPTY. */
static Value setting(Vm *vm, Value given, Value base, Str *name)
{
    return given || !base ? given : get_attr_optional(vm, base, name);
}

static uint32_t character_setting(Vm *vm, Value given, Value base, Str *name, uint32_t otherwise)
{
    Value value = setting(vm, given, base, name);
    bool is_optional = name != NAME("delimiter");

    if (!value)
        return otherwise;
    if (value == NONE && is_optional)
        return NO_CHARACTER;

    const Str *text = str_or_null(vm, value);
    if (!text)
        raise_error(vm, EXC_TypeError, "\"%U\" must be string%s, not %T", name, is_optional ? " or None" : "", value);
    if (text->length != 1)
        raise_error(vm, EXC_TypeError, "\"%U\" must be a 1-character string", name);
    return utf8_peek(text->data);
}

static bool flag_setting(Vm *vm, Value given, Value base, Str *name, bool otherwise)
{
    Value value = setting(vm, given, base, name);
    return value ? value_truth(vm, value) : otherwise;
}

static void set_quoting(Vm *vm, CsvDialect *dialect, Value quoting)
{
    if (quoting && !is_exact_int(quoting))
        raise_error(vm, EXC_TypeError, "\"quoting\" must be an integer");
    dialect->quoting = quoting ? to_c_int(vm, quoting) : dialect->quote == NO_CHARACTER ? QUOTE_NONE : QUOTE_MINIMAL;
    if (dialect->quoting < QUOTE_MINIMAL || dialect->quoting > QUOTE_NOTNULL)
        raise_error(vm, EXC_TypeError, "bad \"quoting\" value");
    if (dialect->quote == NO_CHARACTER && dialect->quoting != QUOTE_NONE)
        raise_error(vm, EXC_TypeError, "quotechar must be set if quoting enabled");
}

/* No character may have two meanings. */
static void mark_special_characters(Vm *vm, CsvDialect *dialect)
{
    static const char *const names[] = {"delimiter", "escapechar", "quotechar"};
    const uint32_t characters[] = {dialect->delimiter, dialect->escape, dialect->quote};
    const Str *terminator = dialect->line_terminator;

    for (size_t i = 0; i < COUNT_OF(characters); i++) {
        if (characters[i] == NO_CHARACTER)
            continue;
        if (is_line_end(characters[i]) || (characters[i] == ' ' && i > 0 && dialect->skips_initial_space))
            raise_error(vm, EXC_ValueError, "bad %s value", names[i]);
        if (dialect_terminator_has(dialect, characters[i]))
            raise_error(vm, EXC_ValueError, "bad %s or lineterminator value", names[i]);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (characters[earlier] == characters[i])
                raise_error(vm, EXC_ValueError, "bad %s or %s value", names[earlier], names[i]);
        }
        char encoded[UTF8_MAX_WIDTH];
        utf8_encode(encoded, characters[i]);
        dialect->may_be_special[(uint8_t)encoded[0]] = true;
    }
    for (size_t i = 0; i < terminator->size; i++)
        dialect->may_be_special[(uint8_t)terminator->data[i]] = !utf8_is_continuation(terminator->data[i]);
    dialect->may_be_special['\n'] = dialect->may_be_special['\r'] = true;
}

static Value dialect_create(Vm *vm, Value class, const Arg *arg)
{
    Value base = arg[0].value;
    CsvDialect *dialect = object_new(vm, as_type(class));

    if (base && is_str(base))
        base = known_dialect(vm, dict_get(vm, csv_state(vm)->dialects, base));
    dialect->delimiter = character_setting(vm, arg[1].value, base, NAME("delimiter"), ',');
    dialect->doubles_quotes = flag_setting(vm, arg[2].value, base, NAME("doublequote"), true);
    dialect->escape = character_setting(vm, arg[3].value, base, NAME("escapechar"), NO_CHARACTER);

    Value terminator = setting(vm, arg[4].value, base, NAME("lineterminator"));
    if (terminator && !str_or_null(vm, terminator))
        raise_error(vm, EXC_TypeError, "\"lineterminator\" must be a string");
    gc_set(vm, dialect, line_terminator, terminator ? str_or_null(vm, terminator) : NAME("\r\n"));
    dialect->quote = character_setting(vm, arg[5].value, base, NAME("quotechar"), '"');
    set_quoting(vm, dialect, setting(vm, arg[6].value, base, NAME("quoting")));
    dialect->skips_initial_space = flag_setting(vm, arg[7].value, base, NAME("skipinitialspace"), false);
    dialect->is_strict = flag_setting(vm, arg[8].value, base, NAME("strict"), false);
    mark_special_characters(vm, dialect);
    return to_value(dialect);
}

CsvDialect *dialect_from_arguments(Vm *vm, const Args *args)
{
    if (args->count > 1)
        raise_error(vm, EXC_TypeError, "expected at most 2 arguments, got %zu", args->count + 1);
    return (CsvDialect *)call(vm, to_value(type_from_spec(vm, &dialect_spec)), args);
}

static Value character_or_none(Vm *vm, uint32_t character)
{
    return character == NO_CHARACTER ? NONE : to_value(str_from_code_point(vm, character));
}

static Value get_delimiter(Vm *vm, Value self)
{
    return character_or_none(vm, ((CsvDialect *)self)->delimiter);
}

static Value get_quote(Vm *vm, Value self)
{
    return character_or_none(vm, ((CsvDialect *)self)->quote);
}

static Value get_escape(Vm *vm, Value self)
{
    return character_or_none(vm, ((CsvDialect *)self)->escape);
}

static const Accessor dialect_accessors[] = {
    {"delimiter", get_delimiter},
    {"quotechar", get_quote},
    {"escapechar", get_escape},
    {0},
};

static const Member dialect_members[] = {
    {"lineterminator", offsetof(CsvDialect, line_terminator)},
    {"quoting", offsetof(CsvDialect, quoting), MEMBER_INT},
    {"doublequote", offsetof(CsvDialect, doubles_quotes), MEMBER_BOOL},
    {"skipinitialspace", offsetof(CsvDialect, skips_initial_space), MEMBER_BOOL},
    {"strict", offsetof(CsvDialect, is_strict), MEMBER_BOOL},
    {0},
};

static Value dialect_reduce(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_TypeError, "cannot pickle '%U' instances", type_of(vm, self)->name);
}

static const Method dialect_methods[] = {
    {"__reduce__()", dialect_reduce, "A dialect can't be pickled."},
    {"__reduce_ex__(protocol, /)", dialect_reduce, "A dialect can't be pickled."},
    {0},
};

static const TypeSpec dialect_spec = {
    .name = "_csv.Dialect",
    .size = sizeof(CsvDialect),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(CsvDialect, line_terminator, line_terminator),
    .create = {"Dialect(dialect = ?, delimiter = ?, doublequote = ?, escapechar = ?, lineterminator = ?, "
               "quotechar = ?, quoting = ?, skipinitialspace = ?, strict = ?)",
               dialect_create, "The conventions of a CSV file."},
    .methods = dialect_methods,
    .accessors = dialect_accessors,
    .members = dialect_members,
};

/* ---- The module ---- */

static Value register_dialect(Vm *vm, Value self, const Arg *arg)
{
    if (!is_str(arg[0].value))
        raise_error(vm, EXC_TypeError, "dialect name must be a string");
    dict_set(vm, csv_state(vm)->dialects, arg[0].value, to_value(dialect_from_arguments(vm, arg[1].rest)));
    return NONE;
}

static Value unregister_dialect(Vm *vm, Value self, const Arg *arg)
{
    known_dialect(vm, dict_pop(vm, csv_state(vm)->dialects, arg[0].value));
    return NONE;
}

static Value get_dialect(Vm *vm, Value self, const Arg *arg)
{
    return known_dialect(vm, dict_get(vm, csv_state(vm)->dialects, arg[0].value));
}

static Value list_dialects(Vm *vm, Value self, const Arg *arg)
{
    return to_value(dict_keys(vm, csv_state(vm)->dialects));
}

static Value field_size_limit(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t old = csv_field_limit(vm);

    if (arg[0].value && !is_exact_int(arg[0].value))
        raise_error(vm, EXC_TypeError, "limit must be an integer");
    if (arg[0].value)
        csv_state(vm)->field_limit = to_ptrdiff(vm, arg[0].value);
    return int_from_int64(vm, old);
}

static const Method csv_functions[] = {
    {"reader(iterable, /, *dialect, **)", csv_reader_new, "An iterator of the rows in an iterable of lines."},
    {"writer(fileobj, /, *dialect, **)", csv_writer_new, "An object that writes rows to a text file."},
    {"register_dialect(name, /, *dialect, **)", register_dialect, "Give a dialect a name."},
    {"unregister_dialect(name)", unregister_dialect, "Forget the dialect with this name."},
    {"get_dialect(name)", get_dialect, "The dialect with this name."},
    {"list_dialects()", list_dialects, "The names of all dialects."},
    {"field_size_limit(new_limit = ?)", field_size_limit, "Set the most characters in a field; return the old limit."},
    {0},
};

static const IntConstant csv_constants[] = {
    INT_CONSTANT(QUOTE_MINIMAL),
    INT_CONSTANT(QUOTE_ALL),
    INT_CONSTANT(QUOTE_NONNUMERIC),
    INT_CONSTANT(QUOTE_NONE),
    INT_CONSTANT(QUOTE_STRINGS),
    INT_CONSTANT(QUOTE_NOTNULL),
    {0},
};

static void csv_populate(Vm *vm, Module *module)
{
    *csv_state(vm) = (CsvState){dict_new(vm), 128 << 10};
    module_add(vm, module, "_dialects", to_value(csv_state(vm)->dialects));
    module_add(vm, module, "Error", to_value(error_class(vm, &csv_error)));
    module_add(vm, module, "Reader", to_value(type_from_spec(vm, &csv_reader_spec)));
    module_add(vm, module, "Writer", to_value(type_from_spec(vm, &csv_writer_spec)));
    module_add_constants(vm, module, csv_constants);
}

const ModuleSpec csv_module = {
    .name = "_csv",
    .doc = "Reading and writing comma-separated values.",
    .functions = csv_functions,
    .types = (const TypeSpec *const[]){&dialect_spec, NULL},
    .populate = csv_populate,
};
