/* for loops. Each step is a safe point, and is specialised to the kind of iterator that it last met. */

#define GO_ONWARD(item)                       \
    do {                                      \
        reg[pc->a] = (item);                  \
        ADVANCE(EXTENSION(pc, Fork)->onward); \
    } while (0)

#define EXIT_LOOP() ADVANCE(EXTENSION(pc, Fork)->exit)

#define REQUIRE_ITERATOR(kind)                                                    \
    do {                                                                          \
        if (UNLIKELY(!has_exact_kind(reg[pc->b], kind)) || vm_poll_requested(vm)) \
            goto handle_FOR_ITER;                                                 \
    } while (0)

#define SEQUENCE_STEP(name, kind, Struct)                            \
    HANDLER(name)                                                    \
    {                                                                \
        REQUIRE_ITERATOR(kind);                                      \
                                                                     \
        SequenceIterator *iterator = (SequenceIterator *)reg[pc->b]; \
        const Struct *sequence = (const Struct *)iterator->sequence; \
        if (LIKELY(sequence && iterator->index < sequence->len))     \
            GO_ONWARD(sequence->items[iterator->index++]);           \
        gc_clear(vm, iterator, sequence);                            \
        EXIT_LOOP();                                                 \
    }

SEQUENCE_STEP(FOR_LIST, KIND_LIST_ITERATOR, List)
SEQUENCE_STEP(FOR_TUPLE, KIND_TUPLE_ITERATOR, Tuple)

HANDLER(GET_ITER)
{
    Value iterable = reg[pc->b];

    SAVE_PC();
    if ((!is_exact_list(iterable) && !is_exact_tuple(iterable)) || UNLIKELY(pc->x == ITERATE_ASYNCHRONOUSLY))
        FINISH(GET_ITER, iterate(vm, pc->x, iterable));

    Kind kind = is_exact_list(iterable) ? KIND_LIST_ITERATOR : KIND_TUPLE_ITERATOR;
    SequenceIterator *iterator = heap_object(vm, kind, sizeof(SequenceIterator));
    gc_init(iterator->sequence, reg[pc->b]);
    PRODUCE(GET_ITER, to_value(iterator));
}

HANDLER(FOR_ITER)
{
    SAVE_PC();
    POLL();
    if (UNLIKELY(FRAME->routine->lowering == LOWERING_TRACED)) {
        Value item = trace_loop_step(vm, reg[pc->b]);
        if (!item)
            EXIT_LOOP();
        GO_ONWARD(item);
    }
    specialize_loop(vm, pc, reg[pc->b]);
    DISPATCH();
}

HANDLER(FOR_RANGE)
{
    REQUIRE_ITERATOR(KIND_RANGE_ITERATOR);

    RangeIterator *range = (RangeIterator *)reg[pc->b];
    int64_t number = range->next;
    if (UNLIKELY(range->remaining == 0))
        EXIT_LOOP();
    range->remaining--;
    range->next = number + range->step;
    GO_ONWARD(small_int(number));
}

HANDLER(FOR_GENERATOR)
{
    REQUIRE_ITERATOR(KIND_GENERATOR);

    Generator *generator = (Generator *)reg[pc->b];
    if (UNLIKELY(generator->state > GENERATOR_SUSPENDED || !frame_has_room(vm)))
        goto step_by_slot;
    RESUME_GENERATOR(generator, NONE, CONTINUE_FORK);
}

HANDLER(FOR_PAIR)
{
    if (UNLIKELY(!has_general_step(reg[pc->b])) || vm_poll_requested(vm))
        goto handle_FOR_ITER;
    SAVE_PC();

    Value *pair = vm->run.top;
    vm->run.top += 2;
    Value item = iter_next_pair(vm, reg[pc->b], pair);
    vm->run.top = pair;
    if (!item)
        EXIT_LOOP();
    if (item != to_value(pair))
        GO_ONWARD(item);
    pc = instruction_after(pc, EXTENSION(pc, Fork)->onward);
    reg[pc->a] = pair[0];
    reg[pc->c] = pair[1];
    NEXT(UNPACK_PAIR);
}

HANDLER(FOR_OTHER)
{
    if (UNLIKELY(!has_general_step(reg[pc->b])) || vm_poll_requested(vm))
        goto handle_FOR_ITER;
step_by_slot:
    SAVE_PC();

    Value item = shape_of(reg[pc->b])->type->slots.next(vm, reg[pc->b]);
    if (!item)
        EXIT_LOOP();
    GO_ONWARD(item);
}
