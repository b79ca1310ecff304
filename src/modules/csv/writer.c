/* Writing CSV. A row is put together first, so one that fails writes nothing. */
#include "modules/csv/csv.h"

typedef struct Writer {
    Object object;
    Field write;
    REF(CsvDialect) dialect;
} Writer;

typedef enum Treatment { AS_IT_IS, IN_QUOTES, DOUBLED, ESCAPED } Treatment;

static Treatment treatment_of(const CsvDialect *dialect, uint32_t character)
{
    if (character == dialect->escape)
        return ESCAPED;
    if (character == dialect->quote)
        return dialect->doubles_quotes && dialect->quoting != QUOTE_NONE ? DOUBLED : ESCAPED;
    if (character == dialect->delimiter || is_line_end(character) || dialect_terminator_has(dialect, character))
        return dialect->quoting == QUOTE_NONE ? ESCAPED : IN_QUOTES;
    return AS_IT_IS;
}

static bool text_needs_quotes(const CsvDialect *dialect, const Str *text)
{
    const char *at = text->data, *end = at + text->size;

    while ((at = dialect_skip_plain(dialect, at, end)) < end) {
        Treatment treatment = treatment_of(dialect, utf8_decode(&at));
        if (treatment == IN_QUOTES || treatment == DOUBLED)
            return true;
    }
    return false;
}

static bool value_needs_quotes(Vm *vm, const CsvDialect *dialect, Value value)
{
    const Slots *slots = &type_of(vm, value)->slots;

    switch (dialect->quoting) {
    case QUOTE_NONNUMERIC:
        return !slots->to_index && !slots->to_int && !slots->to_float && !is_complex(value);
    case QUOTE_STRINGS:
        return is_str(value);
    case QUOTE_NOTNULL:
        return value != NONE;
    default:
        return dialect->quoting == QUOTE_ALL;
    }
}

static void add_text(Vm *vm, Builder *line, const CsvDialect *dialect, const Str *text)
{
    const char *at = text->data, *end = at + text->size;

    for (;;) {
        const char *start = at;
        at = dialect_skip_plain(dialect, at, end);
        builder_add(vm, line, start, (size_t)(at - start));
        if (at == end)
            return;

        uint32_t character = utf8_decode(&at);
        Treatment treatment = treatment_of(dialect, character);
        if (treatment == ESCAPED && dialect->escape == NO_CHARACTER)
            RAISE_CSV_ERROR(vm, "need to escape, but no escapechar set");
        if (treatment == ESCAPED || treatment == DOUBLED)
            builder_add_code_point(vm, line, treatment == ESCAPED ? dialect->escape : character);
        builder_add_code_point(vm, line, character);
    }
}

/* For an empty field that a reader would otherwise miss. */
static void add_empty_quotes(Vm *vm, Builder *line, const CsvDialect *dialect, Value value, const char *complaint)
{
    Quoting quoting = dialect->quoting;

    if (quoting == QUOTE_NONE || (value == NONE && (quoting == QUOTE_STRINGS || quoting == QUOTE_NOTNULL)))
        RAISE_CSV_ERROR(vm, "%s", complaint);
    builder_add_repeated(vm, line, dialect->quote, 2);
}

static void add_field(Vm *vm, Builder *line, const CsvDialect *dialect, Value value)
{
    const Str *text = value == NONE           ? vm->roots.empty_str
                      : is_str(value)         ? as_str(value)
                      : is_exact_float(value) ? value_repr(vm, value)
                                              : value_str(vm, value);

    if (value_needs_quotes(vm, dialect, value) || text_needs_quotes(dialect, text)) {
        builder_add_code_point(vm, line, dialect->quote);
        add_text(vm, line, dialect, text);
        builder_add_code_point(vm, line, dialect->quote);
    } else if (text->size) {
        add_text(vm, line, dialect, text);
    } else if (dialect->delimiter == ' ' && dialect->skips_initial_space) {
        add_empty_quotes(vm, line, dialect, value,
                         "empty field must be quoted if delimiter is a space and skipinitialspace is true");
    }
}

static Value writer_write_row(Vm *vm, Value self, const Arg *arg)
{
    const Writer *writer = (Writer *)self;
    const CsvDialect *dialect = writer->dialect;
    Value last = EMPTY;
    Builder line;

    if (!is_iterable(vm, arg[0].value))
        RAISE_CSV_ERROR(vm, "iterable expected, not %T", arg[0].value);
    builder_start(&line);
    FOR_EACH(vm, value, arg[0].value)
    {
        if (last)
            builder_add_code_point(vm, &line, dialect->delimiter);
        add_field(vm, &line, dialect, value);
        last = value;
    }
    if (last && line.size == 0)
        add_empty_quotes(vm, &line, dialect, last, "single empty field record must be quoted");
    builder_add_str(vm, &line, dialect->line_terminator);
    return CALL(vm, writer->write, to_value(builder_to_str(vm, &line)));
}

static Value writer_write_rows(Vm *vm, Value self, const Arg *arg)
{
    FOR_EACH(vm, row, arg[0].value)
    {
        writer_write_row(vm, self, &(Arg){.value = row});
    }
    return NONE;
}

Value csv_writer_new(Vm *vm, Value self, const Arg *arg)
{
    Writer *writer = NEW(vm, csv_writer_spec);

    gc_set(vm, writer, write, get_attr_optional(vm, arg[0].value, NAME("write")));
    if (!writer->write || !is_callable(vm, writer->write))
        raise_error(vm, EXC_TypeError, "argument 1 must have a \"write\" method");
    gc_set(vm, writer, dialect, dialect_from_arguments(vm, arg[1].rest));
    return to_value(writer);
}

static const Method writer_methods[] = {
    {"writerow(row, /)", writer_write_row, "Write an iterable of fields as one line; return what the file does."},
    {"writerows(rows, /)", writer_write_rows, "Write each row of an iterable."},
    {0},
};

static const Member writer_members[] = {{"dialect", offsetof(Writer, dialect)}, {0}};

const TypeSpec csv_writer_spec = {
    .name = "_csv.writer",
    .doc = "Writes rows to a CSV file.",
    .size = sizeof(Writer),
    .traced = TRACED(Writer, write, dialect),
    .methods = writer_methods,
    .members = writer_members,
};
