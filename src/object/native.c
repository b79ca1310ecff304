/* Native functions as objects: builtin_function_or_method, method_descriptor and classmethod_descriptor. All three are
 * a Native; binding a descriptor copies it and adds self. */
#include "object/descriptor.h"
#include "object/gate.h"
#include "object/module.h"
#include "object/signature.h"

static Native *as_native(Value value)
{
    return (Native *)value;
}

static Native *native_allocate(Vm *vm, Type *type, Type *owner, const Method *method)
{
    Native *native = object_new(vm, type);

    gc_init(native->owner, owner);
    native->method = method;
    return native;
}

Value native_new(Vm *vm, const Method *method, Value self)
{
    Value module = self && is_module(self) ? dict_get_str(vm, as_module(self)->dict, NAME("__name__")) : EMPTY;
    Native *native = native_allocate(vm, CORE_TYPE(vm, NATIVE), NULL, method);

    if (is_sandboxed(vm) && module && is_str(module))
        gate_register(vm, str_text(vm, as_str(module)), false, method);
    gc_init(native->self, self);
    gc_init(native->module, module);
    return to_value(native);
}

Native *native_method_new(Vm *vm, Type *owner, const Method *method)
{
    return native_allocate(vm, CORE_TYPE(vm, NATIVE_METHOD), owner, method);
}

Value method_descriptor_new(Vm *vm, Type *owner, const Method *method)
{
    if (method->signature[0] != '@')
        return to_value(native_method_new(vm, owner, method));
    if (method_has_decorator(method, "@classmethod"))
        return to_value(native_allocate(vm, type_from_spec(vm, &class_method_descriptor_spec), owner, method));

    Native *native = native_allocate(vm, CORE_TYPE(vm, NATIVE), owner, method);
    gc_init(native->self, to_value(owner));
    return static_method_new(vm, to_value(native));
}

static Value native_bind(Vm *vm, Native *descriptor, Type *owner, Value self)
{
    if (UNLIKELY(!descriptor->signature) && !(is_sandboxed(vm) && gate_refuses(vm, descriptor->method)))
        native_prepare(vm, descriptor);

    Native *bound = heap_object(vm, KIND_NATIVE, sizeof(Native));
    memcpy(&bound->object + 1, &descriptor->object + 1, sizeof(Native) - sizeof(Object));
    gc_init(bound->owner, owner);
    gc_init(bound->self, self);
    return to_value(bound);
}

/* ---- What the three share ---- */

static Value native_name(Vm *vm, Value self)
{
    return to_value(method_name(vm, as_native(self)->method));
}

static Value native_doc(Vm *vm, Value self)
{
    return optional_text(vm, as_native(self)->method->doc);
}

static Value native_text_signature(Vm *vm, Value self)
{
    const Native *native = as_native(self);
    const char *receiver = native->self && is_module(native->self) && !native->owner ? "$module" : "$self";

    if (method_has_decorator(native->method, "@staticmethod"))
        receiver = NULL;
    else if (method_has_decorator(native->method, "@classmethod") || method_has_decorator(native->method, "__new__"))
        receiver = "$type";
    return to_value(method_text_signature(vm, native->method, receiver));
}

/* ---- builtin_function_or_method ---- */

static bool is_plain_function(const Native *native)
{
    return !native->self || native->self == NONE ? !native->owner : is_module(native->self) && !native->owner;
}

static Value builtin_call(Vm *vm, Value self, const Args *args)
{
    return native_call(vm, as_native(self), as_native(self)->self, args);
}

static Value builtin_qualified_name(Vm *vm, Value self)
{
    Value receiver = as_native(self)->self, name = native_name(vm, self);

    if (is_plain_function(as_native(self)))
        return name;

    Value owner = is_type(receiver) ? receiver : to_value(type_of(vm, receiver));
    Value prefix = get_attr(vm, owner, NAME("__qualname__"));
    if (!is_str(prefix))
        raise_error(vm, EXC_TypeError, "<method>.__class__.__qualname__ is not a unicode object");
    return to_value(str_format(vm, "%S.%S", prefix, name));
}

static Value builtin_self(Vm *vm, Value self)
{
    const Native *native = as_native(self);
    return !native->self || method_has_decorator(native->method, "@staticmethod") ? NONE : native->self;
}

static Value builtin_repr(Vm *vm, Value self)
{
    Value receiver = as_native(self)->self, name = native_name(vm, self);

    if (is_plain_function(as_native(self)))
        return to_value(str_format(vm, "<built-in function %S>", name));
    return to_value(
        str_format(vm, "<built-in method %S of %T object at 0x%zx>", name, receiver, shown_address(vm, receiver)));
}

static Value builtin_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !has_exact_kind(other, KIND_NATIVE))
        return NOT_IMPLEMENTED;

    bool same = as_native(self)->self == as_native(other)->self && as_native(self)->method == as_native(other)->method;
    return bool_value(same == (op == COMPARE_EQ));
}

static Hash builtin_hash(Vm *vm, Value self)
{
    Native *native = as_native(self);
    Hash hash = str_hash(vm, method_signature(vm, native->method)->name);

    return native->self ? hash ^ identity_hash(vm, native->self) : hash;
}

static Value builtin_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value name = native_name(vm, self);
    return is_plain_function(as_native(self)) ? name : reduce_to_getattr(vm, as_native(self)->self, as_str(name));
}

static const Accessor builtin_accessors[] = {
    {"__name__", native_name},  {"__qualname__", builtin_qualified_name},      {"__doc__", native_doc},
    {"__self__", builtin_self}, {"__text_signature__", native_text_signature}, {0},
};

const TypeSpec native_spec = {
    .name = "builtin_function_or_method",
    .size = sizeof(Native),
    .flags = TYPE_WEAKLY_REFERABLE,
    .traced = TRACED(Native, self, signature),
    .slots = {.repr = builtin_repr, .hash = builtin_hash, .compare = builtin_compare, .call = builtin_call},
    .methods = (const Method[]){{"__reduce__()", builtin_reduce, "Say how to pickle it."}, {0}},
    .accessors = builtin_accessors,
    .members = (const Member[]){{"__module__", offsetof(Native, module), MEMBER_WRITABLE}, {0}},
};

/* ---- method_descriptor ---- */

static void check_receiver(Vm *vm, Native *native, Value instance)
{
    if (UNLIKELY(!type_accepts(vm, native->owner, instance)))
        raise_wrong_receiver(vm, method_name(vm, native->method), native->owner, instance);
}

Value native_method_call(Vm *vm, Native *native, Value self, const Args *args)
{
    stack_check(vm);
    check_receiver(vm, native, self);
    return native_call(vm, native, self, args);
}

static Value unbound_qualified_name(Vm *vm, Value self)
{
    return descriptor_qualified_name(vm, as_native(self)->owner, as_str(native_name(vm, self)));
}

static Value unbound_call(Vm *vm, Value self, const Args *args)
{
    if (!args->count)
        raise_error(vm, EXC_TypeError, "unbound method %S() needs an argument", unbound_qualified_name(vm, self));

    Args rest = args_after_first(args);
    return native_method_call(vm, as_native(self), args->values[0], &rest);
}

static Value unbound_get(Vm *vm, Value self, Value instance, Value owner)
{
    if (!instance)
        return self;
    check_receiver(vm, as_native(self), instance);
    return native_bind(vm, as_native(self), as_native(self)->owner, instance);
}

static Value unbound_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "<method '%S' of '%N' objects>", native_name(vm, self), as_native(self)->owner));
}

static Value unbound_reduce(Vm *vm, Value self, const Arg *arg)
{
    return reduce_to_getattr(vm, to_value(as_native(self)->owner), as_str(native_name(vm, self)));
}

static const Accessor unbound_accessors[] = {
    {"__name__", native_name},
    {"__qualname__", unbound_qualified_name},
    {"__doc__", native_doc},
    {"__text_signature__", native_text_signature},
    {0},
};

static const Member unbound_members[] = {{"__objclass__", offsetof(Native, owner)}, {0}};

const TypeSpec native_method_spec = {
    .name = "method_descriptor",
    .size = sizeof(Native),
    .flags = TYPE_BINDS_AS_METHOD,
    .traced = TRACED(Native, self, signature),
    .slots = {.repr = unbound_repr, .call = unbound_call, .descriptor_get = unbound_get},
    .methods = (const Method[]){{"__reduce__()", unbound_reduce, "Say how to pickle it."}, {0}},
    .accessors = unbound_accessors,
    .members = unbound_members,
};

/* ---- classmethod_descriptor ---- */

static Value class_descriptor_get(Vm *vm, Value self, Value instance, Value class)
{
    Native *native = as_native(self);

    if (!class)
        class = to_value(type_of(vm, instance));
    if (!is_type(class))
        raise_error(vm, EXC_TypeError, "descriptor '%S' for type '%N' needs a type, not a '%T' as arg 2",
                    native_name(vm, self), native->owner, class);
    if (!type_is_subtype(as_type(class), native->owner))
        raise_error(vm, EXC_TypeError, "descriptor '%S' requires a subtype of '%N' but received '%N'",
                    native_name(vm, self), native->owner, as_type(class));
    return native_bind(vm, native, as_type(class), class);
}

static Value class_descriptor_call(Vm *vm, Value self, const Args *args)
{
    if (!args->count)
        raise_error(vm, EXC_TypeError, "descriptor '%S' of '%N' object needs an argument", native_name(vm, self),
                    as_native(self)->owner);

    Args rest = args_after_first(args);
    return call(vm, class_descriptor_get(vm, self, EMPTY, args->values[0]), &rest);
}

const TypeSpec class_method_descriptor_spec = {
    .name = "classmethod_descriptor",
    .size = sizeof(Native),
    .traced = TRACED(Native, self, signature),
    .slots = {.repr = unbound_repr, .call = class_descriptor_call, .descriptor_get = class_descriptor_get},
    .accessors = unbound_accessors,
    .members = unbound_members,
};
