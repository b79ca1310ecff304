/* Python functions, and the cells of their closures. */
#include "bytecode/code.h"
#include "object/descriptor.h"
#include "object/module.h"

/* ---- cell ---- */

Cell *cell_new(Vm *vm, Value contents)
{
    Cell *cell = heap_object(vm, KIND_CELL, sizeof(Cell));

    gc_init(cell->contents, contents);
    return cell;
}

static Value cell_create(Vm *vm, Value class, const Arg *arg)
{
    return to_value(cell_new(vm, arg[0].value));
}

static Value cell_repr(Vm *vm, Value self)
{
    Value contents = as_cell(self)->contents;

    if (!contents)
        return to_value(str_format(vm, "<cell at 0x%zx: empty>", shown_address(vm, self)));
    return to_value(str_format(vm, "<cell at 0x%zx: %T object at 0x%zx>", shown_address(vm, self), contents,
                               shown_address(vm, contents)));
}

/* An empty cell comes before any other. */
static Value cell_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!is_cell(other))
        return NOT_IMPLEMENTED;

    Value left = as_cell(self)->contents, right = as_cell(other)->contents;
    return left && right ? compare_op(vm, op, left, right) : bool_value(order_satisfies(!right - !left, op));
}

static Value get_cell_contents(Vm *vm, Value self)
{
    if (!as_cell(self)->contents)
        raise_error(vm, EXC_ValueError, "Cell is empty");
    return as_cell(self)->contents;
}

static void set_cell_contents(Vm *vm, Value self, Value value)
{
    gc_set(vm, as_cell(self), contents, value);
}

const TypeSpec cell_spec = {
    .name = "cell",
    .size = sizeof(Cell),
    .flags = TYPE_UNHASHABLE,
    .traced = TRACED(Cell, contents, contents),
    .create = {"cell(contents = ?, /)", cell_create, "A variable that functions share. It may be empty."},
    .slots = {.repr = cell_repr, .compare = cell_compare},
    .accessors = (const Accessor[]){{"cell_contents", get_cell_contents, set_cell_contents}, {0}},
};

/* ---- function ---- */

static Value builtins_of(Vm *vm, Dict *globals)
{
    Value builtins = dict_get_str(vm, globals, NAME("__builtins__"));

    if (!builtins)
        return current_builtins(vm);
    return is_module(builtins) ? to_value(as_module(builtins)->dict) : builtins;
}

Function *function_new(Vm *vm, Code *code, Dict *globals)
{
    Value builtins = builtins_of(vm, globals), module = dict_get_str(vm, globals, NAME("__name__"));

    if (UNLIKELY(builtins != to_value(vm->roots.builtins)))
        dict_note_other_builtins(vm, globals);

    Function *function = heap_object(vm, KIND_FUNCTION, FUNCTION_SIZE);
    gc_init(function->code, code);
    gc_init(function->globals, globals);
    gc_init(function->builtins, builtins);
    gc_init(function->module, module);
    return function;
}

Str *function_name(const Function *function)
{
    return function->name ? as_str(function->name) : function->code->name;
}

Str *function_qualified_name(const Function *function)
{
    return function->qualified_name ? as_str(function->qualified_name) : function->code->qualified_name;
}

static Tuple *check_closure(Vm *vm, const Code *code, Value closure)
{
    if (!is_tuple(closure) && (closure != NONE || code->free_count))
        raise_error(vm, EXC_TypeError, "arg 5 (closure) must be %stuple", closure == NONE ? "" : "None or ");

    Tuple *cells = closure == NONE ? NULL : as_tuple(closure);
    size_t count = cells ? cells->len : 0;
    if (count != (size_t)code->free_count)
        raise_error(vm, EXC_ValueError, "%U requires closure of length %d, not %zu", code->name, code->free_count,
                    count);
    for (size_t i = 0; i < count; i++) {
        if (!is_cell(cells->items[i]))
            raise_error(vm, EXC_TypeError, "arg 5 (closure) expected cell, found %T", cells->items[i]);
    }
    return cells;
}

/* Gives EMPTY for None or a deletion. */
static Value optional_of_kind(Vm *vm, Value value, Kind kind, const char *complaint)
{
    if (!value || value == NONE)
        return EMPTY;
    if (!has_kind(value, kind))
        raise_error(vm, EXC_TypeError, "%s", complaint);
    return value;
}

static Value required_of_kind(Vm *vm, Value value, Kind kind, const char *complaint)
{
    if (!value || !has_kind(value, kind))
        raise_error(vm, EXC_TypeError, "%s", complaint);
    return value;
}

static Value function_create(Vm *vm, Value class, const Arg *arg)
{
    Value name = optional_of_kind(vm, arg[2].value, KIND_STR, "arg 3 (name) must be None or string");
    Value defaults = optional_of_kind(vm, arg[3].value, KIND_TUPLE, "arg 4 (defaults) must be None or tuple");
    Tuple *closure = check_closure(vm, arg[0].code, arg[4].value);
    Value keyword_defaults = optional_of_kind(vm, arg[5].value, KIND_DICT, "arg 6 (kwdefaults) must be None or dict");
    Function *function = function_new(vm, arg[0].code, arg[1].dict);

    gc_init(function->name, name);
    gc_init(function->defaults, (Tuple *)defaults);
    gc_init(function->closure, closure);
    gc_init(function->keyword_defaults, (Dict *)keyword_defaults);
    return to_value(function);
}

static Value function_call_slot(Vm *vm, Value self, const Args *args)
{
    return function_call(vm, as_function(self), EMPTY, args);
}

static Value function_get(Vm *vm, Value self, Value instance, Value owner)
{
    return instance && instance != NONE ? bound_method_new(vm, self, instance) : self;
}

static Value function_repr(Vm *vm, Value self)
{
    return to_value(
        str_format(vm, "<function %U at 0x%zx>", function_qualified_name(as_function(self)), shown_address(vm, self)));
}

static Value get_name(Vm *vm, Value self)
{
    return to_value(function_name(as_function(self)));
}

static void set_name(Vm *vm, Value self, Value value)
{
    gc_set(vm, as_function(self), name,
           required_of_kind(vm, value, KIND_STR, "__name__ must be set to a string object"));
}

static Value get_qualified_name(Vm *vm, Value self)
{
    return to_value(function_qualified_name(as_function(self)));
}

static void set_qualified_name(Vm *vm, Value self, Value value)
{
    gc_set(vm, as_function(self), qualified_name,
           required_of_kind(vm, value, KIND_STR, "__qualname__ must be set to a string object"));
}

static Value get_doc(Vm *vm, Value self)
{
    const Function *function = as_function(self);

    if (function->doc)
        return function->doc;
    if (function->code->version->number >= 314 && !(function->code->flags & CODE_HAS_DOCSTRING))
        return NONE;
    code_load(vm, function->code);

    const Tuple *constants = function->code->constants;
    return constants->len && is_str(constants->items[0]) ? constants->items[0] : NONE;
}

static void set_doc(Vm *vm, Value self, Value value)
{
    gc_set(vm, as_function(self), doc, value ? value : NONE);
}

static Value get_code(Vm *vm, Value self)
{
    return to_value(as_function(self)->code);
}

static void set_code(Vm *vm, Value self, Value value)
{
    Function *function = as_function(self);
    Code *code = as_code(required_of_kind(vm, value, KIND_CODE, "__code__ must be set to a code object"));
    size_t cells = function->closure ? function->closure->len : 0;

    if (cells != (size_t)code->free_count)
        raise_error(vm, EXC_ValueError, "%U() requires a code object with %zu free vars, not %d",
                    function_name(function), cells, code->free_count);
    if ((code->flags ^ function->code->flags) & (CODE_GENERATOR | CODE_COROUTINE | CODE_ASYNC_GENERATOR))
        warn(vm, EXC_DeprecationWarning, 1,
             "Assigning a code object of non-matching type is deprecated (e.g., from a generator to a plain function)");

    /* These stay as the old code said. */
    set_name(vm, self, get_name(vm, self));
    set_qualified_name(vm, self, get_qualified_name(vm, self));
    set_doc(vm, self, get_doc(vm, self));
    gc_set(vm, function, code, code);
    gc_set(vm, function, routine, NULL);
}

static Value get_defaults(Vm *vm, Value self)
{
    return to_value_or_none(as_function(self)->defaults);
}

static void set_defaults(Vm *vm, Value self, Value value)
{
    value = optional_of_kind(vm, value, KIND_TUPLE, "__defaults__ must be set to a tuple object");
    gc_set(vm, as_function(self), defaults, (Tuple *)value);
}

static Value get_keyword_defaults(Vm *vm, Value self)
{
    return to_value_or_none(as_function(self)->keyword_defaults);
}

static void set_keyword_defaults(Vm *vm, Value self, Value value)
{
    value = optional_of_kind(vm, value, KIND_DICT, "__kwdefaults__ must be set to a dict object");
    gc_set(vm, as_function(self), keyword_defaults, (Dict *)value);
}

static Value get_annotations(Vm *vm, Value self)
{
    Function *function = as_function(self);
    Value stored = function->annotations;

    if (stored && is_function(stored)) {
        stored = CALL(vm, import_attribute(vm, "_krait.annotations", "Deferred"), stored);
        gc_set(vm, function, annotations, stored);
    }
    if (stored && !is_tuple(stored))
        return stored;

    Dict *annotations = dict_new(vm);
    for (size_t i = 0; stored && i + 1 < as_tuple(stored)->len; i += 2)
        dict_set(vm, annotations, as_tuple(stored)->items[i], as_tuple(stored)->items[i + 1]);
    gc_set(vm, function, annotations, to_value(annotations));
    return to_value(annotations);
}

static void set_annotations(Vm *vm, Value self, Value value)
{
    value = optional_of_kind(vm, value, KIND_DICT, "__annotations__ must be set to a dict object");
    gc_set(vm, as_function(self), annotations, value);
}

static Value get_type_parameters(Vm *vm, Value self)
{
    Value parameters = as_function(self)->type_parameters;
    return parameters ? parameters : to_value(vm->roots.empty_tuple);
}

static void set_type_parameters(Vm *vm, Value self, Value value)
{
    value = required_of_kind(vm, value, KIND_TUPLE, "__type_params__ must be set to a tuple");
    gc_set(vm, as_function(self), type_parameters, value);
}

static const Accessor function_accessors[] = {
    {"__name__", get_name, set_name},
    {"__qualname__", get_qualified_name, set_qualified_name},
    {"__doc__", get_doc, set_doc},
    {"__code__", get_code, set_code},
    {"__defaults__", get_defaults, set_defaults},
    {"__kwdefaults__", get_keyword_defaults, set_keyword_defaults},
    {"__annotations__", get_annotations, set_annotations},
    {"__type_params__", get_type_parameters, set_type_parameters},
    {0},
};

static const Member function_members[] = {
    {"__closure__", offsetof(Function, closure)},
    {"__globals__", offsetof(Function, globals)},
    {"__builtins__", offsetof(Function, builtins)},
    {"__module__", offsetof(Function, module), MEMBER_WRITABLE},
    {0},
};

const TypeSpec function_spec = {
    .name = "function",
    .size = sizeof(Function),
    .flags = TYPE_HAS_DICT | TYPE_WEAKLY_REFERABLE | TYPE_BINDS_AS_METHOD,
    .traced = TRACED(Function, routine, type_parameters),
    .create = {"function(code: code, globals: dict, name = None, argdefs = None, closure = None, kwdefaults = None)",
               function_create, "A code object with the globals, defaults and closure that it runs with."},
    .slots = {.repr = function_repr, .call = function_call_slot, .descriptor_get = function_get},
    .accessors = function_accessors,
    .members = function_members,
};
