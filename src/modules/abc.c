/* _abc: the registry and caches behind abc.ABCMeta.
 *
 * Each abstract class remembers which classes are and are not its subclasses. A registration can only turn a "no" into
 * a "yes", so it retires every class's refusals at once, by counting up a version. */
#include "object/descriptor.h"
#include "object/module.h"
#include "object/set.h"
#include "object/type/private.h"
#include "object/weakref.h"

/* ---- Weak sets of classes: open addressing by address. A class that dies leaves FALSE behind. ---- */

typedef struct ClassSet {
    Object object;
    size_t used, capacity;
    Field entries[];
} ClassSet;

static void class_set_trace(Tracer *tracer, Object *object)
{
    ClassSet *set = (ClassSet *)object;

    for (size_t i = 0; i < set->capacity; i++) {
        if (set->entries[i] && set->entries[i] != FALSE)
            trace_weak(tracer, &set->entries[i], FALSE);
    }
}

static const TypeSpec class_set_spec = {
    .name = "class_set",
    .size = sizeof(ClassSet),
    .flags = TYPE_INTERNAL | TYPE_VARIABLE_SIZE,
    .trace = class_set_trace,
};

/* The entry that holds the class, or the free one where it would go. */
static Field *class_set_probe(const ClassSet *set, Value class)
{
    size_t mask = set->capacity - 1, index = static_hash(class) & mask;

    while (set->entries[index] && set->entries[index] != class)
        index = (index + 1) & mask;
    return &set->entries[index];
}

/* In all of these, NULL is the empty set. */
static bool class_set_has(const ClassSet *set, Value class)
{
    return set && is_object(class) && *class_set_probe(set, class);
}

static List *class_set_members(Vm *vm, const ClassSet *set)
{
    List *members = list_new(vm, set ? set->used : 0);

    for (size_t i = 0; set && i < set->capacity; i++) {
        if (set->entries[i] && set->entries[i] != FALSE)
            list_append(vm, members, set->entries[i]);
    }
    return members;
}

static void class_set_insert(Vm *vm, ClassSet *set, Value class)
{
    Field *entry = class_set_probe(set, class);

    set->used += !*entry;
    gc_init(*entry, class);
    gc_touch(vm, set);
}

/* Gives the set, or a larger one that replaces it. */
static ClassSet *class_set_add(Vm *vm, ClassSet *set, Value class)
{
    if (!set || set->used * 2 >= set->capacity) {
        const List *members = class_set_members(vm, set);
        size_t capacity = 8;

        while (capacity < members->len * 4)
            capacity *= 2;
        set = object_new_sized(vm, type_from_spec(vm, &class_set_spec), sizeof(ClassSet) + capacity * sizeof(Value));
        set->capacity = capacity;
        for (size_t i = 0; i < members->len; i++)
            class_set_insert(vm, set, members->items[i]);
    }
    class_set_insert(vm, set, class);
    return set;
}

/* ---- What an abstract class keeps in _abc_impl ---- */

typedef struct AbcData {
    Object object;
    REF(ClassSet) registered;
    REF(ClassSet) accepted;
    REF(ClassSet) refused;
    uint64_t refused_version;
} AbcData;

static const TypeSpec abc_data_spec = {
    .name = "_abc._abc_data",
    .doc = "The registry and caches of an abstract class.",
    .size = sizeof(AbcData),
    .traced = TRACED(AbcData, registered, refused),
};

typedef struct {
    uint64_t version;
} AbcState;

VM_STATE(AbcState, abc_state)

static AbcData *abc_data(Vm *vm, Value class)
{
    Str *name = NAME("_abc_impl");
    Value data = is_type(class) ? type_lookup(vm, as_type(class), name) : EMPTY;

    if (!data)
        data = get_attr(vm, class, name);
    if (type_of(vm, data)->spec != &abc_data_spec)
        raise_error(vm, EXC_TypeError, "_abc_impl is set to a wrong type");
    return (AbcData *)data;
}

static bool is_refused(Vm *vm, const AbcData *data, Value class)
{
    return data->refused_version == abc_state(vm)->version && class_set_has(data->refused, class);
}

/* ---- Setting up and registering ---- */

static void add_own_abstract_methods(Vm *vm, Value class, Set *names)
{
    Value items = call_method(vm, get_attr(vm, class, NAME("__dict__")), NAME("items"), NO_ARGS);

    FOR_EACH(vm, item, to_value(list_from_iterable(vm, items)))
    {
        const Tuple *pair = tuple_from_iterable(vm, item);
        if (pair->len != 2)
            raise_error(vm, EXC_TypeError, "items() returned item which size is not 2");
        if (is_abstract_method(vm, pair->items[1]))
            set_add(vm, names, pair->items[0]);
    }
}

static void add_inherited_abstract_methods(Vm *vm, Value class, Set *names)
{
    FOR_EACH(vm, base, get_attr(vm, class, NAME("__bases__")))
    {
        Value inherited = get_attr_optional(vm, base, NAME("__abstractmethods__"));
        if (!inherited)
            continue;
        FOR_EACH(vm, name, inherited)
        {
            if (is_abstract_method(vm, get_attr_optional(vm, class, attribute_name(vm, name))))
                set_add(vm, names, name);
        }
    }
}

enum { PATTERN_FLAGS = TYPE_MATCHES_SEQUENCE | TYPE_MATCHES_MAPPING };

/* collections.abc marks Sequence and Mapping for the match statement with two bits of __flags__. */
static void take_pattern_flags(Vm *vm, Type *type)
{
    enum { SEQUENCE_BIT = 1 << 5, MAPPING_BIT = 1 << 6 };
    Str *name = NAME("__abc_tpflags__");
    Value declared = dict_get_str(vm, type_dict(vm, type), name);

    if (!declared)
        return;
    type_store(vm, type, name, EMPTY);

    ptrdiff_t bits = is_exact_int(declared) ? to_ptrdiff(vm, declared) : 0;
    if ((bits & SEQUENCE_BIT) && (bits & MAPPING_BIT))
        raise_error(vm, EXC_TypeError, "__abc_tpflags__ cannot be both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING");
    type->flags |= (bits & SEQUENCE_BIT ? TYPE_MATCHES_SEQUENCE : 0) | (bits & MAPPING_BIT ? TYPE_MATCHES_MAPPING : 0);
}

static Value abc_init(Vm *vm, Value module, const Arg *arg)
{
    Value class = arg[0].value;
    Set *names = frozenset_new(vm, EMPTY);

    add_own_abstract_methods(vm, class, names);
    add_inherited_abstract_methods(vm, class, names);
    set_attr(vm, class, NAME("__abstractmethods__"), to_value(names));
    set_attr(vm, class, NAME("_abc_impl"), to_value(NEW(vm, abc_data_spec)));
    if (is_type(class))
        take_pattern_flags(vm, as_type(class));
    return NONE;
}

static void spread_pattern_flags(Type *type, unsigned flags)
{
    if (!flags || !(type->flags & TYPE_IS_CLASS))
        return;
    for (Type *member = type_link_family(type); member; member = member->next_in_family)
        member->flags = (member->flags & ~(unsigned)PATTERN_FLAGS) | flags;
}

static Value abc_register(Vm *vm, Value module, const Arg *arg)
{
    Value class = arg[0].value, subclass = arg[1].value;

    if (!is_type(subclass))
        raise_error(vm, EXC_TypeError, "Can only register classes");
    if (is_subclass(vm, subclass, class))
        return subclass;
    if (is_subclass(vm, class, subclass))
        raise_error(vm, EXC_RuntimeError, "Refusing to create an inheritance cycle");

    AbcData *data = abc_data(vm, class);
    gc_set(vm, data, registered, class_set_add(vm, data->registered, subclass));
    abc_state(vm)->version++;
    if (is_type(class))
        spread_pattern_flags(as_type(subclass), as_type(class)->flags & PATTERN_FLAGS);
    return subclass;
}

/* ---- Checks ---- */

static Value ask_class(Vm *vm, Value class, Value subclass)
{
    return call_method(vm, class, NAME("__subclasscheck__"), ARGS(subclass));
}

static Value abc_instancecheck(Vm *vm, Value module, const Arg *arg)
{
    Value class = arg[0].value, instance = arg[1].value;
    const AbcData *data = abc_data(vm, class);
    Value claimed = claimed_class(vm, instance), actual = to_value(type_of(vm, instance));

    if (!claimed)
        raise_no_attribute(vm, instance, NAME("__class__"));
    if (class_set_has(data->accepted, claimed))
        return TRUE;
    if (claimed == actual)
        return is_refused(vm, data, actual) ? FALSE : ask_class(vm, class, actual);

    Value answer = ask_class(vm, class, claimed);
    return value_truth(vm, answer) ? answer : ask_class(vm, class, actual);
}

static bool derives_from_any(Vm *vm, Value subclass, const List *classes)
{
    for (size_t i = 0; i < classes->len; i++) {
        if (is_subclass(vm, subclass, classes->items[i]))
            return true;
    }
    return false;
}

static bool decide_subclass(Vm *vm, Value class, const AbcData *data, Value subclass)
{
    Value verdict = call_method(vm, class, NAME("__subclasshook__"), ARGS(subclass));

    if (is_bool(verdict))
        return verdict == TRUE;
    if (verdict != NOT_IMPLEMENTED)
        raise_error(vm, EXC_AssertionError, "__subclasshook__ must return either False, True, or NotImplemented");
    if ((is_type(class) && type_is_subtype(as_type(subclass), as_type(class))) ||
        class_set_has(data->registered, subclass) ||
        derives_from_any(vm, subclass, class_set_members(vm, data->registered)))
        return true;

    Value children = call_method(vm, class, NAME("__subclasses__"), NO_ARGS);
    if (!is_list(children))
        raise_error(vm, EXC_TypeError, "__subclasses__() must return a list");
    return derives_from_any(vm, subclass, as_list(children));
}

static Value abc_subclasscheck(Vm *vm, Value module, const Arg *arg)
{
    Value class = arg[0].value, subclass = arg[1].value;

    if (!is_type(subclass))
        raise_error(vm, EXC_TypeError, "issubclass() arg 1 must be a class");

    AbcData *data = abc_data(vm, class);
    if (class_set_has(data->accepted, subclass))
        return TRUE;
    if (is_refused(vm, data, subclass))
        return FALSE;
    if (data->refused_version != abc_state(vm)->version) {
        gc_set(vm, data, refused, NULL);
        data->refused_version = abc_state(vm)->version;
    }
    if (decide_subclass(vm, class, data, subclass)) {
        gc_set(vm, data, accepted, class_set_add(vm, data->accepted, subclass));
        return TRUE;
    }
    gc_set(vm, data, refused, class_set_add(vm, data->refused, subclass));
    return FALSE;
}

/* ---- For debugging ---- */

static Value weak_members(Vm *vm, const ClassSet *set)
{
    const List *members = class_set_members(vm, set);
    Set *references = set_new(vm, EMPTY);

    for (size_t i = 0; i < members->len; i++)
        set_add(vm, references, weakref_new(vm, members->items[i], NONE));
    return to_value(references);
}

static Value abc_get_dump(Vm *vm, Value module, const Arg *arg)
{
    const AbcData *data = abc_data(vm, arg[0].value);
    return TUPLE(vm, weak_members(vm, data->registered), weak_members(vm, data->accepted),
                 weak_members(vm, data->refused), int_from_uint64(vm, data->refused_version));
}

static Value abc_reset_registry(Vm *vm, Value module, const Arg *arg)
{
    AbcData *data = abc_data(vm, arg[0].value);

    gc_set(vm, data, registered, NULL);
    return NONE;
}

static Value abc_reset_caches(Vm *vm, Value module, const Arg *arg)
{
    AbcData *data = abc_data(vm, arg[0].value);

    gc_set(vm, data, accepted, NULL);
    gc_set(vm, data, refused, NULL);
    return NONE;
}

static Value abc_get_cache_token(Vm *vm, Value module, const Arg *arg)
{
    return int_from_uint64(vm, abc_state(vm)->version);
}

static const Method abc_functions[] = {
    {"get_cache_token()", abc_get_cache_token, "Give a value that changes whenever any abstract class registers one."},
    {"_abc_init(self, /)", abc_init, "Find a new class's abstract methods, and give it empty caches."},
    {"_abc_register(self, subclass, /)", abc_register, "Make subclass a virtual subclass, and return it."},
    {"_abc_instancecheck(self, instance, /)", abc_instancecheck, "Return isinstance(instance, self)."},
    {"_abc_subclasscheck(self, subclass, /)", abc_subclasscheck, "Return issubclass(subclass, self)."},
    {"_get_dump(self, /)", abc_get_dump, "Give copies of the registry and both caches, and the caches' version."},
    {"_reset_registry(self, /)", abc_reset_registry, "Forget the class's virtual subclasses."},
    {"_reset_caches(self, /)", abc_reset_caches, "Forget the answers that the class has given."},
    {0},
};

const ModuleSpec abc_module = {
    .name = "_abc",
    .doc = "The native part of the abc module.",
    .functions = abc_functions,
};
