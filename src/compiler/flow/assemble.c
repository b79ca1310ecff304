/* Turns an optimised flow graph into a code object: numbers the variables and constants, picks the real instructions,
 * and writes the bytecode with its two tables. */
#include "compiler/flow/graph.h"

#include "bytecode/tables.h"
#include "object/bytes.h"
#include "object/object.h"

/* ---- Variables and constants ---- */

/* Plain variables, then the cells that are not also plain, then the free variables. */
typedef struct Variables {
    Tuple *names;
    Bytes *kinds;
    int *cell_places; /* for each of the graph's cells and free variables */
} Variables;

static Variables lay_out_variables(FlowGraph *graph)
{
    Vm *vm = graph->vm;
    const Numbering *locals = &graph->locals, *cells = &graph->cells, *frees = &graph->frees;
    int *places = heap_payload(vm, (cells->len + frees->len + 1) * sizeof(int));
    int count = (int)locals->len;

    for (size_t i = 0; i < cells->len + frees->len; i++) {
        places[i] = i < cells->len ? numbering_find(vm, locals, cells->values[i]) : -1;
        if (places[i] < 0)
            places[i] = count++;
    }
    Tuple *names = tuple_new(vm, (size_t)count);
    uint8_t *kinds = heap_payload(vm, (size_t)count + 1);
    for (size_t i = 0; i < locals->len; i++) {
        tuple_set(vm, names, i, locals->values[i]);
        kinds[i] = LOCAL_PLAIN | (numbering_find(vm, &graph->hidden_locals, locals->values[i]) >= 0 ? LOCAL_HIDDEN : 0);
    }
    for (size_t i = 0; i < cells->len + frees->len; i++) {
        tuple_set(vm, names, (size_t)places[i], i < cells->len ? cells->values[i] : frees->values[i - cells->len]);
        kinds[places[i]] |= i < cells->len ? LOCAL_CELL : LOCAL_FREE;
    }
    return (Variables){names, bytes_new(vm, kinds, (size_t)count), places};
}

static bool uses_constant(const Operation *operation)
{
    return operation->opcode == BC_LOAD_CONST || operation->opcode == BC_RETURN_CONST;
}

/* Drops the constants that folding left unused, but for the first, which may be a docstring. Those that it made go
 * last, as programs count on CPython's order to find a nested function's code. */
static Tuple *compact_constants(FlowGraph *graph)
{
    enum { UNUSED, WRITTEN, FOLDED };
    Vm *vm = graph->vm;
    const Numbering *constants = &graph->constants;
    uint8_t *origins = heap_payload(vm, constants->len + 1);
    int *numbers = heap_payload(vm, (constants->len + 1) * sizeof(int));
    VECTOR(Value) kept = {0};

    FOR_EACH_BLOCK (graph, block)
        FOR_EACH_OPERATION (graph, block, operation)
            if (uses_constant(operation))
                origins[operation->argument] = WRITTEN;
    for (size_t i = 0; i < graph->folded.len; i++)
        if (origins[graph->folded.items[i]])
            origins[graph->folded.items[i]] = FOLDED;
    origins[0] = WRITTEN;
    for (int origin = WRITTEN; origin <= FOLDED; origin++) {
        for (size_t i = 0; i < constants->len; i++) {
            if (origins[i] == origin) {
                numbers[i] = (int)kept.len;
                vector_push(vm, &kept, constants->values[i]);
            }
        }
    }
    FOR_EACH_BLOCK (graph, block)
        FOR_EACH_OPERATION (graph, block, operation)
            if (uses_constant(operation))
                operation->argument = numbers[operation->argument];
    return tuple_from_array(vm, kept.items, kept.len);
}

/* ---- Choosing instructions ---- */

static int paired_opcode(const Operation *first, const Operation *second)
{
    if ((first->argument | second->argument) >= 16 ||
        (first->span.line >= 0 && second->span.line >= 0 && first->span.line != second->span.line))
        return 0;
    if (first->opcode == BC_LOAD_FAST)
        return second->opcode == BC_LOAD_FAST ? BC_LOAD_FAST_LOAD_FAST : 0;
    if (first->opcode == BC_STORE_FAST && second->opcode == BC_LOAD_FAST)
        return BC_STORE_FAST_LOAD_FAST;
    return first->opcode == BC_STORE_FAST && second->opcode == BC_STORE_FAST ? BC_STORE_FAST_STORE_FAST : 0;
}

static void choose_instructions(FlowGraph *graph, Block *block, const Variables *variables)
{
    Operation *operations = block_operations(graph, block);
    size_t kept = 0;

    for (size_t i = 0; i < block->count; i++) {
        Operation operation = operations[i];
        int paired = i + 1 < block->count ? paired_opcode(&operation, &operations[i + 1]) : 0;

        if (paired) {
            operation.opcode = paired;
            operation.argument = operation.argument << 4 | operations[++i].argument;
        } else if (operation.opcode == PSEUDO_RESTORE_FAST) {
            operation.opcode = BC_STORE_FAST;
        } else if (operation.opcode == PSEUDO_LOAD_CLOSURE) {
            operation.opcode = BC_LOAD_FAST;
            operation.argument = variables->cell_places[operation.argument];
        } else if (bytecode_argument_kind(operation.opcode) == ARGUMENT_CELL) {
            operation.argument = variables->cell_places[operation.argument];
        } else if (bytecode_argument_kind(operation.opcode) == ARGUMENT_NONE) {
            operation.argument = 0;
        }
        operations[kept++] = operation;
    }
    block->count = kept;
}

static int opposite_jump(int opcode)
{
    return BC_POP_JUMP_IF_FALSE + BC_POP_JUMP_IF_TRUE - opcode; /* The two tests for None lie between these. */
}

/* A conditional jump can only go forward, so one that goes back becomes its opposite around a plain jump. */
static void choose_jump_directions(FlowGraph *graph)
{
    FOR_EACH_BLOCK (graph, block) {
        Operation *jump = block_last(graph, block);

        block->is_marked = true;
        if (!jump || !jump->target)
            continue;
        if (!jump->target->is_marked) {
            jump->opcode = is_unconditional_jump(jump->opcode) ? BC_JUMP_FORWARD : jump->opcode;
        } else if (is_unconditional_jump(jump->opcode)) {
            jump->opcode = jump->opcode == PSEUDO_JUMP ? BC_JUMP_BACKWARD : BC_JUMP_BACKWARD_NO_INTERRUPT;
        } else {
            Operation back = {PSEUDO_JUMP, 0, jump->target, jump->handler, jump->span};

            jump->opcode = opposite_jump(jump->opcode);
            jump->target = block->next;
            block_append(graph, block_insert_after(graph, block), back);
        }
    }
}

static void add_prologue(FlowGraph *graph, const Code *header, const Variables *variables)
{
    Block *prologue = graph_label(graph);
    SourceSpan first_line = {header->first_line, -1, header->first_line, -1};

    prologue->next = graph->entry;
    graph->entry = prologue;
    if (graph->frees.len)
        block_append(graph, prologue, (Operation){BC_COPY_FREE_VARS, (int)graph->frees.len, .span = NOWHERE});
    for (size_t i = 0; i < variables->kinds->size; i++)
        if (variables->kinds->data[i] & LOCAL_CELL)
            block_append(graph, prologue, (Operation){BC_MAKE_CELL, (int)i, .span = NOWHERE});
    if (header->flags & (CODE_GENERATOR | CODE_COROUTINE | CODE_ASYNC_GENERATOR)) {
        block_append(graph, prologue, (Operation){BC_RETURN_GENERATOR, .span = first_line});
        block_append(graph, prologue, (Operation){BC_POP_TOP, .span = first_line});
    }
}

/* ---- Writing ---- */

static int prefix_count(int argument)
{
    return (argument > 0xff) + (argument > 0xffff) + (argument > 0xffffff);
}

static int unit_count(const Operation *operation)
{
    return prefix_count(operation->argument) + 1 + bytecode_cache_count(operation->opcode);
}

/* Jumps start short and grow until every one reaches. Gives the size of the code, in two-byte units. */
static int resolve_jumps(FlowGraph *graph)
{
    for (;;) {
        int64_t size = 0;
        bool has_grown = false;

        FOR_EACH_BLOCK (graph, block) {
            block->offset = (int)size;
            FOR_EACH_OPERATION (graph, block, operation)
                size += unit_count(operation);
        }
        if (size >= 1 << 28)
            raise_error(graph->vm, EXC_OverflowError, "the code is too large to compile");
        FOR_EACH_BLOCK (graph, block) {
            Operation *jump = block_last(graph, block);

            if (!jump || !jump->target)
                continue;
            int distance = jump->target->offset - (block->next ? block->next->offset : (int)size);
            distance = distance < 0 ? -distance : distance;
            has_grown |= prefix_count(distance) != prefix_count(jump->argument);
            jump->argument = distance;
        }
        if (!has_grown)
            return (int)size;
    }
}

static Bytes *write_bytecode(FlowGraph *graph, int size)
{
    Bytes *bytecode = bytes_new(graph->vm, NULL, 2 * (size_t)size);
    char *out = bytecode->data;

    FOR_EACH_BLOCK (graph, block) {
        FOR_EACH_OPERATION (graph, block, operation) {
            for (int prefix = prefix_count(operation->argument); prefix >= 0; prefix--) {
                *out++ = (char)(prefix ? BC_EXTENDED_ARG : operation->opcode);
                *out++ = (char)(operation->argument >> 8 * prefix);
            }
            out += 2 * (size_t)bytecode_cache_count(operation->opcode);
        }
    }
    return bytecode;
}

static Location location_of(SourceSpan span)
{
    return (Location){span.line, span.end_line, span.column, span.end_column};
}

static Bytes *write_locations(FlowGraph *graph, int line)
{
    SourceSpan span = NOWHERE;
    int units = 0;
    Builder table;

    builder_start(&table);
    FOR_EACH_BLOCK (graph, block) {
        FOR_EACH_OPERATION (graph, block, operation) {
            if (memcmp(&span, &operation->span, sizeof span) != 0) {
                location_table_add(graph->vm, &table, &line, location_of(span), units);
                span = operation->span;
                units = 0;
            }
            units += unit_count(operation);
        }
    }
    location_table_add(graph->vm, &table, &line, location_of(span), units);
    return builder_to_bytes(graph->vm, &table);
}

static void write_range(Vm *vm, Builder *table, const Block *handler, int start, int end)
{
    if (handler)
        exception_table_add(vm, table,
                            &(ExceptionRange){2 * start, 2 * end, 2 * handler->offset,
                                              handler->depth - 1 - handler->pushes_offset, handler->pushes_offset});
}

static Bytes *write_exception_ranges(FlowGraph *graph)
{
    const Block *handler = NULL;
    int start = 0, offset = 0;
    Builder table;

    builder_start(&table);
    FOR_EACH_BLOCK (graph, block) {
        FOR_EACH_OPERATION (graph, block, operation) {
            if (operation->handler != handler) {
                write_range(graph->vm, &table, handler, start, offset);
                handler = operation->handler;
                start = offset;
            }
            offset += unit_count(operation);
        }
    }
    write_range(graph->vm, &table, handler, start, offset);
    return builder_to_bytes(graph->vm, &table);
}

Code *graph_assemble(FlowGraph *graph, const Code *header)
{
    Variables variables = lay_out_variables(graph);
    Tuple *constants = compact_constants(graph);

    FOR_EACH_BLOCK (graph, block)
        choose_instructions(graph, block, &variables);
    choose_jump_directions(graph);
    add_prologue(graph, header, &variables);
    int size = resolve_jumps(graph);

    return code_new(graph->vm, &(Code){
                                   .name = header->name,
                                   .qualified_name = header->qualified_name,
                                   .filename = header->filename,
                                   .local_names = variables.names,
                                   .local_kinds = variables.kinds,
                                   .bytecode = write_bytecode(graph, size),
                                   .constants = constants,
                                   .names = tuple_from_array(graph->vm, graph->names.values, graph->names.len),
                                   .line_table = write_locations(graph, header->first_line),
                                   .exception_table = write_exception_ranges(graph),
                                   .argument_count = header->argument_count,
                                   .positional_only_count = header->positional_only_count,
                                   .keyword_only_count = header->keyword_only_count,
                                   .stack_size = graph->max_depth,
                                   .flags = header->flags,
                                   .first_line = header->first_line,
                               });
}
