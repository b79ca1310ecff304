/* A hash table from addresses to pointers, in memory from malloc. {0} is an empty table.
 *
 * It has no way to iterate, because the order would depend on where the system put things. */
#pragma once

#include "base/compiler.h"

typedef struct PointerEntry {
    const void *key; /* NULL in an unused entry */
    void *value;
} PointerEntry;

typedef struct PointerTable {
    PointerEntry *entries;
    size_t mask, count;
} PointerTable;

/* NULL if the key is absent. */
void *pointer_table_get(const PointerTable *table, const void *key);

/* Gives false if there is no memory, which can't happen when the key is there already. */
bool pointer_table_set(PointerTable *table, const void *key, void *value);

/* The key must be there. */
void pointer_table_remove(PointerTable *table, const void *key);

size_t pointer_table_size(const PointerTable *table); /* in bytes */
void pointer_table_free(PointerTable *table);
