/* property. */
#include "object/descriptor.h"

/* EMPTY if it has none. */
static Value property_name(Vm *vm, const Property *property)
{
    if (property->name || !property->getter)
        return property->name;
    return get_attr_optional(vm, property->getter, NAME("__name__"));
}

static NORETURN void raise_missing_function(Vm *vm, const Property *property, Value instance, const char *role)
{
    Value name = property_name(vm, property), class = to_value(type_of(vm, instance)->qualified_name);

    if (name)
        raise_error(vm, EXC_AttributeError, "property %R of %R object has no %s", name, class, role);
    raise_error(vm, EXC_AttributeError, "property of %R object has no %s", class, role);
}

static Value property_get(Vm *vm, Value self, Value instance, Value owner)
{
    const Property *property = as_property(self);

    if (!instance || instance == NONE)
        return self;
    if (!property->getter)
        raise_missing_function(vm, property, instance, "getter");
    return CALL(vm, property->getter, instance);
}

static void property_set(Vm *vm, Value self, Value instance, Value value)
{
    const Property *property = as_property(self);
    Value function = value ? property->setter : property->deleter;

    if (!function)
        raise_missing_function(vm, property, instance, value ? "setter" : "deleter");
    call(vm, function, value ? ARGS(instance, value) : ARGS(instance));
}

static Value unless_none(Value value)
{
    return value == NONE ? EMPTY : value;
}

static Value or_none(Value value)
{
    return value ? value : NONE;
}

static void store_doc_attribute(Vm *vm, void *data)
{
    const Value *pair = data;
    set_attr(vm, pair[0], NAME("__doc__"), pair[1]);
}

/* A subclass's own __doc__ hides the field, so the docstring goes in the instance's attributes if it has any. */
static void set_subclass_doc(Vm *vm, Property *property, Value doc)
{
    Value error = protect(vm, store_doc_attribute, (Value[]){to_value(property), or_none(doc)});

    if (error && (property->doc_from_getter || !exception_is(vm, error, EXC_AttributeError)))
        rethrow(vm, error);
}

static Value property_init(Vm *vm, Value self, const Arg *arg)
{
    Property *property = as_property(self);
    Value doc = unless_none(arg[3].value);

    gc_set(vm, property, getter, unless_none(arg[0].value));
    gc_set(vm, property, setter, unless_none(arg[1].value));
    gc_set(vm, property, deleter, unless_none(arg[2].value));
    gc_set(vm, property, doc, EMPTY);
    gc_set(vm, property, name, EMPTY);
    property->doc_from_getter = false;
    if (!doc && property->getter) {
        doc = unless_none(get_attr_optional(vm, property->getter, NAME("__doc__")));
        property->doc_from_getter = doc;
    }
    if (is_exact_property(self))
        gc_set(vm, property, doc, doc);
    else
        set_subclass_doc(vm, property, doc);
    return NONE;
}

/* Each function that is None stays as it was. */
static Value property_copy(Vm *vm, Value self, Value getter, Value setter, Value deleter)
{
    const Property *old = as_property(self);

    getter = getter != NONE ? getter : or_none(old->getter);
    setter = setter != NONE ? setter : or_none(old->setter);
    deleter = deleter != NONE ? deleter : or_none(old->deleter);

    Value doc = old->doc_from_getter && getter != NONE ? NONE : or_none(old->doc);
    Value copy = CALL(vm, to_value(type_of(vm, self)), getter, setter, deleter, doc);
    if (is_property(copy))
        gc_set(vm, as_property(copy), name, old->name);
    return copy;
}

static Value property_getter(Vm *vm, Value self, const Arg *arg)
{
    return property_copy(vm, self, arg[0].value, NONE, NONE);
}

static Value property_setter(Vm *vm, Value self, const Arg *arg)
{
    return property_copy(vm, self, NONE, arg[0].value, NONE);
}

static Value property_deleter(Vm *vm, Value self, const Arg *arg)
{
    return property_copy(vm, self, NONE, NONE, arg[0].value);
}

static void set_name(Vm *vm, Value self, Value name)
{
    gc_set(vm, as_property(self), name, name);
}

static Value get_name(Vm *vm, Value self)
{
    Value name = property_name(vm, as_property(self));

    if (!name)
        raise_error(vm, EXC_AttributeError, "'property' object has no attribute '__name__'");
    return name;
}

static Value property_set_name(Vm *vm, Value self, const Arg *arg)
{
    const Args *args = arg[0].rest;

    if (args->count != 2)
        raise_error(vm, EXC_TypeError, "__set_name__() takes 2 positional arguments but %zu were given", args->count);
    set_name(vm, self, args->values[1]);
    return NONE;
}

static Value get_is_abstract(Vm *vm, Value self)
{
    const Property *property = as_property(self);
    return bool_value(is_abstract_method(vm, property->getter) || is_abstract_method(vm, property->setter) ||
                      is_abstract_method(vm, property->deleter));
}

static const Method property_methods[] = {
    {"getter(object, /)", property_getter, "Give a copy of the property with another getter."},
    {"setter(object, /)", property_setter, "Give a copy of the property with another setter."},
    {"deleter(object, /)", property_deleter, "Give a copy of the property with another deleter."},
    {"__set_name__(*args)", property_set_name, "Given the owner and a name, remember the name."},
    {0},
};

static const Member property_members[] = {
    {"fget", offsetof(Property, getter)},
    {"fset", offsetof(Property, setter)},
    {"fdel", offsetof(Property, deleter)},
    {"__doc__", offsetof(Property, doc), MEMBER_WRITABLE},
    {0},
};

const TypeSpec property_spec = {
    .name = "property",
    .size = sizeof(Property),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Property, getter, name),
    .init = {"property(fget = None, fset = None, fdel = None, doc = None)", property_init,
             "An attribute that calls fget when it is read, fset when it is assigned and fdel when it is deleted."},
    .slots = {.descriptor_get = property_get, .descriptor_set = property_set},
    .methods = property_methods,
    .accessors = (const Accessor[]){{"__name__", get_name, set_name}, {"__isabstractmethod__", get_is_abstract}, {0}},
    .members = property_members,
};
