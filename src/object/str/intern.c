/* The intern table: open addressing over weak slots. The collector leaves a tombstone where a str has died.
 *
 * A new entry goes through the write barrier, so it lives until a full collection, and a minor one need not read the
 * whole table. */
#include "base/utf8.h"
#include "object/bytes.h"
#include "object/str/storage.h"

#define TOMBSTONE NONE

enum { INITIAL_CAPACITY = 1024 };

typedef struct InternTable {
    Object object;
    REF(Field) slots;
    size_t capacity; /* a power of two */
    size_t filled;   /* slots that are not EMPTY */
} InternTable;

typedef struct InternState {
    InternTable *table;
} InternState;

VM_STATE(InternState, intern_state)

static bool holds_str(Value slot)
{
    return slot && slot != TOMBSTONE;
}

static void table_trace(Tracer *tracer, Object *object)
{
    const InternTable *table = (InternTable *)object;

    trace_pointer(tracer, table->slots);
    for (size_t i = 0; i < table->capacity; i++) {
        if (holds_str(table->slots[i]))
            trace_weak(tracer, &table->slots[i], TOMBSTONE);
    }
}

static void table_insert(Vm *vm, InternTable *table, Str *str)
{
    size_t mask = table->capacity - 1, at = str->hash & mask;

    while (holds_str(table->slots[at]))
        at = (at + 1) & mask;
    table->filled += table->slots[at] == EMPTY;
    gc_store(vm, table, &table->slots[at], to_value(str));
}

/* Drops the tombstones, and leaves the table at most a third full. */
static void table_rebuild(Vm *vm, InternTable *table)
{
    size_t live = 0, capacity = INITIAL_CAPACITY, old_capacity = table->capacity;
    Field *old_slots = table->slots;

    for (size_t i = 0; i < old_capacity; i++)
        live += holds_str(old_slots[i]);
    while (capacity < live * 3)
        capacity *= 2;

    Field *slots = heap_payload(vm, capacity * sizeof(Value));
    gc_set(vm, table, slots, slots);
    table->capacity = capacity;
    table->filled = 0;
    for (size_t i = 0; i < old_capacity; i++) {
        if (holds_str(old_slots[i]))
            table_insert(vm, table, as_str(old_slots[i]));
    }
}

/* A type can't be made before its name can be interned, so the table has a shape of its own making. */
void intern_table_create(Vm *vm)
{
    InternState *state = intern_state(vm);
    Shape *shape = heap_object(vm, KIND_SHAPE, sizeof(Shape));

    gc_init(shape->type, CORE_TYPE(vm, OBJECT));
    shape->instance_header = (uint64_t)(uintptr_t)shape << 16 | KIND_OBJECT | KIND_DERIVED;
    shape->trace = table_trace;
    shape->size = shape->slots_offset = sizeof(InternTable);

    state->table = heap_allocate(vm, SPACE_OBJECT, sizeof(InternTable));
    state->table->object.header = ((volatile Shape *)shape)->instance_header; /* keeps the shape alive until now */
    gc_make_inert(state->table);
    table_rebuild(vm, state->table);
}

static Str *table_find(const InternTable *table, const char *text, size_t size, Hash hash)
{
    size_t mask = table->capacity - 1;

    for (size_t at = (size_t)hash & mask; table->slots[at]; at = (at + 1) & mask) {
        if (table->slots[at] == TOMBSTONE)
            continue;
        Str *str = as_str(table->slots[at]);
        if ((Hash)str->hash == hash && str->size == size && memcmp(str->data, text, size) == 0)
            return str;
    }
    return NULL;
}

static Str *table_add(Vm *vm, InternTable *table, Str *str, Hash hash)
{
    if (table->filled * 3 >= table->capacity * 2)
        table_rebuild(vm, table);
    str->hash = (uint64_t)hash;
    str->flags |= STR_INTERNED;
    table_insert(vm, table, str);
    return str;
}

Str *str_intern(Vm *vm, Str *str)
{
    if (str->flags & STR_INTERNED)
        return str;
    InternTable *table = intern_state(vm)->table;
    Hash hash = str_hash(vm, str);
    Str *found = table_find(table, str->data, str->size, hash);
    return found ? found : table_add(vm, table, str_exact(vm, str), hash);
}

Str *str_intern_utf8(Vm *vm, const char *text, size_t size)
{
    InternTable *table = intern_state(vm)->table;
    Hash hash = hash_of_bytes(vm, text, size);
    Str *found = table_find(table, text, size, hash);

    return found ? found : table_add(vm, table, str_from_utf8(vm, text, size), hash);
}

Str *str_intern_static(Vm *vm, const char *text)
{
    Str *name = str_intern_utf8(vm, text, strlen(text));

    static_add(vm, text, name);
    return name;
}
