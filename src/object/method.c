/* Bound methods, and staticmethod and classmethod, which change how a function binds. */
#include "object/descriptor.h"

/* ---- method ---- */

Value bound_method_new(Vm *vm, Value function, Value self)
{
    BoundMethod *method = heap_object(vm, KIND_BOUND_METHOD, sizeof(BoundMethod));

    gc_init(method->function, function);
    gc_init(method->self, self);
    return to_value(method);
}

static Value method_create(Vm *vm, Value class, const Arg *arg)
{
    if (!is_callable(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "first argument must be callable");
    if (arg[1].value == NONE)
        raise_error(vm, EXC_TypeError, "instance must not be None");
    return bound_method_new(vm, arg[0].value, arg[1].value);
}

static Value bound_call(Vm *vm, Value self, const Args *args)
{
    return call_with_first(vm, as_bound_method(self)->function, as_bound_method(self)->self, args);
}

/* What the method itself lacks comes from its function. */
static Value method_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    Type *type = CORE_TYPE(vm, BOUND_METHOD);
    Value own = type_lookup(vm, type, name), function = as_bound_method(self)->function;

    stack_check(vm);
    if (own)
        return descriptor_bind(vm, own, self, type);
    return type_of(vm, function)->slots.get_attr(vm, function, name, optional);
}

static Value method_repr(Vm *vm, Value self)
{
    const BoundMethod *method = as_bound_method(self);
    Value name = get_attr_optional(vm, method->function, NAME("__qualname__"));

    if (!name)
        name = get_attr_optional(vm, method->function, NAME("__name__"));
    return to_value(
        str_format(vm, "<bound method %U of %R>", name && is_str(name) ? as_str(name) : NAME("?"), method->self));
}

static Value method_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !is_bound_method(other))
        return NOT_IMPLEMENTED;

    const BoundMethod *left = as_bound_method(self), *right = as_bound_method(other);
    bool same = values_equal(vm, left->function, right->function) && left->self == right->self;
    return bool_value(same == (op == COMPARE_EQ));
}

static Hash method_hash(Vm *vm, Value self)
{
    const BoundMethod *method = as_bound_method(self);
    return (identity_hash(vm, method->self) ^ value_hash(vm, method->function)) & INT64_MAX;
}

static Value method_get(Vm *vm, Value self, Value instance, Value owner)
{
    return self;
}

static Value method_doc(Vm *vm, Value self)
{
    stack_check(vm);
    return get_attr(vm, as_bound_method(self)->function, NAME("__doc__"));
}

static Value method_reduce(Vm *vm, Value self, const Arg *arg)
{
    const BoundMethod *method = as_bound_method(self);
    return reduce_to_getattr(vm, method->self, attribute_name(vm, get_attr(vm, method->function, NAME("__name__"))));
}

static const Member method_members[] = {
    {"__func__", offsetof(BoundMethod, function), 0, "The function that the method calls."},
    {"__self__", offsetof(BoundMethod, self), 0, "The object that it passes first."},
    {0},
};

const TypeSpec bound_method_spec = {
    .name = "method",
    .size = sizeof(BoundMethod),
    .flags = TYPE_WEAKLY_REFERABLE,
    .traced = TRACED(BoundMethod, function, self),
    .create = {"method(function, instance, /)", method_create, "A function with its first argument given."},
    .slots = {.repr = method_repr,
              .hash = method_hash,
              .compare = method_compare,
              .call = bound_call,
              .get_attr = method_get_attr,
              .descriptor_get = method_get},
    .methods = (const Method[]){{"__reduce__()", method_reduce, "Say how to pickle it."}, {0}},
    .accessors = (const Accessor[]){{"__doc__", method_doc}, {0}},
    .members = method_members,
};

/* ---- staticmethod and classmethod ---- */

static Value wrapper_new(Vm *vm, const TypeSpec *spec, Value callable)
{
    MethodWrapper *wrapper = NEW(vm, *spec);

    gc_init(wrapper->callable, callable);
    return to_value(wrapper);
}

Value static_method_new(Vm *vm, Value callable)
{
    return wrapper_new(vm, &static_method_spec, callable);
}

Value class_method_new(Vm *vm, Value callable)
{
    return wrapper_new(vm, &class_method_spec, callable);
}

static Value wrapper_init(Vm *vm, Value self, const Arg *arg)
{
    static const char *const copied[] = {"__module__", "__name__", "__qualname__", "__doc__", "__annotations__"};

    gc_set(vm, (MethodWrapper *)self, callable, arg[0].value);
    for (size_t i = 0; i < COUNT_OF(copied); i++) {
        Str *name = static_name(vm, copied[i]);
        Value value = get_attr_optional(vm, arg[0].value, name);
        if (value)
            set_attr(vm, self, name, value);
    }
    return NONE;
}

static Value wrapped(Vm *vm, Value self)
{
    Value callable = ((MethodWrapper *)self)->callable;

    if (UNLIKELY(!callable))
        raise_error(vm, EXC_RuntimeError, "uninitialized %s object", type_of(vm, self)->spec->name);
    return callable;
}

static Value static_method_get(Vm *vm, Value self, Value instance, Value owner)
{
    return wrapped(vm, self);
}

static Value static_method_call(Vm *vm, Value self, const Args *args)
{
    return call(vm, wrapped(vm, self), args);
}

static Value class_method_get(Vm *vm, Value self, Value instance, Value owner)
{
    return bound_method_new(vm, wrapped(vm, self), owner ? owner : to_value(type_of(vm, instance)));
}

static Value wrapper_repr(Vm *vm, Value self)
{
    Value callable = ((MethodWrapper *)self)->callable;

    return to_value(str_format(vm, callable ? "<%s(%R)>" : "<%s(<NULL>)>", type_of(vm, self)->spec->name, callable));
}

static Value wrapper_is_abstract(Vm *vm, Value self)
{
    return bool_value(is_abstract_method(vm, ((MethodWrapper *)self)->callable));
}

static const Accessor wrapper_accessors[] = {{"__isabstractmethod__", wrapper_is_abstract}, {0}};

static const Member wrapper_members[] = {
    {"__func__", offsetof(MethodWrapper, callable)},
    {"__wrapped__", offsetof(MethodWrapper, callable)},
    {0},
};

const TypeSpec static_method_spec = {
    .name = "staticmethod",
    .size = sizeof(MethodWrapper),
    .flags = TYPE_SUBCLASSABLE | TYPE_HAS_DICT,
    .traced = TRACED(MethodWrapper, callable, callable),
    .init = {"staticmethod(function, /)", wrapper_init, "A method that gets neither the instance nor the class."},
    .slots = {.repr = wrapper_repr, .call = static_method_call, .descriptor_get = static_method_get},
    .accessors = wrapper_accessors,
    .members = wrapper_members,
};

const TypeSpec class_method_spec = {
    .name = "classmethod",
    .size = sizeof(MethodWrapper),
    .flags = TYPE_SUBCLASSABLE | TYPE_HAS_DICT,
    .traced = TRACED(MethodWrapper, callable, callable),
    .init = {"classmethod(function, /)", wrapper_init, "A method that gets the class in place of the instance."},
    .slots = {.repr = wrapper_repr, .descriptor_get = class_method_get},
    .accessors = wrapper_accessors,
    .members = wrapper_members,
};
