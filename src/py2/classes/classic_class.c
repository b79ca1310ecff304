/* classobj, the type of classic classes. One that was given no base has object for its layout, but never shows it. */
#include "object/dict.h"
#include "object/type/private.h"
#include "py2/adapt.h"
#include "py2/classes/classes.h"
#include "py2/text/strings.h"

void classes_divide(Vm *vm)
{
    type_reparent(vm, type_from_spec(vm, &classic_class_spec), CORE_TYPE(vm, OBJECT));
}

static Tuple *real_bases(Vm *vm, Tuple *bases)
{
    return bases->len ? bases : as_tuple(TUPLE(vm, to_value(CORE_TYPE(vm, OBJECT))));
}

static Tuple *shown_bases(Vm *vm, const Type *class)
{
    return is_classic_class(vm, class->bases->items[0]) ? class->bases : vm->roots.empty_tuple;
}

static Value depth_first_order(Vm *vm, Value self, const Arg *arg)
{
    const Tuple *bases = shown_bases(vm, as_type(self));
    List *order = list_from_array(vm, &self, 1);

    for (size_t i = 0; i < bases->len; i++) {
        const Tuple *ancestors = as_type(bases->items[i])->mro;

        for (size_t j = 0; j < ancestors->len; j++) {
            if (!value_contains(vm, to_value(order), ancestors->items[j]))
                list_append(vm, order, ancestors->items[j]);
        }
    }
    return to_value(order);
}

static Value classic_create(Vm *vm, Value metaclass, const Arg *arg)
{
    for (size_t i = 0; i < arg[1].tuple->len; i++) {
        Value base = arg[1].tuple->items[i];

        if (!is_classic_class(vm, base))
            return CALL(vm, to_value(visible_type(vm, base)), arg[0].value, arg[1].value, arg[2].value);
    }
    return to_value(class_build_plainly(vm, as_type(metaclass), arg[0].str, real_bases(vm, arg[1].tuple), arg[2].dict,
                                        PYTHON3_CLASS_NAMES " __slots__ __new__ __dict__ __weakref__"));
}

Value classic_class_instantiate(Vm *vm, Type *class, const Args *args)
{
    Value instance = to_value(object_new(vm, class));
    Value result = call_special(vm, instance, NAME("__init__"), args);

    if (!result && (args->count || args->keywords))
        raise_error(vm, EXC_TypeError, "this constructor takes no arguments");
    if (result && result != NONE)
        raise_error(vm, EXC_TypeError, "__init__() should return None");
    return instance;
}

/* ---- __dict__: a copy, which passes what is stored in it on to the class, so that the caches hear of it ---- */

typedef struct ClassDict {
    Dict dict;
    REF(Type) class;
} ClassDict;

static void class_dict_set_item(Vm *vm, Value self, Value key, Value value)
{
    Type *class = ((ClassDict *)self)->class;

    dict_spec.slots.set_item(vm, self, key, value);
    if (class && is_basestring(key))
        class_store(vm, class, attribute_name(vm, key), value);
}

static Value class_dict_update(Vm *vm, Value self, const Arg *arg)
{
    Dict *changes = as_dict(call(vm, to_value(CORE_TYPE(vm, DICT)), arg[0].rest));
    Value key, value;

    for (size_t position = 0; dict_next(changes, &position, &key, &value);)
        class_dict_set_item(vm, self, key, value);
    return NONE;
}

static Value class_dict_set_default(Vm *vm, Value self, const Arg *arg)
{
    if (!dict_get(vm, as_dict(self), arg[0].value))
        class_dict_set_item(vm, self, arg[0].value, arg[1].value);
    return get_item(vm, self, arg[0].value);
}

static Value class_dict_pop(Vm *vm, Value self, const Arg *arg)
{
    Value value = dict_get(vm, as_dict(self), arg[0].value);

    if (value || !arg[1].value)
        class_dict_set_item(vm, self, arg[0].value, EMPTY);
    return value ? value : arg[1].value;
}

static const Method class_dict_methods[] = {
    {"update(*args, **)", class_dict_update, "Set several attributes of the class."},
    {"setdefault(key, default = None, /)", class_dict_set_default,
     "An attribute of the class, set first if it is missing."},
    {"pop(key, default = ?, /)", class_dict_pop, "Delete an attribute of the class, and return it."},
    {0},
};

static const TypeSpec class_dict_spec = {
    .name = "classdict",
    .base = &dict_spec,
    .size = sizeof(ClassDict),
    .traced = TRACED(ClassDict, class, class),
    .slots = {.set_item = class_dict_set_item},
    .methods = class_dict_methods,
};

static Value class_dict_new(Vm *vm, Type *class)
{
    ClassDict *copy = (ClassDict *)CALL(vm, to_value(type_from_spec(vm, &class_dict_spec)), to_value(class->dict));

    gc_set(vm, copy, class, class);
    return to_value(copy);
}

/* ---- Attributes ---- */

Value classic_class_get_attr(Vm *vm, Type *class, Str *name, bool optional)
{
    if (name == NAME("__name__"))
        return to_value(class->name);
    if (name == NAME("__bases__"))
        return to_value(shown_bases(vm, class));
    if (name == NAME("__dict__"))
        return class_dict_new(vm, class);

    Value found = type_lookup(vm, class, name);
    if (!found && !optional)
        raise_error(vm, EXC_AttributeError, "class %N has no attribute '%U'", class, name);
    return found ? descriptor_read(vm, found, EMPTY, class, optional) : EMPTY;
}

static void set_name(Vm *vm, Type *class, Value name)
{
    if (!name || !is_string(name))
        raise_error(vm, EXC_TypeError, "__name__ must be a string object");

    Str *text = str_or_null(vm, name);
    if (memchr(text->data, 0, text->size))
        raise_error(vm, EXC_TypeError, "__name__ must not contain null bytes");
    gc_set(vm, class, name, text);
}

static void set_bases(Vm *vm, Type *class, Value bases)
{
    if (!bases || !is_tuple(bases))
        raise_error(vm, EXC_TypeError, "__bases__ must be a tuple object");
    for (size_t i = 0; i < as_tuple(bases)->len; i++) {
        if (!is_classic_class(vm, as_tuple(bases)->items[i]))
            raise_error(vm, EXC_TypeError, "__bases__ items must be classes");
    }
    type_set_bases(vm, class, to_value(real_bases(vm, as_tuple(bases))));
}

static void set_dict(Vm *vm, Type *class, Value dict)
{
    if (!dict || !is_dict(dict))
        raise_error(vm, EXC_TypeError, "__dict__ must be a dictionary object");

    Value key, value;
    FOR_EACH(vm, old, to_value(dict_keys(vm, class->dict)))
    {
        class_store(vm, class, attribute_name(vm, old), EMPTY);
    }
    for (size_t position = 0; dict_next(as_dict(dict), &position, &key, &value);)
        class_store(vm, class, attribute_name(vm, key), value);
}

static void classic_set_attr(Vm *vm, Value self, Str *name, Value value)
{
    Type *class = as_type(self);

    if (name == NAME("__name__"))
        set_name(vm, class, value);
    else if (name == NAME("__bases__"))
        set_bases(vm, class, value);
    else if (name == NAME("__dict__"))
        set_dict(vm, class, value);
    else if (value || dict_get_str(vm, class->dict, name))
        class_store(vm, class, name, value);
    else
        raise_error(vm, EXC_AttributeError, "class %N has no attribute '%U'", class, name);
}

/* ---- Text ---- */

static Str *module_of(Vm *vm, Type *class)
{
    Value module = dict_get_str(vm, class->dict, NAME("__module__"));
    return module && is_string(module) ? str_or_null(vm, module) : NULL;
}

Str *classic_class_full_name(Vm *vm, Type *class)
{
    Str *module = module_of(vm, class);
    return str_format(vm, "%U.%U", module ? module : NAME("?"), class->name);
}

static Value classic_repr(Vm *vm, Value self)
{
    return to_value(
        str_format(vm, "<class %U at 0x%zx>", classic_class_full_name(vm, as_type(self)), shown_address(vm, self)));
}

static Value classic_str(Vm *vm, Value self)
{
    return to_value(module_of(vm, as_type(self)) ? classic_class_full_name(vm, as_type(self)) : as_type(self)->name);
}

static Value classic_init(Vm *vm, Value self, const Arg *arg)
{
    return NONE;
}

const TypeSpec classic_class_spec = {
    .name = "classobj",
    .base = &type_spec, /* for the layout alone */
    .create = {"classobj(name: str, bases: tuple, dict: dict)", classic_create, "A classic class."},
    .init = {"classobj(*args, **)", classic_init},
    .slots = {.repr = classic_repr, .str = classic_str, .set_attr = classic_set_attr},
    .methods = (const Method[]){{"mro()", depth_first_order, "The class and its ancestors, depth first."}, {0}},
};
