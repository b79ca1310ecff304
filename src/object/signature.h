/* The rows of native functions (object/binder.h), parsed; and what the two kinds of binding share. */
#pragma once

#include "object/function.h"

enum { MAX_PARAMETERS = 24, MAX_SPANS = 4 };

typedef enum Conversion {
    CONVERT_NOTHING,
    CONVERT_KIND, /* only checked, against Parameter.kind */
    CONVERT_INDEX,
    CONVERT_BOUND,
    CONVERT_INT,
    CONVERT_BOOL,
    CONVERT_FLOAT,
    CONVERT_TEXT,
    CONVERT_BUFFER,
    CONVERT_WRITABLE,
} Conversion;

typedef struct Parameter {
    Str *name;      /* interned */
    Value constant; /* keeps alive what the default points to */
    Span span;      /* the default of a buffer */
    uint8_t conversion, kind;
    bool accepts_none, required;
} Parameter;

/* Parameters come in the order: positional, *rest, keyword-only, **keywords. */
struct Signature {
    Object object;
    REF(Str) name;
    Arg *defaults;          /* one for each parameter; they follow `parameters` */
    uint32_t direct_counts; /* see Native */
    uint8_t count, positional_only, positional, required_positional;
    uint8_t keyword_only_start, keyword_only_end;
    bool has_rest, has_keywords, passes_keywords, requires_keyword;
    Parameter parameters[];
};

Signature *method_signature(Vm *vm, const Method *method);

/* Gives a Native its signature and what comes with it. */
void native_prepare(Vm *vm, Native *native);

/* These read the row without parsing it. */
Str *method_name(Vm *vm, const Method *method);
bool method_has_decorator(const Method *method, const char *decorator);

/* The parameters as inspect reads them, after `receiver` ("$self" and the like) unless that is NULL. */
Str *method_text_signature(Vm *vm, const Method *method, const char *receiver);

/* How a complaint about an argument names its type. */
Str *argument_type_name(Vm *vm, Value argument);

/* Suggests one of the `known` names if it is close to the keyword. */
NORETURN void raise_unexpected_keyword(Vm *vm, Str *function, Str *keyword, const Value *known, size_t count);
