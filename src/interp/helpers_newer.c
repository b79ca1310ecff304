/* Helpers for what 3.14 and 3.15 add: `with` by parts, template strings, deferred annotations and lazy imports. */
#include "interp/helpers.h"
#include "interp/runtime_services.h"

void helper_load_special(Vm *vm, const Operands *at)
{
    enum { ASYNCHRONOUS = 2 };
    Str *const names[] = {NAME("__enter__"), NAME("__exit__"), NAME("__aenter__"), NAME("__aexit__")};
    static const char *const protocols[] = {"context manager", "asynchronous context manager"};
    static const char *const statements[] = {"with", "async with"};
    int64_t which = as_small_int(at->operand), other = (which & ASYNCHRONOUS) ^ ASYNCHRONOUS;
    Type *type = type_of(vm, at->in[0]);

    at->out[0] = lookup_special(vm, at->in[0], names[which]);
    if (at->out[0])
        return;

    Str *message = str_format(vm, "'%T' object does not support the %s protocol (missed %U method)", at->in[0],
                              protocols[which / 2], names[which]);
    if (type_lookup(vm, type, names[other]) && type_lookup(vm, type, names[other + 1]))
        raise_error(vm, EXC_TypeError, "%U but it supports the %s protocol. Did you mean to use '%s'?", message,
                    protocols[other / 2], statements[other / 2]);
    raise_error(vm, EXC_TypeError, "%U", message);
}

/* The inputs are the value, its source text, and perhaps a format specification. */
void helper_build_interpolation(Vm *vm, const Operands *at)
{
    const Value conversions[] = {NONE, to_value(NAME("s")), to_value(NAME("r")), to_value(NAME("a"))};
    Value class = import_attribute(vm, "string.templatelib", "Interpolation");

    at->out[0] = CALL(vm, class, at->in[0], at->in[1], conversions[as_small_int(at->operand) >> 2 & 3],
                      at->count == 3 ? at->in[2] : to_value(vm->roots.empty_str));
}

void helper_build_template(Vm *vm, const Operands *at)
{
    at->out[0] = CALL(vm, import_attribute(vm, "string.templatelib", "_template_unpickle"), at->in[0], at->in[1]);
}

/* A class or module gets the __annotations__ that 3.13's library looks for. */
void helper_defer_annotations(Vm *vm, const Operands *at)
{
    Value deferred = CALL(vm, import_attribute(vm, "_krait.annotations", "Deferred"), at->in[0]);
    set_item(vm, frame_namespace(at->frame), to_value(NAME("__annotations__")), deferred);
}

void helper_read_annotations(Vm *vm, const Operands *at)
{
    at->out[0] = CALL(vm, import_attribute(vm, "_krait.annotations", "read"), at->in[0], at->operand);
}

void helper_write_annotate(Vm *vm, const Operands *at)
{
    CALL(vm, import_attribute(vm, "_krait.annotations", "write"), at->in[0], at->in[1]);
}

void helper_import_lazily(Vm *vm, const Operands *at)
{
    at->out[0] = import_lazily(vm, at->frame, as_str(at->operand), at->in[1], at->in[0]);
}

void helper_import_as_listed(Vm *vm, const Operands *at)
{
    if (import_is_listed_as_lazy(vm, at->frame, as_str(at->operand), at->in[0]))
        helper_import_lazily(vm, at);
    else
        helper_import_name(vm, at);
}

void helper_prepare_binding(Vm *vm, const Operands *at)
{
    lazy_import_prepare_binding(vm, at->in[0], at->frame->function->globals, as_str(at->operand));
}
