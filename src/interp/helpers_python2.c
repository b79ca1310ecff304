/* Helpers for the instructions of Python 2.7: they sort out the operands, and the dialect does the rest. */
#include "interp/helpers.h"

#include "interp/python2.h"
#include "object/dialect.h"

static const Python2Operations *python2(Vm *vm)
{
    if (!vm->dialect)
        raise_error(vm, EXC_SystemError, "Python 2.7 bytecode runs only in Python 2.7 mode");
    return vm->dialect->operations;
}

static Value input_or(const Operands *at, size_t index, Value absent)
{
    return index < at->count ? at->in[index] : absent;
}

/* The normaliser puts an int after the bytecode's own operands. */
static int number_of(const Operands *at)
{
    return (int)as_small_int(at->in[at->count - 1]);
}

static Value divide(Vm *vm, Value left, Value right, bool in_place)
{
    if (both_small_ints(left, right) && as_small_int(left) >= 0 && as_small_int(right) > 0)
        return small_int(as_small_int(left) / as_small_int(right));
    if (both_small_floats(left, right) && as_small_float(right) != 0)
        return float_new(vm, as_small_float(left) / as_small_float(right));
    return python2(vm)->divide(vm, left, right, in_place);
}

void helper_python2_divide(Vm *vm, const Operands *at)
{
    at->out[0] = divide(vm, at->in[0], at->in[1], false);
}

void helper_python2_divide_in_place(Vm *vm, const Operands *at)
{
    at->out[0] = divide(vm, at->in[0], at->in[1], true);
}

void helper_python2_repr(Vm *vm, const Operands *at)
{
    at->out[0] = python2(vm)->repr(vm, at->in[0]);
}

/* ---- Slices. The bounds that are given come just before the number that says which they are. ---- */

static Value slice_start(const Operands *at)
{
    int bounds = number_of(at);
    return bounds & 1 ? at->in[at->count - 1 - __builtin_popcount(bounds)] : EMPTY;
}

static Value slice_stop(const Operands *at)
{
    return number_of(at) & 2 ? at->in[at->count - 2] : EMPTY;
}

void helper_python2_get_slice(Vm *vm, const Operands *at)
{
    at->out[0] = python2(vm)->get_slice(vm, at->in[0], slice_start(at), slice_stop(at));
}

void helper_python2_set_slice(Vm *vm, const Operands *at)
{
    python2(vm)->set_slice(vm, at->in[1], slice_start(at), slice_stop(at), at->in[0]);
}

void helper_python2_delete_slice(Vm *vm, const Operands *at)
{
    python2(vm)->set_slice(vm, at->in[0], slice_start(at), slice_stop(at), EMPTY);
}

/* ---- Statements ---- */

void helper_python2_print_item(Vm *vm, const Operands *at)
{
    python2(vm)->print_item(vm, input_or(at, 1, NONE), at->in[0]);
}

void helper_python2_print_newline(Vm *vm, const Operands *at)
{
    python2(vm)->print_newline(vm, input_or(at, 0, NONE));
}

void helper_python2_exec(Vm *vm, const Operands *at)
{
    python2(vm)->exec(vm, at->frame, at->in[0], at->in[1], at->in[2]);
}

void helper_python2_build_class(Vm *vm, const Operands *at)
{
    at->out[0] = python2(vm)->build_class(vm, at->in[0], at->in[1], at->in[2]);
}

void helper_python2_import_from(Vm *vm, const Operands *at)
{
    at->out[0] = python2(vm)->import_from(vm, at->in[1], as_str(at->in[0]));
}

void helper_python2_enter(Vm *vm, const Operands *at)
{
    at->out[1] = python2(vm)->enter(vm, at->in[0], &at->out[0]);
}

/* The number is four times the count of keywords, with the CALL_HAS_ flags. Gives the callable, a tuple, and a dict if
 * there are any keywords. */
void helper_python2_arguments(Vm *vm, const Operands *at)
{
    int shape = number_of(at);
    const Value *end = at->in + at->count - 1;
    Value double_star = shape & CALL_HAS_DOUBLE_STAR ? *--end : EMPTY;
    Value star = shape & CALL_HAS_STAR ? *--end : EMPTY;
    size_t pair_size = 2 * (size_t)(shape >> 2);
    Args pairs = {end - pair_size, pair_size}, positional = {at->in + 1, (size_t)(pairs.values - at->in) - 1};

    at->out[0] = at->in[0];
    if (pair_size || double_star)
        at->out[2] = to_value(python2(vm)->gather_keywords(vm, at->in[0], &pairs, double_star));
    at->out[1] = to_value(python2(vm)->gather_positional(vm, at->in[0], &positional, star));
}

/* A class body, or a function with exec or import * in it, has names of its own. */
void helper_new_namespace(Vm *vm, const Operands *at)
{
    at->frame->registers[at->frame->routine->namespace] = to_value(dict_new(vm));
}

/* ---- Exceptions ---- */

void helper_python2_exception(Vm *vm, const Operands *at)
{
    at->out[0] =
        python2(vm)->exception_to_raise(vm, input_or(at, 0, EMPTY), input_or(at, 1, EMPTY), input_or(at, 2, EMPTY));
}

void helper_python2_unfold_exception(Vm *vm, const Operands *at)
{
    ExceptionTriple triple = python2(vm)->exception_triple(vm, at->in[0]);

    at->out[0] = triple.traceback;
    at->out[1] = triple.value;
    at->out[2] = triple.type;
}

void helper_python2_match_exception(Vm *vm, const Operands *at)
{
    at->out[0] = bool_value(python2(vm)->exception_matches(vm, at->in[0], at->in[1]));
}
