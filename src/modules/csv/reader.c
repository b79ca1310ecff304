/* Reading CSV. A row is read in one go, and takes further lines only from inside a quoted or escaped field. */
#include "modules/csv/csv.h"
#include "object/dialect.h"

typedef struct Reader {
    Object object;
    Field lines; /* an iterator */
    REF(CsvDialect) dialect;
    size_t line_number;
} Reader;

enum { END_OF_LINE = NO_CHARACTER + 1 }; /* the end of a str from the iterator */

typedef struct Scan {
    Vm *vm;
    Reader *reader;
    const CsvDialect *dialect;
    const char *at, *end;
    ptrdiff_t limit;
    Builder field;
} Scan;

static bool next_line(Scan *scan)
{
    Value line = iter_next(scan->vm, scan->reader->lines);

    if (!line)
        return false;

    const Str *text = str_or_null(scan->vm, line);
    if (!text)
        RAISE_CSV_ERROR(scan->vm, "iterator should return strings, not %T (the file should be opened in text mode)",
                        line);
    scan->reader->line_number++;
    scan->at = text->data;
    scan->end = scan->at + text->size;
    return true;
}

ALWAYS_INLINE uint32_t peek(const Scan *scan)
{
    return scan->at < scan->end ? utf8_peek(scan->at) : END_OF_LINE;
}

ALWAYS_INLINE bool accept(Scan *scan, uint32_t character)
{
    if (peek(scan) != character)
        return false;
    scan->at += utf8_width(character);
    return true;
}

ALWAYS_INLINE bool ends_field(const Scan *scan, uint32_t character)
{
    return character == scan->dialect->delimiter || character == END_OF_LINE || is_line_end(character);
}

static NORETURN void raise_too_large(const Scan *scan)
{
    RAISE_CSV_ERROR(scan->vm, "field larger than field limit (%td)", scan->limit);
}

/* For a field that goes on. False if the input has ended instead. */
static bool continue_field(Scan *scan)
{
    if ((ptrdiff_t)(scan->field.size / UTF8_MAX_WIDTH) > scan->limit)
        raise_too_large(scan);
    if (next_line(scan))
        return true;
    if (scan->dialect->is_strict)
        RAISE_CSV_ERROR(scan->vm, "unexpected end of data");
    return false;
}

/* Takes the next character as it is, and all the plain ones after it. */
static void take_text(Scan *scan)
{
    const char *start = scan->at;

    scan->at = dialect_skip_plain(scan->dialect, start + 1, scan->end);
    builder_add(scan->vm, &scan->field, start, (size_t)(scan->at - start));
}

/* Gives true if the field must go on in the next line. */
static bool take_escaped(Scan *scan)
{
    uint32_t character = scan->at < scan->end ? utf8_decode(&scan->at) : '\n';

    builder_add_code_point(scan->vm, &scan->field, character);
    return is_line_end(character) && scan->at == scan->end;
}

static void read_unquoted(Scan *scan)
{
    while (!ends_field(scan, peek(scan))) {
        if (!accept(scan, scan->dialect->escape))
            take_text(scan);
        else if (take_escaped(scan) && !continue_field(scan))
            return;
    }
}

/* From just after the opening quote to just after the closing one. */
static void read_quoted(Scan *scan)
{
    const CsvDialect *dialect = scan->dialect;

    for (;;) {
        if (scan->at == scan->end) {
            if (!continue_field(scan))
                return;
        } else if (accept(scan, dialect->escape)) {
            take_escaped(scan);
        } else if (accept(scan, dialect->quote) && (!dialect->doubles_quotes || peek(scan) != dialect->quote)) {
            break;
        } else {
            take_text(scan);
        }
    }
    if (dialect->doubles_quotes && !ends_field(scan, peek(scan))) {
        if (dialect->is_strict)
            RAISE_CSV_ERROR(scan->vm, "'%c' expected after '%c'", dialect->delimiter, dialect->quote);
        take_text(scan);
    }
}

static Value read_field(Scan *scan)
{
    const CsvDialect *dialect = scan->dialect;
    Quoting quoting = dialect->quoting;

    while (dialect->skips_initial_space && accept(scan, ' '))
        continue;
    builder_start(&scan->field);
    bool is_quoted = quoting != QUOTE_NONE && accept(scan, dialect->quote);
    if (is_quoted)
        read_quoted(scan);
    read_unquoted(scan);

    Str *text = builder_to_str(scan->vm, &scan->field);
    if ((ptrdiff_t)text->length > scan->limit)
        raise_too_large(scan);
    if (!is_quoted && text->size == 0 && (quoting == QUOTE_STRINGS || quoting == QUOTE_NOTNULL))
        return NONE;
    if (!is_quoted && text->size && (quoting == QUOTE_STRINGS || quoting == QUOTE_NONNUMERIC))
        return to_float(scan->vm, to_value(text));
    return to_value(text);
}

static Value reader_next(Vm *vm, Value self)
{
    Reader *reader = (Reader *)self;
    Scan scan = {vm, reader, reader->dialect, .limit = csv_field_limit(vm)};

    if (!next_line(&scan))
        return EMPTY;

    List *row = list_new(vm, 0);
    if (scan.at < scan.end && !is_line_end(peek(&scan))) {
        do
            list_append(vm, row, read_field(&scan));
        while (accept(&scan, scan.dialect->delimiter));
    }
    while (scan.at < scan.end) {
        if (!is_line_end(utf8_decode(&scan.at)))
            RAISE_CSV_ERROR(
                vm, "new-line character seen in unquoted field - do you need to open the file with newline=''?");
    }
    return to_value(row);
}

Value csv_reader_new(Vm *vm, Value self, const Arg *arg)
{
    Reader *reader = NEW(vm, csv_reader_spec);

    gc_set(vm, reader, lines, get_iter(vm, arg[0].value));
    gc_set(vm, reader, dialect, dialect_from_arguments(vm, arg[1].rest));
    return to_value(reader);
}

static const Member reader_members[] = {
    {"dialect", offsetof(Reader, dialect)},
    {"line_num", offsetof(Reader, line_number), MEMBER_INDEX, "How many lines have been read."},
    {0},
};

const TypeSpec csv_reader_spec = {
    .name = "_csv.reader",
    .doc = "An iterator of the rows of a CSV file, each a list of its fields.",
    .size = sizeof(Reader),
    .traced = TRACED(Reader, lines, dialect),
    .slots = {.iter = iter_self, .next = reader_next},
    .members = reader_members,
};
