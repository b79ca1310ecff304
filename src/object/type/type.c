/* type: calling a class, and the attributes that every class has. */
#include "heap/interrupt.h"
#include "object/audit.h"
#include "object/signature.h"
#include "object/type/slots.h"
#include "object/typing.h"

/* ---- Names ---- */

Value type_module(Vm *vm, Type *type)
{
    if (type->flags & TYPE_IS_CLASS)
        return dict_get_str(vm, type->dict, NAME("__module__"));

    const char *name = type->spec->name, *dot = strrchr(name, '.');
    return to_value(dot ? str_intern_utf8(vm, name, (size_t)(dot - name)) : NAME("builtins"));
}

Str *type_display_name(Vm *vm, Type *type)
{
    if ((type->flags & TYPE_IS_CLASS) || !strchr(type->spec->name, '.'))
        return type->name;
    return str_from_text(vm, type->spec->name);
}

Str *type_full_name(Vm *vm, Type *type)
{
    Value module = type_module(vm, type);

    if (!module || !is_str(module) || str_equals_text(as_str(module), "builtins"))
        return type->qualified_name;
    return str_format(vm, "%U.%U", as_str(module), type->qualified_name);
}

Str *type_message_name(Vm *vm, Type *type)
{
    Value module = type_module(vm, type);
    bool in_main = module && is_str(module) && str_equals_text(as_str(module), "__main__");

    return in_main ? type->qualified_name : type_full_name(vm, type);
}

Str *type_repr_name(Vm *vm, Type *type)
{
    Str *name = type_full_name(vm, type);
    return name == type->qualified_name ? type->name : name;
}

static Value type_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "<class '%U'>", type_repr_name(vm, as_type(self))));
}

/* ---- Calling ---- */

Value type_instantiate(Vm *vm, Type *type, const Args *args)
{
    if (LIKELY(type->creator))
        return native_call(vm, type->creator, to_value(type), args);

    Value create = type->flags & TYPE_NOT_INSTANTIABLE ? EMPTY : type_lookup(vm, type, NAME("__new__"));
    if (!create)
        raise_error(vm, EXC_TypeError, "cannot create '%N' instances", type);
    return call_with_first(vm, descriptor_bind(vm, create, EMPTY, type), to_value(type), args);
}

static void initialize(Vm *vm, Type *type, Value instance, const Args *args)
{
    const Type *object = CORE_TYPE(vm, OBJECT);

    if (type->initializer) {
        if (type->initializer != object->initializer || type->creator == object->creator)
            native_call(vm, type->initializer, instance, args);
        return;
    }
    Value result = call_special(vm, instance, NAME("__init__"), args);
    if (result && result != NONE)
        raise_error(vm, EXC_TypeError, "__init__() should return None, not '%T'", result);
}

static Value type_call(Vm *vm, Value self, const Args *args)
{
    Type *type = as_type(self);

    if (type == CORE_TYPE(vm, TYPE) && args->count != 3) {
        if (args->count != 1)
            raise_error(vm, EXC_TypeError, "type() takes 1 or 3 arguments");
        if (args->keywords)
            raise_error(vm, EXC_TypeError, "type() takes no keyword arguments");
        return to_value(type_of(vm, args->values[0]));
    }

    Value instance = type_instantiate(vm, type, args);
    Type *actual = type_of(vm, instance);
    if (actual == type || type_is_subtype(actual, type))
        initialize(vm, actual, instance, args);
    return instance;
}

static Value type_create(Vm *vm, Value metaclass, const Arg *arg)
{
    return class_create(vm, as_type(metaclass), arg[0].rest);
}

static Value type_init(Vm *vm, Value self, const Arg *arg)
{
    const Args *args = arg[0].rest;

    if (args->count == 1 && args->keywords)
        raise_error(vm, EXC_TypeError, "type.__init__() takes no keyword arguments");
    if (args->count != 1 && args->count != 3)
        raise_error(vm, EXC_TypeError, "type.__init__() takes 1 or 3 arguments");
    return NONE;
}

/* ---- Getting and setting attributes ---- */

Value type_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    Type *metaclass = type_of(vm, self);
    Value inherited = type_lookup(vm, metaclass, name);

    if (inherited && is_data_descriptor(vm, inherited))
        return descriptor_read(vm, inherited, self, metaclass, optional);

    Value own = type_lookup(vm, as_type(self), name);
    if (own)
        return descriptor_read(vm, own, EMPTY, as_type(self), optional);
    if (inherited)
        return descriptor_read(vm, inherited, self, metaclass, optional);
    if (!optional)
        raise_no_attribute(vm, self, name);
    return EMPTY;
}

static void require_mutable(Vm *vm, const Type *type, Str *name)
{
    if (!(type->flags & TYPE_IS_CLASS))
        raise_error(vm, EXC_TypeError, "cannot set %R attribute of immutable type '%N'", to_value(name), type);
}

static void type_set_attr(Vm *vm, Value self, Str *name, Value value)
{
    Type *type = as_type(self);

    require_mutable(vm, type, name);

    Value descriptor = type_lookup(vm, type_of(vm, self), name);
    if (descriptor && type_of(vm, descriptor)->slots.descriptor_set) {
        type_of(vm, descriptor)->slots.descriptor_set(vm, descriptor, self, value);
        return;
    }
    if (!value && !dict_get_str(vm, type->dict, name))
        raise_no_attribute(vm, self, name);
    type_store(vm, type, name, value);
}

/* For the attributes that a class may change but must have. */
static Type *check_assignment(Vm *vm, Value self, Str *name, Value value)
{
    require_mutable(vm, as_type(self), name);
    if (!value)
        raise_error(vm, EXC_TypeError, "cannot delete '%U' attribute of immutable type '%N'", name, as_type(self));
    audit(vm, "object.__setattr__", ARGS(self, to_value(name), value));
    return as_type(self);
}

static Str *check_name_assignment(Vm *vm, Value self, Str *name, Value value)
{
    const Type *type = check_assignment(vm, self, name, value);

    if (!is_str(value))
        raise_error(vm, EXC_TypeError, "can only assign string to %N.%U, not '%T'", type, name, value);
    return as_str(value);
}

static NORETURN void raise_missing(Vm *vm, Str *name)
{
    raise_value(vm, exception_new(vm, EXC_AttributeError, ARGS(to_value(name))));
}

/* An entry of a class's own dict. Native types have none of these, though `type` has their descriptors. */
static Value class_entry(Vm *vm, Value self, Str *name)
{
    return as_type(self)->flags & TYPE_IS_CLASS ? dict_get_str(vm, as_type(self)->dict, name) : EMPTY;
}

static void set_class_entry(Vm *vm, Value self, Str *name, Value value)
{
    require_mutable(vm, as_type(self), name);
    if (!value && !class_entry(vm, self, name))
        raise_missing(vm, name);
    type_store(vm, as_type(self), name, value);
}

static Value get_name(Vm *vm, Value self)
{
    return to_value(as_type(self)->name);
}

static void set_name(Vm *vm, Value self, Value value)
{
    Str *name = check_name_assignment(vm, self, NAME("__name__"), value);

    class_check_name(vm, name);
    gc_set(vm, as_type(self), name, name);
}

static Value get_qualified_name(Vm *vm, Value self)
{
    return to_value(as_type(self)->qualified_name);
}

static void set_qualified_name(Vm *vm, Value self, Value value)
{
    gc_set(vm, as_type(self), qualified_name, check_name_assignment(vm, self, NAME("__qualname__"), value));
}

static Value get_module(Vm *vm, Value self)
{
    Value module = type_module(vm, as_type(self));

    if (!module)
        raise_missing(vm, NAME("__module__"));
    return module;
}

static void set_module(Vm *vm, Value self, Value value)
{
    Type *type = check_assignment(vm, self, NAME("__module__"), value);

    /* The line would be taken for one of the new module's. */
    if (dict_get_str(vm, type_dict(vm, type), NAME("__firstlineno__")))
        type_store(vm, type, NAME("__firstlineno__"), EMPTY);
    type_store(vm, type, NAME("__module__"), value);
}

static Value get_bases(Vm *vm, Value self)
{
    return to_value(as_type(self)->bases);
}

static void set_bases(Vm *vm, Value self, Value value)
{
    type_set_bases(vm, check_assignment(vm, self, NAME("__bases__"), value), value);
}

static Value get_mro(Vm *vm, Value self)
{
    return to_value_or_none(as_type(self)->mro);
}

static Value get_dict(Vm *vm, Value self)
{
    return mapping_proxy_new(vm, to_value(type_dict(vm, as_type(self))));
}

static Value get_doc(Vm *vm, Value self)
{
    Type *type = as_type(self);

    if (!(type->flags & TYPE_IS_CLASS) && spec_doc(type->spec))
        return optional_text(vm, spec_doc(type->spec));

    Value doc = dict_get_str(vm, type_dict(vm, type), NAME("__doc__"));
    return doc ? descriptor_bind(vm, doc, EMPTY, type) : NONE;
}

static void set_doc(Vm *vm, Value self, Value value)
{
    type_store(vm, check_assignment(vm, self, NAME("__doc__"), value), NAME("__doc__"), value);
}

/* A class's docstring may open with its signature, as in "Point(x, y)\n--\n\n". */
static Value signature_in_doc(Vm *vm, const Type *type)
{
    static const char ending[] = ")\n--\n\n";
    Value value = dict_get_str(vm, type->dict, NAME("__doc__"));
    Str *doc = value && is_str(value) ? as_str(value) : vm->roots.empty_str;
    const char *end = memmem(doc->data, doc->size, ending, sizeof ending - 1);
    size_t start = type->name->size;

    if (!end || start >= (size_t)(end - doc->data) || doc->data[start] != '(' ||
        memcmp(doc->data, type->name->data, start) != 0)
        return NONE;
    return to_value(str_cut(vm, doc, start, (size_t)(end + 1 - doc->data)));
}

/* A native type's is that of whichever constructor names its parameters. */
static Value get_text_signature(Vm *vm, Value self)
{
    const Type *type = as_type(self);
    const Method *constructors[] = {&type->spec->init, &type->spec->create};

    if (type->flags & TYPE_IS_CLASS)
        return signature_in_doc(vm, type);
    if (type == CORE_TYPE(vm, OBJECT))
        return to_value(NAME("()"));
    for (size_t i = 0; i < COUNT_OF(constructors); i++) {
        Str *signature = constructors[i]->function ? method_text_signature(vm, constructors[i], NULL) : NULL;
        if (signature && !str_equals_text(signature, "(*args, **kwargs)"))
            return to_value(signature);
    }
    return NONE;
}

static Value get_abstract_methods(Vm *vm, Value self)
{
    Value methods = class_entry(vm, self, NAME("__abstractmethods__"));

    if (!methods)
        raise_missing(vm, NAME("__abstractmethods__"));
    return methods;
}

static void set_abstract_methods(Vm *vm, Value self, Value value)
{
    bool abstract = value && value_truth(vm, value);
    Type *type = as_type(self);

    set_class_entry(vm, self, NAME("__abstractmethods__"), value);
    type->flags = (type->flags & ~(unsigned)TYPE_ABSTRACT) | (abstract ? TYPE_ABSTRACT : 0);
}

static Value get_annotations(Vm *vm, Value self)
{
    Str *name = NAME("__annotations__");
    Value annotations = class_entry(vm, self, name);

    if (annotations)
        return descriptor_bind(vm, annotations, EMPTY, as_type(self));
    if (!(as_type(self)->flags & TYPE_IS_CLASS))
        raise_no_attribute(vm, self, name);
    annotations = to_value(dict_new(vm));
    type_store(vm, as_type(self), name, annotations);
    return annotations;
}

static void set_annotations(Vm *vm, Value self, Value value)
{
    set_class_entry(vm, self, NAME("__annotations__"), value);
}

static Value get_type_parameters(Vm *vm, Value self)
{
    Value parameters = class_entry(vm, self, NAME("__type_params__"));
    return parameters ? parameters : to_value(vm->roots.empty_tuple);
}

static void set_type_parameters(Vm *vm, Value self, Value value)
{
    type_store(vm, check_assignment(vm, self, NAME("__type_params__"), value), NAME("__type_params__"), value);
}

/* The bits are CPython's, which copyreg, inspect and others test. */
static Value get_flags(Vm *vm, Value self)
{
    static const struct {
        unsigned flag;
        int bit;
    } by_flag[] = {{TYPE_HAS_DICT, 4},         {TYPE_MATCHES_SEQUENCE, 5}, {TYPE_MATCHES_MAPPING, 6},
                   {TYPE_NOT_INSTANTIABLE, 7}, {TYPE_IS_CLASS, 9},         {TYPE_SUBCLASSABLE, 10},
                   {TYPE_IS_CLASS, 14},        {TYPE_BINDS_AS_METHOD, 17}, {TYPE_ABSTRACT, 20},
                   {TYPE_MATCHES_SELF, 22}};
    static const Kind from_bit_24[] = {KIND_INT, KIND_LIST, KIND_TUPLE,     KIND_BYTES,
                                       KIND_STR, KIND_DICT, KIND_EXCEPTION, KIND_TYPE};
    enum { IMMUTABLE = 1 << 8, READY = 1 << 12 };
    const Type *type = as_type(self);
    int64_t bits = READY | (type->flags & TYPE_IS_CLASS ? 0 : IMMUTABLE);

    for (size_t i = 0; i < COUNT_OF(by_flag); i++)
        bits |= (int64_t)((type->flags & by_flag[i].flag) != 0) << by_flag[i].bit;
    for (size_t i = 0; i < COUNT_OF(from_bit_24); i++)
        bits |= (int64_t)type_is_subtype(type, vm->roots.types[from_bit_24[i]]) << (24 + i);
    return small_int(bits);
}

static Value get_basic_size(Vm *vm, Value self)
{
    return small_int(as_type(self)->shape->attributes_offset);
}

static Value get_item_size(Vm *vm, Value self)
{
    const Type *type = as_type(self);

    if (!(type->flags & TYPE_VARIABLE_SIZE))
        return small_int(0);
    return small_int(type_is_subtype(type, CORE_TYPE(vm, BYTES)) ? 1 : sizeof(Value));
}

/* As in CPython, a negative offset says that there is one, kept where the VM sees fit. */
static Value get_dict_offset(Vm *vm, Value self)
{
    return small_int(as_type(self)->flags & (TYPE_HAS_DICT | TYPE_OWNS_DICT) ? -1 : 0);
}

static Value get_weakref_offset(Vm *vm, Value self)
{
    return small_int(as_type(self)->flags & TYPE_WEAKLY_REFERABLE ? -1 : 0);
}

/* ---- Methods ---- */

static Value type_mro(Vm *vm, Value self, const Arg *arg)
{
    return to_value(type_linearize(vm, as_type(self)));
}

static Value type_list_subclasses(Vm *vm, Value self, const Arg *arg)
{
    return to_value(type_subclasses(vm, as_type(self)));
}

static Value type_prepare(Vm *vm, Value self, const Arg *arg)
{
    return to_value(dict_new(vm));
}

static Value type_instancecheck(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_instance_by_bases(vm, arg[0].value, self));
}

static Value type_subclasscheck(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_subclass_by_bases(vm, arg[0].value, self));
}

void type_collect_names(Vm *vm, Value class, Dict *names)
{
    Value dict = get_attr_optional(vm, class, NAME("__dict__"));

    vm_descend(vm);
    if (dict)
        dict_merge(vm, names, dict, false);

    Value bases = get_attr_optional(vm, class, NAME("__bases__"));
    for (size_t i = 0, count = bases ? value_len(vm, bases) : 0; i < count; i++)
        type_collect_names(vm, get_item(vm, bases, small_int((int64_t)i)), names);
}

static Value type_dir(Vm *vm, Value self, const Arg *arg)
{
    Dict *names = dict_new(vm);

    type_collect_names(vm, self, names);
    return to_value(dict_keys(vm, names));
}

static void type_trace(Tracer *tracer, Object *object)
{
    Type *type = (Type *)object;

    trace_pointer(tracer, type->subclasses);
    for (size_t i = 0; i < type->subclass_count; i++) {
        if (type->subclasses[i])
            trace_weak(tracer, &type->subclasses[i], EMPTY);
    }
    trace_pointer(tracer, type->lookups);
    for (size_t i = 0; type->lookups && i <= type->lookup_mask; i++) {
        trace_pointer(tracer, type->lookups[i].name);
        trace_pointer(tracer, type->lookups[i].slot);
    }
}

static const Method type_methods[] = {
    {"mro()", type_mro, "List the classes that are searched for an attribute, in order."},
    {"__subclasses__()", type_list_subclasses, "List the classes that have this one as a direct base."},
    {"@classmethod __prepare__(*args, **)", type_prepare, "Make the namespace in which a class body runs."},
    {"__instancecheck__(instance, /)", type_instancecheck, "Return isinstance(instance, self)."},
    {"__subclasscheck__(subclass, /)", type_subclasscheck, "Return issubclass(subclass, self)."},
    {"__dir__()", type_dir, "List the attributes of the class and of its bases."},
    {0},
};

static const Accessor type_accessors[] = {
    {"__name__", get_name, set_name},
    {"__qualname__", get_qualified_name, set_qualified_name},
    {"__module__", get_module, set_module},
    {"__bases__", get_bases, set_bases},
    {"__mro__", get_mro},
    {"__dict__", get_dict},
    {"__doc__", get_doc, set_doc},
    {"__text_signature__", get_text_signature},
    {"__abstractmethods__", get_abstract_methods, set_abstract_methods},
    {"__annotations__", get_annotations, set_annotations},
    {"__type_params__", get_type_parameters, set_type_parameters},
    {"__flags__", get_flags},
    {"__basicsize__", get_basic_size},
    {"__itemsize__", get_item_size},
    {"__dictoffset__", get_dict_offset},
    {"__weakrefoffset__", get_weakref_offset},
    {0},
};

const TypeSpec type_spec = {
    .name = "type",
    .doc = "type(object) gives an object's class.\ntype(name, bases, dict, **keywords) makes a new class.",
    .size = sizeof(Type),
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE | TYPE_OWNS_DICT,
    .traced = TRACED(Type, shape, dictionary_shape),
    .trace = type_trace,
    .create = {"type(*args, **)", type_create},
    .init = {"type(*args, **)", type_init},
    .slots = {.repr = type_repr,
              .call = type_call,
              .get_attr = type_get_attr,
              .set_attr = type_set_attr,
              .binary = {[BINARY_OR] = union_type_or}},
    .methods = type_methods,
    .accessors = type_accessors,
    .members = (const Member[]){{"__base__", offsetof(Type, base)}, {0}},
};
