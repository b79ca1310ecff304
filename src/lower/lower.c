/* Lowering from end to end: decode, verify, translate each block that can be reached, and build the routine. */
#include "lower/translate.h"

#include "bytecode/disassembly.h"
#include "heap/inspect.h"
#include "object/object.h"

static bool uses_namespace(const Step *step)
{
    switch (step->opcode) {
    case BC_LOAD_NAME:
    case BC_STORE_NAME:
    case BC_DELETE_NAME:
    case BC_LOAD_LOCALS:
    case BC_SETUP_ANNOTATIONS:
        return true;
    default:
        return false;
    }
}

/* Finds which of the special registers the code needs, and numbers them. */
static void plan_registers(Emitter *emitter)
{
    const Flow *flow = emitter->flow;

    emitter->has_namespace = !(flow->code->flags & CODE_OPTIMIZED);
    for (const Step *step = flow->steps.items; step < flow->steps.items + flow->steps.len; step++) {
        emitter->has_namespace |= uses_namespace(step);
        emitter->handles |= step->opcode == BC_PUSH_EXC_INFO || step->opcode == BC_POP_EXCEPT;
        /* What is thrown in at a yield comes from C, which is ready to catch. */
        emitter->catches |= step->handler != NO_HANDLER && step->opcode != BC_YIELD_VALUE;
    }
    emitter->namespace = flow->variable_count;
    emitter->handling = emitter->namespace + emitter->has_namespace;
    emitter->fixed_count = emitter->handling + 2 * emitter->handles;
    emitter->register_count = emitter->fixed_count;

    /* A generator's frame can't grow, so it has from the start the room that tracing would need. */
    if (flow->code->flags & CODE_SUSPENDS)
        emitter->register_count += flow->stack_size + 1;
}

static void allocate_tables(Emitter *emitter)
{
    Vm *vm = emitter->vm;
    const Flow *flow = emitter->flow;
    size_t slots = (size_t)flow->max_depth + 2; /* a translation may push an operand of its own */

    emitter->stack = heap_payload(vm, slots * sizeof(Operand));
    emitter->uses = heap_payload(vm, (emitter->fixed_count + 2 * slots + 1) * sizeof(int));
    emitter->loaded_as = heap_payload(vm, (emitter->fixed_count + 2 * slots + 1) * sizeof(Str *));
    emitter->facts = facts_new(flow, slots);
    emitter->position_of = heap_payload(vm, flow->steps.len * sizeof(uint32_t));
}

static bool only_loads(const Step *step)
{
    return step->opcode == BC_LOAD_CONST || step->opcode == BC_LOAD_FAST || step->opcode == BC_PUSH_NULL ||
           step->opcode == BC_NOP || step->opcode == BC_COPY || step->opcode == BC_SWAP;
}

/* Translates from a target up to the next, and gives the step after the last one taken. */
static const Step *translate_block(Emitter *emitter, const Step *first)
{
    const Flow *flow = emitter->flow;

    stack_reset(emitter, first->entry.depth);
    facts_enter(flow, &emitter->facts, first);
    emitter->position_of[first - flow->steps.items] = emitter->words.len;

    emitter->last_effect = first->offset;
    for (emitter->step = first;; take_step(emitter)) {
        emitter->site_step = emitter->step;
        if (flow->lowering != LOWERING_PLAIN)
            mark_step(emitter);
        if (emitter->step->handler != NO_HANDLER)
            stack_settle(emitter, flow->handlers.items[emitter->step->handler].depth);
        emitter->taken = emitter->live;
        translate_step(emitter);
        if (!only_loads(emitter->step))
            emitter->last_effect = emitter->step->offset;
        if (!step_falls_through(emitter->step))
            break;
        if (emitter->step[1].is_target) {
            stack_settle(emitter, emitter->depth);
            break;
        }
    }
    return emitter->step + 1;
}

static void translate_all(Emitter *emitter)
{
    const Flow *flow = emitter->flow;
    const Step *step = flow->steps.items, *end = step + flow->steps.len;
    Step start = {.handler = NO_HANDLER};

    emitter->site_step = &start;
    if (!(flow->code->flags & CODE_SUSPENDS))
        emit_arm(emitter, false);
    while (step < end)
        step = step->entry.of ? translate_block(emitter, step) : step + 1;

    for (const Patch *patch = emitter->patches.items; patch < emitter->patches.items + emitter->patches.len; patch++) {
        int64_t words = (int64_t)emitter->position_of[patch->target] - patch->position;
        EXTENSION(&emitter->words.items[patch->position], Branch)->distance =
            (int32_t)(words * (int)sizeof(Instruction));
    }
}

static const Handler *build_handlers(const Emitter *emitter)
{
    const Flow *flow = emitter->flow;
    Handler *handlers = flow->handlers.len ? heap_payload(emitter->vm, flow->handlers.len * sizeof(Handler)) : NULL;

    for (size_t i = 0; i < flow->handlers.len; i++) {
        const FlowHandler *handler = &flow->handlers.items[i];
        handlers[i] = (Handler){emitter->position_of[handler->target], flow->steps.items[handler->target].offset,
                                handler->depth, handler->wants_site};
    }
    return handlers;
}

static void *copy_to_payload(Vm *vm, const void *items, size_t size)
{
    return size ? memcpy(heap_payload(vm, size), items, size) : NULL;
}

#define VECTOR_TO_PAYLOAD(vm, vector) copy_to_payload(vm, (vector).items, (vector).len * sizeof *(vector).items)

static Routine *build_routine(const Emitter *emitter, Dict *globals)
{
    Vm *vm = emitter->vm;
    Code *code = emitter->flow->code;
    size_t code_size = emitter->words.len * sizeof(Instruction);
    const Site *sites = VECTOR_TO_PAYLOAD(vm, emitter->sites);
    const Boundary *boundaries = VECTOR_TO_PAYLOAD(vm, emitter->boundaries);
    const Operand *slots = VECTOR_TO_PAYLOAD(vm, emitter->slots);
    const Handler *handlers = build_handlers(emitter);
    Routine *routine =
        object_new_sized(vm, type_from_spec(vm, &routine_spec), routine_size(emitter->words.len, emitter->sites.len));
    bool is_simple = code_parameter_count(code) == code->argument_count && !emitter->has_namespace;

    gc_init(routine->code, code);
    gc_init(routine->globals, globals);
    gc_init(routine->made_constants, emitter->flow->made_constants);
    gc_init(routine->sites, sites);
    gc_init(routine->handlers, handlers);
    gc_init(routine->boundaries, boundaries);
    gc_init(routine->slots, slots);
    routine->boundary_count = emitter->boundaries.len;
    routine->site_count = emitter->sites.len;
    routine->word_count = emitter->words.len;
    routine->simple_count = is_simple ? code->argument_count : NO_SIMPLE_CALL;
    routine->fixed_count = emitter->fixed_count;
    routine->register_count = emitter->register_count;
    routine->frame_size = sizeof(Frame) + emitter->register_count * sizeof(Value);
    routine->namespace = emitter->namespace;
    routine->handling = emitter->handling;
    routine->has_namespace = emitter->has_namespace;
    routine->handles = emitter->handles;
    routine->catches = emitter->catches;
    routine->lowering = emitter->flow->lowering;
    memcpy(routine->instructions, emitter->words.items, code_size);
    return routine;
}

/* ---- Working memory ----
 *
 * Importing a program lowers thousands of small functions, so the long arrays pass from one lowering to the next. They
 * are hidden from the collector, which would have to read them whenever it looks at the roots, and so they last only
 * until its next collection. */

enum { LONGEST_KEPT = 64 * 1024 }; /* bytes */

typedef struct Spare {
    uintptr_t hidden; /* the complement of the address of the items, which are zeroed */
    size_t capacity;
} Spare;

typedef struct Spares {
    Spare steps, words, sites;
    size_t collections; /* how many there had been when they were put here */
} Spares;

VM_STATE(Spares, spares)

static size_t collection_count(Vm *vm)
{
    return heap_statistics(vm).minor_collections + heap_statistics(vm).full_collections;
}

static Spare make_spare(void *items, size_t len, size_t capacity, size_t item_size)
{
    if (!items || capacity * item_size > LONGEST_KEPT)
        return (Spare){0};
    return (Spare){~(uintptr_t)memset(items, 0, MIN(len + 1, capacity) * item_size), capacity};
}

#define TAKE_SPARE(vector, spare)                                                                              \
    ((vector).items = (spare).capacity ? (void *)~(spare).hidden : NULL, (vector).capacity = (spare).capacity, \
     (spare) = (Spare){0})
#define MAKE_SPARE(vector) make_spare((vector).items, (vector).len, (vector).capacity, sizeof *(vector).items)

Routine *routine_lower(Vm *vm, Code *code, Dict *globals, Lowering lowering)
{
    Flow flow = {.vm = vm, .code = code, .lowering = lowering};
    Emitter emitter = {.vm = vm, .flow = &flow, .lines.line = code->first_line};
    Spares *spare = spares(vm);

    code_load(vm, code);
    if (spare->collections != collection_count(vm))
        *spare = (Spares){0};
    TAKE_SPARE(flow.steps, spare->steps);
    TAKE_SPARE(emitter.words, spare->words);
    TAKE_SPARE(emitter.sites, spare->sites);
    flow_decode(&flow);
    flow_verify(&flow);
    plan_registers(&emitter);
    allocate_tables(&emitter);

    int planned = emitter.register_count;
    translate_all(&emitter);
    if (lowering == LOWERING_TRACED && code->flags & CODE_SUSPENDS && emitter.register_count > planned)
        flow_refuse(&flow, 0, "the stack is too small to trace");
    if (emitter.words.len > INT32_MAX / sizeof(Instruction))
        flow_refuse(&flow, 0, "the code is too long");

    Routine *routine = build_routine(&emitter, globals);
    *spare =
        (Spares){MAKE_SPARE(flow.steps), MAKE_SPARE(emitter.words), MAKE_SPARE(emitter.sites), collection_count(vm)};
    return routine;
}

void code_verify(Vm *vm, Code *code)
{
    routine_lower(vm, code, NULL, LOWERING_PLAIN);
    routine_lower(vm, code, NULL, LOWERING_TRACED);
}

void code_verify_all(Vm *vm, Code *code)
{
    Numbering all = code_number_descendants(vm, code);

    for (size_t i = 0; i < all.len; i++)
        code_verify(vm, as_code(all.values[i]));
}
