/* Helpers: the operations that share the HELPER instruction. */
#pragma once

#include "interp/slow_paths.h"

/* The inputs are the stack slots that the bytecode reads, deepest first; the outputs, the ones it pushes. */
typedef struct Operands {
    Frame *frame;
    const Value *in;
    size_t count; /* of inputs */
    Value *out;
    Value operand; /* the instruction's name, or its argument as an int */
} Operands;

#define X(name) void helper_##name(Vm *vm, const Operands *at);
HELPERS(X)
#undef X

/* For `async for`: what __aiter__ returns, unchecked, and the iterator that awaits what a method returned. */
Value call_async_iter(Vm *vm, Value iterable);
Value awaitable_or_refuse(Vm *vm, Value result, const char *method);
