/* super: attribute lookup that starts after a given class in an object's MRO. */
#include "object/descriptor.h"
#include "object/type/private.h"

typedef struct Super {
    Object object;
    REF(Type) class;
    Field instance;  /* EMPTY if unbound */
    REF(Type) start; /* whose MRO is searched */
} Super;

/* The class whose MRO super(class, instance) follows. */
static Type *starting_type(Vm *vm, Type *class, Value instance)
{
    if (is_type(instance) && type_is_subtype(as_type(instance), class))
        return as_type(instance);
    if (type_accepts(vm, class, instance))
        return type_of(vm, instance);

    Value claimed = get_attr_optional(vm, instance, NAME("__class__"));
    if (claimed && is_type(claimed) && type_is_subtype(as_type(claimed), class))
        return as_type(claimed);
    raise_error(vm, EXC_TypeError, "super(type, obj): obj (%s %N) is not an instance or subtype of type (%N).",
                is_type(instance) ? "type" : "instance of",
                is_type(instance) ? as_type(instance) : type_of(vm, instance), class);
}

static Value search_after(Vm *vm, Type *start, Type *class, Str *name)
{
    const Tuple *mro = start->mro;
    size_t next = 0;

    while (mro && next < mro->len && mro->items[next++] != to_value(class))
        continue;
    if (!mro || next == mro->len)
        return EMPTY;

    /* Most often the rest is exactly the next class's own MRO, whose lookups are cached. */
    Type *following = as_type(mro->items[next]);
    const Tuple *rest = following->mro;
    bool same = rest && rest->len == mro->len - next;
    for (size_t i = 0; same && i < rest->len; i++)
        same = rest->items[i] == mro->items[next + i];
    return same ? type_lookup(vm, following, name) : type_search(vm, start, next, name);
}

static Value bind_found(Vm *vm, Value attribute, Value instance, Type *start)
{
    return descriptor_bind(vm, attribute, instance == to_value(start) ? EMPTY : instance, start);
}

static Value super_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    const Super *super = (Super *)self;
    Value found =
        super->start && name != NAME("__class__") ? search_after(vm, super->start, super->class, name) : EMPTY;

    return found ? bind_found(vm, found, super->instance, super->start) : object_get_attr(vm, self, name, optional);
}

Value super_get_method(Vm *vm, Value class, Value instance, Str *name, bool *is_method)
{
    *is_method = false;
    if (is_type(class) && instance != NONE && name != NAME("__class__")) {
        Type *start = starting_type(vm, as_type(class), instance);
        Value found = search_after(vm, start, as_type(class), name);

        *is_method = found && instance != to_value(start) && binds_as_method(vm, found);
        if (found)
            return *is_method ? found : bind_found(vm, found, instance, start);
    }
    return get_attr(vm, CALL(vm, to_value(type_from_spec(vm, &super_spec)), class, instance), name);
}

static Value super_init(Vm *vm, Value self, const Arg *arg)
{
    const Args *args = arg[0].rest;
    Value class = args->count ? args->values[0] : EMPTY, instance = args->count > 1 ? args->values[1] : NONE;
    Super *super = (Super *)self;

    if (args->count > 2)
        raise_error(vm, EXC_TypeError, "super() expected at most 2 arguments, got %zu", args->count);
    if (!class)
        current_super_arguments(vm, &class, &instance);
    if (!is_type(class))
        raise_error(vm, EXC_TypeError, "super() argument 1 must be a type, not %T", class);
    gc_set(vm, super, start, instance == NONE ? NULL : starting_type(vm, as_type(class), instance));
    gc_set(vm, super, class, as_type(class));
    gc_set(vm, super, instance, instance == NONE ? EMPTY : instance);
    return NONE;
}

static Value super_get(Vm *vm, Value self, Value instance, Value owner)
{
    const Super *super = (Super *)self;

    if (!instance || instance == NONE || super->instance)
        return self;
    return CALL(vm, to_value(type_of(vm, self)), to_value_or_none(super->class), instance);
}

static Value super_repr(Vm *vm, Value self)
{
    const Super *super = (Super *)self;
    Str *class = super->class ? type_display_name(vm, super->class) : NAME("NULL");

    if (super->start)
        return to_value(str_format(vm, "<super: <class '%U'>, <%N object>>", class, super->start));
    return to_value(str_format(vm, "<super: <class '%U'>, NULL>", class));
}

static const Member super_members[] = {
    {"__thisclass__", offsetof(Super, class), 0, "The class after which the search starts."},
    {"__self__", offsetof(Super, instance), 0, "The object that attributes are bound to, or None."},
    {"__self_class__", offsetof(Super, start), 0, "The class whose MRO is searched, or None."},
    {0},
};

const TypeSpec super_spec = {
    .name = "super",
    .size = sizeof(Super),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Super, class, start),
    .init = {"super(*args)", super_init,
             "super(type, object) finds attributes in the classes that follow type in the object's MRO.\n"
             "In a method, super() means the enclosing class and the first argument."},
    .slots = {.repr = super_repr, .get_attr = super_get_attr, .descriptor_get = super_get},
    .members = super_members,
};
