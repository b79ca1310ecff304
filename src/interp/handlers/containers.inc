/* Subscripts, and building and unpacking sequences. */

#define GET_ITEM_HANDLER(name, key_operand)                \
    HANDLER(name)                                          \
    {                                                      \
        Value container = reg[pc->b], key = key_operand;   \
        Field *slot = sequence_slot(container, key, true); \
                                                           \
        if (LIKELY(slot))                                  \
            PRODUCE(name, *slot);                          \
        FINISH(name, subscript(vm, container, key));       \
    }

#define SET_ITEM_HANDLER(name, key_operand)                   \
    HANDLER(name)                                             \
    {                                                         \
        Value container = reg[pc->b], key = key_operand;      \
        Field *slot = sequence_slot(container, key, false);   \
                                                              \
        if (LIKELY(slot)) {                                   \
            gc_store(vm, container, slot, reg[pc->a]);        \
            NEXT(name);                                       \
        }                                                     \
        SAVE_PC();                                            \
        if (!store_subscript(vm, container, key, reg[pc->a])) \
            ENTER_PUSHED(SIZE_OF_##name);                     \
        NEXT(name);                                           \
    }

GET_ITEM_HANDLER(GET_ITEM, reg[pc->c])
GET_ITEM_HANDLER(GET_ITEM_K, EXTENSION(pc, Constant)->value)
SET_ITEM_HANDLER(SET_ITEM, reg[pc->c])
SET_ITEM_HANDLER(SET_ITEM_K, EXTENSION(pc, Constant)->value)

HANDLER(GET_SLICE)
{
    SAVE_PC();
    PRODUCE(GET_SLICE, subscript_slice(vm, reg[pc->b], reg[pc->c], reg[EXTENSION(pc, FourRegisters)->at[0]]));
}

HANDLER(BUILD_PAIR)
{
    SAVE_PC();
    Tuple *pair = heap_object(vm, KIND_TUPLE, sizeof(Tuple) + 2 * sizeof(Value));
    pair->len = 2;
    gc_init(pair->items[0], reg[pc->b]);
    gc_init(pair->items[1], reg[pc->c]);
    PRODUCE(BUILD_PAIR, to_value(pair));
}

HANDLER(BUILD_TUPLE)
{
    SAVE_PC();
    Tuple *tuple = tuple_new(vm, pc->c);
    for (size_t i = 0; i < pc->c; i++)
        gc_init(tuple->items[i], reg[LIST(BUILD_TUPLE)[i]]);
    reg[pc->a] = to_value(tuple);
    ADVANCE(LISTED_SIZE(BUILD_TUPLE));
}

HANDLER(BUILD_LIST)
{
    SAVE_PC();
    List *list = list_new(vm, pc->c);
    for (size_t i = 0; i < pc->c; i++)
        gc_init(list->items[i], reg[LIST(BUILD_LIST)[i]]);
    list->len = pc->c;
    gc_touch(vm, list);
    reg[pc->a] = to_value(list);
    ADVANCE(LISTED_SIZE(BUILD_LIST));
}

HANDLER(LIST_APPEND)
{
    SAVE_PC();
    if (UNLIKELY(!is_exact_list(reg[pc->a])))
        raise_bad_operand(vm, "a list", reg[pc->a]);
    list_append(vm, as_list(reg[pc->a]), reg[pc->b]);
    NEXT(LIST_APPEND);
}

HANDLER(UNPACK_PAIR)
{
    const Value *items = exact_items(reg[pc->b], 2);

    if (UNLIKELY(!items)) {
        SAVE_PC();
        items = unpack_iterable(vm, reg[pc->b], 2, NO_STAR);
    }
    reg[pc->a] = items[0];
    reg[pc->c] = items[1];
    NEXT(UNPACK_PAIR);
}

HANDLER(UNPACK)
{
    const Value *items = exact_items(reg[pc->b], pc->c);

    if (UNLIKELY(!items)) {
        SAVE_PC();
        items = unpack_iterable(vm, reg[pc->b], pc->c, NO_STAR);
    }
    for (size_t i = 0; i < pc->c; i++)
        reg[LIST(UNPACK)[i]] = items[i];
    ADVANCE(LISTED_SIZE(UNPACK));
}
