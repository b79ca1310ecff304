/* Calls and returns. A Python function, method or __init__ with just the right number of arguments, and a native that
 * needs no binding, are called from here. */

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

#define CONSTRUCT_IF_SIMPLE(type, count)                                                                       \
    do {                                                                                                       \
        Function *init = (type)->plain_initializer;                                                            \
        Routine *routine = init ? enterable(vm, to_value(init), 1 + (count)) : NULL;                           \
        if (routine) {                                                                                         \
            uint64_t linkage = linkage_for(pc->a, CONTINUE_INIT, SIZE_OF_CALL_0);                              \
            Value instance = to_value(object_new(vm, type));                                                   \
            *vm->run.top++ = instance;                                                                         \
            reg = enter_function(vm, reg, to_value(init), routine, instance, true, ARGUMENTS, count, linkage); \
            pc = routine->instructions;                                                                        \
            DISPATCH();                                                                                        \
        }                                                                                                      \
    } while (0)

#define CALL_HANDLERS(count)                                                                                    \
    HANDLER(CALL_##count)                                                                                       \
    {                                                                                                           \
        Value callable = reg[pc->b];                                                                            \
                                                                                                                \
        SAVE_PC();                                                                                              \
        ENTER_IF_SIMPLE(callable, EMPTY, false, count);                                                         \
        if (takes_directly(callable, KIND_NATIVE, count))                                                       \
            PRODUCE(CALL_0, call_directly(vm, callable, ((Native *)callable)->self, reg, ARGUMENTS, count));    \
        if (is_exact_bound_method(callable))                                                                    \
            ENTER_IF_SIMPLE(as_bound_method(callable)->function, as_bound_method(callable)->self, true, count); \
        else if (is_called_as_class(vm, callable))                                                              \
            CONSTRUCT_IF_SIMPLE(as_type(callable), count);                                                      \
        FINISH(CALL_0, call_registers(vm, callable, EMPTY, reg, ARGUMENTS, count));                             \
    }                                                                                                           \
                                                                                                                \
    HANDLER(CALL_METHOD_##count)                                                                                \
    {                                                                                                           \
        Value callable = reg[pc->b], self = reg[pc->c];                                                         \
                                                                                                                \
        if (!self)                                                                                              \
            goto handle_CALL_##count;                                                                           \
        SAVE_PC();                                                                                              \
        ENTER_IF_SIMPLE(callable, self, true, count);                                                           \
        if (takes_directly(callable, KIND_NATIVE_METHOD, count) && is_object(self) &&                           \
            shape_of(self)->type == ((Native *)callable)->owner)                                                \
            PRODUCE(CALL_0, call_directly(vm, callable, self, reg, ARGUMENTS, count));                          \
        FINISH(CALL_0, call_registers(vm, callable, self, reg, ARGUMENTS, count));                              \
    }

/* clang-format off */
CALL_HANDLERS(0)
CALL_HANDLERS(1)
CALL_HANDLERS(2)
CALL_HANDLERS(3)
CALL_HANDLERS(4)
/* clang-format on */

HANDLER(CALL_LEN)
{
    Value sized = reg[ARGUMENTS[0]];

    if (LIKELY(is_native(reg[pc->b], KIND_NATIVE, builtin_len))) {
        if (is_exact_list(sized) || is_exact_tuple(sized))
            PRODUCE(CALL_0, small_int((int64_t)((Tuple *)sized)->len));
        if (is_exact_str(sized) && (LIKELY(str_is_ascii(as_str(sized))) || !vm->dialect)) /* whose str counts bytes */
            PRODUCE(CALL_0, small_int((int64_t)as_str(sized)->length));
    }
    goto handle_CALL_1;
}

HANDLER(CALL_TYPE)
{
    if (UNLIKELY(reg[pc->b] != to_value(CORE_TYPE(vm, TYPE))))
        goto handle_CALL_1;
    PRODUCE(CALL_0, to_value(type_of(vm, reg[ARGUMENTS[0]])));
}

HANDLER(CALL_ISINSTANCE)
{
    Value value = reg[ARGUMENTS[0]], class = reg[ARGUMENTS[1]];

    if (UNLIKELY(!is_native(reg[pc->b], KIND_NATIVE, builtin_isinstance)))
        goto handle_CALL_2;
    SAVE_PC();
    PRODUCE(CALL_0, bool_value(to_value(type_of(vm, value)) == class || is_instance(vm, value, class)));
}

HANDLER(CALL_APPEND)
{
    Value self = reg[pc->c];

    if (UNLIKELY(!self || !is_list(self) || !is_native(reg[pc->b], KIND_NATIVE_METHOD, list_method_append)))
        goto handle_CALL_METHOD_1;
    SAVE_PC();
    list_append(vm, as_list(self), reg[ARGUMENTS[0]]);
    PRODUCE(CALL_0, NONE);
}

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

#define RETURN_HANDLER(name, operand)          \
    HANDLER(name)                              \
    {                                          \
        Frame *frame = FRAME;                  \
                                               \
        returned = operand;                    \
        if (UNLIKELY(!returns_plainly(frame))) \
            goto leave_frame;                  \
        RETURN_TO_CALLER(frame, returned);     \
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
    case CONTINUE_STEP:
        goto async_generator_ended;
    case CONTINUE_DISCARD:
        DISPATCH();
    default:
        break;
    }
    reg[result] = returned;
    DISPATCH();
}
