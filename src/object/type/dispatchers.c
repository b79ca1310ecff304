/* The slots of classes, each of which calls a __dunder__, and the table of all slots. */
#include "object/buffer.h"
#include "object/iterators/ending.h"
#include "object/type/slots.h"

static Value call_required(Vm *vm, Value self, Str *name, const Args *args)
{
    Value result = call_special(vm, self, name, args);

    if (UNLIKELY(!result))
        raise_value(vm, exception_new(vm, EXC_AttributeError, ARGS(to_value(name))));
    return result;
}

static Value call_operator(Vm *vm, Value self, Str *name, Value other)
{
    Value result = call_special(vm, self, name, ARGS(other));
    return result ? result : NOT_IMPLEMENTED;
}

/* Whether the class has switched a protocol off by setting its method to None. */
static bool is_disabled(Vm *vm, Value self, Str *name)
{
    return type_lookup(vm, type_of(vm, self), name) == NONE;
}

#define UNARY_DISPATCHER(name)                                          \
    static Value dispatch_##name(Vm *vm, Value self)                    \
    {                                                                   \
        return call_required(vm, self, NAME("__" #name "__"), NO_ARGS); \
    }

UNARY_DISPATCHER(repr)
UNARY_DISPATCHER(str)
UNARY_DISPATCHER(await)
UNARY_DISPATCHER(aiter)
UNARY_DISPATCHER(anext)
UNARY_DISPATCHER(neg)
UNARY_DISPATCHER(pos)
UNARY_DISPATCHER(invert)
UNARY_DISPATCHER(abs)
UNARY_DISPATCHER(index)
UNARY_DISPATCHER(int)
UNARY_DISPATCHER(float)

Hash hash_refused(Vm *vm, Value self)
{
    raise_error(vm, EXC_TypeError, "unhashable type: '%T'", self);
}

static Hash dispatch_hash(Vm *vm, Value self)
{
    Value result = call_required(vm, self, NAME("__hash__"), NO_ARGS);
    int64_t hash;

    if (!is_int(result))
        raise_error(vm, EXC_TypeError, "__hash__ method should return an integer");
    if (!int_to_int64(result, &hash))
        return int_hash(result);
    return hash == -1 ? -2 : hash;
}

static Value dispatch_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    static const char *const names[] = {"__lt__", "__le__", "__eq__", "__ne__", "__gt__", "__ge__"};
    Type *type = type_of(vm, self);
    Value method = type_lookup(vm, type, static_name(vm, names[op]));

    if (method && binds_as_method(vm, method))
        return call_with_first(vm, method, self, ARGS(other));
    method = method ? descriptor_read(vm, method, self, type, true) : EMPTY;
    return method ? CALL(vm, method, other) : NOT_IMPLEMENTED;
}

static bool dispatch_truth(Vm *vm, Value self)
{
    Value result = call_required(vm, self, NAME("__bool__"), NO_ARGS);

    if (!is_bool(result))
        raise_error(vm, EXC_TypeError, "__bool__ should return bool, returned %T", result);
    return result == TRUE;
}

static Value dispatch_call(Vm *vm, Value self, const Args *args)
{
    return call_required(vm, self, NAME("__call__"), args);
}

/* ---- Attributes and descriptors ---- */

typedef struct {
    Value method, self, argument, result;
} MethodCall;

static void run_method_call(Vm *vm, void *data)
{
    MethodCall *task = data;
    task->result = call_as_method(vm, task->method, task->self, task->argument ? ARGS(task->argument) : NO_ARGS);
}

/* Gives EMPTY if the method raises this kind of exception. The argument may be EMPTY. */
static Value call_method_catching(Vm *vm, ExceptionId id, Value method, Value self, Value argument)
{
    MethodCall task = {method, self, argument, EMPTY};
    Value error = protect(vm, run_method_call, &task);

    if (error && !exception_is(vm, error, id))
        rethrow(vm, error);
    return task.result;
}

typedef struct AttributeRead {
    Cleanup cleanup;
    Value object;
    Str *name;
} AttributeRead;

static void complete_error(Vm *vm, Cleanup *cleanup)
{
    const AttributeRead *read = (AttributeRead *)cleanup;

    attribute_error_complete(vm, vm->run.raised, read->object, read->name);
}

static Value call_attribute_hook(Vm *vm, Value hook, Value self, Str *name, bool optional)
{
    if (optional)
        return call_method_catching(vm, EXC_AttributeError, hook, self, to_value(name));

    AttributeRead read = {.object = self, .name = name};
    cleanup_push(vm, &read.cleanup, complete_error);

    Value result = call_as_method(vm, hook, self, ARGS(to_value(name)));
    cleanup_pop(vm, &read.cleanup);
    return result;
}

static Value call_getattribute(Vm *vm, Value self, Str *name, bool optional)
{
    Value hook = type_lookup(vm, type_of(vm, self), NAME("__getattribute__"));
    const WrapperDescriptor *wrapper = hook ? as_wrapper_descriptor(hook) : NULL;

    if (!hook)
        return object_get_attr(vm, self, name, optional);
    if (wrapper && wrapper->row->form == &form_get_attr) {
        if (wrapper->owner == CORE_TYPE(vm, OBJECT))
            return object_get_attr(vm, self, name, optional);
        if (wrapper->owner == CORE_TYPE(vm, TYPE) && is_type(self))
            return type_get_attr(vm, self, name, optional);
    }
    return call_attribute_hook(vm, hook, self, name, optional);
}

Value dispatch_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    Value fallback = type_lookup(vm, type_of(vm, self), NAME("__getattr__"));
    Value result = call_getattribute(vm, self, name, optional || fallback);

    return result || !fallback ? result : call_attribute_hook(vm, fallback, self, name, optional);
}

static void call_store(Vm *vm, Value self, Value key, Value value, const char *set, const char *delete)
{
    if (value)
        call_required(vm, self, static_name(vm, set), ARGS(key, value));
    else
        call_required(vm, self, static_name(vm, delete), ARGS(key));
}

static void dispatch_set_attr(Vm *vm, Value self, Str *name, Value value)
{
    call_store(vm, self, to_value(name), value, "__setattr__", "__delattr__");
}

static Value dispatch_descriptor_get(Vm *vm, Value self, Value instance, Value owner)
{
    Value method = type_lookup(vm, type_of(vm, self), NAME("__get__"));

    if (!method)
        return self;
    return call_with_first(vm, method, self, ARGS(instance ? instance : NONE, owner ? owner : NONE));
}

static void dispatch_descriptor_set(Vm *vm, Value self, Value instance, Value value)
{
    call_store(vm, self, instance, value, "__set__", "__delete__");
}

/* ---- Containers ---- */

static size_t dispatch_len(Vm *vm, Value self)
{
    Value result = call_required(vm, self, NAME("__len__"), NO_ARGS);
    int64_t len;

    if (is_small_int(result) && as_small_int(result) >= 0)
        return (size_t)as_small_int(result);
    result = to_index(vm, result);
    if (int_sign(result) < 0)
        raise_error(vm, EXC_ValueError, "__len__() should return >= 0");
    if (!int_to_int64(result, &len))
        raise_error(vm, EXC_OverflowError, "cannot fit 'int' into an index-sized integer");
    return (size_t)len;
}

static Value dispatch_get_item(Vm *vm, Value self, Value key)
{
    return call_required(vm, self, NAME("__getitem__"), ARGS(key));
}

static void dispatch_set_item(Vm *vm, Value self, Value key, Value value)
{
    call_store(vm, self, key, value, "__setitem__", "__delitem__");
}

static bool dispatch_contains(Vm *vm, Value self, Value item)
{
    if (is_disabled(vm, self, NAME("__contains__")))
        raise_error(vm, EXC_TypeError, "'%T' object is not a container", self);
    return value_truth(vm, call_required(vm, self, NAME("__contains__"), ARGS(item)));
}

static Value dispatch_iter(Vm *vm, Value self)
{
    if (is_disabled(vm, self, NAME("__iter__")))
        raise_error(vm, EXC_TypeError, "'%T' object is not iterable", self);
    return call_required(vm, self, NAME("__iter__"), NO_ARGS);
}

static Value dispatch_next(Vm *vm, Value self)
{
    Value method = type_lookup(vm, type_of(vm, self), NAME("__next__"));

    if (!method)
        raise_error(vm, EXC_TypeError, "'%T' object is not an iterator", self);

    MethodCall task = {method, self, EMPTY, EMPTY};
    Value error = protect(vm, run_method_call, &task);
    return error ? iteration_end_or_rethrow(vm, error) : task.result;
}

/* ---- Arithmetic ---- */

/* Whether the right operand's class has a reflected method other than the one it would inherit from the left's. */
static bool overrides_reflection(Vm *vm, Type *left, Type *right, Str *name)
{
    Value method = type_lookup(vm, right, name);
    return method && method != type_lookup(vm, left, name) && type_is_subtype(right, left);
}

/* Both operands may have this same dispatcher, in which case it is called only once, and tries both. */
static Value dispatch_binary(Vm *vm, BinaryOp op, BinarySlot *dispatcher, const char *forward, const char *reflected,
                             Value left, Value right)
{
    Type *left_type = type_of(vm, left), *right_type = type_of(vm, right);
    bool try_right = left_type != right_type && right_type->slots.binary[op] == dispatcher;
    Value result = NOT_IMPLEMENTED;

    if (left_type->slots.binary[op] == dispatcher) {
        if (try_right && overrides_reflection(vm, left_type, right_type, static_name(vm, reflected))) {
            result = call_operator(vm, right, static_name(vm, reflected), left);
            try_right = false;
        }
        if (result == NOT_IMPLEMENTED)
            result = call_operator(vm, left, static_name(vm, forward), right);
    }
    if (result == NOT_IMPLEMENTED && try_right)
        result = call_operator(vm, right, static_name(vm, reflected), left);
    return result;
}

#define BINARY_DISPATCHER(OP, name, symbol)                                                                       \
    static Value dispatch_##name(Vm *vm, Value left, Value right)                                                 \
    {                                                                                                             \
        return dispatch_binary(vm, BINARY_##OP, dispatch_##name, "__" #name "__", "__r" #name "__", left, right); \
    }

#define IN_PLACE_DISPATCHER(OP, name, symbol)                          \
    static Value dispatch_i##name(Vm *vm, Value left, Value right)     \
    {                                                                  \
        return call_operator(vm, left, NAME("__i" #name "__"), right); \
    }

BINARY_OPERATORS(BINARY_DISPATCHER)
BINARY_OPERATORS(IN_PLACE_DISPATCHER)
BINARY_DISPATCHER(DIVMOD, divmod, "divmod")

/* pow() with a modulus has no reflected form. */
static Value dispatch_modular_power(Vm *vm, Value base, Value exponent, Value modulus)
{
    if (type_of(vm, base)->slots.modular_power != dispatch_modular_power)
        return NOT_IMPLEMENTED;
    return call_required(vm, base, NAME("__pow__"), ARGS(exponent, modulus));
}

/* ---- Buffers and finalization ---- */

static void dispatch_get_buffer(Vm *vm, Value self, Buffer *buffer, int flags)
{
    Value view = call_required(vm, self, NAME("__buffer__"), ARGS(small_int(flags)));

    if (!has_spec(vm, view, &memoryview_spec))
        raise_error(vm, EXC_TypeError, "__buffer__ returned non-memoryview object");
    buffer_acquire(vm, view, buffer, flags);
    buffer->delegate = view;
}

/* Shows a class's __release_buffer__ an export that its native base made, through a view that lasts for the call. */
static void announce_native_release(Vm *vm, void *data)
{
    MethodCall *task = data;
    const Slots *native = &type_native_base(type_of(vm, task->self))->slots;

    task->argument = memoryview_from_slots(vm, task->self, native, BUFFER_FULL_READ_ONLY);
    run_method_call(vm, task);
    memoryview_release(vm, task->argument);
}

static void dispatch_release_buffer(Vm *vm, Value self, Buffer *buffer)
{
    Type *type = type_of(vm, self);
    const Slots *native = &type_native_base(type)->slots;
    Value view = buffer->delegate;
    MethodCall task = {type_lookup(vm, type, NAME("__release_buffer__")), self, view, EMPTY};

    buffer->delegate = EMPTY;
    if (view) /* first, so that the method may release the view */
        buffer_release(vm, view, buffer);
    if (task.method && !as_wrapper_descriptor(task.method) && (view || native->get_buffer)) {
        Value error = protect(vm, view ? run_method_call : announce_native_release, &task);
        if (error)
            report_unraisable(vm, error, "Exception ignored in __release_buffer__ of", self);
    }
    if (view && memoryview_exporter(view) == self) /* from super().__buffer__, and the method may have kept it */
        memoryview_release_if_unused(vm, view);
    if (!view && native->release_buffer)
        native->release_buffer(vm, self, buffer);
}

static void dispatch_finalize(Vm *vm, Value self)
{
    MethodCall task = {type_lookup(vm, type_of(vm, self), NAME("__del__")), self, EMPTY, EMPTY};
    Value error = task.method ? protect(vm, run_method_call, &task) : EMPTY;

    if (error)
        report_unraisable(vm, error, NULL, task.method);
}

/* ---- The table ---- */

#define ROW(name, slot, dispatcher, form, ...)                                  \
    {                                                                           \
        name, offsetof(Slots, slot), (AnySlot *)(dispatcher), form, __VA_ARGS__ \
    }

#define OPERATOR_ROWS(OP, name, symbol)                                                                            \
    ROW("__" #name "__", binary[BINARY_##OP], dispatch_##name,                                                     \
        BINARY_##OP == BINARY_POWER ? &form_power : &form_binary, "Return self" symbol "value."),                  \
        ROW("__r" #name "__", binary[BINARY_##OP], dispatch_##name,                                                \
            BINARY_##OP == BINARY_POWER ? &form_reflected_power : &form_reflected, "Return value" symbol "self."), \
        ROW("__i" #name "__", in_place[BINARY_##OP], dispatch_i##name, &form_binary, "Return self" symbol "=value."),

/* Where two slots go by one name, a native type shows the earlier. */
const SlotRow slot_rows[] = {
    ROW("__repr__", repr, dispatch_repr, &form_unary, "Return repr(self)."),
    ROW("__str__", str, dispatch_str, &form_unary, "Return str(self)."),
    ROW("__hash__", hash, dispatch_hash, &form_hash, "Return hash(self)."),
    ROW("__lt__", compare, dispatch_compare, &form_compare, "Return self<value.", COMPARE_LT),
    ROW("__le__", compare, dispatch_compare, &form_compare, "Return self<=value.", COMPARE_LE),
    ROW("__eq__", compare, dispatch_compare, &form_compare, "Return self==value.", COMPARE_EQ),
    ROW("__ne__", compare, dispatch_compare, &form_compare, "Return self!=value.", COMPARE_NE),
    ROW("__gt__", compare, dispatch_compare, &form_compare, "Return self>value.", COMPARE_GT),
    ROW("__ge__", compare, dispatch_compare, &form_compare, "Return self>=value.", COMPARE_GE),
    ROW("__bool__", truth, dispatch_truth, &form_truth, "Return bool(self)."),
    ROW("__call__", call, dispatch_call, &form_call, "Return self(*args, **kwargs)."),
    ROW("__getattribute__", get_attr, dispatch_get_attr, &form_get_attr, "Return getattr(self, name)."),
    ROW("__getattr__", get_attr, dispatch_get_attr, NULL, NULL),
    ROW("__setattr__", set_attr, dispatch_set_attr, &form_set_attr, "Do setattr(self, name, value)."),
    ROW("__delattr__", set_attr, dispatch_set_attr, &form_delete_attr, "Do delattr(self, name)."),
    ROW("__get__", descriptor_get, dispatch_descriptor_get, &form_descriptor_get, "Read this attribute of instance."),
    ROW("__set__", descriptor_set, dispatch_descriptor_set, &form_descriptor_set, "Set this attribute of instance."),
    ROW("__delete__", descriptor_set, dispatch_descriptor_set, &form_descriptor_delete,
        "Delete this attribute of instance."),
    ROW("__len__", len, dispatch_len, &form_len, "Return len(self)."),
    ROW("__getitem__", get_item, dispatch_get_item, &form_get_item, "Return self[key]."),
    ROW("__setitem__", set_item, dispatch_set_item, &form_set_item, "Do self[key] = value."),
    ROW("__delitem__", set_item, dispatch_set_item, &form_delete_item, "Do del self[key]."),
    ROW("__contains__", contains, dispatch_contains, &form_contains, "Return key in self."),
    ROW("__iter__", iter, dispatch_iter, &form_unary, "Return iter(self)."),
    ROW("__next__", next, dispatch_next, &form_next, "Return next(self)."),
    ROW("__await__", await, dispatch_await, &form_unary, "Return the iterator that `await self` drives."),
    ROW("__aiter__", async_iter, dispatch_aiter, &form_unary, "Return aiter(self)."),
    ROW("__anext__", async_next, dispatch_anext, &form_unary, "Return anext(self)."),
    BINARY_OPERATORS(OPERATOR_ROWS) /* three rows each */
    ROW("__divmod__", binary[BINARY_DIVMOD], dispatch_divmod, &form_binary, "Return divmod(self, value)."),
    ROW("__rdivmod__", binary[BINARY_DIVMOD], dispatch_divmod, &form_reflected, "Return divmod(value, self)."),
    ROW("__pow__", modular_power, dispatch_modular_power, NULL, NULL),
    ROW("__neg__", unary[UNARY_NEGATIVE], dispatch_neg, &form_unary, "Return -self."),
    ROW("__pos__", unary[UNARY_POSITIVE], dispatch_pos, &form_unary, "Return +self."),
    ROW("__invert__", unary[UNARY_INVERT], dispatch_invert, &form_unary, "Return ~self."),
    ROW("__abs__", unary[UNARY_ABSOLUTE], dispatch_abs, &form_unary, "Return abs(self)."),
    ROW("__index__", to_index, dispatch_index, &form_unary, "Return the int that self stands for exactly."),
    ROW("__int__", to_int, dispatch_int, &form_unary, "Return int(self)."),
    ROW("__float__", to_float, dispatch_float, &form_unary, "Return float(self)."),
    ROW("__add__", concat, NULL, &form_binary, "Return self+value."),
    ROW("__iadd__", in_place_concat, NULL, &form_binary, "Return self+=value."),
    ROW("__mul__", repeat, NULL, &form_repeat, "Return self*value."),
    ROW("__rmul__", repeat, NULL, &form_repeat, "Return value*self."),
    ROW("__imul__", in_place_repeat, NULL, &form_repeat, "Return self*=value."),
    ROW("__buffer__", get_buffer, dispatch_get_buffer, &form_get_buffer, "Return a view of the object's memory."),
    ROW("__release_buffer__", release_buffer, dispatch_release_buffer, &form_release_buffer,
        "Give back a view that __buffer__ returned."),
    ROW("__buffer__", release_buffer, dispatch_release_buffer, NULL, NULL),
    ROW("__del__", finalize, dispatch_finalize, &form_finalize, "Finalize the object before it is destroyed."),
    {0},
};
