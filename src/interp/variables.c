/* Globals, names and cells, when their handlers' caches don't answer.
 *
 * A cache holds a cell of the globals' or the builtins' dict (dict_cell), which reads EMPTY once it is out of date. */
#include "interp/slow_paths.h"
#include "object/lazy_import.h"

void raise_bad_operand(Vm *vm, const char *expected, Value found)
{
    const Frame *frame = vm->run.frame;

    raise_error(vm, EXC_SystemError, "bad bytecode in %U at offset %d: expected %s, found %T",
                frame_code(frame)->qualified_name, frame_offset(frame), expected, found ? found : NONE);
}

static NORETURN void raise_about_name(Vm *vm, ExceptionId id, const char *format, Str *name)
{
    Value error = exception_format(vm, id, format, name);

    if (id == EXC_NameError)
        set_attr(vm, error, NAME("name"), to_value(name));
    raise_value(vm, error);
}

void raise_undefined(Vm *vm, Str *name)
{
    raise_about_name(vm, EXC_NameError, "name '%U' is not defined", name);
}

void raise_unbound(Vm *vm, Frame *frame, size_t variable)
{
    const Code *code = frame_code(frame);
    Str *name = as_str(code->local_names->items[variable]);

    if (variable < code->local_names->len - code->free_count)
        raise_about_name(vm, EXC_UnboundLocalError,
                         "cannot access local variable '%U' where it is not associated with a value", name);
    raise_about_name(vm, EXC_NameError,
                     "cannot access free variable '%U' where it is not associated with a value in enclosing scope",
                     name);
}

Cell *require_cell(Vm *vm, Frame *frame, size_t variable)
{
    Value cell = frame->registers[variable];

    if (!cell || !is_exact_cell(cell))
        raise_bad_operand(vm, "a cell", cell);
    return as_cell(cell);
}

static Value find(Vm *vm, Value mapping, Str *name)
{
    return is_exact_dict(mapping) ? dict_get_str(vm, as_dict(mapping), name)
                                  : get_item_optional(vm, mapping, to_value(name));
}

Value lookup_builtin(Vm *vm, Frame *frame, Str *name)
{
    return find(vm, frame->function->builtins, name);
}

static Value builtin_or_raise(Vm *vm, Frame *frame, Str *name)
{
    Value value = lookup_builtin(vm, frame, name);

    if (!value)
        raise_undefined(vm, name);
    return value;
}

/* What was found in the globals, or else the builtin. */
static Value global_or_builtin(Vm *vm, Frame *frame, Value found, Str *name)
{
    if (is_lazy_import(found))
        found = lazy_import_replace(vm, found, frame->function->globals, name);
    return found ? found : builtin_or_raise(vm, frame, name);
}

static Value remember_cell(Vm *vm, Frame *frame, GlobalCache *cache, Field *cell)
{
    cache->cell = cell;
    gc_touch(vm, frame->routine);
    return *cell;
}

Value get_global(Vm *vm, Frame *frame, GlobalCache *cache)
{
    const Function *function = frame->function;

    if (!is_exact_dict(to_value(function->globals)))
        return global_or_builtin(vm, frame, find(vm, to_value(function->globals), cache->name), cache->name);

    Field *cell = dict_cell(vm, function->globals, cache->name);
    if (cell && is_lazy_import(*cell))
        return global_or_builtin(vm, frame, *cell, cache->name);
    if (!cell && !dict_has_other_builtins(function->globals))
        cell = dict_cell(vm, vm->roots.builtins, cache->name);
    return cell ? remember_cell(vm, frame, cache, cell) : builtin_or_raise(vm, frame, cache->name);
}

/* A store that adds its name, as most in a module's body do, leaves the cache cold. */
void set_global(Vm *vm, Frame *frame, GlobalCache *cache, Value value)
{
    Dict *globals = frame->function->globals;
    size_t len = dict_len(globals);

    dict_set_str(vm, globals, cache->name, value);

    Field *cell = dict_len(globals) == len ? dict_cell(vm, globals, cache->name) : NULL;
    if (cell)
        remember_cell(vm, frame, cache, cell);
}

Value lookup_name(Vm *vm, Frame *frame, Value mapping, Str *name)
{
    Value value = find(vm, mapping, name);

    return global_or_builtin(vm, frame, value ? value : dict_get_str(vm, frame->function->globals, name), name);
}

static bool names_are_globals(const Frame *frame)
{
    Value namespace = frame_namespace(frame);
    return namespace == to_value(frame->function->globals) && is_exact_dict(namespace);
}

Value get_name(Vm *vm, Frame *frame, GlobalCache *cache)
{
    if (names_are_globals(frame))
        return get_global(vm, frame, cache);
    return lookup_name(vm, frame, frame_namespace(frame), cache->name);
}

void set_name(Vm *vm, Frame *frame, GlobalCache *cache, Value value)
{
    if (names_are_globals(frame))
        set_global(vm, frame, cache, value);
    else
        set_item(vm, frame_namespace(frame), to_value(cache->name), value);
}
