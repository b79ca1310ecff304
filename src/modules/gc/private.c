/* Telling the containers that a program can reach from those that only native code holds. */
#include "heap/pointers.h"
#include "interp/frame.h"
#include "lower/routine.h"
#include "modules/gc/gc.h"

#include <stdlib.h>

bool is_plain_container(Value value)
{
    return is_exact_list(value) || is_exact_tuple(value) || is_exact_dict(value) || has_exact_kind(value, KIND_SET);
}

/* The core types, frames, sequences and mappings hold nothing that they would not hand out. */
static bool shows_its_fields(const Object *object)
{
    const Type *type = shape_of(object)->type;

    if (type->flags & TYPE_INTERNAL)
        return object->kind == KIND_ATTRIBUTES;
    return (object->kind & ~KIND_DERIVED) != KIND_OBJECT || type->spec == &frame_spec ||
           type->flags & (TYPE_MATCHES_SEQUENCE | TYPE_MATCHES_MAPPING);
}

typedef struct Filter {
    ObjectVisitor *visit;
    void *data;
    bool wants_containers;
} Filter;

static void visit_if_wanted(Object *object, void *data)
{
    const Filter *filter = data;

    if (is_plain_container(to_value(object)) == filter->wants_containers)
        filter->visit(object, filter->data);
}

void each_public_referent(Vm *vm, Object *object, ObjectVisitor *visit, void *data)
{
    if (shows_its_fields(object))
        return heap_each_referent(vm, object, visit, data);
    heap_each_referent(vm, object, visit_if_wanted, &(Filter){visit, data, false});
    heap_each_in_slots(vm, object, visit_if_wanted, &(Filter){visit, data, true});
}

/* The plain containers that have been reached, and those among them that have yet to be looked into. */
typedef struct Reach {
    Vm *vm;
    PointerTable containers;
    Pointers pending;
    bool has_failed;
} Reach;

static void reach_container(Object *object, void *data)
{
    Reach *reach = data;

    if (is_plain_container(to_value(object)) && !pointer_table_get(&reach->containers, object))
        reach->has_failed |=
            !pointer_table_set(&reach->containers, object, object) || !pointers_push(&reach->pending, object);
}

static void reach_from_object(Object *object, void *reach)
{
    if (!is_plain_container(to_value(object)))
        each_public_referent(((Reach *)reach)->vm, object, reach_container, reach);
}

static void reach_from_variables(Reach *reach, const Frame *frame)
{
    for (; frame; frame = frame->caller)
        for (size_t number = 0; number < frame->routine->fixed_count; number++)
            if (frame->registers[number] && is_object(frame->registers[number]))
                reach_container(as_object(frame->registers[number]), reach);
}

void remove_private_containers(Vm *vm, List *found)
{
    Reach reach = {vm};
    size_t kept = 0;

    heap_each_object(vm, reach_from_object, &reach);
    for (const Thread *thread = vm->threads; thread; thread = thread->next)
        reach_from_variables(&reach, thread == vm->thread ? vm->run.frame : thread->parked.frame);
    while (reach.pending.len && !reach.has_failed)
        heap_each_referent(vm, reach.pending.items[--reach.pending.len], reach_container, &reach);
    gc_drop_all(vm, found);
    for (size_t index = 0; index < found->len; index++)
        if (!is_plain_container(found->items[index]) || pointer_table_get(&reach.containers, found->items[index]))
            gc_store(vm, found, &found->items[kept++], found->items[index]);
    found->len = kept;
    pointer_table_free(&reach.containers);
    free(reach.pending.items);
    if (reach.has_failed)
        raise_no_memory(vm);
}
