/* Getting and setting attributes: the operations, and the rules that `object` gives every type by default. */
#include "object/dialect.h"
#include "object/module.h"
#include "object/type/slots.h"

Str *attribute_name(Vm *vm, Value name)
{
    Str *text = str_or_null(vm, name);

    if (!text)
        raise_error(vm, EXC_TypeError, "attribute name must be string, not '%T'", name);
    return text->flags & STR_INTERNED ? text : str_intern(vm, text);
}

void raise_attribute_error(Vm *vm, Value object, Str *name, Str *message)
{
    Value error = exception_new(vm, EXC_AttributeError, ARGS(to_value(message)));

    attribute_error_complete(vm, error, object, name);
    raise_value(vm, error);
}

void raise_no_attribute(Vm *vm, Value object, Str *name)
{
    raise_attribute_error(vm, object, name,
                          is_type(object) ? str_format(vm, "type object '%N' has no attribute '%U'", object, name)
                                          : str_format(vm, "'%T' object has no attribute '%U'", object, name));
}

/* ---- Reading with AttributeError caught ---- */

typedef struct {
    Value object;
    Str *name;       /* to read by name, */
    Value attribute; /* or through this descriptor */
    Type *owner;
    Value result;
} Reading;

static void run_reading(Vm *vm, void *data)
{
    Reading *reading = data;

    stack_check(vm);
    if (reading->name)
        reading->result = type_of(vm, reading->object)->slots.get_attr(vm, reading->object, reading->name, true);
    else
        reading->result = descriptor_bind(vm, reading->attribute, reading->object, reading->owner);
}

static NOINLINE Value read_optional(Vm *vm, Reading reading)
{
    Value error = protect(vm, run_reading, &reading);

    if (error && !exception_is(vm, error, EXC_AttributeError))
        rethrow(vm, error);
    return reading.result;
}

Value descriptor_read(Vm *vm, Value attribute, Value instance, Type *owner, bool optional)
{
    const Type *type = type_of(vm, attribute);

    if (!type->slots.descriptor_get)
        return attribute;
    if (!optional || (type->flags & TYPE_BINDS_AS_METHOD))
        return type->slots.descriptor_get(vm, attribute, instance, to_value(owner));
    if (type->spec == &member_descriptor_spec && instance)
        return member_read(vm, (MemberDescriptor *)attribute, instance, true);
    return read_optional(vm, (Reading){.object = instance, .attribute = attribute, .owner = owner});
}

/* ---- The operations ---- */

Value get_attr(Vm *vm, Value object, Str *name)
{
    return type_of(vm, object)->slots.get_attr(vm, object, name, false);
}

Value get_attr_optional(Vm *vm, Value object, Str *name)
{
    Value (*get)(Vm *, Value, Str *, bool) = type_of(vm, object)->slots.get_attr;

    /* These catch what they must by themselves. */
    if (get == object_get_attr || get == type_get_attr || get == module_get_attr || get == dispatch_get_attr)
        return get(vm, object, name, true);
    return read_optional(vm, (Reading){.object = object, .name = name});
}

void set_attr(Vm *vm, Value object, Str *name, Value value)
{
    type_of(vm, object)->slots.set_attr(vm, object, name, value);
}

List *value_dir(Vm *vm, Value object)
{
    Value names = call_special(vm, object, NAME("__dir__"), NO_ARGS);

    if (!names)
        raise_error(vm, EXC_TypeError, "object does not provide __dir__");

    List *sorted = list_from_iterable(vm, names);
    list_sort(vm, sorted, NONE, false);
    return sorted;
}

/* ---- object's rules ---- */

static Value own_attribute(Vm *vm, const Type *type, Value object, Str *name)
{
    if (type->flags & TYPE_HAS_DICT)
        return instance_get(vm, as_object(object), name);
    if (type->flags & TYPE_OWNS_DICT)
        return dict_get_str(vm, is_type(object) ? type_dict(vm, as_type(object)) : as_module(object)->dict, name);
    return EMPTY;
}

Value object_get_attr(Vm *vm, Value object, Str *name, bool optional)
{
    Type *type = type_of(vm, object);
    Value inherited = type_lookup(vm, type, name);

    if (!inherited || !is_data_descriptor(vm, inherited)) {
        Value own = own_attribute(vm, type, object, name);
        if (own)
            return own;
    }
    if (inherited)
        return descriptor_read(vm, inherited, object, type, optional);
    if (!optional)
        raise_attribute_error(vm, object, name, str_format(vm, "'%T' object has no attribute '%U'", object, name));
    return EMPTY;
}

static NORETURN void raise_cannot_store(Vm *vm, Value object, Str *name, bool inherited)
{
    const char *format = "'%T' object has no attribute '%U'";

    if (inherited)
        raise_error(vm, EXC_AttributeError, "'%T' object attribute '%U' is read-only", object, name);
    if (type_of(vm, object)->slots.set_attr == object_set_attr && !vm->dialect)
        format = "'%T' object has no attribute '%U' and no __dict__ for setting new attributes";
    raise_attribute_error(vm, object, name, str_format(vm, format, object, name));
}

void object_set_attr(Vm *vm, Value object, Str *name, Value value)
{
    Type *type = type_of(vm, object);
    Value inherited = type_lookup(vm, type, name);

    if (inherited && type_of(vm, inherited)->slots.descriptor_set) {
        type_of(vm, inherited)->slots.descriptor_set(vm, inherited, object, value);
    } else if (type->flags & TYPE_HAS_DICT) {
        if (value)
            instance_set(vm, as_object(object), name, value);
        else if (!instance_delete(vm, as_object(object), name))
            raise_no_attribute(vm, object, name);
    } else if (is_module(object)) {
        if (value)
            dict_set_str(vm, as_module(object)->dict, name, value);
        else if (!dict_pop(vm, as_module(object)->dict, to_value(name)))
            raise_no_attribute(vm, object, name);
    } else {
        raise_cannot_store(vm, object, name, inherited);
    }
}

/* ---- __dict__ and __weakref__ ---- */

static Object *require_attributes(Vm *vm, Value self)
{
    if (!(type_of(vm, self)->flags & TYPE_HAS_DICT))
        raise_error(vm, EXC_AttributeError, "This object has no __dict__");
    return as_object(self);
}

/* A module or a class can inherit this descriptor from a plain class, but keeps its dict in its own way. */
static Value native_dict_descriptor(Vm *vm, Value self)
{
    Type *type = type_of(vm, self);
    return type->flags & TYPE_OWNS_DICT ? type_lookup(vm, type_native_base(type), NAME("__dict__")) : EMPTY;
}

static Value get_instance_dict(Vm *vm, Value self)
{
    Value native = native_dict_descriptor(vm, self);

    if (native)
        return descriptor_bind(vm, native, self, type_of(vm, self));
    return to_value(instance_dict(vm, require_attributes(vm, self)));
}

static void set_instance_dict(Vm *vm, Value self, Value value)
{
    Value native = native_dict_descriptor(vm, self);

    if (native) {
        type_of(vm, native)->slots.descriptor_set(vm, native, self, value);
        return;
    }
    if (!value && (type_native_base(type_of(vm, self))->flags & TYPE_HAS_DICT))
        raise_error(vm, EXC_TypeError, "cannot delete __dict__");
    if (value && !is_dict(value))
        raise_error(vm, EXC_TypeError, "__dict__ must be set to a dictionary, not a '%T'", value);
    instance_set_dict(vm, require_attributes(vm, self), (Dict *)value);
}

static Value get_first_weakref(Vm *vm, Value self)
{
    const List *references = as_list(CALL(vm, import_attribute(vm, "_weakref", "getweakrefs"), self));
    return references->len ? references->items[0] : NONE;
}

const Accessor instance_dict_accessor = {"__dict__", get_instance_dict, set_instance_dict,
                                         "The instance's own attributes."};
const Accessor instance_weakref_accessor = {"__weakref__", get_first_weakref, NULL,
                                            "The first weak reference to the instance."};
