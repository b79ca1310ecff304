/* Functions and instancemethod.
 *
 * A method that is bound, and whose im_class is its instance's class, is the core's own, with all its fast paths. Any
 * other also holds its class, and has a derived kind; an unbound one's self is None. */
#include "bytecode/code.h"
#include "heap/interrupt.h"
#include "object/type/private.h"
#include "py2/adapt.h"
#include "py2/classes/classes.h"
#include "py2/messages.h"
#include "py2/text/strings.h"

typedef struct ClassedMethod {
    BoundMethod method;
    Field class;
} ClassedMethod;

static const TypeSpec classed_method_spec = {
    .name = "instancemethod",
    .base = &bound_method_spec,
    .size = sizeof(ClassedMethod),
    .flags = TYPE_INTERNAL,
    .traced = TRACED(ClassedMethod, class, class),
};

void methods_divide(Vm *vm)
{
    gc_set(vm, type_from_spec(vm, &classed_method_spec)->shape, type, CORE_TYPE(vm, BOUND_METHOD));
    type_from_spec(vm, &static_method_spec)->slots.call = NULL;
}

static Value method_new(Vm *vm, Value function, Value self, Value class)
{
    if (self != NONE && class == to_value(type_of(vm, self)))
        return bound_method_new(vm, function, self);

    ClassedMethod *method = NEW(vm, classed_method_spec);
    gc_init(method->method.function, function);
    gc_init(method->method.self, self);
    gc_init(method->class, class);
    return to_value(method);
}

static Value method_class(Vm *vm, Value self)
{
    return is_exact_bound_method(self) ? to_value(type_of(vm, as_bound_method(self)->self))
                                       : ((ClassedMethod *)self)->class;
}

static Value method_create(Vm *vm, Value class, const Arg *arg)
{
    if (!is_callable(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "first argument must be callable");
    if (arg[1].value == NONE && !arg[2].value)
        raise_error(vm, EXC_TypeError, "unbound methods must have non-NULL im_class");
    return method_new(vm, arg[0].value, arg[1].value, to_value_or_none(arg[2].value));
}

static Str *name_of(Vm *vm, Value value)
{
    Value name = value ? get_attr_optional(vm, value, NAME("__name__")) : EMPTY;
    return name && is_string(name) ? str_or_null(vm, name) : NAME("?");
}

static Value method_invoke(Vm *vm, Value self, const Args *args)
{
    const BoundMethod *method = as_bound_method(self);
    Value class = method_class(vm, self);

    if (method->self != NONE)
        return call_with_first(vm, method->function, method->self, args);
    if (args->count && (class == NONE || (is_type(class) && type_accepts(vm, as_type(class), args->values[0])) ||
                        is_instance(vm, args->values[0], class)))
        return call(vm, method->function, args);
    raise_error(vm, EXC_TypeError,
                "unbound method %U() must be called with %U instance as first argument (got %U%s instead)",
                name_of(vm, method->function), name_of(vm, class),
                args->count ? type_of(vm, args->values[0])->name : NAME("nothing"), args->count ? " instance" : "");
}

/* An unbound method binds to instances of its class and of subclasses. */
static Value method_bind(Vm *vm, Value self, Value instance, Value owner)
{
    const BoundMethod *method = as_bound_method(self);
    Value class = method_class(vm, self);

    if (method->self != NONE || (owner && class != NONE && !is_subclass(vm, owner, class)))
        return self;
    return method_new(vm, method->function, to_value_or_none(instance), to_value_or_none(owner));
}

static Value method_repr(Vm *vm, Value self)
{
    const BoundMethod *method = as_bound_method(self);
    Str *class = name_of(vm, method_class(vm, self)), *function = name_of(vm, method->function);

    if (method->self == NONE)
        return to_value(str_format(vm, "<unbound method %U.%U>", class, function));
    return to_value(str_format(vm, "<bound method %U.%U of %R>", class, function, method->self));
}

static Value method_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !is_bound_method(other))
        return NOT_IMPLEMENTED;

    const BoundMethod *left = as_bound_method(self), *right = as_bound_method(other);
    bool same = values_equal(vm, left->function, right->function) && (left->self == NONE) == (right->self == NONE) &&
                values_equal(vm, left->self, right->self);
    return bool_value(same == (op == COMPARE_EQ));
}

static Hash method_hash(Vm *vm, Value self)
{
    const BoundMethod *method = as_bound_method(self);
    vm_poll_limits(vm);
    return (value_hash(vm, method->self) ^ value_hash(vm, method->function)) & SMALL_INT_MAX;
}

/* ---- function ---- */

static Value function_bind(Vm *vm, Value self, Value instance, Value owner)
{
    return method_new(vm, self, to_value_or_none(instance), to_value_or_none(owner));
}

static Value function_repr(Vm *vm, Value self)
{
    return to_value(
        str_format(vm, "<function %U at 0x%zx>", function_name(as_function(self)), shown_address(vm, self)));
}

static Value function_doc(Vm *vm, Value self)
{
    const Function *function = as_function(self);
    const Tuple *constants = function->code->constants;

    if (function->doc)
        return function->doc;
    return constants->len && is_basestring(constants->items[0]) ? constants->items[0] : NONE;
}

static void function_set_doc(Vm *vm, Value self, Value value)
{
    gc_set(vm, as_function(self), doc, to_value_or_none(value));
}

/* Neither takes on the attributes of what it wraps. */
static Value wrapper_init(Vm *vm, Value self, const Arg *arg)
{
    gc_set(vm, (MethodWrapper *)self, callable, arg[0].value);
    return NONE;
}

static Value wrapper_repr(Vm *vm, Value self)
{
    return object_spec.slots.repr(vm, self);
}

const Adaptation function_adaptations[] = {
    {
        "function",
        {
            .slots = {.repr = function_repr, .descriptor_get = function_bind},
            .accessors = (const Accessor[]){{"__doc__", function_doc, function_set_doc}, {0}},
        },
        .aliases = "func_name=__name__ func_doc=__doc__ func_code=__code__ func_defaults=__defaults__ "
                   "func_closure=__closure__ func_globals=__globals__ func_dict=__dict__",
        .removed = "__kwdefaults__ __annotations__ __annotate__ __type_params__ __builtins__",
    },
    {
        "method",
        {
            .name = "instancemethod",
            .create = {"instancemethod(function, instance, class = ?, /)", method_create,
                       "A function of a class, with or without the instance that it is called on."},
            .slots = {.repr = method_repr,
                      .hash = method_hash,
                      .compare = method_compare,
                      .call = method_invoke,
                      .descriptor_get = method_bind},
            .accessors = (const Accessor[]){{"im_class", method_class, refuse_assignment}, {0}},
        },
        .aliases = "im_func=__func__ im_self=__self__",
        .removed = "__reduce__",
    },
    {
        "staticmethod",
        {.init = {"staticmethod(function, /)", wrapper_init}, .slots = {.repr = wrapper_repr}},
        .removed = "__wrapped__ __isabstractmethod__ __call__",
    },
    {
        "classmethod",
        {.init = {"classmethod(function, /)", wrapper_init}, .slots = {.repr = wrapper_repr}},
        .removed = "__wrapped__ __isabstractmethod__",
    },
    {0},
};
