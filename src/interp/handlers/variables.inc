/* Moves, cells, globals and names. */

HANDLER(MOVE)
{
    PRODUCE(MOVE, reg[pc->b]);
}

HANDLER(MOVE_TWO)
{
    reg[pc->a] = reg[pc->b];
    reg[pc->c] = reg[EXTENSION(pc, FourRegisters)->at[0]];
    NEXT(MOVE_TWO);
}

HANDLER(CONSTANT)
{
    PRODUCE(CONSTANT, EXTENSION(pc, Constant)->value);
}

HANDLER(CHECK_BOUND)
{
    if (LIKELY(reg[pc->a]))
        NEXT(CHECK_BOUND);
    SAVE_PC();
    raise_unbound(vm, FRAME, pc->a);
}

HANDLER(MAKE_CELL)
{
    SAVE_PC();
    Cell *cell = heap_object(vm, KIND_CELL, sizeof(Cell));
    gc_init(cell->contents, reg[pc->a]);
    PRODUCE(MAKE_CELL, to_value(cell));
}

HANDLER(COPY_CLOSURE)
{
    const Tuple *closure = FRAME->function->closure;

    if (UNLIKELY(!closure || closure->len != pc->c)) {
        SAVE_PC();
        raise_bad_operand(vm, "a cell for each free variable", to_value(closure));
    }
    for (size_t i = 0; i < closure->len; i++)
        reg[pc->a + i] = closure->items[i];
    NEXT(COPY_CLOSURE);
}

HANDLER(GET_CELL)
{
    Value cell = reg[pc->b];

    if (LIKELY(cell && is_exact_cell(cell) && as_cell(cell)->contents))
        PRODUCE(GET_CELL, as_cell(cell)->contents);
    SAVE_PC();
    require_cell(vm, FRAME, pc->b);
    raise_unbound(vm, FRAME, pc->b);
}

HANDLER(SET_CELL)
{
    Value cell = reg[pc->a];

    if (UNLIKELY(!cell || !is_exact_cell(cell))) {
        SAVE_PC();
        raise_bad_operand(vm, "a cell", cell);
    }
    gc_set(vm, as_cell(cell), contents, reg[pc->b]);
    NEXT(SET_CELL);
}

HANDLER(GET_GLOBAL)
{
    Value value = *EXTENSION(pc, GlobalCache)->cell;

    if (UNLIKELY(!value)) {
        SAVE_PC();
        value = get_global(vm, FRAME, EXTENSION(pc, GlobalCache));
    }
    PRODUCE(GET_GLOBAL, value);
}

HANDLER(SET_GLOBAL)
{
    Field *cell = EXTENSION(pc, GlobalCache)->cell;

    if (LIKELY(*cell)) {
        dict_store_cell(vm, FRAME->routine->globals, cell, reg[pc->b]);
    } else {
        SAVE_PC();
        set_global(vm, FRAME, EXTENSION(pc, GlobalCache), reg[pc->b]);
    }
    NEXT(SET_GLOBAL);
}

HANDLER(GET_NAME)
{
    Value value = *EXTENSION(pc, GlobalCache)->cell;

    if (UNLIKELY(!value || reg[pc->c] != to_value(FRAME->routine->globals))) {
        SAVE_PC();
        value = get_name(vm, FRAME, EXTENSION(pc, GlobalCache));
    }
    PRODUCE(GET_NAME, value);
}

HANDLER(SET_NAME)
{
    Field *cell = EXTENSION(pc, GlobalCache)->cell;

    if (LIKELY(*cell && reg[pc->c] == to_value(FRAME->routine->globals))) {
        dict_store_cell(vm, FRAME->routine->globals, cell, reg[pc->b]);
    } else {
        SAVE_PC();
        set_name(vm, FRAME, EXTENSION(pc, GlobalCache), reg[pc->b]);
    }
    NEXT(SET_NAME);
}

HANDLER(HELPER)
{
    SAVE_PC();
    run_helper(vm, FRAME);
    ADVANCE(LISTED_SIZE(HELPER));
}
