/* gc: Python's view of the collector.
 *
 * The collector is all that frees memory here, so it runs whatever disable() and set_threshold() say. Those settings
 * are only kept, for the programs that save and restore them. */
#include "heap/inspect.h"
#include "interp/activation.h"
#include "object/audit.h"
#include "object/module.h"
#include "object/object.h"

enum { GENERATIONS = 3, DEBUG_STATS = 1, DEBUG_COLLECTABLE = 2, DEBUG_UNCOLLECTABLE = 4, DEBUG_SAVEALL = 32 };

typedef struct GcState {
    bool disabled, collecting;
    int debug, thresholds[GENERATIONS];
    size_t requests[GENERATIONS]; /* calls of collect(), */
    size_t requested_collections; /* each of which makes one or more full ones */
    List *callbacks;
} GcState;

VM_STATE(GcState, gc_state)

static int read_generation(Vm *vm, Value generation)
{
    int number = to_c_int(vm, generation);

    if (number < 0 || number >= GENERATIONS)
        raise_error(vm, EXC_ValueError, "invalid generation");
    return number;
}

/* Out of line, so that its references are not in the frame that the collection scans. */
static NOINLINE void run_callbacks(Vm *vm, const char *phase, Value generation, size_t collected)
{
    const List *callbacks = gc_state(vm)->callbacks;

    for (size_t index = 0; index < callbacks->len; index++) {
        Dict *info = dict_new(vm);
        Value callback = callbacks->items[index], error = EMPTY;
        dict_set_str(vm, info, NAME("generation"), generation);
        dict_set_str(vm, info, NAME("collected"), small_int((int64_t)collected));
        dict_set_str(vm, info, NAME("uncollectable"), small_int(0));
        if (!try_call(vm, callback, ARGS(to_value(static_name(vm, phase)), to_value(info)), &error))
            report_unraisable(vm, error, NULL, callback);
    }
}

static void stop_collecting(Vm *vm, Cleanup *cleanup)
{
    gc_state(vm)->collecting = false;
}

static Value collect(Vm *vm, Value module, const Arg *arg)
{
    GcState *state = gc_state(vm);
    Value generation = arg[0].value;
    int number = read_generation(vm, generation);
    Cleanup cleanup;

    if (state->collecting)
        return small_int(0);
    state->collecting = true;
    cleanup_push(vm, &cleanup, stop_collecting);
    run_callbacks(vm, "start", generation, 0);

    HeapStatistics before = heap_statistics(vm);
    gc_collect_above(vm, activation_calling(vm, collect));

    size_t collected = heap_statistics(vm).objects_freed - before.objects_freed;
    state->requests[number]++;
    state->requested_collections += heap_statistics(vm).full_collections - before.full_collections;
    run_callbacks(vm, "stop", generation, collected);
    cleanup_run(vm, &cleanup);
    return small_int((int64_t)collected);
}

/* ---- Settings and figures ---- */

static Value enable(Vm *vm, Value module, const Arg *arg)
{
    gc_state(vm)->disabled = false;
    return NONE;
}

static Value disable(Vm *vm, Value module, const Arg *arg)
{
    gc_state(vm)->disabled = true;
    return NONE;
}

static Value is_enabled(Vm *vm, Value module, const Arg *arg)
{
    return bool_value(!gc_state(vm)->disabled);
}

static Value set_debug(Vm *vm, Value module, const Arg *arg)
{
    gc_state(vm)->debug = (int)arg[0].index;
    return NONE;
}

static Value get_debug(Vm *vm, Value module, const Arg *arg)
{
    return small_int(gc_state(vm)->debug);
}

static Value set_threshold(Vm *vm, Value module, const Arg *arg)
{
    for (int index = 0; index < GENERATIONS && arg[index].value; index++)
        gc_state(vm)->thresholds[index] = to_c_int(vm, arg[index].value);
    return NONE;
}

static Value get_threshold(Vm *vm, Value module, const Arg *arg)
{
    const int *thresholds = gc_state(vm)->thresholds;
    return TUPLE(vm, small_int(thresholds[0]), small_int(thresholds[1]), small_int(thresholds[2]));
}

static Value get_count(Vm *vm, Value module, const Arg *arg)
{
    return TUPLE(vm, small_int(0), small_int((int64_t)heap_statistics(vm).minors_since_full), small_int(0));
}

static Value generation_statistics(Vm *vm, size_t collections, size_t collected)
{
    Dict *dict = dict_new(vm);

    dict_set_str(vm, dict, NAME("collections"), small_int((int64_t)collections));
    dict_set_str(vm, dict, NAME("collected"), small_int((int64_t)collected));
    dict_set_str(vm, dict, NAME("uncollectable"), small_int(0));
    return to_value(dict);
}

static Value get_stats(Vm *vm, Value module, const Arg *arg)
{
    const GcState *state = gc_state(vm);
    HeapStatistics totals = heap_statistics(vm);
    Value generations[] = {
        generation_statistics(vm, state->requests[0] + totals.minor_collections, 0),
        generation_statistics(vm, state->requests[1], 0),
        generation_statistics(vm, state->requests[2] + totals.full_collections - state->requested_collections,
                              totals.objects_freed),
    };

    return to_value(list_from_array(vm, generations, GENERATIONS));
}

static Value nothing_to_freeze(Vm *vm, Value module, const Arg *arg)
{
    return NONE;
}

static Value get_freeze_count(Vm *vm, Value module, const Arg *arg)
{
    return small_int(0);
}

/* ---- Objects ---- */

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

/* An instance's overflow attributes count as its own references. */
static void each_referent(Search *search, Object *object, ObjectVisitor *visit)
{
    heap_each_referent(search->vm, object, visit, search);
}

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
    return generation == GENERATIONS - 1 ? run_search(vm, walk_heap, NULL) : to_value(list_new(vm, 0));
}

static Value get_referrers(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "gc.get_referrers", ARGS(to_value(tuple_from_array(vm, arg[0].rest->values, arg[0].rest->count))));
    return run_search(vm, walk_heap, arg[0].rest);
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

static void populate(Vm *vm, Module *module)
{
    GcState *state = gc_state(vm);

    if (!state->callbacks)
        *state = (GcState){.thresholds = {2000, 10, 10}, .callbacks = list_new(vm, 0)};
    module_add(vm, module, "callbacks", to_value(state->callbacks));
    module_add(vm, module, "garbage", to_value(list_new(vm, 0)));
    module_add_int(vm, module, "DEBUG_STATS", DEBUG_STATS);
    module_add_int(vm, module, "DEBUG_COLLECTABLE", DEBUG_COLLECTABLE);
    module_add_int(vm, module, "DEBUG_UNCOLLECTABLE", DEBUG_UNCOLLECTABLE);
    module_add_int(vm, module, "DEBUG_SAVEALL", DEBUG_SAVEALL);
    module_add_int(vm, module, "DEBUG_LEAK", DEBUG_COLLECTABLE | DEBUG_UNCOLLECTABLE | DEBUG_SAVEALL);
}

static const Method functions[] = {
    {"collect(generation = 2)", collect, "Collect everything and run the finalizers. Return how many objects died."},
    {"disable()", disable, "Make isenabled() false. Collection goes on, as nothing else frees memory."},
    {"enable()", enable, "Make isenabled() true."},
    {"freeze()", nothing_to_freeze, "Do nothing: there is no permanent generation."},
    {"get_count()", get_count, "(0, the minor collections since the last full one, 0)."},
    {"get_debug()", get_debug, "The flags last given to set_debug."},
    {"get_freeze_count()", get_freeze_count, "Zero: there is no permanent generation."},
    {"get_objects(generation = None)", get_objects, "A list of the live containers."},
    {"get_referents(*objs)", get_referents, "The objects that these refer to directly."},
    {"get_referrers(*objs)", get_referrers, "The containers that refer directly to any of these."},
    {"get_stats()", get_stats,
     "Figures by generation: minor collections count as the first, full ones as the last, collect(n) as n."},
    {"get_threshold()", get_threshold, "The numbers last given to set_threshold."},
    {"is_finalized(obj, /)", is_finalized, "Whether the object's __del__ has been called."},
    {"is_tracked(obj, /)", is_tracked, "Whether the object can refer to others."},
    {"isenabled()", is_enabled, "Whether enable() was called more recently than disable()."},
    {"set_debug(flags: int, /)", set_debug, "Keep the flags for get_debug; they have no other effect."},
    {"set_threshold(threshold0, threshold1 = ?, threshold2 = ?, /)", set_threshold,
     "Keep the numbers for get_threshold; the collector paces itself."},
    {"unfreeze()", nothing_to_freeze, "Do nothing: there is no permanent generation."},
    {0},
};

const ModuleSpec gc_module = {
    .name = "gc",
    .doc = "Run and look into the garbage collector.",
    .functions = functions,
    .populate = populate,
};
