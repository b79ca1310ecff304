/* types.SimpleNamespace: an object that is nothing but its attributes. */
#include "object/builder.h"
#include "object/descriptor.h"
#include "object/module.h"
#include "object/shape.h"

Value namespace_new(Vm *vm)
{
    return to_value(NEW(vm, namespace_spec));
}

static Dict *contents(Vm *vm, Value self)
{
    return instance_dict(vm, as_object(self));
}

static void namespace_update(Vm *vm, Value self, const Dict *items)
{
    Value key, value;

    for (size_t position = 0; items && dict_next(items, &position, &key, &value);) {
        if (!is_str(key))
            raise_error(vm, EXC_TypeError, "keywords must be strings");
        if (is_exact_str(key))
            instance_set(vm, as_object(self), attribute_name(vm, key), value);
        else
            dict_set(vm, contents(vm, self), key, value);
    }
}

static Value namespace_init(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].value) {
        Dict *items = dict_new(vm);
        dict_update(vm, items, arg[0].value);
        namespace_update(vm, self, items);
    }
    namespace_update(vm, self, arg[1].dict);
    return NONE;
}

static Str *shown_name(Vm *vm, Value self)
{
    Type *type = type_of(vm, self);
    return type->flags & TYPE_IS_CLASS ? type->name : NAME("namespace");
}

static Value write_namespace(Vm *vm, Value self)
{
    const Dict *items = dict_copy(vm, contents(vm, self));
    const char *separator = "";
    Value key, value;
    Builder text;

    builder_start(&text);
    builder_add_format(vm, &text, "%U(", shown_name(vm, self));
    for (size_t position = 0; dict_next(items, &position, &key, &value);) {
        if (is_str(key) && as_str(key)->size) {
            builder_add_format(vm, &text, "%s%U=%R", separator, as_str(key), value);
            separator = ", ";
        }
    }
    builder_add_byte(vm, &text, ')');
    return to_value(builder_to_str(vm, &text));
}

static Value namespace_repr(Vm *vm, Value self)
{
    return repr_guarded(vm, self, write_namespace, str_text(vm, str_format(vm, "%U(...)", shown_name(vm, self))));
}

static Value namespace_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!has_spec(vm, other, &namespace_spec))
        return NOT_IMPLEMENTED;
    return compare_op(vm, op, to_value(contents(vm, self)), to_value(contents(vm, other)));
}

static Value namespace_reduce(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, to_value(type_of(vm, self)), to_value(vm->roots.empty_tuple), to_value(contents(vm, self)));
}

static Value namespace_replace(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].rest->count)
        raise_error(vm, EXC_TypeError, "__replace__() takes no positional arguments");

    Value copy = call(vm, to_value(type_of(vm, self)), NO_ARGS);
    if (!has_spec(vm, copy, &namespace_spec))
        raise_error(vm, EXC_TypeError, "expect types.SimpleNamespace type, but %T() returned '%T' object", self, copy);
    dict_merge(vm, contents(vm, copy), to_value(contents(vm, self)), false);
    namespace_update(vm, copy, arg[1].dict);
    return copy;
}

static Value namespace_dict(Vm *vm, Value self)
{
    return to_value(contents(vm, self));
}

static const Method namespace_methods[] = {
    {"__reduce__()", namespace_reduce, "Say how to pickle it."},
    {"__replace__(*args, **changes)", namespace_replace, "Give a copy in which some attributes are changed."},
    {0},
};

const TypeSpec namespace_spec = {
    .name = "types.SimpleNamespace",
    .flags = TYPE_SUBCLASSABLE | TYPE_HAS_DICT | TYPE_UNHASHABLE,
    .init = {"SimpleNamespace(mapping_or_iterable = ?, /, **kwargs)", namespace_init,
             "An object with the attributes that it is given."},
    .slots = {.repr = namespace_repr, .compare = namespace_compare},
    .methods = namespace_methods,
    .accessors = (const Accessor[]){{"__dict__", namespace_dict}, {0}},
};
