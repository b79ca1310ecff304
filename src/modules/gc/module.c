/* gc: Python's view of the collector.
 *
 * The collector is all that frees memory here, so disable() can only put off the full collections, which are the long
 * ones. The thresholds and the debugging flags are only kept, for the programs that save and restore them. */
#include "heap/mortal.h"
#include "modules/gc/gc.h"

enum { DEBUG_STATS = 1, DEBUG_COLLECTABLE = 2, DEBUG_UNCOLLECTABLE = 4, DEBUG_SAVEALL = 32 };

typedef struct GcState {
    bool disabled, collecting;
    int debug, thresholds[GENERATIONS];
    size_t requests[GENERATIONS];           /* calls of collect(), */
    size_t requested_full, requested_minor; /* and the collections that they made */
    size_t frozen;
    Value module;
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

/* Gives how many objects a full collection freed. A callback or a finalizer that collects again does nothing. */
static size_t collect_aloud(Vm *vm, int generation, void (*work)(Vm *vm))
{
    GcState *state = gc_state(vm);
    Cleanup cleanup;

    state->collecting = true;
    cleanup_push(vm, &cleanup, stop_collecting);
    run_callbacks(vm, "start", small_int(generation), 0);

    size_t freed_before = heap_statistics(vm).objects_freed;
    work(vm);

    size_t collected = heap_statistics(vm).objects_freed - freed_before;
    run_callbacks(vm, "stop", small_int(generation), collected);
    cleanup_run(vm, &cleanup);
    return collected;
}

static void collect_on_request(Vm *vm)
{
    HeapStatistics before = heap_statistics(vm);

    gc_collect_above(vm, execution_floor(&vm->run, gc_state(vm)->module));
    gc_state(vm)->requested_full += heap_statistics(vm).full_collections - before.full_collections;
    gc_state(vm)->requested_minor += heap_statistics(vm).minor_collections - before.minor_collections;
}

static Value collect(Vm *vm, Value module, const Arg *arg)
{
    int generation = read_generation(vm, arg[0].value);

    if (gc_state(vm)->collecting)
        return small_int(0);
    gc_state(vm)->requests[generation]++;
    return small_int((int64_t)collect_aloud(vm, generation, collect_on_request));
}

static bool is_listening(Vm *vm)
{
    const GcState *state = gc_state(vm);
    return state->callbacks->len && !state->disabled && !state->collecting;
}

static void hear_collection(Vm *vm, bool is_full, void (*work)(Vm *vm))
{
    if (is_listening(vm))
        collect_aloud(vm, is_full ? GENERATIONS - 1 : 0, work);
}

static const CollectionListener listener = {is_listening, hear_collection};

/* ---- Settings and figures ---- */

static Value set_disabled(Vm *vm, bool disabled)
{
    gc_state(vm)->disabled = disabled;
    heap_shun_full_collections(vm, disabled);
    return NONE;
}

static Value enable(Vm *vm, Value module, const Arg *arg)
{
    return set_disabled(vm, false);
}

static Value disable(Vm *vm, Value module, const Arg *arg)
{
    return set_disabled(vm, true);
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
        generation_statistics(vm, state->requests[0] + totals.minor_collections - state->requested_minor, 0),
        generation_statistics(vm, state->requests[1], 0),
        generation_statistics(vm, state->requests[2] + totals.full_collections - state->requested_full,
                              totals.objects_freed),
    };

    return to_value(list_from_array(vm, generations, GENERATIONS));
}

static Value freeze(Vm *vm, Value module, const Arg *arg)
{
    gc_state(vm)->frozen = heap_freeze(vm, true);
    return NONE;
}

static Value unfreeze(Vm *vm, Value module, const Arg *arg)
{
    gc_state(vm)->frozen = heap_freeze(vm, false);
    return NONE;
}

static Value get_freeze_count(Vm *vm, Value module, const Arg *arg)
{
    return small_int((int64_t)gc_state(vm)->frozen);
}

static void populate(Vm *vm, Module *module)
{
    GcState *state = gc_state(vm);

    if (!state->callbacks)
        *state = (GcState){.thresholds = {2000, 10, 10}, .callbacks = list_new(vm, 0)};
    state->module = to_value(module);
    heap_set_listener(vm, &listener);
    module_add_functions(vm, module, gc_object_functions);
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
    {"disable()", disable, "Put off full collections until memory demands one. Young garbage is still freed."},
    {"enable()", enable, "Undo disable()."},
    {"freeze()", freeze, "Put no new objects among the present ones, so that a fork goes on sharing their memory."},
    {"get_count()", get_count, "(0, the minor collections since the last full one, 0)."},
    {"get_debug()", get_debug, "The flags last given to set_debug."},
    {"get_freeze_count()", get_freeze_count,
     "How many objects there were at the last freeze(), or 0 after unfreeze()."},
    {"get_stats()", get_stats,
     "Figures by generation: minor collections count as the first, full ones as the last, collect(n) as n."},
    {"get_threshold()", get_threshold, "The numbers last given to set_threshold."},
    {"isenabled()", is_enabled, "Whether enable() was called more recently than disable()."},
    {"set_debug(flags: int, /)", set_debug, "Keep the flags for get_debug; they have no other effect."},
    {"set_threshold(threshold0, threshold1 = ?, threshold2 = ?, /)", set_threshold,
     "Keep the numbers for get_threshold; the collector paces itself."},
    {"unfreeze()", unfreeze, "Undo freeze()."},
    {0},
};

const ModuleSpec gc_module = {
    .name = "gc",
    .doc = "Run and look into the garbage collector.",
    .functions = functions,
    .populate = populate,
};
