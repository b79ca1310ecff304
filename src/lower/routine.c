/* Routines as heap objects: their sites, their copies for other globals, and what their caches keep alive.
 *
 * Constants and names in the instructions belong to the code object, which the routine keeps. */
#include "lower/routine.h"

Field cold_cell = EMPTY;

#define FOR_EACH_INSTRUCTION(pc, routine)                                                                       \
    for (const Instruction *pc = (routine)->instructions; pc < (routine)->instructions + (routine)->word_count; \
         pc = instruction_after(pc, (ptrdiff_t)instruction_size(routine_opcode(routine, pc), pc)))

static GlobalCache *global_cache_of(Opcode op, const Instruction *pc)
{
    bool has_one = (op >= OP_GET_GLOBAL && op <= OP_SET_NAME) || op == OP_MAKE_FUNCTION;
    return has_one ? EXTENSION(pc, GlobalCache) : NULL;
}

const Site *routine_site(const Routine *routine, const Instruction *pc)
{
    size_t position = (size_t)(pc - routine->instructions);
    const Site *site = routine->sites;

    for (size_t count = routine->site_count; count > 1; count -= count / 2) {
        if (site[count / 2].position <= position)
            site += count / 2;
    }
    return site;
}

static Routine *routine_copy(Vm *vm, const Routine *original, Dict *globals)
{
    size_t size = routine_size(original->word_count, original->site_count);
    Routine *copy = object_new_sized(vm, shape_of(original)->type, size);

    memcpy((char *)copy + sizeof(Object), (const char *)original + sizeof(Object), size - sizeof(Object));
    gc_init(copy->globals, globals);
    gc_init(copy->twin, NULL);
    routine_lift_all_traps(copy);
    FOR_EACH_INSTRUCTION(pc, copy)
    {
        GlobalCache *cache = global_cache_of(pc->op, pc);
        if (cache)
            cache->cell = &cold_cell;
    }
    return copy;
}

Routine *routine_for(Vm *vm, Code *code, Dict *globals)
{
    Routine *routine = code->routine;

    if (routine && routine->globals == globals)
        return routine;
    routine = routine ? routine_copy(vm, routine, globals) : routine_lower(vm, code, globals, LOWERING_PLAIN);
    gc_set(vm, code, routine, routine);
    return routine;
}

/* A cache must not keep a module alive. The module keeps the slot, unless that has been emptied for good. */
static void module_cache_trace(Tracer *tracer, AttributeCache *cache)
{
    if (!cache->module)
        return;
    trace_weak(tracer, &cache->module, EMPTY);
    if (!*cache->first.slot)
        trace_pointer(tracer, cache->first.slot);
}

static void routine_trace(Tracer *tracer, Object *object)
{
    Routine *routine = (Routine *)object;

    trace_weak(tracer, (Field *)&routine->globals, EMPTY);
    if (routine->replacement || !trace_wants_caches(tracer)) /* A retired routine's are never read again. */
        return;
    FOR_EACH_INSTRUCTION(pc, routine)
    {
        Opcode op = routine_opcode(routine, pc);
        const GlobalCache *cache = global_cache_of(op, pc);

        if (cache && cache->cell != &cold_cell) {
            trace_pointer(tracer, cache->cell);
        } else if (op == OP_GET_ATTR_MODULE || op == OP_GET_METHOD_MODULE) {
            module_cache_trace(tracer, EXTENSION(pc, AttributeCache));
        } else if (op == OP_CALL_LISTED) {
            trace_pointer(tracer, EXTENSION(pc, KeywordCache)->code);
        }
    }
}

const TypeSpec routine_spec = {
    .name = "routine",
    .size = sizeof(Routine),
    .flags = TYPE_VARIABLE_SIZE | TYPE_INTERNAL,
    .traced = TRACED(Routine, code, replacement),
    .trace = routine_trace,
};
