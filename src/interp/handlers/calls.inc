/* Calls and returns. A Python function with just the right number of arguments, and a native that needs no binding, are
 * called from here. */

#define ARGUMENTS EXTENSION(pc, FourRegisters)->at

#define ENTER_IF_SIMPLE(callable, self, has_self, count)                                                 \
    do {                                                                                                 \
        Routine *routine = enterable(vm, callable, (has_self) + (count));                                \
        if (routine) {                                                                                   \
            uint64_t linkage = linkage_for(pc->a, CONTINUE_PLAIN, SIZE_OF_CALL_0);                       \
            reg = enter_function(vm, reg, callable, routine, self, has_self, ARGUMENTS, count, linkage); \
            pc = routine->instructions;                                                                  \
            DISPATCH();                                                                                  \
        }                                                                                                \
    } while (0)

#define CALL_HANDLERS(count)                                                                                 \
    HANDLER(CALL_##count)                                                                                    \
    {                                                                                                        \
        Value callable = reg[pc->b];                                                                         \
                                                                                                             \
        SAVE_PC();                                                                                           \
        ENTER_IF_SIMPLE(callable, EMPTY, false, count);                                                      \
        if (takes_directly(callable, KIND_NATIVE, count))                                                    \
            PRODUCE(CALL_0, call_directly(vm, callable, ((Native *)callable)->self, reg, ARGUMENTS, count)); \
        FINISH(CALL_0, call_registers(vm, callable, EMPTY, reg, ARGUMENTS, count));                          \
    }                                                                                                        \
                                                                                                             \
    HANDLER(CALL_METHOD_##count)                                                                             \
    {                                                                                                        \
        Value callable = reg[pc->b], self = reg[pc->c];                                                      \
                                                                                                             \
        if (!self)                                                                                           \
            goto handle_CALL_##count;                                                                        \
        SAVE_PC();                                                                                           \
        ENTER_IF_SIMPLE(callable, self, true, count);                                                        \
        if (takes_directly(callable, KIND_NATIVE_METHOD, count) && is_object(self) &&                        \
            shape_of(self)->type == ((Native *)callable)->owner)                                             \
            PRODUCE(CALL_0, call_directly(vm, callable, self, reg, ARGUMENTS, count));                       \
        FINISH(CALL_0, call_registers(vm, callable, self, reg, ARGUMENTS, count));                           \
    }

/* clang-format off */
CALL_HANDLERS(0)
CALL_HANDLERS(1)
CALL_HANDLERS(2)
CALL_HANDLERS(3)
CALL_HANDLERS(4)
/* clang-format on */

HANDLER(CALL_LISTED)
{
    FINISH_SIZED(LISTED_SIZE(CALL_LISTED), call_listed(vm, FRAME));
}

HANDLER(CALL_UNPACKED)
{
    FINISH(CALL_UNPACKED, call_unpacked(vm, reg[pc->b], reg[pc->c], pc->x ? reg[ARGUMENTS[0]] : EMPTY));
}

HANDLER(MAKE_FUNCTION)
{
    SAVE_PC();
    reg[pc->a] = make_function(vm, FRAME);
    ADVANCE(LISTED_SIZE(MAKE_FUNCTION));
}

enter_pushed_frame:
{
    Frame *callee = vm->run.frame;

    callee->result = pc->a;
    callee->onward = (int32_t)onward;
    reg = callee->registers;
    pc = callee->routine->instructions;
    DISPATCH();
}

#define RETURN_TO_CALLER(frame, value)                       \
    do {                                                     \
        Frame *caller = (frame)->caller;                     \
        reg = caller->registers;                             \
        reg[(frame)->result] = (value);                      \
        pc = instruction_after(caller->pc, (frame)->onward); \
        vm->run.frame = caller;                              \
        vm->run.top = (Value *)(frame);                      \
        vm->run.depth_left++;                                \
        DISPATCH();                                          \
    } while (0)

#define RETURN_HANDLER(name, operand)                                         \
    HANDLER(name)                                                             \
    {                                                                         \
        Frame *frame = FRAME;                                                 \
                                                                              \
        returned = operand;                                                   \
        if (UNLIKELY(frame->continuation != CONTINUE_PLAIN || frame->object)) \
            goto leave_frame;                                                 \
        RETURN_TO_CALLER(frame, returned);                                    \
    }

RETURN_HANDLER(RETURN, reg[pc->b])
RETURN_HANDLER(RETURN_K, EXTENSION(pc, Constant)->value)

leave_frame:
{
    Frame *frame = FRAME, *caller = frame->caller;

    if (UNLIKELY(frame->object)) {
        SAVE_PC();
        if (caller && !frame_is_generators(frame))
            frame_object(vm, caller);
        frame_detach(vm, frame);
    }
    frame_unlink(vm, frame);
    if (frame->continuation == CONTINUE_IN_C || frame->continuation == CONTINUE_RESUMER)
        return returned;

    Register result = frame->result;
    reg = caller->registers;
    pc = instruction_after(caller->pc, frame->onward);
    switch (frame->continuation) {
    case CONTINUE_INIT:
        if (UNLIKELY(returned != NONE))
            raise_error(vm, EXC_TypeError, "__init__() should return None, not '%T'", returned);
        returned = *vm->run.top;
        break;
    case CONTINUE_OPERATOR:
        if (UNLIKELY(returned == NOT_IMPLEMENTED))
            returned = operate_after_refusal(vm, caller);
        break;
    case CONTINUE_FORK:
        pc = caller->pc;
        if (pc->x & FORK_KEEPS_RESULT)
            reg[result] = returned;
        ADVANCE(EXTENSION(pc, Fork)->exit);
    case CONTINUE_DISCARD:
        DISPATCH();
    default:
        break;
    }
    reg[result] = returned;
    DISPATCH();
}
