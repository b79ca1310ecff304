/* The table from const C data to what this VM has made of it, and the memory of VM_STATE. */
#include "heap/collector.h"

#include <stdlib.h>

enum { FIRST_TABLE_SIZE = 1024, ENTRIES_PER_KEY = 4 /* sparse, so that the inline first probe nearly always hits */ };

bool statics_create(Vm *vm)
{
    vm->statics = (Statics){calloc(FIRST_TABLE_SIZE, sizeof(StaticEntry)), FIRST_TABLE_SIZE - 1, 0};
    return vm->statics.entries;
}

void statics_destroy(Vm *vm)
{
    const Pointers *states = &vm->heap.collector->states;

    for (size_t index = 0; index < states->len; index += 2)
        free(states->items[index]);
    free(vm->statics.entries);
    vm->statics = (Statics){0};
}

static StaticEntry *find_entry(const Statics *statics, const void *key)
{
    size_t index = static_hash(key) & statics->mask;

    while (statics->entries[index].key && statics->entries[index].key != key)
        index = (index + 1) & statics->mask;
    return &statics->entries[index];
}

void *static_find_slow(Vm *vm, const void *key)
{
    return find_entry(&vm->statics, key)->value;
}

static void reserve_entry(Vm *vm)
{
    Statics old = vm->statics;

    if (old.count * ENTRIES_PER_KEY <= old.mask || old.count < FIRST_TABLE_SIZE / 3) /* an idle VM fits the first */
        return;

    StaticEntry *entries = calloc(2 * (old.mask + 1), sizeof *entries);
    if (!entries)
        raise_no_memory(vm);
    vm->statics = (Statics){entries, 2 * old.mask + 1, old.count};
    for (size_t index = 0; index <= old.mask; index++)
        if (old.entries[index].key)
            *find_entry(&vm->statics, old.entries[index].key) = old.entries[index];
    free(old.entries);
}

void static_add(Vm *vm, const void *key, void *value)
{
    reserve_entry(vm);

    StaticEntry *entry = find_entry(&vm->statics, key);
    vm->statics.count += !entry->key;
    *entry = (StaticEntry){key, value};
    vm->heap.collector->has_young_statics = true;
}

void *vm_add_state(Vm *vm, const void *key, size_t size, bool has_references)
{
    Pointers *states = &vm->heap.collector->states;

    reserve_entry(vm);

    char *state = pointers_reserve(states, states->len + 2) ? calloc(1, size) : NULL;
    if (!state)
        raise_no_memory(vm);
    pointers_push(states, state);
    pointers_push(states, has_references ? state + size : state);
    static_add(vm, key, state);
    return state;
}
