/* Reads and writes location and exception tables, in the formats of CPython 3.11 and later.
 *
 * Each entry of either opens with a byte whose top bit is set. Numbers are groups of six bits with a seventh that says
 * more follow: least significant first for locations, most significant first for exceptions. */
#include "bytecode/tables.h"

#include "object/bytes.h"

enum { ENTRY_START = 0x80, MORE = 0x40, GROUP_MASK = 0x3f, GROUP_BITS = 6 };

/* Bits 3 to 6 of a location entry's first byte. Forms below FORM_ONE_LINE are the high bits of a column. */
enum { FORM_ONE_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG = 14, FORM_UNKNOWN = 15, MAX_ENTRY_UNITS = 8 };

static const Location unknown_location = {-1, -1, -1, -1};

/* ---- Locations ---- */

static int next_byte(const Bytes *table, size_t *position)
{
    return *position < table->size ? (uint8_t)table->data[(*position)++] : 0;
}

static uint32_t read_unsigned(const Bytes *table, size_t *position)
{
    uint32_t number = 0;
    int byte = MORE;

    for (int shift = 0; (byte & MORE) && shift < 32; shift += GROUP_BITS) {
        byte = next_byte(table, position);
        number |= (uint32_t)(byte & GROUP_MASK) << shift;
    }
    return number;
}

static int add_wrapping(int line, uint32_t change)
{
    return (int)((uint32_t)line + change);
}

static uint32_t read_signed(const Bytes *table, size_t *position)
{
    uint32_t folded = read_unsigned(table, position);
    return folded & 1 ? -(folded >> 1) : folded >> 1;
}

static Location read_location(const Bytes *table, LocationCursor *cursor, int form)
{
    size_t *at = &cursor->position;

    if (form == FORM_UNKNOWN)
        return unknown_location;
    if (form >= FORM_ONE_LINE)
        cursor->line = add_wrapping(cursor->line,
                                    form >= FORM_NO_COLUMNS ? read_signed(table, at) : (uint32_t)form - FORM_ONE_LINE);
    Location location = {cursor->line, cursor->line, -1, -1};
    if (form < FORM_ONE_LINE) {
        int byte = next_byte(table, at);
        location.column = form << 3 | (byte >> 4 & 7);
        location.end_column = location.column + (byte & 15);
    } else if (form < FORM_NO_COLUMNS) {
        location.column = next_byte(table, at);
        location.end_column = next_byte(table, at);
    } else if (form == FORM_LONG) {
        location.end_line = add_wrapping(cursor->line, read_unsigned(table, at));
        location.column = add_wrapping(-1, read_unsigned(table, at));
        location.end_column = add_wrapping(-1, read_unsigned(table, at));
    }
    return location;
}

bool code_next_location(const Code *code, LocationCursor *cursor)
{
    const Bytes *table = code->line_table;

    if (code->version->family != FAMILY_311)
        return code_next_old_location(code, cursor);
    if (cursor->position >= table->size || cursor->end > INT32_MAX - 2 * MAX_ENTRY_UNITS)
        return false;
    int first = next_byte(table, &cursor->position);
    cursor->start = cursor->end;
    cursor->end += 2 * ((first & 7) + 1);
    cursor->location = read_location(table, cursor, first >> 3 & 15);
    return true;
}

Location code_location_at(const Code *code, int offset)
{
    LocationCursor cursor = {.line = code->first_line};

    if (offset < 0)
        return (Location){code->first_line, code->first_line, 0, 0};
    while (code_next_location(code, &cursor))
        if (offset < cursor.end)
            return cursor.location;
    return unknown_location;
}

int code_line_at(const Code *code, int offset)
{
    return code_location_at(code, offset).line;
}

static char *write_unsigned(char *out, uint32_t number)
{
    for (; number > GROUP_MASK; number >>= GROUP_BITS)
        *out++ = (char)(MORE | (number & GROUP_MASK));
    *out++ = (char)number;
    return out;
}

static char *write_signed(char *out, int number)
{
    return write_unsigned(out, number < 0 ? -(uint32_t)number << 1 | 1 : (uint32_t)number << 1);
}

static char *write_form(char *out, int form, int units)
{
    *out = (char)(ENTRY_START | form << 3 | (units - 1));
    return out + 1;
}

static char *write_location(char *out, int *line, Location at, int units)
{
    if (at.line < 0)
        return write_form(out, FORM_UNKNOWN, units);
    int change = add_wrapping(at.line, -(uint32_t)*line);
    bool has_columns = at.column >= 0 && at.end_column >= 0;

    *line = at.line;
    if (!has_columns && (at.end_line == at.line || at.end_line < 0))
        return write_signed(write_form(out, FORM_NO_COLUMNS, units), change);
    if (has_columns && at.end_line == at.line) {
        int width = at.end_column - at.column;

        if (change == 0 && at.column < FORM_ONE_LINE << 3 && width >= 0 && width < 16) {
            out = write_form(out, at.column >> 3, units);
            *out++ = (char)((at.column & 7) << 4 | width);
            return out;
        }
        if (change >= 0 && change < 3 && at.column < 128 && at.end_column < 128) {
            out = write_form(out, FORM_ONE_LINE + change, units);
            *out++ = (char)at.column;
            *out++ = (char)at.end_column;
            return out;
        }
    }
    out = write_signed(write_form(out, FORM_LONG, units), change);
    out = write_unsigned(out, (uint32_t)at.end_line - (uint32_t)at.line);
    out = write_unsigned(out, (uint32_t)at.column + 1);
    return write_unsigned(out, (uint32_t)at.end_column + 1);
}

void location_table_add(Vm *vm, Builder *table, int *line, Location location, int units)
{
    enum { MAX_ENTRY_SIZE = 1 + 4 * 6 };

    for (; units > 0; units -= MAX_ENTRY_UNITS) {
        char *out = builder_reserve(vm, table, MAX_ENTRY_SIZE);
        table->size += (size_t)(write_location(out, line, location, MIN(units, MAX_ENTRY_UNITS)) - out);
    }
}

/* ---- Exception ranges ---- */

/* Numbers stay below 2**28, so that sums and byte offsets fit an int. */
static bool read_range_number(const Bytes *table, size_t *position, int *number)
{
    int byte = MORE;

    for (*number = 0; byte & MORE; *number = *number << GROUP_BITS | (byte & GROUP_MASK)) {
        if (*position >= table->size || *number >= 1 << 22)
            return false;
        byte = next_byte(table, position);
    }
    return true;
}

bool code_next_exception_range(const Code *code, size_t *position, ExceptionRange *range)
{
    int start, size, target, state;
    const Bytes *table = code->exception_table;

    if (!read_range_number(table, position, &start) || !read_range_number(table, position, &size) ||
        !read_range_number(table, position, &target) || !read_range_number(table, position, &state))
        return false;
    *range = (ExceptionRange){start * 2, (start + size) * 2, target * 2, state >> 1, state & 1};
    return true;
}

static void write_range_number(Vm *vm, Builder *table, int number, int mark)
{
    int shift = 24;

    while (shift && !(number >> shift))
        shift -= GROUP_BITS;
    for (; shift; shift -= GROUP_BITS, mark = 0)
        builder_add_byte(vm, table, mark | MORE | (number >> shift & GROUP_MASK));
    builder_add_byte(vm, table, mark | (number & GROUP_MASK));
}

void exception_table_add(Vm *vm, Builder *table, const ExceptionRange *range)
{
    write_range_number(vm, table, range->start / 2, ENTRY_START);
    write_range_number(vm, table, (range->end - range->start) / 2, 0);
    write_range_number(vm, table, range->target / 2, 0);
    write_range_number(vm, table, range->depth << 1 | range->pushes_offset, 0);
}
