/* Reads the line tables of CPython 3.10 and earlier. Both kinds are pairs of bytes: a length of bytecode, and a change
 * of line. In co_lnotab the change comes after that bytecode; in 3.10's co_linetable, before it. */
#include "bytecode/tables.h"

#include "object/bytes.h"

enum { NO_LINE = -128 };

static void read_pair(const Code *code, LocationCursor *cursor)
{
    const char *pair = code->line_table->data + cursor->position;
    int version = code->version->number;
    int change = version == 207 ? (uint8_t)pair[1] : (int8_t)pair[1], line = cursor->line;
    bool has_line = version < 310 || change != NO_LINE;

    cursor->position += 2;
    cursor->end += (uint8_t)pair[0];
    if (has_line)
        cursor->line = (int)((uint32_t)line + (uint32_t)change);
    if (version == 310)
        line = has_line ? cursor->line : -1;
    cursor->location = (Location){line, line, -1, -1};
}

/* Whether the last pair of co_lnotab only made up a length that one byte can't hold. */
static bool line_goes_on(const Code *code, const LocationCursor *cursor)
{
    return code->version->number < 310 && cursor->line == cursor->location.line;
}

bool code_next_old_location(const Code *code, LocationCursor *cursor)
{
    int size = (int)MIN(code->bytecode->size, INT32_MAX - UINT8_MAX);

    cursor->start = cursor->end;
    while (cursor->end == cursor->start || line_goes_on(code, cursor)) {
        if (cursor->end >= size)
            break;
        if (cursor->position + 1 < code->line_table->size) {
            read_pair(code, cursor);
        } else if (code->version->number < 310) { /* co_lnotab leaves its last line open */
            cursor->end = size;
            cursor->location = (Location){cursor->line, cursor->line, -1, -1};
        } else {
            break;
        }
    }
    return cursor->end > cursor->start;
}
