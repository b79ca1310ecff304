#include "py2/adapt.h"

#include "object/type/private.h"
#include "object/type/slots.h"
#include "py2/classes/classes.h"
#include "py2/exceptions.h"
#include "py2/numbers/numbers.h"
#include "py2/text/strings.h"

static const Adaptation *const tables[] = {
    str_adaptations,           unicode_adaptations,   bytearray_adaptations, integer_adaptations,
    real_adaptations,          class_adaptations,     function_adaptations,  code_adaptations,
    container_adaptations,     exception_adaptations, data_adaptations,      datetime_adaptations,
    number_module_adaptations, regex_adaptations,     system_adaptations,    tool_adaptations,
};

static const Adaptation *adaptation_for(const Type *type)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Adaptation *row = tables[i]; row->target; row++) {
            if (strcmp(row->target, type->spec->name) == 0)
                return row;
        }
    }
    return NULL;
}

/* ---- Lists of names ---- */

Str *names_next(Vm *vm, const char **list)
{
    const char *start = *list ? *list + strspn(*list, " =") : "";
    size_t size = strcspn(start, " =");

    *list = start + size;
    return size ? str_intern_utf8(vm, start, size) : NULL;
}

void dict_add_aliases(Vm *vm, Dict *dict, Dict *source, const char *aliases)
{
    for (Str *name; (name = names_next(vm, &aliases));) {
        Value value = dict_get_str(vm, source, *aliases == '=' ? names_next(vm, &aliases) : name);
        if (value)
            dict_set_str(vm, dict, name, value);
    }
}

void dict_remove_names(Vm *vm, Dict *dict, const char *names)
{
    for (Str *name; (name = names_next(vm, &names));)
        dict_pop(vm, dict, to_value(name));
}

/* ---- Rows ---- */

const Method *core_method(const Method *table, const char *name)
{
    size_t size = strlen(name);

    while (strncmp(table->signature, name, size) != 0 || table->signature[size] != '(')
        table++;
    return table;
}

Value core_call(Vm *vm, const TypeSpec *spec, const char *name, Value self, const Args *args)
{
    return method_call(vm, core_method(spec->methods, name), NULL, self, args);
}

const Method *method_row_new(Vm *vm, const char *signature, NativeFunction *function, const char *doc)
{
    size_t size = strlen(signature) + 1;
    char *storage = heap_payload(vm, size + sizeof(Method) + _Alignof(Method));
    Method *row = (Method *)(storage + size / _Alignof(Method) * _Alignof(Method) + _Alignof(Method));

    *row = (Method){memcpy(storage, signature, size), function, doc};
    static_add(vm, storage + 1, storage); /* The row's own address is the key of its parsed signature. */
    return row;
}

/* ---- Types ---- */

void type_reparent(Vm *vm, Type *type, Type *parent)
{
    Tuple *mro = tuple_new(vm, parent->mro->len + 1);

    tuple_set(vm, mro, 0, to_value(type));
    gc_move(vm, mro, mro->items + 1, parent->mro->items, parent->mro->len);
    gc_set(vm, type, mro, mro);
    gc_set(vm, type, bases, as_tuple(TUPLE(vm, to_value(parent))));
    type_add_subclass(vm, parent, type);
}

/* A constructor that is the type's own changes in place, as the types that inherited it tell it by its identity. */
static Native *replace_constructor(Vm *vm, Type *type, Native *old, const Method *method)
{
    if (!method->function)
        return old;
    if (!old || old->owner != type)
        return native_method_new(vm, type, method);
    old->method = method;
    return old;
}

static void apply(Vm *vm, Type *type, const TypeSpec *changes)
{
    for (size_t offset = 0; offset < sizeof(Slots); offset += sizeof(AnySlot *)) {
        if (slot_at(&changes->slots, offset))
            *(AnySlot **)((char *)&type->slots + offset) = slot_at(&changes->slots, offset);
    }
    gc_set(vm, type, creator, replace_constructor(vm, type, type->creator, &changes->create));
    gc_set(vm, type, initializer, replace_constructor(vm, type, type->initializer, &changes->init));
    type->flags |= changes->flags;
    if (changes->name) {
        gc_set(vm, type, name, static_name(vm, changes->name));
        gc_set(vm, type, qualified_name, type->name);
    }
}

void adapt_type(Vm *vm, Type *type)
{
    const Adaptation *adaptation = adaptation_for(type);

    if (adaptation)
        apply(vm, type, &adaptation->changes);
    exception_adapt_ancestry(vm, type);
}

void adapt_core_types(Vm *vm)
{
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        slots_inherit(vm->roots.types[kind]);
        adapt_type(vm, vm->roots.types[kind]);
    }
    strings_divide(vm);
    integers_divide(vm);
    classes_divide(vm);
    methods_divide(vm);
    exceptions_divide(vm);
}

void adapt_dict(Vm *vm, Type *type, Dict *dict)
{
    const Adaptation *adaptation = adaptation_for(type);

    if (adaptation && adaptation->starts_afresh) {
        Dict *old = dict_copy(vm, dict);

        dict_clear(vm, dict);
        dict_add_aliases(vm, dict, old, "__new__ __doc__");
    }
    if (adaptation) {
        slots_add_wrappers(vm, type, &adaptation->changes, dict);
        type_add_attributes(vm, type, &adaptation->changes, dict);
        if (adaptation->changes.populate)
            adaptation->changes.populate(vm, type, dict);
        dict_add_aliases(vm, dict, dict, adaptation->aliases);
        dict_remove_names(vm, dict, adaptation->removed);
    }
    dict_add_aliases(vm, dict, dict, "next=__next__ __nonzero__=__bool__");
    dict_remove_names(vm, dict, "__next__ __bool__ __class_getitem__ __text_signature__ __qualname__");
}
