/* A dict's table: one payload that holds the entries in order of insertion, and a way to find them.
 *
 *     | DictTable | entries[capacity] | hashes[capacity], if any key needs one | index[mask + 1], unless it is small |
 *
 * A small table has no index: one byte of each key's hash is in `tags`, and all eight are matched at once. An index
 * slot holds an entry's number plus one in the bits of `mask`, and more of the hash in the rest, so that a probe rarely
 * reads an entry that it doesn't want. Exact strs and small ints know their hashes, so a table of those stores none.
 *
 * A deleted entry is EMPTY in both words, and stays until the table is replaced. */
#pragma once

#include "object/keys.h"

enum { SMALL_TABLE = 8 };

typedef struct DictEntry {
    Field key, value;
} DictEntry;

typedef struct DictTable {
    uint32_t capacity;
    uint32_t first, used; /* every live entry is in first..used, and unless there is none, `first` is one */
    uint32_t room;        /* how many more can be added */
    uint32_t mask;        /* 0 for a small table */
    bool has_hashes, has_cells;
    bool has_other_builtins; /* see dict_note_other_builtins */
    union {
        uint64_t tags;
        uint32_t *index;
    };
    DictEntry entries[];
} DictTable;

ALWAYS_INLINE Hash *table_hashes(const DictTable *table)
{
    return (Hash *)(table->entries + table->capacity);
}

ALWAYS_INLINE Hash table_hash_at(const DictTable *table, size_t number)
{
    Value key = table->entries[number].key;

    if (table->has_hashes)
        return table_hashes(table)[number];
    return is_small_int(key) ? small_int_hash(key) : (Hash)as_str(key)->hash;
}

/* The functions below are for a dict that is not a view of an instance; this makes sure of it. */
void dict_use_table(Vm *vm, Dict *dict);

/* The key's entry in the table that the dict has on return, or NULL. */
DictEntry *dict_find(Vm *vm, Dict *dict, Value key, Hash hash);

/* The key must be absent. No Python code runs. */
void dict_append(Vm *vm, Dict *dict, Value key, Hash hash, Value value);
void dict_delete(Vm *vm, Dict *dict, DictEntry *entry);

void dict_set_hashed(Vm *vm, Dict *dict, Value key, Hash hash, Value value);

/* Makes room for this many more entries. */
void dict_reserve(Vm *vm, Dict *dict, size_t extra);

/* Copies the entries of a dict into one that is empty. */
void dict_fill(Vm *vm, Dict *dict, const Dict *source);

/* The newest or the oldest entry of a dict that is not empty. */
DictEntry *dict_end_entry(const Dict *dict, bool last);
void dict_move_to_end(Vm *vm, Dict *dict, DictEntry *entry, bool last);

/* dict.fromkeys, as a native class method. */
Value dict_from_keys(Vm *vm, Value class, const Arg *arg);

void dict_trace(Tracer *tracer, Object *object);
size_t dict_table_size(const Dict *dict);
