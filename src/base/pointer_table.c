/* Linear probing in a table that is at most half full. */
#include "base/pointer_table.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

static size_t home_of(const PointerTable *table, const void *key)
{
    return ((uintptr_t)key * 0x9e3779b97f4a7c15U >> 32) & table->mask;
}

/* The key's entry, or the unused one where it would go. */
static PointerEntry *find_entry(const PointerTable *table, const void *key)
{
    size_t index = home_of(table, key);

    while (table->entries[index].key && table->entries[index].key != key)
        index = (index + 1) & table->mask;
    return &table->entries[index];
}

static size_t capacity_of(const PointerTable *table)
{
    return table->entries ? table->mask + 1 : 0;
}

static bool grow(PointerTable *table)
{
    size_t old_capacity = capacity_of(table), capacity = MAX(2 * old_capacity, (size_t)FIRST_CAPACITY);
    PointerTable grown = {calloc(capacity, sizeof(PointerEntry)), capacity - 1, table->count};

    if (!grown.entries)
        return false;
    for (size_t index = 0; index < old_capacity; index++)
        if (table->entries[index].key)
            *find_entry(&grown, table->entries[index].key) = table->entries[index];
    free(table->entries);
    *table = grown;
    return true;
}

void *pointer_table_get(const PointerTable *table, const void *key)
{
    return table->count ? find_entry(table, key)->value : NULL;
}

bool pointer_table_set(PointerTable *table, const void *key, void *value)
{
    if (2 * table->count >= table->mask && !pointer_table_get(table, key) && !grow(table))
        return false;

    PointerEntry *entry = find_entry(table, key);
    table->count += !entry->key;
    *entry = (PointerEntry){key, value};
    return true;
}

/* Later entries move up into the gap, so that no probe is cut short. */
void pointer_table_remove(PointerTable *table, const void *key)
{
    PointerEntry *entries = table->entries;
    size_t gap = (size_t)(find_entry(table, key) - entries), mask = table->mask;

    for (size_t index = (gap + 1) & mask; entries[index].key; index = (index + 1) & mask) {
        if (((index - home_of(table, entries[index].key)) & mask) >= ((index - gap) & mask)) {
            entries[gap] = entries[index];
            gap = index;
        }
    }
    entries[gap] = (PointerEntry){0};
    table->count--;
}

size_t pointer_table_size(const PointerTable *table)
{
    return capacity_of(table) * sizeof(PointerEntry);
}

void pointer_table_free(PointerTable *table)
{
    free(table->entries);
    *table = (PointerTable){0};
}
