/* The functions of gc that list objects and their references. */
#include "modules/gc/gc.h"
#include "object/audit.h"

/* The heap also holds the VM's own structures, and tuples that are still being filled. */
static bool is_internal(Value value)
{
    return !value || (is_object(value) && (shape_of(value)->type->flags & TYPE_INTERNAL));
}

static bool is_visible(const Object *object)
{
    Value value = to_value(object);

    for (size_t index = 0; is_tuple(value) && index < as_tuple(value)->len; index++)
        if (is_internal(as_tuple(value)->items[index]))
            return false;
    for (size_t index = 0; is_list(value) && index < as_list(value)->len; index++)
        if (is_internal(as_list(value)->items[index]))
            return false;
    return !is_internal(value);
}

static bool is_container(Value value)
{
    if (!is_object(value))
        return false;
    if (is_type(value))
        return as_type(value)->flags & TYPE_IS_CLASS;
    if (shape_of(value)->type->flags & TYPE_IS_CLASS)
        return true;
    return !is_int(value) && !is_float(value) && !is_complex(value) && !is_str(value) && !has_kind(value, KIND_BYTES) &&
           !has_kind(value, KIND_BYTEARRAY) && !has_exact_kind(value, KIND_OBJECT) && !has_kind(value, KIND_RANGE) &&
           !has_kind(value, KIND_CODE);
}

/* A visitor can't allocate, so a search that finds more than its list holds is made again with a longer one. */
typedef struct Search {
    Vm *vm;
    const Args *subjects;
    List *found;
    size_t count;
    bool refers;
} Search;

static void add_found(Search *search, Object *object)
{
    if (object != &search->found->object && is_visible(object) && search->count++ < search->found->capacity)
        list_append(search->vm, search->found, to_value(object));
}

static Value run_search(Vm *vm, void (*walk)(Search *search), const Args *subjects)
{
    Search search = {.vm = vm, .subjects = subjects, .found = list_new(vm, 16)};

    for (walk(&search); search.count > search.found->len; walk(&search)) {
        search.found->len = 0;
        list_reserve(vm, search.found, search.count + 16);
        search.count = 0;
    }
    return to_value(search.found);
}

/* An instance refers to its class through its shape, which is the collector's own business. */
static void each_referent(Search *search, Object *object, ObjectVisitor *visit)
{
    Type *type = shape_of(object)->type;

    each_public_referent(search->vm, object, visit, search);
    if (type->flags & TYPE_IS_CLASS)
        visit(&type->object, search);
}

/* An instance's overflow attributes count as its own references. */
static void add_referent(Object *object, void *search)
{
    if (object->kind == KIND_ATTRIBUTES)
        each_referent(search, object, add_referent);
    else
        add_found(search, object);
}

static void match_referent(Object *object, void *data)
{
    Search *search = data;

    if (object->kind == KIND_ATTRIBUTES)
        each_referent(search, object, match_referent);
    for (size_t index = 0; index < search->subjects->count; index++)
        search->refers |= search->subjects->values[index] == to_value(object);
}

static void add_container(Object *object, void *data)
{
    Search *search = data;

    if (!is_visible(object) || !is_container(to_value(object)))
        return;
    search->refers = !search->subjects;
    if (search->subjects)
        each_referent(search, object, match_referent);
    if (search->refers)
        add_found(search, object);
}

static void walk_heap(Search *search)
{
    heap_each_object(search->vm, add_container, search);
}

static Value search_heap(Vm *vm, const Args *subjects)
{
    Value found = run_search(vm, walk_heap, subjects);

    remove_private_containers(vm, as_list(found));
    return found;
}

static void walk_referents(Search *search)
{
    each_referent(search, as_object(search->subjects->values[0]), add_referent);
}

/* The collector knows nothing of small numbers and None, but the plain containers can list theirs. */
static void add_referents_of(Vm *vm, List *found, Value subject)
{
    Value key, value;

    if (is_exact_list(subject) || is_exact_tuple(subject) || has_exact_kind(subject, KIND_SET) ||
        has_exact_kind(subject, KIND_FROZENSET)) {
        list_extend(vm, found, subject);
    } else if (is_exact_dict(subject)) {
        for (size_t position = 0; dict_next(as_dict(subject), &position, &key, &value);)
            list_extend(vm, found, TUPLE(vm, key, value));
    } else if (is_container(subject)) {
        list_extend(vm, found, run_search(vm, walk_referents, ARGS(subject)));
    }
}

/* Finding the objects takes a full collection, after which all of them are old. */
static Value get_objects(Vm *vm, Value module, const Arg *arg)
{
    ptrdiff_t generation = arg[0].value == NONE ? GENERATIONS - 1 : to_ptrdiff(vm, arg[0].value);

    audit(vm, "gc.get_objects", ARGS(arg[0].value == NONE ? small_int(-1) : arg[0].value));
    if (generation < 0)
        raise_error(vm, EXC_ValueError, "generation parameter cannot be negative");
    if (generation >= GENERATIONS)
        raise_error(vm, EXC_ValueError,
                    "generation parameter must be less than the number of available generations (%d)", GENERATIONS);
    return generation == GENERATIONS - 1 ? search_heap(vm, NULL) : to_value(list_new(vm, 0));
}

static Value get_referrers(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "gc.get_referrers", ARGS(to_value(tuple_from_array(vm, arg[0].rest->values, arg[0].rest->count))));
    return search_heap(vm, arg[0].rest);
}

static Value get_referents(Vm *vm, Value module, const Arg *arg)
{
    List *found = list_new(vm, 0);

    audit(vm, "gc.get_referents", ARGS(to_value(tuple_from_array(vm, arg[0].rest->values, arg[0].rest->count))));
    for (size_t index = 0; index < arg[0].rest->count; index++)
        add_referents_of(vm, found, arg[0].rest->values[index]);
    return to_value(found);
}

static Value is_tracked(Vm *vm, Value module, const Arg *arg)
{
    return bool_value(is_container(arg[0].value));
}

static Value is_finalized(Vm *vm, Value module, const Arg *arg)
{
    Value value = arg[0].value;
    return bool_value(is_object(value) && (shape_of(value)->flags & SHAPE_FINALIZES) &&
                      !(as_object(value)->gc_flags & GC_FINALIZABLE));
}

const Method gc_object_functions[] = {
    {"get_objects(generation = None)", get_objects, "A list of the live containers."},
    {"get_referents(*objs)", get_referents, "The objects that these refer to directly."},
    {"get_referrers(*objs)", get_referrers, "The containers that refer directly to any of these."},
    {"is_finalized(obj, /)", is_finalized, "Whether the object's __del__ has been called."},
    {"is_tracked(obj, /)", is_tracked, "Whether the object can refer to others."},
    {0},
};
