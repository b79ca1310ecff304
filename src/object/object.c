/* object, the base of every type; and the types of None, NotImplemented and Ellipsis. */
#include "object/audit.h"
#include "object/descriptor.h"
#include "object/module.h"
#include "object/type/private.h"

static bool has_arguments(const Args *args)
{
    return args->count || args->keywords;
}

static NORETURN void raise_abstract(Vm *vm, Type *type)
{
    List *names = list_from_iterable(vm, get_attr(vm, to_value(type), NAME("__abstractmethods__")));

    list_sort(vm, names, NONE, false);
    raise_error(vm, EXC_TypeError,
                "Can't instantiate abstract class %N without an implementation for abstract method%s '%U'", type,
                names->len > 1 ? "s" : "", str_join(vm, NAME("', '"), names->items, names->len));
}

/* Arguments are allowed if the class overrides just the other one of __new__ and __init__, which will use them. */
static Value object_create(Vm *vm, Value class, const Arg *arg)
{
    Type *type = as_type(class);
    const Type *object = CORE_TYPE(vm, OBJECT);

    if (has_arguments(arg[0].rest)) {
        if (type->creator != object->creator)
            raise_error(vm, EXC_TypeError, "object.__new__() takes exactly one argument (the type to instantiate)");
        if (type->initializer == object->initializer)
            raise_error(vm, EXC_TypeError, "%N() takes no arguments", type);
    }
    if (UNLIKELY(type->flags & TYPE_ABSTRACT))
        raise_abstract(vm, type);
    return to_value(object_new(vm, type));
}

static Value object_init(Vm *vm, Value self, const Arg *arg)
{
    const Type *type = type_of(vm, self), *object = CORE_TYPE(vm, OBJECT);

    if (has_arguments(arg[0].rest) && (type->initializer != object->initializer || type->creator == object->creator))
        raise_error(vm, EXC_TypeError, "%N.__init__() takes exactly one argument (the instance to initialize)",
                    type->initializer == object->initializer ? type : object);
    return NONE;
}

static Value object_repr(Vm *vm, Value self)
{
    return to_value(
        str_format(vm, "<%U object at 0x%zx>", type_repr_name(vm, type_of(vm, self)), shown_address(vm, self)));
}

static Value object_str(Vm *vm, Value self)
{
    return type_of(vm, self)->slots.repr(vm, self);
}

static Value object_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (op == COMPARE_EQ)
        return self == other ? TRUE : NOT_IMPLEMENTED;
    if (op != COMPARE_NE)
        return NOT_IMPLEMENTED;

    Value equal = type_of(vm, self)->slots.compare(vm, self, other, COMPARE_EQ);
    return equal == NOT_IMPLEMENTED ? equal : bool_value(!value_truth(vm, equal));
}

static Value object_get_class(Vm *vm, Value self)
{
    return to_value(type_of(vm, self));
}

static void object_set_class(Vm *vm, Value self, Value value)
{
    if (!value)
        raise_error(vm, EXC_TypeError, "can't delete __class__ attribute");
    if (!is_type(value))
        raise_error(vm, EXC_TypeError, "__class__ must be set to a class, not '%T' object", value);

    audit(vm, "object.__setattr__", ARGS(self, to_value(NAME("__class__")), value));

    Type *old = type_of(vm, self), *new = as_type(value);
    if (!(old->flags & new->flags &TYPE_IS_CLASS) && !(is_module(self) && type_is_subtype(new, CORE_TYPE(vm, MODULE))))
        raise_error(vm, EXC_TypeError,
                    "__class__ assignment only supported for mutable types or ModuleType subclasses");
    type_require_same_layout(vm, old, new, "__class__");
    instance_set_class(vm, as_object(self), new);
    type_note_descriptor_change(vm, old, type_descriptor_kind(old), new);
}

static Value object_format(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].str->size)
        raise_error(vm, EXC_TypeError, "unsupported format string passed to %T.__format__", self);
    return to_value(value_str(vm, self));
}

static Value object_sizeof(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, is_object(self) ? heap_cell_size(vm, self) : sizeof(Value));
}

static Value object_dir(Vm *vm, Value self, const Arg *arg)
{
    Value own = get_attr_optional(vm, self, NAME("__dict__"));
    Dict *names = own && is_dict(own) ? dict_copy(vm, as_dict(own)) : dict_new(vm);
    Value class = get_attr_optional(vm, self, NAME("__class__"));

    if (class)
        type_collect_names(vm, class, names);
    return to_value(dict_keys(vm, names));
}

static Value object_subclasshook(Vm *vm, Value class, const Arg *arg)
{
    return NOT_IMPLEMENTED;
}

static Value object_init_subclass(Vm *vm, Value class, const Arg *arg)
{
    return NONE;
}

static const Method object_methods[] = {
    {"__reduce_ex__(protocol: int, /)", object_reduce_ex, "Say how to pickle or copy the object."},
    {"__reduce__()", object_reduce, "Say how to pickle the object with the oldest protocol."},
    {"__getstate__()", object_getstate, "Give the attributes that pickling and copying keep."},
    {"@classmethod __subclasshook__(object, /)", object_subclasshook,
     "Decide issubclass() for an abstract class: True, False, or NotImplemented for the usual rules."},
    {"@classmethod __init_subclass__()", object_init_subclass, "Called on each new subclass. This one does nothing."},
    {"__format__(format_spec: str, /)", object_format, "Give str(self); format_spec must be empty."},
    {"__sizeof__()", object_sizeof, "Give the bytes that the object itself takes."},
    {"__dir__()", object_dir, "List the attributes of the object and of its class."},
    {0},
};

const TypeSpec object_spec = {
    .name = "object",
    .doc = "The base of every class. Its own instances have an identity and nothing else.",
    .size = sizeof(Object),
    .flags = TYPE_SUBCLASSABLE,
    .create = {"object(*args, **)", object_create},
    .init = {"object(*args, **)", object_init},
    .slots = {.repr = object_repr,
              .str = object_str,
              .hash = identity_hash,
              .compare = object_compare,
              .get_attr = object_get_attr,
              .set_attr = object_set_attr},
    .methods = object_methods,
    .accessors = (const Accessor[]){{"__class__", object_get_class, object_set_class, "The object's class."}, {0}},
};

/* ---- The singletons ---- */

Type *type_of_special(Vm *vm, Value value)
{
    if (value == NONE)
        return CORE_TYPE(vm, NONE);
    if (is_bool(value))
        return CORE_TYPE(vm, BOOL);
    return value == ELLIPSIS ? CORE_TYPE(vm, ELLIPSIS) : CORE_TYPE(vm, NOT_IMPLEMENTED);
}

static Value singleton_create(Vm *vm, Value class, const Arg *arg)
{
    const TypeSpec *spec = as_type(class)->spec;
    Value singleton = spec == &none_spec ? NONE : spec == &ellipsis_spec ? ELLIPSIS : NOT_IMPLEMENTED;

    if (has_arguments(arg[0].rest))
        raise_error(vm, EXC_TypeError, "%s takes no arguments", singleton == ELLIPSIS ? "EllipsisType" : spec->name);
    return singleton;
}

static Value singleton_repr(Vm *vm, Value self)
{
    return to_value(self == NONE ? NAME("None") : self == ELLIPSIS ? NAME("Ellipsis") : NAME("NotImplemented"));
}

static Value singleton_reduce(Vm *vm, Value self, const Arg *arg)
{
    return singleton_repr(vm, self);
}

static bool none_truth(Vm *vm, Value self)
{
    return false;
}

/* CPython's, so that sets holding None iterate in the same order. */
static Hash none_hash(Vm *vm, Value self)
{
    return 0xfca86420;
}

static bool not_implemented_truth(Vm *vm, Value self)
{
    warn(vm, EXC_DeprecationWarning, 1, "NotImplemented should not be used in a boolean context");
    return true;
}

static const Method singleton_methods[] = {{"__reduce__()", singleton_reduce, "Give its name, for pickle."}, {0}};

const TypeSpec none_spec = {
    .name = "NoneType",
    .create = {"NoneType(*args, **)", singleton_create, "The type of None."},
    .slots = {.repr = singleton_repr, .hash = none_hash, .compare = object_compare, .truth = none_truth},
};

const TypeSpec not_implemented_spec = {
    .name = "NotImplementedType",
    .create = {"NotImplementedType(*args, **)", singleton_create, "The type of NotImplemented."},
    .slots = {.repr = singleton_repr, .truth = not_implemented_truth},
    .methods = singleton_methods,
};

const TypeSpec ellipsis_spec = {
    .name = "ellipsis",
    .create = {"ellipsis(*args, **)", singleton_create, "The type of Ellipsis."},
    .slots = {.repr = singleton_repr},
    .methods = singleton_methods,
};
