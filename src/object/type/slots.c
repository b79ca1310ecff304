/* Keeps each type's slots in step with the __dunder__ attributes along its MRO.
 *
 * A class whose method is still a native base's wrapper gets that base's slot itself, not a dispatcher, so code may
 * compare slots to learn that an operation is not overridden. */
#include "object/type/slots.h"

#include "heap/inspect.h"
#include "object/dialect.h"

typedef struct {
    Dict *rows_by_name; /* a list of row numbers for each */
} SlotsState;

VM_STATE(SlotsState, slots_state)

static const SlotRow init_row = {"__init__", 0, NULL, &form_init, "Set up a new instance; see the class's signature."};

static void slot_store(Slots *slots, size_t offset, AnySlot *slot)
{
    *(AnySlot **)((char *)slots + offset) = slot;
}

/* Whether instances are registered for finalization when they are made. */
static void update_finalization(Type *type)
{
    bool on_request =
        (type->flags & TYPE_FINALIZES_ON_REQUEST) && type->slots.finalize == type_native_base(type)->slots.finalize;
    uint32_t flag = type->slots.finalize && !on_request ? SHAPE_FINALIZES : 0;

    for (Shape *shape = type->shapes; shape; shape = shape->sibling)
        shape->flags = (shape->flags & ~(uint32_t)SHAPE_FINALIZES) | flag;
}

/* ---- Native types ---- */

void slots_inherit(Type *type)
{
    type->slots = type->spec->slots;
    for (size_t offset = 0; type->base && offset < sizeof(Slots); offset += sizeof(AnySlot *)) {
        if (!slot_at(&type->slots, offset))
            slot_store(&type->slots, offset, slot_at(&type->base->slots, offset));
    }
    if (type->spec->flags & TYPE_UNHASHABLE)
        type->slots.hash = hash_refused;
    update_finalization(type);
}

void slots_add_wrappers(Vm *vm, Type *type, const TypeSpec *spec, Dict *dict)
{
    if (spec->flags & TYPE_UNHASHABLE)
        dict_set_str(vm, dict, NAME("__hash__"), NONE);
    for (const SlotRow *row = slot_rows; row->name; row++) {
        if (row->form && slot_at(&spec->slots, row->offset))
            dict_set_default(vm, dict, to_value(static_name(vm, row->name)), wrapper_descriptor_new(vm, type, row));
    }
    if (spec->init.function)
        dict_set_str(vm, dict, NAME("__init__"), wrapper_descriptor_new(vm, type, &init_row));
}

/* ---- Classes ---- */

/* The native type whose own implementation of `name` this attribute is, if it suits instances of `type`. */
static Type *native_provider(Type *type, Value attribute, const char *name, size_t offset)
{
    const WrapperDescriptor *wrapper = as_wrapper_descriptor(attribute);
    Type *owner = NULL;

    if (wrapper && strcmp(wrapper->row->name, name) == 0) {
        owner = wrapper->owner;
    } else if (has_exact_kind(attribute, KIND_NATIVE_METHOD)) {
        const Native *native = (const Native *)attribute;
        if (strncmp(native->method->signature, name, strlen(name)) == 0 && slot_at(&native->owner->slots, offset))
            owner = native->owner;
    }
    return owner && type_is_subtype(type, owner) ? owner : NULL;
}

static AnySlot *slot_for_attribute(Type *type, const SlotRow *row, Value attribute)
{
    const Type *provider = native_provider(type, attribute, row->name, row->offset);

    if (!provider)
        return attribute == NONE && row->offset == offsetof(Slots, hash) ? (AnySlot *)hash_refused : row->dispatcher;

    AnySlot *slot = slot_at(&provider->slots, row->offset);
    /* A sequence's += still comes before a subclass's own +. */
    if (!slot && row->offset == offsetof(Slots, in_place[BINARY_ADD]))
        return (AnySlot *)provider->slots.in_place_concat;
    return slot;
}

/* Sets the slot of a row from all the names that it goes by, and gives the first row of the next slot. */
static const SlotRow *update_slot(Vm *vm, Type *type, const SlotRow *row)
{
    size_t offset = row->offset;
    AnySlot *chosen = NULL;
    bool mixed = false;

    while (row > slot_rows && row[-1].offset == offset)
        row--;
    for (; row->name && row->offset == offset; row++) {
        Value attribute = type_search(vm, type, 0, static_name(vm, row->name));
        AnySlot *slot = attribute ? slot_for_attribute(type, row, attribute) : NULL;

        mixed |= slot && chosen && slot != chosen;
        mixed |= attribute && !slot && !row->dispatcher;
        chosen = slot ? slot : chosen;
    }
    /* Every type has object's slots, even one whose mro() leaves object out. */
    if (!chosen)
        chosen = slot_at(&object_spec.slots, offset);
    slot_store(&type->slots, offset, mixed ? row[-1].dispatcher : chosen);
    return row;
}

/* What follows from attributes that have no slot. */
static void update_summaries(Vm *vm, Type *type)
{
    Value create = type_search(vm, type, 0, NAME("__new__")), init = type_search(vm, type, 0, NAME("__init__"));
    Str *class_name = NAME("__class__");
    const WrapperDescriptor *wrapper = init ? as_wrapper_descriptor(init) : NULL;
    bool native_init = wrapper && wrapper->row == &init_row && type_is_subtype(type, wrapper->owner);

    gc_set(vm, type, creator, create && is_native_new(create) ? type_native_base(type)->creator : NULL);
    gc_set(vm, type, initializer, native_init ? wrapper->owner->initializer : NULL);
    type->flags &= ~(unsigned)TYPE_OVERRIDES_CLASS;
    if (type_search(vm, type, 0, class_name) != type_lookup(vm, CORE_TYPE(vm, OBJECT), class_name))
        type->flags |= TYPE_OVERRIDES_CLASS;
    if (vm->dialect)
        vm->dialect->adapt_class(vm, type);
    update_finalization(type);
}

static Dict *index_rows(Vm *vm)
{
    static const char *const summarized[] = {"__new__", "__init__", "__class__"};
    Dict *index = dict_new_sized(vm, 96);

    for (const SlotRow *row = slot_rows; row->name; row++) {
        Value rows = dict_set_default(vm, index, to_value(static_name(vm, row->name)), to_value(list_new(vm, 1)));
        list_append(vm, as_list(rows), small_int(row - slot_rows));
    }
    for (size_t i = 0; i < COUNT_OF(summarized); i++)
        dict_set_str(vm, index, static_name(vm, summarized[i]), to_value(list_new(vm, 0)));
    return index;
}

/* NULL if the name has no effect on types. */
static List *rows_named(Vm *vm, Str *name)
{
    SlotsState *state = slots_state(vm);

    if (!state->rows_by_name)
        state->rows_by_name = index_rows(vm);
    return (List *)dict_get_str(vm, state->rows_by_name, name);
}

/* NULL stands for all rows. */
static void update_rows(Vm *vm, Type *type, const List *rows)
{
    for (size_t i = 0; rows && i < rows->len; i++)
        update_slot(vm, type, &slot_rows[as_small_int(rows->items[i])]);
    for (const SlotRow *row = slot_rows; !rows && row->name;)
        row = update_slot(vm, type, row);
}

typedef struct {
    Vm *vm;
    const List *classes;
} LateFinalizers;

static void register_late(Object *object, void *data)
{
    const LateFinalizers *late = data;

    for (size_t i = 0; (shape_of(object)->flags & SHAPE_FINALIZES) && i < late->classes->len; i++) {
        if (to_value(shape_of(object)->type) == late->classes->items[i])
            gc_register_finalizer(late->vm, object, STAKE_ACTION);
    }
}

static void update_family(Vm *vm, Type *type, const List *rows)
{
    const List *family = type_family(vm, type);
    List *late = list_new(vm, 0); /* the classes that gain a __del__ when they already have instances */

    for (size_t i = 0; i < family->len; i++) {
        Type *member = as_type(family->items[i]);
        uint32_t old_flags = member->shape->flags;
        unsigned old_kind = type_descriptor_kind(member);

        update_rows(vm, member, rows);
        type_note_descriptor_change(vm, member, old_kind, member);
        update_summaries(vm, member);
        if ((member->flags & TYPE_INSTANTIATED) && (member->shape->flags & ~old_flags & SHAPE_FINALIZES))
            list_append(vm, late, to_value(member));
    }
    if (late->len)
        heap_each_object(vm, register_late, &(LateFinalizers){vm, late});
}

void slots_update(Vm *vm, Type *type, Str *name)
{
    const List *rows = rows_named(vm, name);

    if (rows)
        update_family(vm, type, rows);
}

void slots_update_all(Vm *vm, Type *type)
{
    update_family(vm, type, NULL);
}

/* Whether the MRO is the type and then its base's MRO, so that only its own dict can make its slots differ. */
static bool extends_base_mro(const Type *type)
{
    const Tuple *mro = type->mro, *inherited = type->base->mro;

    return inherited && mro->len == inherited->len + 1 && mro->items[0] == to_value(type) &&
           memcmp(&mro->items[1], inherited->items, inherited->len * sizeof(Value)) == 0;
}

void slots_initialize(Vm *vm, Type *type)
{
    Value key;

    if (!extends_base_mro(type)) {
        slots_update_all(vm, type);
        return;
    }
    type->slots = type->base->slots;
    if (!type->slots.in_place[BINARY_ADD])
        type->slots.in_place[BINARY_ADD] = type->slots.in_place_concat;
    for (size_t position = 0; dict_next(type->dict, &position, &key, NULL);) {
        const List *rows = is_str(key) && is_dunder(as_str(key)) ? rows_named(vm, as_str(key)) : NULL;
        if (rows)
            update_rows(vm, type, rows);
    }
    update_summaries(vm, type);
}
