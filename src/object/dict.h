/* dict: a hash table that keeps insertion order.
 *
 * A dict with an owner is an instance's __dict__, and a view of its slots (object/shape.h); every function here handles
 * that. None of them calls a subclass's methods or __missing__. */
#pragma once

#include "object/type.h"

struct Dict {
    Object object;
    REF(struct DictTable) table;
    size_t len; /* read it through dict_len */
    REF(Object) owner;
};

DEFINE_KIND(dict, Dict, KIND_DICT)

Dict *dict_new(Vm *vm);
Dict *dict_new_sized(Vm *vm, size_t expected);
Dict *dict_copy(Vm *vm, Dict *dict);

ALWAYS_INLINE size_t dict_len(const Dict *dict)
{
    return UNLIKELY(dict->owner) ? shape_of(dict->owner)->attribute_count : dict->len;
}

/* EMPTY if absent. */
Value dict_get(Vm *vm, Dict *dict, Value key);
Value dict_get_str(Vm *vm, Dict *dict, Str *key);
Value dict_pop(Vm *vm, Dict *dict, Value key);

void dict_set(Vm *vm, Dict *dict, Value key, Value value);
void dict_set_str(Vm *vm, Dict *dict, Str *key, Value value);
Value dict_set_default(Vm *vm, Dict *dict, Value key, Value value);
void dict_clear(Vm *vm, Dict *dict);

/* dict.update with one argument: a mapping or an iterable of pairs. */
void dict_update(Vm *vm, Dict *dict, Value other);

/* {**dict, **mapping}. If `unique`, stops at the first key that is already there and gives it; else gives EMPTY. */
Value dict_merge(Vm *vm, Dict *dict, Value mapping, bool unique);

/* Start with *position = 0. Safe, though it may skip or repeat, if the dict changes meanwhile. key or value may be
 * NULL. */
bool dict_next(const Dict *dict, size_t *position, Value *key, Value *value);

List *dict_keys(Vm *vm, Dict *dict);

/* The cell of a global: where this key's value is kept, or NULL if it is absent. An inline cache may keep the pointer
 * (tracing it with trace_pointer), read through it, and overwrite a value with dict_store_cell.
 *
 * The cell holds the key's current value or EMPTY, for ever: deleting the key, clearing the dict or moving to a new
 * table leaves EMPTY behind, and a cell is never given to another key. Asking marks the dict as one with cells, even if
 * the key is absent. When such a dict gains a key that vm->roots.builtins has too, the builtins move to a new table,
 * which retires the cells of every builtin that might now be shadowed. */
Field *dict_cell(Vm *vm, Dict *dict, Str *key);

/* Functions with the same globals share their caches. So once one of them has builtins other than the VM's, the cells
 * of those are retired, and no cache for these globals may take one again. */
void dict_note_other_builtins(Vm *vm, Dict *globals);
bool dict_has_other_builtins(const Dict *globals);

ALWAYS_INLINE void dict_store_cell(Vm *vm, Dict *dict, Field *cell, Value value)
{
    gc_store(vm, dict, cell, value);
}

extern const TypeSpec mapping_proxy_spec;
Value mapping_proxy_new(Vm *vm, Value mapping);
