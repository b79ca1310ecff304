/* The HELPER instruction, and the helpers for names, imports, functions and intrinsics. */
#include "interp/helpers.h"

#include "bytecode/python313.h"
#include "interp/runtime_services.h"
#include "object/lazy_import.h"
#include "object/typing.h"

void run_helper(Vm *vm, Frame *frame)
{
    static void (*const helpers[])(Vm *, const Operands *) = {
#define X(name) helper_##name,
        HELPERS(X)
#undef X
    };
    const Instruction *pc = frame->pc;
    const Register *list = (const Register *)instruction_after(pc, SIZE_OF_HELPER);
    Value *area = vm->run.top;

    for (size_t i = 0; i < pc->c; i++) /* A stale word in the place of a result would keep its object alive. */
        area[i] = i < pc->b ? frame->registers[list[i]] : EMPTY;
    vm->run.top += pc->c;
    helpers[pc->x](vm, &(Operands){frame, area, pc->b, area + pc->b, EXTENSION(pc, HelperCall)->operand});
    for (size_t i = pc->b, from = pc->c; i < pc->c; i++)
        frame->registers[list[i]] = area[--from];
    vm->run.top = area;
}

/* ---- Names ---- */

void helper_delete_name(Vm *vm, const Operands *at)
{
    Value namespace = frame_namespace(at->frame), error;

    if (is_exact_dict(namespace)
            ? !dict_pop(vm, as_dict(namespace), at->operand)
            : !try_call(vm, get_attr(vm, namespace, NAME("__delitem__")), ARGS(at->operand), &error))
        raise_undefined(vm, as_str(at->operand));
}

void helper_delete_global(Vm *vm, const Operands *at)
{
    if (!dict_pop(vm, at->frame->function->globals, at->operand))
        raise_undefined(vm, as_str(at->operand));
}

void helper_delete_cell(Vm *vm, const Operands *at)
{
    Cell *cell = require_cell(vm, at->frame, as_small_int(at->operand));

    if (!cell->contents)
        raise_unbound(vm, at->frame, as_small_int(at->operand));
    gc_set(vm, cell, contents, EMPTY);
}

void helper_delete_attribute(Vm *vm, const Operands *at)
{
    set_attr(vm, at->in[0], as_str(at->operand), EMPTY);
}

void helper_name_from_mapping(Vm *vm, const Operands *at)
{
    Value value = get_item_optional(vm, at->in[0], at->operand);
    at->out[0] =
        value ? value : lookup_name(vm, at->frame, to_value(at->frame->function->globals), as_str(at->operand));
}

void helper_cell_from_mapping(Vm *vm, const Operands *at)
{
    size_t variable = as_small_int(at->operand);
    Value value = get_item_optional(vm, at->in[0], frame_code(at->frame)->local_names->items[variable]);

    at->out[0] = value ? value : require_cell(vm, at->frame, variable)->contents;
    if (!at->out[0])
        raise_unbound(vm, at->frame, variable);
}

void helper_load_namespace(Vm *vm, const Operands *at)
{
    at->out[0] = frame_namespace(at->frame);
}

void helper_load_build_class(Vm *vm, const Operands *at)
{
    at->out[0] = lookup_builtin(vm, at->frame, NAME("__build_class__"));
    if (!at->out[0])
        raise_error(vm, EXC_NameError, "__build_class__ not found");
}

void helper_load_assertion_error(Vm *vm, const Operands *at)
{
    at->out[0] = to_value(exception_type(vm, EXC_AssertionError));
}

void helper_setup_annotations(Vm *vm, const Operands *at)
{
    Value namespace = frame_namespace(at->frame), name = to_value(NAME("__annotations__"));

    if (!get_item_optional(vm, namespace, name))
        set_item(vm, namespace, name, to_value(dict_new(vm)));
}

void helper_import_name(Vm *vm, const Operands *at)
{
    at->out[0] = import_name(vm, at->frame, as_str(at->operand), at->in[1], at->in[0]);
}

void helper_import_from(Vm *vm, const Operands *at)
{
    at->out[0] = (is_lazy_import(at->in[0]) ? lazy_import_from : import_from)(vm, at->in[0], as_str(at->operand));
}

/* ---- Functions ---- */

static Function *require_function(Vm *vm, Value value)
{
    if (!is_function(value))
        raise_bad_operand(vm, "a function", value);
    return as_function(value);
}

static Tuple *require_tuple(Vm *vm, Value value)
{
    if (!is_exact_tuple(value))
        raise_bad_operand(vm, "a tuple", value);
    return as_tuple(value);
}

static Tuple *require_cells(Vm *vm, Value value)
{
    Tuple *cells = require_tuple(vm, value);

    for (size_t i = 0; i < cells->len; i++) {
        if (!is_cell(cells->items[i]))
            raise_bad_operand(vm, "a cell", cells->items[i]);
    }
    return cells;
}

void helper_set_function_attribute(Vm *vm, const Operands *at)
{
    enum { DEFAULTS = 1, KEYWORD_DEFAULTS = 2, ANNOTATIONS = 4, CLOSURE = 8, ANNOTATE = 16 };
    Function *function = require_function(vm, at->in[1]);
    Value value = at->in[0];
    int64_t which = as_small_int(at->operand);

    if (which == DEFAULTS)
        gc_set(vm, function, defaults, require_tuple(vm, value));
    else if (which == KEYWORD_DEFAULTS && is_dict(value))
        gc_set(vm, function, keyword_defaults, as_dict(value));
    else if (which == ANNOTATIONS && (is_dict(value) || require_tuple(vm, value)->len % 2 == 0))
        gc_set(vm, function, annotations, value);
    else if (which == ANNOTATE)
        gc_set(vm, function, annotations, to_value(require_function(vm, value)));
    else if (which == CLOSURE)
        gc_set(vm, function, closure, require_cells(vm, value));
    else
        raise_bad_operand(vm, "a function's attribute", value);
    at->out[0] = to_value(function);
}

/* ---- Intrinsics ---- */

static Value apply_intrinsic(Vm *vm, Frame *frame, int intrinsic, Value value)
{
    switch (intrinsic) {
    case INTRINSIC_PRINT:
        display_result(vm, value);
        return NONE;
    case INTRINSIC_IMPORT_STAR:
        import_star(vm, value, frame_locals(vm, frame));
        return NONE;
    case INTRINSIC_LIST_TO_TUPLE:
        return to_value(tuple_from_iterable(vm, value));
    case INTRINSIC_TYPEVAR:
        return type_variable_new(vm, value, EMPTY, EMPTY);
    case INTRINSIC_PARAMSPEC:
        return parameter_specification_new(vm, value);
    case INTRINSIC_TYPEVARTUPLE:
        return type_variable_tuple_new(vm, value);
    case INTRINSIC_SUBSCRIPT_GENERIC:
        return generic_base_new(vm, to_value(require_tuple(vm, value)));
    case INTRINSIC_TYPEALIAS:
        if (require_tuple(vm, value)->len != 3)
            raise_bad_operand(vm, "three parts of an alias", value);
        return type_alias_new(vm, as_tuple(value)->items[0], as_tuple(value)->items[1], as_tuple(value)->items[2]);
    default: /* lowering has absorbed the others wherever a compiler puts them */
        raise_bad_operand(vm, "no such intrinsic here", value);
    }
}

void helper_intrinsic(Vm *vm, const Operands *at)
{
    at->out[0] = apply_intrinsic(vm, at->frame, (int)as_small_int(at->operand), at->in[0]);
}

static Value recombine(Vm *vm, Value caught, Value raised)
{
    if (!is_exception(caught) || !is_list(raised))
        raise_bad_operand(vm, "an exception and a list", caught);
    for (size_t i = 0; i < as_list(raised)->len; i++) {
        Value item = as_list(raised)->items[i];
        if (item != NONE && !is_exception(item))
            raise_bad_operand(vm, "an exception", item);
    }
    return exception_group_recombine(vm, caught, as_list(raised));
}

static Value apply_intrinsic_pair(Vm *vm, int intrinsic, Value first, Value second)
{
    switch (intrinsic) {
    case INTRINSIC_PREP_RERAISE_STAR:
        return recombine(vm, first, second);
    case INTRINSIC_TYPEVAR_WITH_BOUND:
        return type_variable_new(vm, first, second, EMPTY);
    case INTRINSIC_TYPEVAR_WITH_CONSTRAINTS:
        return type_variable_new(vm, first, EMPTY, second);
    case INTRINSIC_SET_FUNCTION_TYPE_PARAMS:
        set_attr(vm, to_value(require_function(vm, first)), NAME("__type_params__"), second);
        return first;
    default:
        return type_parameter_set_default(vm, first, second);
    }
}

void helper_intrinsic_pair(Vm *vm, const Operands *at)
{
    at->out[0] = apply_intrinsic_pair(vm, (int)as_small_int(at->operand), at->in[0], at->in[1]);
}
