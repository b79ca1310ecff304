/* How a str is laid out beyond its public fields.
 *
 *     inline, ASCII       | Str | text NUL |
 *     inline, not ASCII   | Str | index | text NUL |
 *     shared              | Str | index |      the text is in a payload or in another str
 *
 * An instance of a subclass always shares. */
#pragma once

#include "object/str.h"

typedef struct IndexedStr {
    Str str;
    REF(struct StrIndex) index; /* NULL until it is needed; absent from an inline ASCII str */
} IndexedStr;

/* An exact str over text in the heap that will not change. `text` is aligned as a pointer is. */
Str *str_sharing(Vm *vm, const char *text, size_t size, size_t length);

/* An instance of a subclass with the same text. */
Str *str_of_class(Vm *vm, Type *class, const Str *str);

void str_trace(Tracer *tracer, Object *object);
void intern_table_create(Vm *vm);
