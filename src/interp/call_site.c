/* Calls from bytecode that their handlers don't finish: defaults, keywords, classes, bound methods and the rest. */
#include "interp/slow_paths.h"

enum { GATHERED_INLINE = 8 };

bool push_special_method(Vm *vm, Value self, Str *name, const Args *args, Continuation continuation)
{
    Value method = type_lookup(vm, type_of(vm, self), name);

    if (!method || !is_exact_function(method))
        return false;
    frame_push(vm, as_function(method), self, args, continuation);
    return true;
}

/* The __init__ of a class whose call is no more than making an instance and calling that Python function; or NULL. */
static Function *plain_initializer(Vm *vm, Type *type)
{
    if (type->plain_initializer || type->initializer || type->creator != CORE_TYPE(vm, OBJECT)->creator ||
        type->flags & TYPE_ABSTRACT)
        return type->plain_initializer;

    Value init = type_lookup(vm, type, NAME("__init__"));
    type->plain_initializer = init && is_exact_function(init) ? as_function(init) : NULL;
    return type->plain_initializer;
}

static Value push_initializer(Vm *vm, Type *type, Function *init, const Args *args)
{
    Value instance = to_value(object_new(vm, type));

    *vm->run.top++ = instance;
    frame_push(vm, init, instance, args, CONTINUE_INIT);
    return EMPTY;
}

static bool overrides_call(const Type *type)
{
    return type->flags & TYPE_IS_CLASS && type->slots.call != type->spec->slots.call;
}

ALWAYS_INLINE Value poll_after_call(Vm *vm, Value result)
{
    if (vm_has_signal(vm))
        poll_at_call(vm, EMPTY);
    return result;
}

/* Or a frame. */
static Value dispatch(Vm *vm, Value callable, Value self, const Args *args)
{
    if (!self && is_exact_bound_method(callable)) {
        self = as_bound_method(callable)->self;
        callable = as_bound_method(callable)->function;
    }
    if (vm_poll_requested(vm))
        poll_at_call(vm, callable);
    if (is_exact_function(callable)) {
        frame_push(vm, as_function(callable), self, args, CONTINUE_PLAIN);
        return EMPTY;
    }
    if (is_tracing(vm) && vm->thread->profile_function &&
        (has_exact_kind(callable, KIND_NATIVE) || has_exact_kind(callable, KIND_NATIVE_METHOD)))
        return trace_native_call(vm, callable, self, args);
    if (self)
        return poll_after_call(vm, call_with_first(vm, callable, self, args));
    if (is_called_as_class(vm, callable)) {
        Function *init = plain_initializer(vm, as_type(callable));
        if (init)
            return push_initializer(vm, as_type(callable), init, args);
    } else if (overrides_call(type_of(vm, callable)) &&
               push_special_method(vm, callable, NAME("__call__"), args, CONTINUE_PLAIN)) {
        return EMPTY;
    }
    return poll_after_call(vm, call(vm, callable, args));
}

/* A with statement calls its bound __exit__ with the first argument in the place of self. */
Value call_registers(Vm *vm, Value callable, Value self, const Value *registers, const Register *list, size_t count)
{
    Value values[1 + 4] = {self};

    for (size_t i = 0; i < count; i++)
        values[1 + i] = registers[list[i]];
    if (self && is_exact_bound_method(callable))
        return dispatch(vm, callable, EMPTY, &(Args){values, 1 + count, NULL});
    return dispatch(vm, callable, self, &(Args){values + 1, count, NULL});
}

/* ---- Keywords ---- */

static int find_parameter(const Code *code, Value name)
{
    for (int i = code->positional_only_count; i < code->argument_count + code->keyword_only_count; i++) {
        if (code->local_names->items[i] == name)
            return i;
    }
    return -1;
}

/* Works out where `count` arguments go in a function with no * or ** parameter. False leaves the call to the binder. */
static bool learn_binding(Vm *vm, Frame *frame, KeywordCache *cache, const Routine *routine, size_t count)
{
    Code *code = routine->code;
    int parameter_count = code->argument_count + code->keyword_only_count;
    size_t positional = count - (cache->keywords ? cache->keywords->len : 0);

    if (parameter_count != code_parameter_count(code) || parameter_count > KEYWORD_CACHE_LIMIT ||
        count > (size_t)parameter_count || positional > (size_t)code->argument_count || routine->has_namespace)
        return false;
    cache->code = NULL;
    cache->missing = (1U << parameter_count) - 1;
    for (size_t i = 0; i < count; i++) {
        int parameter = i < positional ? (int)i : find_parameter(code, cache->keywords->items[i - positional]);

        if (parameter < 0 || !(cache->missing >> parameter & 1))
            return false;
        cache->missing ^= 1U << parameter;
        cache->parameter[i] = parameter;
    }
    cache->count = count;
    cache->code = code;
    gc_touch(vm, frame->routine);
    return true;
}

static Value default_for(Vm *vm, const Function *function, const Code *code, int parameter)
{
    const Tuple *defaults = function->defaults;

    if (parameter >= code->argument_count)
        return function->keyword_defaults
                   ? dict_get_str(vm, function->keyword_defaults, as_str(code->local_names->items[parameter]))
                   : EMPTY;

    size_t from_end = code->argument_count - parameter;
    return defaults && from_end <= defaults->len ? defaults->items[defaults->len - from_end] : EMPTY;
}

/* Pushes the frame at `callee` by the site's cached binding, if it can. */
static bool push_by_cache(Vm *vm, Frame *frame, Frame *callee, Function *function, Value self, const Register *list,
                          size_t count)
{
    KeywordCache *cache = EXTENSION(frame->pc, KeywordCache);
    Routine *routine = function->routine;
    size_t total = count + (self != EMPTY);

    if (!routine || !frame_has_room(vm) || vm_poll_requested(vm))
        return false;
    if ((cache->code != routine->code || cache->count != total) && !learn_binding(vm, frame, cache, routine, total))
        return false;

    const uint8_t *parameter = cache->parameter;
    frame_clear_from(callee, routine, 0);
    for (uint32_t missing = cache->missing; missing; missing &= missing - 1) {
        int index = __builtin_ctz(missing);
        if (!(callee->registers[index] = default_for(vm, function, routine->code, index)))
            return false;
    }
    if (self)
        callee->registers[*parameter++] = self;
    for (size_t i = 0; i < count; i++)
        callee->registers[parameter[i]] = frame->registers[list[i]];
    frame_link(vm, callee, frame, function, routine);
    callee->linkage = 0;
    return true;
}

static bool construct_by_cache(Vm *vm, Frame *frame, Type *type, const Register *list, size_t count)
{
    Function *init = plain_initializer(vm, type);
    Value *top = vm->run.top;

    if (!init || !init->routine || type->shape->flags & SHAPE_FINALIZES)
        return false;
    *top = to_value(object_new(vm, type));
    if (!push_by_cache(vm, frame, (Frame *)(top + 1), init, *top, list, count))
        return false;
    vm->run.frame->continuation = CONTINUE_INIT;
    return true;
}

Value call_listed(Vm *vm, Frame *frame)
{
    const Instruction *pc = frame->pc;
    const Register *list = (const Register *)instruction_after(pc, SIZE_OF_CALL_LISTED);
    Value callable = frame->registers[pc->b], self = pc->x ? frame->registers[*list++] : EMPTY;
    size_t count = pc->c - pc->x;

    if (is_exact_function(callable) &&
        push_by_cache(vm, frame, (Frame *)vm->run.top, as_function(callable), self, list, count))
        return EMPTY;
    if (!self && is_called_as_class(vm, callable) && construct_by_cache(vm, frame, as_type(callable), list, count))
        return EMPTY;

    Tuple *keywords = EXTENSION(pc, KeywordCache)->keywords;
    Value few[GATHERED_INLINE] = {0};
    Value *values = count <= GATHERED_INLINE ? few : heap_scratch(vm, count * sizeof(Value));

    for (size_t i = 0; i < count; i++)
        values[i] = frame->registers[list[i]];
    return dispatch(vm, callable, self, &(Args){values, count - (keywords ? keywords->len : 0), keywords});
}

/* ---- f(*positional, **keywords) ---- */

Str *callable_description(Vm *vm, Value callable)
{
    Value name = get_attr_optional(vm, callable, NAME("__qualname__"));

    if (!name)
        return value_str(vm, callable);

    Value module = get_attr_optional(vm, callable, NAME("__module__"));
    if (!module || module == NONE || values_equal(vm, module, to_value(NAME("builtins"))))
        return str_format(vm, "%S()", name);
    return str_format(vm, "%S.%S()", module, name);
}

Value merge_keywords(Vm *vm, Value callable, Dict *keywords, Value mapping)
{
    if (!has_keys(vm, mapping))
        raise_error(vm, EXC_TypeError, "%U argument after ** must be a mapping, not %T",
                    callable_description(vm, callable), mapping);

    Value repeated = dict_merge(vm, keywords, mapping, true);
    if (repeated)
        raise_error(vm, EXC_TypeError, "%U got multiple values for keyword argument '%S'",
                    callable_description(vm, callable), repeated);
    return to_value(keywords);
}

Value call_unpacked(Vm *vm, Value callable, Value positional, Value keywords)
{
    if (keywords && !is_exact_dict(keywords))
        keywords = merge_keywords(vm, callable, dict_new(vm), keywords);
    if (!is_exact_tuple(positional) && !is_iterable(vm, positional))
        raise_error(vm, EXC_TypeError, "%U argument after * must be an iterable, not %T",
                    callable_description(vm, callable), positional);

    const Tuple *tuple = tuple_from_iterable(vm, positional);
    size_t named = keywords ? dict_len(as_dict(keywords)) : 0;
    if (named == 0)
        return dispatch(vm, callable, EMPTY, &(Args){tuple->items, tuple->len, NULL});

    Tuple *names = tuple_new(vm, named), *values = tuple_new(vm, tuple->len + named);
    Value name, value;
    gc_move(vm, values, values->items, tuple->items, tuple->len);
    for (size_t i = 0, position = 0; i < named && dict_next(as_dict(keywords), &position, &name, &value); i++) {
        if (!is_str(name))
            raise_error(vm, EXC_TypeError, "keywords must be strings");
        tuple_set(vm, names, i, name);
        tuple_set(vm, values, tuple->len + i, value);
    }
    return dispatch(vm, callable, EMPTY, &(Args){values->items, tuple->len, names});
}

/* ---- Making a function ---- */

/* A function made inside another shares its builtins, and finds its module's name through a cached cell. */
static Function *nested_function_new(Vm *vm, const Frame *frame, FunctionCache *cache)
{
    const Function *outer = frame->function;
    Value module = *cache->module_name.cell;

    if (frame->routine->has_namespace || !module) {
        Field *cell = frame->routine->has_namespace ? NULL : dict_cell(vm, outer->globals, cache->module_name.name);

        cache->module_name.cell = cell ? cell : &cold_cell;
        gc_touch(vm, frame->routine);
        return function_new(vm, cache->code, outer->globals);
    }

    Function *function = object_new(vm, CORE_TYPE(vm, FUNCTION));
    gc_init(function->code, cache->code);
    gc_init(function->globals, outer->globals);
    gc_init(function->builtins, outer->builtins);
    gc_init(function->module, module);
    return function;
}

Value make_function(Vm *vm, Frame *frame)
{
    const Instruction *pc = frame->pc;
    const Register *cells = (const Register *)instruction_after(pc, SIZE_OF_MAKE_FUNCTION);
    Tuple *closure = pc->x ? tuple_new(vm, pc->c) : NULL;

    for (size_t i = 0; i < pc->c; i++) {
        Value cell = frame->registers[cells[i]];
        if (!is_exact_cell(cell))
            raise_bad_operand(vm, "a cell", cell);
        gc_init(closure->items[i], cell);
    }

    Function *function = nested_function_new(vm, frame, EXTENSION(pc, FunctionCache));
    Routine *routine = function->code->routine;
    gc_set(vm, function, closure, closure);
    if (UNLIKELY(EXTENSION(pc, FunctionCache)->qualified_name))
        gc_set(vm, function, qualified_name, EXTENSION(pc, FunctionCache)->qualified_name);
    if (routine && routine->globals == function->globals)
        gc_set(vm, function, routine, routine);
    return to_value(function);
}
