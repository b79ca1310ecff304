/* The two side tables of a code object: source locations and exception ranges. code.h has the common queries.
 *
 * The readers accept any bytes, since code.replace and .pyc files can supply them. */
#pragma once

#include "bytecode/code.h"
#include "object/builder.h"

/* Any part may be -1 for unknown. Columns are byte offsets. */
typedef struct Location {
    int line, end_line, column, end_column;
} Location;

/* Start as {.line = code->first_line}. After each step, the bytecode from start to end has `location`. */
typedef struct LocationCursor {
    size_t position;
    int line; /* what the next entry's line is relative to */
    int start, end;
    Location location;
} LocationCursor;

bool code_next_location(const Code *code, LocationCursor *cursor);
bool code_next_old_location(const Code *code, LocationCursor *cursor); /* what that does before 3.11 */

/* The location of the instruction at a byte offset. The body must be loaded. */
Location code_location_at(const Code *code, int offset);

/* Appends the location of `units` two-byte units. *line starts as the first line of the code. */
void location_table_add(Vm *vm, Builder *table, int *line, Location location, int units);

void exception_table_add(Vm *vm, Builder *table, const ExceptionRange *range);
