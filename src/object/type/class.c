/* Making a class: what type(name, bases, namespace) does. */
#include "object/signature.h"
#include "object/type/slots.h"

enum { DEFAULT_EXPECTED_ATTRIBUTES = 2 };

Type *type_choose_metaclass(Vm *vm, Type *metaclass, Tuple *bases)
{
    for (size_t i = 0; i < bases->len; i++) {
        Type *candidate = type_of(vm, bases->items[i]);

        if (type_is_subtype(metaclass, candidate))
            continue;
        if (!type_is_subtype(candidate, metaclass))
            raise_error(vm, EXC_TypeError,
                        "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the "
                        "metaclasses of all its bases");
        metaclass = candidate;
    }
    return metaclass;
}

/* Names and docstrings can't hold surrogates. */
static void require_encodable(Vm *vm, Str *text)
{
    if (!str_is_ascii(text) && memchr(text->data, 0xed, text->size))
        call_method(vm, to_value(str_cut(vm, text, 0, text->size)), NAME("encode"), NO_ARGS);
}

void class_check_name(Vm *vm, Str *name)
{
    require_encodable(vm, name);
    if (memchr(name->data, 0, name->size))
        raise_error(vm, EXC_ValueError, "type name must not contain null characters");
}

/* ---- __slots__ and the layout ---- */

/* A private name as the compiler spells it inside this class. */
static Str *mangle(Vm *vm, Str *class_name, Str *name)
{
    size_t start = 0;

    while (start < class_name->size && class_name->data[start] == '_')
        start++;
    if (name->size < 3 || memcmp(name->data, "__", 2) != 0 || memcmp(name->data + name->size - 2, "__", 2) == 0 ||
        start == class_name->size)
        return name;
    return str_format(vm, "_%U%U", str_cut(vm, class_name, start, class_name->size), name);
}

static bool has_dict(const Type *type)
{
    return type->flags & (TYPE_HAS_DICT | TYPE_OWNS_DICT);
}

static bool may_add_weak_references(const Type *type)
{
    return !(type->flags & (TYPE_WEAKLY_REFERABLE | TYPE_VARIABLE_SIZE));
}

static void declare_slot(Vm *vm, Type *type, Value item, List *names)
{
    if (!is_str(item))
        raise_error(vm, EXC_TypeError, "__slots__ items must be strings, not '%T'", item);
    if (!str_is_identifier(as_str(item)))
        raise_error(vm, EXC_TypeError, "__slots__ must be identifiers");

    Str *name = str_intern(vm, mangle(vm, type->name, as_str(item)));
    if (name == NAME("__dict__")) {
        if (has_dict(type))
            raise_error(vm, EXC_TypeError, "__dict__ slot disallowed: we already got one");
        type->flags |= TYPE_HAS_DICT;
    } else if (name == NAME("__weakref__")) {
        if (!may_add_weak_references(type))
            raise_error(vm, EXC_TypeError, "__weakref__ slot disallowed: we already got one");
        type->flags |= TYPE_WEAKLY_REFERABLE;
    } else {
        /* These three are taken out of the namespace before the descriptors go in. */
        bool consumed =
            name == NAME("__qualname__") || name == NAME("__classcell__") || name == NAME("__classdictcell__");
        if (!consumed && dict_get_str(vm, type->dict, name))
            raise_error(vm, EXC_ValueError, "%R in __slots__ conflicts with class variable", to_value(name));
        list_append(vm, names, to_value(name));
    }
}

static void declare_slots(Vm *vm, Type *type, Value declared)
{
    const Tuple *items = tuple_from_iterable(vm, is_str(declared) ? TUPLE(vm, declared) : declared);
    List *names = list_new(vm, items->len);

    if (items->len && ((type->flags & TYPE_VARIABLE_SIZE) || type_is_subtype(type->base, CORE_TYPE(vm, TYPE))))
        raise_error(vm, EXC_TypeError, "nonempty __slots__ not supported for subtype of '%N'", type->base);
    for (size_t i = 0; i < items->len; i++)
        declare_slot(vm, type, items->items[i], names);
    list_sort(vm, names, NONE, false);
    if (names->len)
        gc_set(vm, type, slot_names, tuple_from_array(vm, names->items, names->len));
}

/* Instances have a __dict__ and weak references unless there are __slots__ and no base has them either. */
static void choose_layout(Vm *vm, Type *type)
{
    Value declared = dict_get_str(vm, type->dict, NAME("__slots__"));
    unsigned wanted = declared ? 0 : TYPE_HAS_DICT | TYPE_WEAKLY_REFERABLE;

    if (declared)
        declare_slots(vm, type, declared);
    for (size_t i = 0; i < type->bases->len; i++)
        wanted |= as_type(type->bases->items[i])->flags;
    if (!has_dict(type))
        type->flags |= wanted & TYPE_HAS_DICT;
    if (may_add_weak_references(type))
        type->flags |= wanted & TYPE_WEAKLY_REFERABLE;
}

static void collect_static_attributes(Vm *vm, const Type *type, Dict *names)
{
    Value assigned = type->flags & TYPE_IS_CLASS ? dict_get_str(vm, type->dict, NAME("__static_attributes__")) : EMPTY;

    for (size_t i = 0; assigned && is_tuple(assigned) && i < as_tuple(assigned)->len; i++) {
        if (is_exact_str(as_tuple(assigned)->items[i]))
            dict_set(vm, names, as_tuple(assigned)->items[i], NONE);
    }
}

/* A first guess, from the names that the methods of the class and its ancestors assign through self, or else from the
 * names that it annotates. */
static size_t expected_attributes(Vm *vm, const Type *type)
{
    if (!(type->flags & TYPE_HAS_DICT))
        return 0;

    Dict *names = dict_new(vm);
    collect_static_attributes(vm, type, names);
    for (size_t i = 0; i < type->bases->len; i++) {
        const Tuple *mro = as_type(type->bases->items[i])->mro;
        for (size_t j = 0; mro && j < mro->len; j++)
            collect_static_attributes(vm, as_type(mro->items[j]), names);
    }

    Value annotations = dict_get_str(vm, type->dict, NAME("__annotations__"));
    size_t count = dict_len(names);
    if (!count)
        count = annotations && is_dict(annotations) ? dict_len(as_dict(annotations)) : DEFAULT_EXPECTED_ATTRIBUTES;
    return MAX(count, type->base->shape->inline_count);
}

static void add_layout_descriptors(Vm *vm, Type *type)
{
    unsigned added = type->flags & ~type->base->flags;

    for (size_t i = 0; type->slot_names && i < type->slot_names->len; i++) {
        Str *name = as_str(type->slot_names->items[i]);
        Member member = {NULL, type->base->shape->attributes_offset + i * sizeof(Value),
                         MEMBER_WRITABLE | MEMBER_REQUIRED};
        dict_set_default(vm, type->dict, to_value(name), member_descriptor_new(vm, type, name, &member));
    }
    if (added & TYPE_HAS_DICT)
        dict_set_default(vm, type->dict, to_value(NAME("__dict__")),
                         accessor_descriptor_new(vm, type, &instance_dict_accessor));
    if (added & TYPE_WEAKLY_REFERABLE)
        dict_set_default(vm, type->dict, to_value(NAME("__weakref__")),
                         accessor_descriptor_new(vm, type, &instance_weakref_accessor));
}

/* ---- The namespace ---- */

static void take_names(Vm *vm, Type *type)
{
    Value qualified_name = dict_pop(vm, type->dict, to_value(NAME("__qualname__")));
    Value doc = dict_get_str(vm, type->dict, NAME("__doc__"));
    Dict *globals = current_globals(vm);
    Value module = globals ? dict_get_str(vm, globals, NAME("__name__")) : EMPTY;

    if (qualified_name && !is_str(qualified_name))
        raise_error(vm, EXC_TypeError, "type __qualname__ must be a str, not %T", qualified_name);
    if (qualified_name)
        gc_set(vm, type, qualified_name, as_str(qualified_name));
    if (module)
        dict_set_default(vm, type->dict, to_value(NAME("__module__")), module);
    if (doc && is_str(doc))
        require_encodable(vm, as_str(doc));
}

static void wrap_if_function(Vm *vm, Dict *dict, Str *name, Value (*wrap)(Vm *vm, Value callable))
{
    Value method = dict_get_str(vm, dict, name);

    if (method && is_function(method))
        dict_set_str(vm, dict, name, wrap(vm, method));
}

static void fill_cell(Vm *vm, Dict *dict, Str *name, Value contents)
{
    Value cell = dict_pop(vm, dict, to_value(name));

    if (!cell)
        return;
    if (!is_cell(cell))
        raise_error(vm, EXC_TypeError, "%U must be a nonlocal cell, not %R", name, to_value(type_of(vm, cell)));
    gc_set(vm, as_cell(cell), contents, contents);
}

static void prepare_namespace(Vm *vm, Type *type)
{
    Dict *dict = type->dict;

    take_names(vm, type);
    wrap_if_function(vm, dict, NAME("__new__"), static_method_new);
    wrap_if_function(vm, dict, NAME("__init_subclass__"), class_method_new);
    wrap_if_function(vm, dict, NAME("__class_getitem__"), class_method_new);
    fill_cell(vm, dict, NAME("__classcell__"), to_value(type));
    fill_cell(vm, dict, NAME("__classdictcell__"), to_value(dict));
    add_layout_descriptors(vm, type);
    dict_set_default(vm, dict, to_value(NAME("__doc__")), NONE);
    if (dict_get_str(vm, dict, NAME("__eq__")))
        dict_set_default(vm, dict, to_value(NAME("__hash__")), NONE);
}

static void warn_of_odd_keys(Vm *vm, const Type *type)
{
    Value key;

    for (size_t position = 0; dict_next(type->dict, &position, &key, NULL);) {
        if (!is_str(key)) {
            warn(vm, EXC_RuntimeWarning, 1, "non-string key in the __dict__ of class %N", type);
            return;
        }
    }
}

/* ---- Hooks ---- */

static void call_set_names(Vm *vm, Type *type)
{
    Dict *snapshot = dict_copy(vm, type->dict);
    Value key, value, error;

    for (size_t position = 0; dict_next(snapshot, &position, &key, &value);) {
        Value hook = is_function(value) ? EMPTY : lookup_special(vm, value, NAME("__set_name__"));

        if (hook && !try_call(vm, hook, ARGS(to_value(type), key), &error)) {
            exception_add_note(
                vm, error, str_format(vm, "Error calling __set_name__ on '%T' instance %R in '%N'", value, key, type));
            rethrow(vm, error);
        }
    }
}

static void call_init_subclass(Vm *vm, Type *type, const Args *keywords)
{
    bool is_method;
    Value hook = super_get_method(vm, to_value(type), to_value(type), NAME("__init_subclass__"), &is_method);

    if (is_method)
        call_with_first(vm, hook, to_value(type), keywords);
    else
        call(vm, hook, keywords);
}

/* A class is a sequence or a mapping to a match statement as the first in its MRO that is either. */
static void inherit_pattern_kind(Type *type)
{
    const unsigned mask = TYPE_MATCHES_SEQUENCE | TYPE_MATCHES_MAPPING;

    type->flags &= ~mask;
    for (size_t i = 0; i < type->mro->len && !(type->flags & mask); i++)
        type->flags |= as_type(type->mro->items[i])->flags & mask;
}

Type *class_build(Vm *vm, Type *metaclass, Str *name, Tuple *bases, Dict *namespace)
{
    Type *base = type_best_base(vm, bases);
    Type *type = object_new(vm, metaclass);
    gc_make_lasting(type);

    gc_set(vm, type, base, base);
    gc_set(vm, type, bases, bases);
    gc_set(vm, type, name, name);
    gc_set(vm, type, qualified_name, name);
    gc_set(vm, type, shape, base->shape); /* until it has its own: a metaclass's __del__ may see it before then */
    gc_set(vm, type, dict, namespace);
    type->spec = base->spec;
    type->flags = TYPE_IS_CLASS | TYPE_SUBCLASSABLE | type_inherited_flags(base);
    type->slots = base->slots;

    class_check_name(vm, name);
    choose_layout(vm, type);
    shape_create_for_class(vm, type, expected_attributes(vm, type));
    prepare_namespace(vm, type);
    type_compute_mro(vm, type);
    inherit_pattern_kind(type);
    slots_initialize(vm, type);
    for (size_t i = 0; type->bases == bases && i < bases->len; i++)
        type_add_subclass(vm, as_type(bases->items[i]), type);
    return type;
}

static Tuple *bases_or_object(Vm *vm, Tuple *bases)
{
    return bases && bases->len ? bases : as_tuple(TUPLE(vm, to_value(CORE_TYPE(vm, OBJECT))));
}

static Dict *copy_namespace(Vm *vm, Dict *namespace)
{
    if (is_exact_dict(to_value(namespace)))
        return dict_copy(vm, namespace);

    Dict *copy = dict_new(vm);
    dict_merge(vm, copy, to_value(namespace), false);
    return copy;
}

static void check_class_arguments(Vm *vm, const Args *args)
{
    static const Kind kinds[] = {KIND_STR, KIND_TUPLE, KIND_DICT};

    if (args->count != COUNT_OF(kinds))
        raise_error(vm, EXC_TypeError, "type.__new__() takes exactly 3 arguments (%zu given)", args->count);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!has_kind(args->values[i], kinds[i]))
            raise_error(vm, EXC_TypeError, "type.__new__() argument %zu must be %N, not %U", i + 1,
                        vm->roots.types[kinds[i]], argument_type_name(vm, args->values[i]));
    }

    const Tuple *bases = as_tuple(args->values[1]);
    for (size_t i = 0; i < bases->len; i++) {
        if (!is_type(bases->items[i]) && get_attr_optional(vm, bases->items[i], NAME("__mro_entries__")))
            raise_error(vm, EXC_TypeError, "type() doesn't support MRO entry resolution; use types.new_class()");
    }
}

Value class_create(Vm *vm, Type *metaclass, const Args *args)
{
    check_class_arguments(vm, args);

    Tuple *bases = as_tuple(args->values[1]);
    Type *winner = type_choose_metaclass(vm, metaclass, bases);
    if (winner != metaclass && winner->creator != CORE_TYPE(vm, TYPE)->creator)
        return type_instantiate(vm, winner, args);

    Type *type = class_build(vm, winner, as_str(args->values[0]), bases_or_object(vm, bases),
                             copy_namespace(vm, as_dict(args->values[2])));
    warn_of_odd_keys(vm, type);
    call_set_names(vm, type);
    call_init_subclass(vm, type, &(Args){args->values + args->count, 0, args->keywords});
    return to_value(type);
}

Type *type_new_class(Vm *vm, const char *name, Tuple *bases, Dict *namespace)
{
    const char *dot = strrchr(name, '.');
    Dict *dict = namespace ? dict_copy(vm, namespace) : dict_new(vm);
    Str *module = dot ? str_intern_utf8(vm, name, (size_t)(dot - name)) : NAME("builtins");

    dict_set_default(vm, dict, to_value(NAME("__module__")), to_value(module));
    bases = bases_or_object(vm, bases);
    return class_build(vm, type_choose_metaclass(vm, CORE_TYPE(vm, TYPE), bases),
                       str_from_text(vm, dot ? dot + 1 : name), bases, dict);
}
