/* object and type, and what makes a new-style class 2.7's: __metaclass__, next, __nonzero__, __cmp__ and its hash. */
#include "object/module.h"
#include "object/type/private.h"
#include "object/type/slots.h"
#include "py2/adapt.h"
#include "py2/classes/classes.h"
#include "py2/exceptions.h"
#include "py2/numbers/numbers.h"
#include "py2/text/strings.h"

Value special_method(Vm *vm, Value value, Str *name)
{
    return (is_classic_instance(vm, value) ? get_attr_optional : lookup_special)(vm, value, name);
}

/* ---- Slots ---- */

static Value dispatch_next(Vm *vm, Value self)
{
    Value method = lookup_special(vm, self, NAME("next"));

    if (!method)
        raise_error(vm, EXC_TypeError, "%T object is not an iterator", self);
    return next_by_method(vm, method);
}

static bool dispatch_truth(Vm *vm, Value self)
{
    Value result = call_special(vm, self, NAME("__nonzero__"), NO_ARGS);

    if (result && !is_bool(result) && type_of(vm, result) != CORE_TYPE(vm, INT))
        raise_error(vm, EXC_TypeError, "__nonzero__ should return bool or int, returned %T", result);
    return !result || int_sign(result);
}

static bool overrides(Vm *vm, Type *type, Str *name)
{
    return type_search(vm, type, 0, name) != type_lookup(vm, type_native_base(type), name);
}

static void adapt_new_style(Vm *vm, Type *type)
{
    const Slots *native = &type_native_base(type)->slots;
    Slots *slots = &type->slots;
    bool lacks_rich = slots->compare == object_spec.slots.compare;

    slots->next = overrides(vm, type, NAME("next")) ? dispatch_next : native->next;
    slots->truth = overrides(vm, type, NAME("__nonzero__")) ? dispatch_truth : native->truth;
    if (slots->compare == CORE_TYPE(vm, INT)->slots.compare)
        lacks_rich = overrides(vm, type, NAME("__cmp__"));
    if (lacks_rich)
        slots->compare = compare_declined;
    if (!slots->iter)
        slots->iter = native->iter;
    if (slots->str == object_spec.slots.str)
        slots->str = CORE_TYPE(vm, OBJECT)->slots.str;
}

static void adapt_classic(Vm *vm, Type *type)
{
    void (*finalize)(Vm *, Value) = type->slots.finalize;

    type->slots = type_from_spec(vm, &classic_instance_spec)->slots;
    type->slots.finalize = finalize;
    gc_set(vm, type, creator, CORE_TYPE(vm, OBJECT)->creator);
    gc_set(vm, type, initializer, NULL);

    type->flags &= ~(unsigned)TYPE_STORES_PLAINLY;
    if (!type_search(vm, type, 0, NAME("__setattr__")))
        type->flags |= TYPE_STORES_PLAINLY;

    if (type_search(vm, type, 0, NAME("__coerce__")))
        classic_class_forgo_short_cuts(type);
}

void adapt_class(Vm *vm, Type *type)
{
    (is_classic_class(vm, to_value(type)) ? adapt_classic : adapt_new_style)(vm, type);
}

static bool affects_slots(Vm *vm, const Str *name)
{
    return name == NAME("next") || name == NAME("__nonzero__") || name == NAME("__cmp__") || name == NAME("__coerce__");
}

void class_store(Vm *vm, Type *class, Str *name, Value value)
{
    type_store(vm, class, name, value);
    if (affects_slots(vm, name))
        slots_update_all(vm, class);
}

/* ---- Making a class ---- */

Value class_from_statement(Vm *vm, Value name, Value bases, Value namespace)
{
    Value metaclass = is_dict(namespace) ? dict_get_str(vm, as_dict(namespace), NAME("__metaclass__")) : EMPTY;

    if (!metaclass && is_tuple(bases) && as_tuple(bases)->len) {
        Value first = as_tuple(bases)->items[0];

        if (!(metaclass = get_attr_optional(vm, first, NAME("__class__"))))
            metaclass = to_value(visible_type(vm, first));
    }
    if (!metaclass)
        metaclass = dict_get_str(vm, current_globals(vm), NAME("__metaclass__"));
    return CALL(vm, metaclass ? metaclass : to_value(type_from_spec(vm, &classic_class_spec)), name, bases, namespace);
}

static Tuple *new_style_bases(Vm *vm, const Tuple *bases)
{
    List *chosen = list_new(vm, bases->len);

    for (size_t i = 0; i < bases->len; i++) {
        if (!is_classic_class(vm, bases->items[i]))
            list_append(vm, chosen, bases->items[i]);
    }
    if (bases->len && !chosen->len)
        raise_error(vm, EXC_TypeError, "a new-style class can't have only classic bases");
    return tuple_from_array(vm, chosen->items, chosen->len);
}

Type *class_build_plainly(Vm *vm, Type *metaclass, Str *name, Tuple *bases, Dict *given, const char *inert)
{
    Dict *namespace = dict_copy(vm, given);

    dict_remove_names(vm, namespace, inert);

    Type *class = class_build(vm, metaclass, name, bases, namespace);
    for (Str *attribute; (attribute = names_next(vm, &inert));) {
        Value value = dict_get_str(vm, given, attribute);
        if (value != dict_get_str(vm, namespace, attribute))
            type_store(vm, class, attribute, value);
    }
    return class;
}

static Value type_create(Vm *vm, Value metaclass, const Arg *arg)
{
    if (!arg[1].value && as_type(metaclass) == CORE_TYPE(vm, TYPE))
        return to_value(visible_type(vm, arg[0].value));
    if (!arg[2].value)
        raise_error(vm, EXC_TypeError, "type() takes 1 or 3 arguments");
    if (!is_string(arg[0].value))
        raise_error(vm, EXC_TypeError, "type() argument 1 must be string, not %T", arg[0].value);

    Tuple *bases = arg[1].tuple->len ? arg[1].tuple : as_tuple(TUPLE(vm, to_value(CORE_TYPE(vm, OBJECT))));
    Type *winner = type_choose_metaclass(vm, as_type(metaclass), new_style_bases(vm, bases));
    if (winner != as_type(metaclass) && winner->creator != CORE_TYPE(vm, TYPE)->creator)
        return type_instantiate(vm, winner, ARGS(arg[0].value, arg[1].value, arg[2].value));

    Type *class =
        class_build_plainly(vm, winner, str_or_null(vm, arg[0].value), bases, arg[2].dict, PYTHON3_CLASS_NAMES);
    Str *dict = NAME("__dict__");
    if (class->flags & TYPE_HAS_DICT && !type_lookup(vm, class, dict)) /* The room came with a classic base. */
        type_store(vm, class, dict, accessor_descriptor_new(vm, class, &instance_dict_accessor));
    return to_value(class);
}

/* ---- type ---- */

Value class_call(Vm *vm, Value self, const Args *args)
{
    if (is_classic_class(vm, self))
        return classic_class_instantiate(vm, as_type(self), args);
    if (as_type(self) == CORE_TYPE(vm, TYPE) && args->count == 1 && !args->keywords)
        return to_value(visible_type(vm, args->values[0]));
    return type_spec.slots.call(vm, self, args);
}

Value class_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    if (is_classic_class(vm, self))
        return classic_class_get_attr(vm, as_type(self), name, optional);
    return type_get_attr(vm, self, name, optional);
}

static void class_set_attr(Vm *vm, Value self, Str *name, Value value)
{
    if (!(as_type(self)->flags & TYPE_IS_CLASS))
        raise_error(vm, EXC_TypeError, "can't set attributes of built-in/extension type '%N'", as_type(self));
    if (name == NAME("__bases__") && value && is_tuple(value))
        new_style_bases(vm, as_tuple(value));
    type_spec.slots.set_attr(vm, self, name, value);
    if (affects_slots(vm, name))
        slots_update_all(vm, as_type(self));
}

static Value class_module(Vm *vm, Value self)
{
    Value module = type_module(vm, as_type(self));

    if (!module)
        raise_error(vm, EXC_AttributeError, "__module__");
    if (as_type(self)->flags & TYPE_IS_CLASS || module != to_value(NAME("builtins")))
        return module;
    return to_value(is_exception_class(vm, self) ? NAME("exceptions") : NAME("__builtin__"));
}

static void class_set_module(Vm *vm, Value self, Value value)
{
    if (!value || !(as_type(self)->flags & TYPE_IS_CLASS))
        raise_error(vm, EXC_TypeError, "can't %s %N.__module__", value ? "set" : "delete", as_type(self));
    type_store(vm, as_type(self), NAME("__module__"), value);
}

static Value class_repr(Vm *vm, Value self)
{
    Type *class = as_type(self);
    const char *kind = class->flags & TYPE_IS_CLASS ? "class" : "type";
    Value module = type_module(vm, class) ? class_module(vm, self) : NONE;

    if (!is_str(module) || str_equals_text(as_str(module), "__builtin__"))
        return to_value(str_format(vm, "<%s '%U'>", kind, class->name));
    return to_value(str_format(vm, "<%s '%U.%U'>", kind, as_str(module), class->name));
}

/* ---- object ---- */

/* Where both __new__ and __init__ are overridden, 2.7 lets either pass its arguments on. */
static bool overrides_both(Vm *vm, const Type *type)
{
    return type->creator != CORE_TYPE(vm, OBJECT)->creator && type->initializer != CORE_TYPE(vm, OBJECT)->initializer;
}

static Value object_create(Vm *vm, Value class, const Arg *arg)
{
    return object_spec.create.function(vm, class, overrides_both(vm, as_type(class)) ? &(Arg){.rest = NO_ARGS} : arg);
}

static Value object_init(Vm *vm, Value self, const Arg *arg)
{
    return overrides_both(vm, type_of(vm, self)) ? NONE : object_spec.init.function(vm, self, arg);
}

static Value object_format(Vm *vm, Value self, const Arg *arg)
{
    if (!is_basestring(arg[0].value))
        raise_error(vm, EXC_TypeError, "argument to __format__ must be unicode or str");
    if (text_of(arg[0].value).size)
        warn(vm, EXC_PendingDeprecationWarning, 1, "object.__format__ with a non-empty format string is deprecated");
    return format_of(vm, (is_unicode(arg[0].value) ? unicode_of : string_of)(vm, self), arg[0].value);
}

static Value object_reduce_by_protocol(Vm *vm, Value self, const Arg *arg)
{
    return object_reduce_ex(vm, self, arg);
}

static const Method object_methods[] = {
    {"__format__(format_spec, /)", object_format, "str(self), laid out as format_spec says."},
    {"__reduce_ex__(protocol: int = 0, /)", object_reduce_by_protocol, "Say how to pickle or copy the object."},
    {0},
};

/* ---- super ---- */

static Value super_init(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].rest->count == 0)
        raise_error(vm, EXC_TypeError, "super() takes at least 1 argument (0 given)");
    if (is_classic_class(vm, arg[0].rest->values[0]))
        raise_error(vm, EXC_TypeError, "super() argument 1 must be type, not classobj");
    return super_spec.init.function(vm, self, arg);
}

/* ---- module ---- */

/* sys.exc_type and its two companions, or EMPTY. They are worked out when they are read, so catching costs no more. */
static Value old_exception_part(Vm *vm, const Str *name)
{
    ExceptionTriple triple =
        vm->run.handled ? exception_triple(vm, vm->run.handled) : (ExceptionTriple){NONE, NONE, NONE};

    if (name == NAME("exc_type"))
        return triple.type;
    return name == NAME("exc_value") ? triple.value : name == NAME("exc_traceback") ? triple.traceback : EMPTY;
}

static Value module_attribute(Vm *vm, Value self, Str *name, bool optional)
{
    Value part = as_module(self)->dict == vm->roots.sys ? old_exception_part(vm, name) : EMPTY;

    if (part)
        return part;
    return object_get_attr(vm, self, name, optional);
}

static Value module_repr(Vm *vm, Value self)
{
    Value name = dict_get_str(vm, as_module(self)->dict, NAME("__name__"));
    Value file = dict_get_str(vm, as_module(self)->dict, NAME("__file__"));

    if (!name || !is_string(name))
        name = to_value(NAME("?"));
    if (!file || !is_string(file))
        return to_value(str_format(vm, "<module '%S' (built-in)>", name));
    return to_value(str_format(vm, "<module '%S' from '%S'>", name, file));
}

static Value module_init(Vm *vm, Value self, const Arg *arg)
{
    module_add(vm, as_module(self), "__name__", arg[0].value);
    module_add(vm, as_module(self), "__doc__", arg[1].value);
    return NONE;
}

static bool always_true(Vm *vm, Value self)
{
    return true;
}

#define RICH_COMPARISONS "__lt__ __le__ __eq__ __ne__ __gt__ __ge__"

const Adaptation class_adaptations[] = {
    {
        "object",
        {
            .create = {"object(*args, **)", object_create},
            .init = {"object(*args, **)", object_init},
            .slots = {.compare = compare_declined},
            .methods = object_methods,
        },
        .removed = RICH_COMPARISONS " __dir__ __getstate__ __init_subclass__",
    },
    {
        "type",
        {
            .create = {"type(name, bases: tuple = ?, dict: dict = ?)", type_create},
            .slots = {.repr = class_repr,
                      .call = class_call,
                      .get_attr = class_get_attr,
                      .set_attr = class_set_attr,
                      .binary[BINARY_OR] = operator_declined},
            .accessors = (const Accessor[]){{"__module__", class_module, class_set_module}, {0}},
        },
        .removed = "__dir__ __prepare__ __annotations__ __type_params__ __or__ __ror__",
    },
    {
        "module",
        {
            .init = {"module(name: str, doc = None)", module_init, "A namespace of global variables."},
            .slots = {.repr = module_repr, .get_attr = module_attribute},
        },
        .removed = "__dir__ __annotations__",
    },
    {"super", {.init = {"super(*args)", super_init}}},
    {"NoneType", {.slots = {.compare = compare_declined}}, .removed = RICH_COMPARISONS},
    {"NotImplementedType", {.slots = {.truth = always_true}}, .removed = "__bool__"},
    {0},
};
