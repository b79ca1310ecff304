/* Builds a flow graph, and simplifies each instruction against those just before it in its block. */
#include "compiler/flow/graph.h"

#include "object/object.h"
#include "object/set.h"

/* ---- Blocks ---- */

Block *graph_label(FlowGraph *graph)
{
    return arena_allocate(&graph->compilation->arena, sizeof(Block));
}

void graph_start(FlowGraph *graph, Compilation *compilation)
{
    *graph = (FlowGraph){.vm = compilation->vm, .compilation = compilation, .is_reachable = true};
    graph->entry = graph->last = graph_label(graph);
}

Block *block_insert_after(FlowGraph *graph, Block *block)
{
    Block *added = graph_label(graph);

    added->next = block->next;
    return block->next = added;
}

void block_append(FlowGraph *graph, Block *block, Operation operation)
{
    size_t end = graph->operations.len;

    if (block->first + block->count != end) {
        for (size_t i = 0; i < block->count; i++)
            vector_push(graph->vm, &graph->operations, graph->operations.items[block->first + i]);
        block->first = end;
    }
    vector_push(graph->vm, &graph->operations, operation);
    block->count++;
}

static void set_depth(FlowGraph *graph, int depth)
{
    assert(depth >= 0);
    graph->depth = depth;
    graph->max_depth = MAX(graph->max_depth, depth);
}

static void note_arrival(Block *label, int depth, Block *handler)
{
    assert(!label->predecessors || (label->depth == depth && label->handler == handler));
    label->depth = depth;
    label->handler = handler;
    label->predecessors++;
}

void graph_place_loop(FlowGraph *graph, Block *label)
{
    if (graph->is_reachable)
        note_arrival(label, graph->depth, graph->handler);
    if (!label->predecessors)
        return;
    graph->last = graph->last->next = label;
    graph->is_reachable = true;
    graph->needs_block = false;
    graph->handler = label->handler;
    set_depth(graph, label->depth);
}

void graph_place(FlowGraph *graph, Block *label)
{
    if (label->predecessors)
        graph_place_loop(graph, label);
}

static void append(FlowGraph *graph, SourceSpan span, int opcode, int argument, Block *target)
{
    if (graph->needs_block)
        graph->last = block_insert_after(graph, graph->last);
    graph->needs_block = false;
    block_append(graph, graph->last, (Operation){opcode, argument, target, graph->handler, span});
}

/* ---- Constants ---- */

static bool looks_like_name(const Str *str)
{
    for (size_t i = 0; i < str->size; i++) {
        int byte = (uint8_t)str->data[i], letter = byte | 0x20;

        if (!(letter >= 'a' && letter <= 'z') && !(byte >= '0' && byte <= '9') && byte != '_')
            return false;
    }
    return true;
}

static Value shared_constant(Compilation *compilation, Value value);

static Value with_shared_items(Compilation *compilation, Value collection)
{
    Vm *vm = compilation->vm;
    const Tuple *items = tuple_from_iterable(vm, collection);
    Tuple *shared = tuple_new(vm, items->len);

    if (items->len == 0)
        return collection;
    stack_check(vm);
    for (size_t i = 0; i < items->len; i++)
        tuple_set(vm, shared, i, shared_constant(compilation, items->items[i]));
    return is_tuple(collection) ? to_value(shared) : to_value(frozenset_new(vm, to_value(shared)));
}

/* Equal constants become one object throughout the module, and those that may name an attribute are interned. */
static Value shared_constant(Compilation *compilation, Value value)
{
    Vm *vm = compilation->vm;

    if (!is_object(value) || is_code(value))
        return value;
    if (is_exact_str(value) && ((as_str(value)->flags & STR_INTERNED) || looks_like_name(as_str(value))))
        return to_value(str_intern(vm, as_str(value)));
    if (is_exact_tuple(value) || has_exact_kind(value, KIND_FROZENSET))
        value = with_shared_items(compilation, value);
    int number = numbering_add(vm, &compilation->constants, value);
    return compilation->constants.values[number];
}

int graph_constant(FlowGraph *graph, Value value)
{
    return numbering_add(graph->vm, &graph->constants, shared_constant(graph->compilation, value));
}

/* ---- Instructions ---- */

/* The instruction `back` places from the end of the open block, or NULL. */
static Operation *recent(const FlowGraph *graph, size_t back)
{
    const Block *block = graph->last;
    return !graph->needs_block && back < block->count ? &block_operations(graph, block)[block->count - 1 - back] : NULL;
}

static bool is_opcode(const Operation *operation, int opcode)
{
    return operation && operation->opcode == opcode;
}

/* The constant that a recent instruction pushed, or EMPTY. */
static Value recent_constant(const FlowGraph *graph, size_t back)
{
    const Operation *operation = recent(graph, back);

    if (is_opcode(operation, BC_COPY) && operation->argument == 1)
        operation = recent(graph, back + 1);
    return is_opcode(operation, BC_LOAD_CONST) ? graph->constants.values[operation->argument] : EMPTY;
}

static void load_instead(FlowGraph *graph, Operation *operation, Value constant)
{
    size_t known = graph->constants.len;

    operation->opcode = BC_LOAD_CONST;
    operation->argument = graph_constant(graph, constant);
    if (graph->constants.len > known)
        vector_push(graph->vm, &graph->folded, operation->argument);
}

static void fold_tuple(FlowGraph *graph, Operation *operation)
{
    size_t count = (size_t)operation->argument;

    for (size_t i = 0; i < count; i++)
        if (!is_opcode(recent(graph, i), BC_LOAD_CONST))
            return;
    Tuple *tuple = tuple_new(graph->vm, count);
    for (size_t i = 0; i < count; i++) {
        tuple_set(graph->vm, tuple, count - 1 - i, recent_constant(graph, i));
        operation_clear(recent(graph, i));
    }
    load_instead(graph, operation, to_value(tuple));
}

/* Makes `operation` do the work of the instruction before it. */
static void absorb(Operation *operation, Operation *previous, int opcode, int argument)
{
    operation_clear(previous);
    operation->opcode = opcode;
    operation->argument = argument;
}

static void simplify_truth(FlowGraph *graph, Operation *operation, Operation *previous)
{
    Value constant = recent_constant(graph, 0);
    int opcode = previous->opcode;

    if (constant) {
        operation_clear(previous);
        load_instead(graph, operation, bool_value(value_truth(graph->vm, constant)));
    } else if (opcode == BC_COMPARE_OP) {
        absorb(operation, previous, opcode, previous->argument | COMPARE_GIVES_BOOL);
    } else if (opcode == BC_IS_OP || opcode == BC_CONTAINS_OP || opcode == BC_UNARY_NOT || opcode == BC_TO_BOOL) {
        absorb(operation, previous, opcode, previous->argument);
    }
}

static void simplify(FlowGraph *graph, Operation *operation)
{
    Operation *previous = recent(graph, 0);

    if (operation->opcode == BC_BUILD_TUPLE)
        fold_tuple(graph, operation);
    if (!previous)
        return;
    if (operation->opcode == BC_TO_BOOL) {
        simplify_truth(graph, operation, previous);
    } else if (operation->opcode == BC_RETURN_VALUE && previous->opcode == BC_LOAD_CONST) {
        absorb(operation, previous, BC_RETURN_CONST, previous->argument);
    } else if (operation->opcode == BC_PUSH_NULL && previous->opcode == BC_LOAD_GLOBAL && !(previous->argument & 1)) {
        previous->argument |= 1;
        operation_clear(operation);
    } else if (operation->opcode == BC_UNPACK_SEQUENCE && previous->opcode == BC_BUILD_TUPLE &&
               operation->argument == previous->argument && operation->argument <= 3) {
        absorb(operation, previous, operation->argument > 1 ? BC_SWAP : BC_NOP, operation->argument);
    }
}

static int stack_effect(int opcode, int argument)
{
    if (opcode < PSEUDO_JUMP)
        return bytecode_stack_effect(opcode, argument);
    return (opcode == PSEUDO_LOAD_CLOSURE) - (opcode == PSEUDO_RESTORE_FAST);
}

void graph_emit(FlowGraph *graph, SourceSpan span, int opcode, int argument)
{
    Operation operation = {opcode, argument};

    if (!graph->is_reachable)
        return;
    set_depth(graph, graph->depth + stack_effect(opcode, argument));
    simplify(graph, &operation);
    append(graph, span, operation.opcode, operation.argument, NULL);
    graph->is_reachable = !is_exit(opcode);
}

/* Gives the jump that is left of a test of truth: NOP if it is never taken. */
static int simplify_branch(FlowGraph *graph, int opcode)
{
    bool when = opcode == BC_POP_JUMP_IF_TRUE;
    Value constant = recent_constant(graph, 0);
    Operation *test = recent(graph, 0);

    if (constant) {
        operation_clear(test);
        return value_truth(graph->vm, constant) == when ? PSEUDO_JUMP : BC_NOP;
    }
    size_t operand = is_opcode(recent(graph, 1), BC_NOP) ? 2 : 1;
    if (!is_opcode(test, BC_IS_OP) || recent_constant(graph, operand) != NONE)
        return opcode;
    bool is_negated = test->argument;
    operation_clear(test);
    operation_clear(recent(graph, operand));
    return when == is_negated ? BC_POP_JUMP_IF_NOT_NONE : BC_POP_JUMP_IF_NONE;
}

void graph_jump(FlowGraph *graph, SourceSpan span, int opcode, Block *target)
{
    if (!graph->is_reachable)
        return;
    set_depth(graph, graph->depth + stack_effect(opcode, 0));
    if (opcode == BC_POP_JUMP_IF_TRUE || opcode == BC_POP_JUMP_IF_FALSE)
        opcode = simplify_branch(graph, opcode);
    append(graph, span, opcode, 0, opcode == BC_NOP ? NULL : target);
    if (opcode != BC_NOP)
        note_arrival(target, graph->depth, graph->handler);
    graph->needs_block = true;
    graph->is_reachable = !is_unconditional_jump(opcode);
}

void graph_protect(FlowGraph *graph, SourceSpan span, Protection protection, Block *handler)
{
    if (!graph->is_reachable)
        return;
    append(graph, span, PSEUDO_PROTECT, 0, handler);
    note_arrival(handler, graph->depth + (protection == PROTECT_CLEANUP ? 2 : 1), graph->handler);
    handler->pushes_offset = protection != PROTECT_TRY;
    graph->handler = handler;
}

void graph_unprotect(FlowGraph *graph, SourceSpan span)
{
    if (!graph->is_reachable)
        return;
    graph->handler = graph->handler->handler;
    append(graph, span, BC_NOP, 0, NULL);
}
