/* Finding, adding and deleting a dict's entries. Only a comparison of keys runs Python code, and a lookup starts again
 * if that changed the table. */
#include "object/dict/table.h"

#include "base/hash.h"
#include "object/shape.h"

enum { FIRST_CAPACITY = 4 };

static const uint64_t every_byte = 0x0101010101010101U;

ALWAYS_INLINE uint64_t small_tag(Hash hash)
{
    return (uint64_t)hash * 0x9e3779b97f4a7c15U >> 57 | 0x80;
}

/* The top bit of each byte of `tags` that matches, and now and then of one that doesn't; never of a deleted entry's. */
ALWAYS_INLINE uint64_t matching_tags(const DictTable *table, Hash hash)
{
    uint64_t difference = table->tags ^ small_tag(hash) * every_byte;
    return (difference - every_byte) & ~difference & every_byte << 7;
}

/* The first slot follows the hash's low bits, so consecutive ints stay together; the step depends on all of them. */
typedef struct Probe {
    uint32_t position, step, tag;
} Probe;

ALWAYS_INLINE Probe probe_start(const DictTable *table, Hash hash)
{
    uint32_t mixed = (uint32_t)hash_spread((uint64_t)hash);
    return (Probe){(uint32_t)hash & table->mask, mixed | 1, mixed & ~table->mask};
}

ALWAYS_INLINE void probe_advance(const DictTable *table, Probe *probe)
{
    probe->position = (probe->position + probe->step) & table->mask;
}

ALWAYS_INLINE bool knows_own_hash(Value key)
{
    return is_small_int(key) || is_exact_str(key);
}

/* ---- Lookup ---- */

typedef enum Match { MATCH_NO, MATCH_YES, MATCH_TABLE_CHANGED } Match;

static NOINLINE Match match_entry(Vm *vm, const Dict *dict, size_t number, Value key, Hash hash)
{
    const DictTable *table = dict->table;
    Value candidate = table->entries[number].key;

    if (table_hash_at(table, number) != hash)
        return MATCH_NO;

    bool equal = keys_equal(vm, candidate, key);
    if (dict->table != table || table->entries[number].key != candidate)
        return MATCH_TABLE_CHANGED;
    return equal ? MATCH_YES : MATCH_NO;
}

/* A comparison may have deleted entries whose tags were already matched. */
static Match find_in_small(Vm *vm, const Dict *dict, Value key, Hash hash, size_t *number)
{
    const DictTable *table = dict->table;

    for (uint64_t matches = matching_tags(table, hash); matches;) {
        *number = (size_t)__builtin_ctzll(matches) / 8;
        Match match = match_entry(vm, dict, *number, key, hash);
        if (match != MATCH_NO)
            return match;
        matches = matching_tags(table, hash) & -(matches & -matches) << 1;
    }
    return MATCH_NO;
}

static Match find_in_index(Vm *vm, const Dict *dict, Value key, Hash hash, size_t *number)
{
    const DictTable *table = dict->table;

    for (Probe probe = probe_start(table, hash); table->index[probe.position]; probe_advance(table, &probe)) {
        *number = (uint32_t)((table->index[probe.position] ^ probe.tag) - 1);
        Match match = *number < table->mask ? match_entry(vm, dict, *number, key, hash) : MATCH_NO;
        if (match != MATCH_NO)
            return match;
    }
    return MATCH_NO;
}

static NOINLINE DictEntry *find_by_comparing(Vm *vm, Dict *dict, Value key, Hash hash)
{
    while (dict->table) {
        size_t number = 0;
        Match match = dict->table->mask ? find_in_index(vm, dict, key, hash, &number)
                                        : find_in_small(vm, dict, key, hash, &number);
        if (match != MATCH_TABLE_CHANGED)
            return match == MATCH_YES ? &dict->table->entries[number] : NULL;
    }
    return NULL;
}

/* Settles the lookups in which the first likely entry is the key, or plainly equals it, or there is none. */
ALWAYS_INLINE DictEntry *find(Vm *vm, Dict *dict, Value key, Hash hash)
{
    DictTable *table = dict->table;
    uint32_t number;

    if (!table)
        return NULL;
    if (table->mask) {
        for (Probe probe = probe_start(table, hash);; probe_advance(table, &probe)) {
            uint32_t slot = table->index[probe.position];
            number = (slot ^ probe.tag) - 1;
            if (number < table->mask)
                break;
            if (!slot)
                return NULL;
        }
    } else {
        uint64_t matches = matching_tags(table, hash);
        if (!matches)
            return NULL;
        number = (uint32_t)__builtin_ctzll(matches) / 8;
    }

    DictEntry *entry = &table->entries[number];
    return LIKELY(entry->key == key) || plainly_equal(entry->key, key) ? entry : find_by_comparing(vm, dict, key, hash);
}

DictEntry *dict_find(Vm *vm, Dict *dict, Value key, Hash hash)
{
    return find(vm, dict, key, hash);
}

/* ---- Storage ---- */

ALWAYS_INLINE size_t table_size(size_t capacity, bool has_hashes, size_t slots)
{
    return sizeof(DictTable) + capacity * (sizeof(DictEntry) + has_hashes * sizeof(Hash)) + slots * sizeof(uint32_t);
}

ALWAYS_INLINE void locate_index(DictTable *table)
{
    if (table->mask)
        table->index = (uint32_t *)((char *)table + table_size(table->capacity, table->has_hashes, 0));
}

static DictTable *table_new(Vm *vm, size_t capacity, bool has_hashes)
{
    size_t slots = 0;

    if (capacity > SMALL_TABLE) {
        if (capacity > UINT32_MAX / 4)
            raise_no_memory(vm);
        slots = (size_t)2 << (63 - __builtin_clzll(capacity + capacity / 2));
        capacity = slots * 2 / 3;
    }

    DictTable *table = heap_payload(vm, table_size(capacity, has_hashes, slots));
    table->capacity = table->room = (uint32_t)capacity;
    table->mask = slots ? (uint32_t)slots - 1 : 0;
    table->has_hashes = has_hashes;
    locate_index(table);
    return table;
}

size_t dict_table_size(const Dict *dict)
{
    const DictTable *table = dict->table;
    return table ? table_size(table->capacity, table->has_hashes, table->mask ? table->mask + 1 : 0) : 0;
}

/* Makes an entry findable. The caller fills it. */
ALWAYS_INLINE DictEntry *link_entry(DictTable *table, uint32_t number, Hash hash)
{
    if (table->mask) {
        Probe probe = probe_start(table, hash);
        while (table->index[probe.position] & table->mask)
            probe_advance(table, &probe);
        table->index[probe.position] = probe.tag | (number + 1);
    } else {
        table->tags |= small_tag(hash) << 8 * number;
    }
    if (table->has_hashes)
        table_hashes(table)[number] = hash;
    table->room--;
    return &table->entries[number];
}

static void copy_entries(DictTable *to, const DictTable *from)
{
    for (size_t number = from->first; number < from->used; number++)
        if (from->entries[number].key)
            memcpy(link_entry(to, to->used++, table_hash_at(from, number)), &from->entries[number], sizeof(DictEntry));
}

static void replace_table(Vm *vm, Dict *dict, DictTable *table)
{
    DictTable *old = dict->table;

    if (old && old->has_cells) {
        memset(old->entries, 0, old->used * sizeof(DictEntry));
        table->has_cells = true;
        table->has_other_builtins = old->has_other_builtins;
    }
    gc_set(vm, dict, table, table);
}

/* Moves to a table without deleted entries, in which the first `gap` are left free. */
static void rebuild(Vm *vm, Dict *dict, size_t capacity, bool has_hashes, size_t gap)
{
    const DictTable *old = dict->table;
    DictTable *table = table_new(vm, capacity, has_hashes || (old && old->has_hashes));

    table->first = table->used = (uint32_t)gap;
    if (old)
        copy_entries(table, old);
    replace_table(vm, dict, table);
}

ALWAYS_INLINE size_t free_entries(const DictTable *table)
{
    return table ? MIN(table->room, table->capacity - table->used) : 0;
}

void dict_reserve(Vm *vm, Dict *dict, size_t extra)
{
    if (free_entries(dict->table) < extra)
        rebuild(vm, dict, dict->len + MAX(extra, dict->len / 2), false, 0);
}

/* The new global may hide a builtin whose cell some instruction has kept. */
static NOINLINE void retire_hidden_builtin(Vm *vm, const Dict *dict, Value key, Hash hash)
{
    Dict *builtins = vm->roots.builtins;

    if (builtins && builtins != dict && is_exact_str(key) && builtins->table && builtins->table->has_cells &&
        (builtins->table->has_hashes || find(vm, builtins, key, hash)))
        rebuild(vm, builtins, builtins->table->capacity, false, 0);
}

static NOINLINE void make_room(Vm *vm, Dict *dict, Value key)
{
    size_t capacity = MAX(dict->len <= SMALL_TABLE ? 2 * dict->len : dict->len + dict->len / 2, (size_t)FIRST_CAPACITY);

    if (free_entries(dict->table))
        capacity = dict->table->capacity;
    rebuild(vm, dict, capacity, !knows_own_hash(key), 0);
}

ALWAYS_INLINE void append(Vm *vm, Dict *dict, Value key, Hash hash, Value value)
{
    if (UNLIKELY(!free_entries(dict->table) || !(dict->table->has_hashes || knows_own_hash(key))))
        make_room(vm, dict, key);

    DictTable *table = dict->table;
    if (UNLIKELY(table->has_cells))
        retire_hidden_builtin(vm, dict, key, hash);

    DictEntry *entry = link_entry(table, table->used++, hash);
    gc_store(vm, dict, &entry->key, key);
    gc_store(vm, dict, &entry->value, value);
    dict->len++;
}

void dict_append(Vm *vm, Dict *dict, Value key, Hash hash, Value value)
{
    append(vm, dict, key, hash, value);
}

void dict_delete(Vm *vm, Dict *dict, DictEntry *entry)
{
    DictTable *table = dict->table;
    uint32_t number = (uint32_t)(entry - table->entries);

    if (table->mask) {
        Probe probe = probe_start(table, table_hash_at(table, number));
        while (table->index[probe.position] != (probe.tag | (number + 1)))
            probe_advance(table, &probe);
        table->index[probe.position] = table->mask + 1; /* no entry, but not the end of a probe */
    } else {
        table->tags &= ~(0xffULL << 8 * number);
    }
    gc_drop(vm, dict, entry->key);
    gc_drop(vm, dict, entry->value);
    memset(entry, 0, sizeof *entry);
    dict->len--;
    while (table->first < table->used && !table->entries[table->first].key)
        table->first++;
}

DictEntry *dict_end_entry(const Dict *dict, bool last)
{
    DictTable *table = dict->table;
    uint32_t number = table->used - 1;

    if (!last)
        return &table->entries[table->first];
    while (!table->entries[number].key)
        number--;

    /* The deleted entries at the end can be used again, unless they are someone's cells. */
    if (!table->has_cells)
        table->used = number + 1;
    return &table->entries[number];
}

void dict_move_to_end(Vm *vm, Dict *dict, DictEntry *entry, bool last)
{
    DictTable *table = dict->table;
    Value key = entry->key, value = entry->value;
    size_t number = (size_t)(entry - table->entries);
    Hash hash = table_hash_at(table, number);

    if (entry == dict_end_entry(dict, last))
        return;
    if (last ? !free_entries(table) : !table->first || !table->room || table->has_cells) {
        size_t gap = last ? 0 : dict->len / 2 + 1, before = 0;
        for (size_t earlier = table->first; earlier < number; earlier++)
            before += table->entries[earlier].key != EMPTY;
        rebuild(vm, dict, dict->len + dict->len / 2 + 1 + gap, false, gap);
        table = dict->table;
        number = gap + before;
    }
    dict_delete(vm, dict, &table->entries[number]);
    entry = link_entry(table, last ? table->used++ : --table->first, hash);
    gc_store(vm, dict, &entry->key, key);
    gc_store(vm, dict, &entry->value, value);
    dict->len++;
}

void dict_fill(Vm *vm, Dict *dict, const Dict *source)
{
    const DictTable *from = source->table;
    DictTable *table;

    if (source->len == 0)
        return;
    if (from->capacity <= MAX(2 * source->len, (size_t)SMALL_TABLE) && from->capacity - from->room == source->len) {
        size_t size = dict_table_size(source);
        table = memcpy(heap_payload(vm, size), from, size);
        table->has_cells = table->has_other_builtins = false;
        locate_index(table);
    } else {
        table = table_new(vm, source->len, from->has_hashes);
        copy_entries(table, from);
    }
    replace_table(vm, dict, table);
    dict->len = source->len;
}

void dict_trace(Tracer *tracer, Object *object)
{
    const Dict *dict = (const Dict *)object;
    const DictTable *table = dict->table;

    if (table) {
        trace_pointer(tracer, table);
        trace_values(tracer, (const Value *)(table->entries + table->first), 2 * (size_t)(table->used - table->first));
    }
}

/* ---- The operations of object/dict.h, which also serve the view of an instance ---- */

Dict *dict_new(Vm *vm)
{
    return heap_object(vm, KIND_DICT, sizeof(Dict));
}

Dict *dict_new_sized(Vm *vm, size_t expected)
{
    DictTable *table = expected ? table_new(vm, MAX(expected, (size_t)2), false) : NULL;
    Dict *dict = dict_new(vm);

    gc_init(dict->table, table);
    return dict;
}

void dict_use_table(Vm *vm, Dict *dict)
{
    if (dict->owner)
        instance_use_dictionary(vm, dict->owner);
}

/* Only an exact str can be the name of a slot. For any other key, the view becomes a table. */
static Str *slot_name(Vm *vm, Dict *view, Value key)
{
    if (is_exact_str(key))
        return str_intern(vm, as_str(key));
    dict_use_table(vm, view);
    return NULL;
}

static NOINLINE Value view_get(Vm *vm, Dict *view, Value key)
{
    Str *name = slot_name(vm, view, key);
    return name ? instance_get(vm, view->owner, name) : dict_get(vm, view, key);
}

static NOINLINE void view_set(Vm *vm, Dict *view, Value key, Value value)
{
    Str *name = slot_name(vm, view, key);

    if (name)
        instance_set(vm, view->owner, name, value);
    else
        dict_set(vm, view, key, value);
}

Value dict_get(Vm *vm, Dict *dict, Value key)
{
    if (UNLIKELY(dict->owner))
        return view_get(vm, dict, key);

    const DictEntry *entry = find(vm, dict, key, key_hash(vm, key));
    return entry ? entry->value : EMPTY;
}

Value dict_get_str(Vm *vm, Dict *dict, Str *key)
{
    if (UNLIKELY(dict->owner || !key->hash || key->object.kind != KIND_STR))
        return dict_get(vm, dict, to_value(key));

    const DictEntry *entry = find(vm, dict, to_value(key), (Hash)key->hash);
    return entry ? entry->value : EMPTY;
}

ALWAYS_INLINE void set_hashed(Vm *vm, Dict *dict, Value key, Hash hash, Value value)
{
    DictEntry *entry = find(vm, dict, key, hash);

    if (entry)
        gc_store(vm, dict, &entry->value, value);
    else
        append(vm, dict, key, hash, value);
}

void dict_set_hashed(Vm *vm, Dict *dict, Value key, Hash hash, Value value)
{
    set_hashed(vm, dict, key, hash, value);
}

void dict_set(Vm *vm, Dict *dict, Value key, Value value)
{
    if (UNLIKELY(dict->owner))
        view_set(vm, dict, key, value);
    else
        set_hashed(vm, dict, key, key_hash(vm, key), value);
}

void dict_set_str(Vm *vm, Dict *dict, Str *key, Value value)
{
    dict_set(vm, dict, to_value(key), value);
}

Value dict_set_default(Vm *vm, Dict *dict, Value key, Value value)
{
    Str *name = UNLIKELY(dict->owner) ? slot_name(vm, dict, key) : NULL;

    if (name) {
        Value present = instance_get(vm, dict->owner, name);
        if (!present)
            instance_set(vm, dict->owner, name, value);
        return present ? present : value;
    }

    Hash hash = key_hash(vm, key);
    const DictEntry *entry = dict_find(vm, dict, key, hash);
    if (entry)
        return entry->value;
    dict_append(vm, dict, key, hash, value);
    return value;
}

Value dict_pop(Vm *vm, Dict *dict, Value key)
{
    if (UNLIKELY(dict->owner)) {
        if (is_exact_str(key) && !view_get(vm, dict, key))
            return EMPTY;
        dict_use_table(vm, dict);
    }

    DictEntry *entry = dict_find(vm, dict, key, key_hash(vm, key));
    if (!entry)
        return EMPTY;

    Value value = entry->value;
    dict_delete(vm, dict, entry);
    return value;
}

void dict_clear(Vm *vm, Dict *dict)
{
    dict_use_table(vm, dict);
    gc_drop_all(vm, dict);
    if (dict->table && dict->table->has_cells)
        replace_table(vm, dict, table_new(vm, FIRST_CAPACITY, false));
    else
        gc_init(dict->table, NULL);
    dict->len = 0;
}

Field *dict_cell(Vm *vm, Dict *dict, Str *key)
{
    dict_use_table(vm, dict);

    DictEntry *entry = dict_find(vm, dict, to_value(key), str_hash(vm, key));
    if (!dict->table)
        rebuild(vm, dict, FIRST_CAPACITY, false, 0);
    dict->table->has_cells = true;
    return entry ? &entry->value : NULL;
}

void dict_note_other_builtins(Vm *vm, Dict *globals)
{
    Dict *builtins = vm->roots.builtins;

    if (dict_has_other_builtins(globals))
        return;
    if (globals->table && globals->table->has_cells && builtins->table)
        rebuild(vm, builtins, builtins->table->capacity, false, 0);
    dict_cell(vm, globals, NAME("__builtins__")); /* so that the mark passes from table to table */
    globals->table->has_other_builtins = true;
}

bool dict_has_other_builtins(const Dict *globals)
{
    return globals->table && globals->table->has_other_builtins;
}

bool dict_next(const Dict *dict, size_t *position, Value *key, Value *value)
{
    const DictTable *table = dict->table;

    if (UNLIKELY(dict->owner)) {
        if (*position >= dict_len(dict))
            return false;
        if (key)
            *key = shape_of(dict->owner)->names->items[*position];
        if (value)
            *value = instance_slot(dict->owner, *position);
        ++*position;
        return true;
    }
    for (size_t number = table ? MAX(*position, table->first) : 0; table && number < table->used; number++) {
        if (!table->entries[number].key)
            continue;
        if (key)
            *key = table->entries[number].key;
        if (value)
            *value = table->entries[number].value;
        *position = number + 1;
        return true;
    }
    return false;
}
