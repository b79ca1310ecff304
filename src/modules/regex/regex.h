/* The objects of _sre. They keep byte offsets, and count characters only when asked. */
#pragma once

#include "modules/regex/program.h"
#include "object/buffer.h"

typedef struct Pattern {
    Object object;
    Field source;            /* a str, a bytes-like object or None */
    REF(Dict) group_numbers; /* by name */
    REF(Tuple) group_names;  /* by number; None for those without */
    RegexProgram program;
    int flags;
} Pattern;

/* What is being matched, and pos and endpos as byte offsets. */
typedef struct Window {
    Value string;
    size_t start, end;
} Window;

extern const TypeSpec pattern_spec, match_spec, scanner_spec, template_spec;

/* A str, or any bytes-like object as bytes. With no `loans` it is for reading at once, and may be a copy. */
Text subject_of(Vm *vm, Loans *loans, Value string);

/* The match that the matcher has just made. */
Value match_new(Vm *vm, Pattern *pattern, const Window *window, const Matcher *matcher);

/* A replacement, parsed: a tuple of literal texts with a group's number between each two. */
Tuple *template_parse(Vm *vm, Pattern *pattern, Value replacement);
Value template_new(Vm *vm, Value items);

/* Adds the replacement for the groups in `registers`. */
void template_expand(Vm *vm, Builder *result, const Tuple *template, const Pattern *pattern, const Text *subject,
                     const char *const *registers);

/* Adds a str, or a bytes-like object, as the subject requires. */
void replacement_add(Vm *vm, Builder *result, const Text *subject, Value piece);

NativeFunction regex_copy;
