/* Finding attributes along the MRO, and telling the caches when they change.
 *
 * Each type has a small hash table from names to cells of the dicts in its MRO (object/dict.h), misses included. Since
 * it holds cells and not values, replacing a plain value, such as a counter, invalidates nothing. */
#include "object/type/slots.h"

enum { FIRST_LOOKUP_CAPACITY = 16, MAX_LOOKUP_CAPACITY = 1024 };

/* The entry for a name, or the free one where it would go. */
ALWAYS_INLINE Lookup *lookup_probe(Lookup *table, size_t mask, const Str *name)
{
    size_t index = static_hash(name) & mask;

    while (table[index].name != name && table[index].name)
        index = (index + 1) & mask;
    return &table[index];
}

/* A table that has reached its limit starts again, so names made up at run time don't pile up in it. */
static void lookups_grow(Vm *vm, Type *type)
{
    size_t old_capacity = type->lookups ? type->lookup_mask + 1 : 0;
    size_t capacity = old_capacity && old_capacity < MAX_LOOKUP_CAPACITY ? old_capacity * 2 : FIRST_LOOKUP_CAPACITY;
    Lookup *table = heap_payload(vm, capacity * sizeof(Lookup));

    type->lookup_count = 0;
    for (size_t i = 0; capacity > old_capacity && i < old_capacity; i++) {
        if (type->lookups[i].name) {
            *lookup_probe(table, capacity - 1, type->lookups[i].name) = type->lookups[i];
            type->lookup_count++;
        }
    }
    gc_init(type->lookups, table);
    type->lookup_mask = (uint32_t)capacity - 1;
    gc_touch(vm, type);
}

static NOINLINE Field *lookup_and_remember(Vm *vm, Type *type, Str *name)
{
    const Tuple *mro = type->mro;
    Field *slot = NULL;

    for (size_t i = 0; mro && !slot && i < mro->len; i++) {
        slot = dict_cell(vm, type_dict(vm, as_type(mro->items[i])), name);
        if (slot && !*slot)
            slot = NULL;
    }
    if (!mro || mro != type->mro) /* A key's __eq__ can change the bases. */
        return slot;
    if (!type->lookups || type->lookup_count * 2 > type->lookup_mask)
        lookups_grow(vm, type);

    Lookup *entry = lookup_probe(type->lookups, type->lookup_mask, name);
    type->lookup_count += !entry->name;
    *entry = (Lookup){name, slot};
    gc_touch(vm, type);
    return slot;
}

ALWAYS_INLINE Field *lookup_slot(Vm *vm, Type *type, Str *name)
{
    if (LIKELY(type->lookups)) {
        const Lookup *entry = lookup_probe(type->lookups, type->lookup_mask, name);
        if (LIKELY(entry->name) && (!entry->slot || LIKELY(*entry->slot)))
            return entry->slot;
    }
    return lookup_and_remember(vm, type, name);
}

Field *type_lookup_slot(Vm *vm, Type *type, Str *name)
{
    return lookup_slot(vm, type, name);
}

Value type_lookup(Vm *vm, Type *type, Str *name)
{
    Field *slot = lookup_slot(vm, type, name);
    return slot ? *slot : EMPTY;
}

Value type_search(Vm *vm, Type *type, size_t start, Str *name)
{
    const Tuple *mro = type->mro;

    for (size_t i = start; mro && i < mro->len; i++) {
        Value found = dict_get_str(vm, type_dict(vm, as_type(mro->items[i])), name);
        if (found)
            return found;
    }
    return EMPTY;
}

void type_modified(Vm *vm, Type *type)
{
    for (Type *member = type_link_family(type); member; member = member->next_in_family) {
        gc_init(member->lookups, NULL);
        member->plain_initializer = NULL;
        for (Shape *shape = member->shapes; shape; shape = shape->sibling)
            shape->stamp = 0;
    }
}

/* ---- What a class attribute's own type says of it ----
 *
 * Whether an attribute is a descriptor can change with no change to the class that has it. Nothing leads from a value
 * to those classes, and the change is rare, so it makes every cache stale. */

Type *type_relied_on(Vm *vm, Value attribute)
{
    Type *type = type_of(vm, attribute);

    type->flags |= TYPE_IS_RELIED_ON;
    return type;
}

unsigned type_descriptor_kind(const Type *type)
{
    return (type->slots.descriptor_get != NULL) | (type->slots.descriptor_set != NULL) << 1;
}

void type_note_descriptor_change(Vm *vm, Type *old, unsigned old_kind, Type *new)
{
    if (!(old->flags & TYPE_IS_RELIED_ON))
        return;
    new->flags |= TYPE_IS_RELIED_ON;
    if (type_descriptor_kind(new) != old_kind)
        type_modified(vm, CORE_TYPE(vm, OBJECT));
}

/* ---- Storing ---- */

static bool is_descriptor(Vm *vm, Value value)
{
    return type_descriptor_kind(type_relied_on(vm, value));
}

void type_store(Vm *vm, Type *type, Str *name, Value value)
{
    Dict *dict = type_dict(vm, type);
    Field *cell = value && !is_dunder(name) && !is_descriptor(vm, value) ? dict_cell(vm, dict, name) : NULL;

    if (cell && *cell && !is_descriptor(vm, *cell)) {
        dict_store_cell(vm, dict, cell, value);
        return;
    }
    if (value)
        dict_set_str(vm, dict, name, value);
    else
        dict_pop(vm, dict, to_value(name));
    type_modified(vm, type);
    if (is_dunder(name) && (type->flags & TYPE_IS_CLASS))
        slots_update(vm, type, name);
}
