/* Native types: making one from its spec, filling its dict at first use, and making the core types out of nothing. */
#include "object/dialect.h"
#include "object/gate.h"
#include "object/signature.h"
#include "object/type/slots.h"
#include "object/typing.h"

enum {
    INHERITED_FLAGS = TYPE_MATCHES_SEQUENCE | TYPE_MATCHES_MAPPING | TYPE_MATCHES_SELF | TYPE_HAS_DICT |
                      TYPE_WEAKLY_REFERABLE | TYPE_VARIABLE_SIZE | TYPE_FINALIZES_ON_REQUEST | TYPE_MAPPING_ONLY |
                      TYPE_OWNS_DICT
};

unsigned type_inherited_flags(const Type *base)
{
    return base->flags & INHERITED_FLAGS;
}

/* ---- __new__ ---- */

static Value create_blank(Vm *vm, Value class, const Arg *arg)
{
    return to_value(object_new(vm, as_type(class)));
}

static const Method blank_creator = {"__new__(*args, **)", create_blank};

/* Whether the type has a __new__ that its base doesn't. */
static bool has_own_creator(const Type *type)
{
    return type->creator && (!type->base || type->creator != type->base->creator);
}

/* owner.__new__(class, ...). A struct is set up only by the __new__ that was written for it. */
static Value native_type_new(Vm *vm, Value self, const Arg *arg)
{
    Type *owner = as_type(self);
    const Args *args = arg[0].rest;

    if (!args->count)
        raise_error(vm, EXC_TypeError, "%N.__new__(): not enough arguments", owner);
    if (!is_type(args->values[0]))
        raise_error(vm, EXC_TypeError, "%N.__new__(X): X is not a type object (%T)", owner, args->values[0]);

    Type *class = as_type(args->values[0]);
    const Type *native = type_native_base(class);
    if (!type_is_subtype(class, owner))
        raise_error(vm, EXC_TypeError, "%N.__new__(%N): %N is not a subtype of %N", owner, class, class, owner);
    if (!native->creator)
        raise_error(vm, EXC_TypeError, "cannot create '%N' instances", class);
    if (native->creator->method->function != owner->creator->method->function)
        raise_error(vm, EXC_TypeError, "%N.__new__(%N) is not safe, use %N.__new__()", owner, class, native);

    Args rest = args_after_first(args);
    return native_call(vm, owner->creator, to_value(class), &rest);
}

static const Method new_method = {"__new__(*args, **)", native_type_new,
                                  "Make a new instance; see the class's signature."};

bool is_native_new(Value value)
{
    return has_exact_kind(value, KIND_NATIVE) && ((const Native *)value)->method == &new_method;
}

/* A row of the type's own, as against one that many types share. */
static const Method *own_row(Vm *vm, const Type *type, const Method *row)
{
    if (is_sandboxed(vm))
        gate_register(vm, type->spec->name, true, row);
    return row;
}

static void choose_constructors(Vm *vm, Type *type)
{
    const TypeSpec *spec = type->spec;
    const Type *base = type->base;
    Native *inherited = base && base->creator != CORE_TYPE(vm, OBJECT)->creator ? base->creator : NULL;

    if (spec->create.function)
        gc_set(vm, type, creator, native_method_new(vm, type, own_row(vm, type, &spec->create)));
    else if (inherited)
        gc_set(vm, type, creator, inherited);
    else if (spec->init.function)
        gc_set(vm, type, creator, native_method_new(vm, type, &blank_creator));
    else
        type->flags |= TYPE_NOT_INSTANTIABLE;

    if (spec->init.function)
        gc_set(vm, type, initializer, native_method_new(vm, type, own_row(vm, type, &spec->init)));
    else if (base)
        gc_set(vm, type, initializer, base->initializer);
}

/* ---- The dict ---- */

static Value generic_class_getitem(Vm *vm, Value class, const Arg *arg)
{
    return generic_alias_new(vm, class, arg[0].value);
}

static const Method class_getitem_method = {"@classmethod __class_getitem__(object, /)", generic_class_getitem,
                                            "Give the class with type arguments, for annotations."};

const char *spec_doc(const TypeSpec *spec)
{
    return spec->doc ? spec->doc : spec->create.doc ? spec->create.doc : spec->init.doc;
}

static void add_method(Vm *vm, Type *type, Dict *dict, const Method *method)
{
    dict_set_str(vm, dict, method_name(vm, method), method_descriptor_new(vm, type, method));
}

static void add_accessor(Vm *vm, Type *type, Dict *dict, const Accessor *accessor)
{
    dict_set_str(vm, dict, static_name(vm, accessor->name), accessor_descriptor_new(vm, type, accessor));
}

void type_add_attributes(Vm *vm, Type *type, const TypeSpec *spec, Dict *dict)
{
    for (const Method *method = spec->methods; method && method->signature; method++)
        add_method(vm, type, dict, own_row(vm, type, method));
    for (const Member *member = spec->members; member && member->name; member++) {
        Str *name = static_name(vm, member->name);
        dict_set_str(vm, dict, name, member_descriptor_new(vm, type, name, member));
    }
    for (const Accessor *accessor = spec->accessors; accessor && accessor->name; accessor++)
        add_accessor(vm, type, dict, accessor);
}

static NOINLINE Dict *fill_dict(Vm *vm, Type *type)
{
    const TypeSpec *spec = type->spec;
    Dict *dict = dict_new_sized(vm, 16);

    if (has_own_creator(type))
        dict_set_str(vm, dict, NAME("__new__"), native_new(vm, &new_method, to_value(type)));
    slots_add_wrappers(vm, type, spec, dict);
    if (spec->flags & TYPE_GENERIC)
        add_method(vm, type, dict, &class_getitem_method);
    if ((spec->flags & TYPE_HAS_DICT) && !(type->base->flags & TYPE_HAS_DICT))
        add_accessor(vm, type, dict, &instance_dict_accessor);
    if (strchr(spec->name, '.') && strncmp(spec->name, "types.", 6) != 0) /* Those are built in, but for their names. */
        dict_set_str(vm, dict, NAME("__module__"), type_module(vm, type));
    type_add_attributes(vm, type, spec, dict);
    dict_set_default(vm, dict, to_value(NAME("__doc__")), optional_text(vm, spec_doc(spec)));
    if (vm->dialect)
        vm->dialect->adapt_dict(vm, type, dict);

    gc_set(vm, type, dict, dict);
    if (spec->populate) {
        spec->populate(vm, type, dict);
        type_modified(vm, type);
    }
    return dict;
}

Dict *type_dict(Vm *vm, Type *type)
{
    return LIKELY(type->dict) ? type->dict : fill_dict(vm, type);
}

/* ---- The type ---- */

static Type *type_allocate(Vm *vm, const TypeSpec *spec, Type *base, Shape *shape)
{
    Type *type = heap_object(vm, KIND_TYPE, sizeof(Type));
    gc_make_lasting(type);

    gc_init(type->base, base);
    type->spec = spec;
    type->flags = spec->flags | (base ? type_inherited_flags(base) : 0);
    shape_install(vm, type, shape);
    slots_inherit(type);
    return type;
}

/* The part that needs strs and tuples. */
static void type_complete(Vm *vm, Type *type)
{
    const char *dot = strrchr(type->spec->name, '.'), *name = dot ? dot + 1 : type->spec->name;
    Type *base = type->base;
    size_t inherited = base ? base->mro->len : 0;
    Tuple *mro = tuple_new(vm, inherited + 1);

    tuple_set(vm, mro, 0, to_value(type));
    for (size_t i = 0; i < inherited; i++)
        tuple_set(vm, mro, i + 1, base->mro->items[i]);
    gc_set(vm, type, mro, mro);
    gc_set(vm, type, bases, base ? as_tuple(TUPLE(vm, to_value(base))) : vm->roots.empty_tuple);
    gc_set(vm, type, name, str_intern_utf8(vm, name, strlen(name)));
    gc_set(vm, type, qualified_name, type->name);
    choose_constructors(vm, type);
    if (base && !(type->flags & TYPE_INTERNAL))
        type_add_subclass(vm, base, type);
}

Type *type_create_native(Vm *vm, const TypeSpec *spec)
{
    Type *base = spec->base ? type_from_spec(vm, spec->base) : CORE_TYPE(vm, OBJECT);
    Kind kind = (Kind)((uint8_t)base->shape->instance_header | KIND_DERIVED);
    Type *type = type_allocate(vm, spec, base, shape_for_spec(vm, spec, base->shape, kind));

    type_complete(vm, type);
    if (vm->dialect)
        vm->dialect->adapt_type(vm, type);
    static_add(vm, spec, type);
    return type;
}

/* ---- The core types ---- */

static const TypeSpec *const core_specs[KIND_COUNT] = {
#define X(NAME, name) &name##_spec,
    CORE_TYPES(X)
#undef X
};

/* The base of a core type is a core type that comes earlier. */
static Kind core_base(Kind kind)
{
    Kind base = kind;

    while (base > KIND_OBJECT && core_specs[base] != core_specs[kind]->base)
        base--;
    return base;
}

/* A collection may come at any allocation, so every object has its shape from the start, beginning with the shape of
 * shapes. Only a shape's type is NULL for a while, and the collector doesn't need that. */
void types_create(Vm *vm)
{
    Shape *shapes[KIND_COUNT] = {0};

    shapes[KIND_SHAPE] = shape_for_spec(vm, &shape_spec, NULL, KIND_SHAPE);
    vm->headers[KIND_SHAPE] = shapes[KIND_SHAPE]->instance_header;
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        if (!shapes[kind])
            shapes[kind] = shape_for_spec(vm, core_specs[kind], shapes[core_base(kind)], kind);
        vm->headers[kind] = shapes[kind]->instance_header;
    }
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        vm->roots.types[kind] = type_allocate(vm, core_specs[kind], vm->roots.types[core_base(kind)], shapes[kind]);
        static_add(vm, core_specs[kind], vm->roots.types[kind]);
    }
    vm->roots.empty_tuple = heap_object(vm, KIND_TUPLE, sizeof(Tuple));
    strings_create(vm);
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        type_complete(vm, vm->roots.types[kind]);
}
