/* The inline pieces that handlers are made of. Those that give a bool give false, having done nothing, for all but
 * their common case. None allocates from the slow path or raises, unless it says so. */
#pragma once

#include "interp/runtime_services.h"
#include "interp/slow_paths.h"
#include "object/bytes.h"
#include "object/iterators.h"
#include "object/shape.h"
#include "object/slice.h"

/* ---- Numbers. A tagged int is 2n + 1, so most operations need not untag. ---- */

ALWAYS_INLINE int64_t tagged(Value value)
{
    return (int64_t)value_bits(value);
}

ALWAYS_INLINE bool add_ints(Value left, Value right, Value *result)
{
    int64_t sum;
    bool overflowed = __builtin_add_overflow(tagged(left) - 1, tagged(right), &sum);

    *result = VALUE_FROM_BITS(sum);
    return LIKELY(!overflowed);
}

ALWAYS_INLINE bool subtract_ints(Value left, Value right, Value *result)
{
    int64_t difference;
    bool overflowed = __builtin_sub_overflow(tagged(left), tagged(right) - 1, &difference);

    *result = VALUE_FROM_BITS(difference);
    return LIKELY(!overflowed);
}

ALWAYS_INLINE bool multiply_ints(Value left, Value right, Value *result)
{
    int64_t product;
    bool overflowed = __builtin_mul_overflow(tagged(left) - 1, as_small_int(right), &product);

    *result = VALUE_FROM_BITS(product + 1);
    return LIKELY(!overflowed);
}

/* Whether a double holds the small int exactly. */
ALWAYS_INLINE bool is_exact_as_double(Value number)
{
    return (uint64_t)as_small_int(number) + (1ULL << 53) <= 1ULL << 54;
}

ALWAYS_INLINE bool divide_ints(Value left, Value right, Value *result)
{
    return right != small_int(0) && is_exact_as_double(left) && is_exact_as_double(right) &&
           try_small_float((double)as_small_int(left) / (double)as_small_int(right), result);
}

ALWAYS_INLINE bool floor_divide_ints(Value left, Value right, Value *result)
{
    int64_t dividend = as_small_int(left), divisor = as_small_int(right);

    if (UNLIKELY(divisor <= 0))
        return false;
    *result = small_int(dividend / divisor - (dividend % divisor < 0));
    return true;
}

ALWAYS_INLINE bool remainder_ints(Value left, Value right, Value *result)
{
    int64_t divisor = as_small_int(right);

    if (UNLIKELY(divisor <= 0))
        return false;

    int64_t remainder = as_small_int(left) % divisor;
    *result = small_int(remainder < 0 ? remainder + divisor : remainder);
    return true;
}

ALWAYS_INLINE bool and_ints(Value left, Value right, Value *result)
{
    *result = VALUE_FROM_BITS(tagged(left) & tagged(right));
    return true;
}

ALWAYS_INLINE bool or_ints(Value left, Value right, Value *result)
{
    *result = VALUE_FROM_BITS(tagged(left) | tagged(right));
    return true;
}

ALWAYS_INLINE bool xor_ints(Value left, Value right, Value *result)
{
    *result = VALUE_FROM_BITS((tagged(left) ^ tagged(right)) | 1);
    return true;
}

ALWAYS_INLINE bool left_shift_ints(Value left, Value right, Value *result)
{
    uint64_t count = (uint64_t)as_small_int(right);
    int64_t doubled = tagged(left) - 1, shifted = (int64_t)((uint64_t)doubled << (count & 63));

    *result = VALUE_FROM_BITS(shifted + 1);
    return LIKELY(count < 64 && shifted >> count == doubled);
}

ALWAYS_INLINE bool right_shift_ints(Value left, Value right, Value *result)
{
    uint64_t count = (uint64_t)as_small_int(right);

    *result = VALUE_FROM_BITS(tagged(left) >> (count & 63) | 1);
    return LIKELY(count < 64);
}

/* A small float, or a small int as float() would convert it. */
ALWAYS_INLINE bool small_number(Value value, double *number)
{
    if (LIKELY(is_small_float(value))) {
        *number = as_small_float(value);
        return true;
    }
    *number = (double)as_small_int(value);
    return is_small_int(value);
}

/* Gives 1 or 0, or -1 if it takes a call to tell. */
ALWAYS_INLINE int quick_truth(Value value)
{
    if (value == TRUE)
        return 1;
    if (value == FALSE || value == NONE)
        return 0;
    if (is_small_int(value))
        return value != small_int(0);
    if (!is_object(value))
        return -1;
    if (is_exact_list(value) || is_exact_tuple(value))
        return ((const Tuple *)value)->len != 0;
    if (is_exact_str(value))
        return as_str(value)->size != 0;

    const Slots *slots = &shape_of(value)->type->slots;
    return slots->truth || slots->len ? -1 : 1;
}

_Static_assert(offsetof(List, len) == offsetof(Tuple, len), "quick_truth reads either's length");

/* ---- Objects ---- */

/* The entry for the object's shape, or NULL. */
ALWAYS_INLINE const AttributeEntry *matching_entry(const Instruction *pc, Value object)
{
    const AttributeCache *cache = EXTENSION(pc, AttributeCache);

    if (UNLIKELY(!is_object(object)))
        return NULL;

    uint32_t stamp = shape_of(object)->stamp;
    return LIKELY(stamp == cache->first.stamp) ? &cache->first : stamp == cache->second.stamp ? &cache->second : NULL;
}

ALWAYS_INLINE bool type_entry_matches(const Instruction *pc, Value object)
{
    const AttributeCache *cache = EXTENSION(pc, AttributeCache);

    return is_object(object) && shape_of(object)->stamp == cache->second.stamp &&
           ((const Type *)object)->shape->stamp == cache->first.stamp;
}

ALWAYS_INLINE Value module_entry_value(const Instruction *pc, Value object)
{
    const AttributeCache *cache = EXTENSION(pc, AttributeCache);
    return object == cache->module && as_object(object)->kind == KIND_MODULE ? *cache->first.slot : EMPTY;
}

/* The item of a list or tuple at a small int, or NULL. */
ALWAYS_INLINE Field *sequence_slot(Value container, Value key, bool tuples_too)
{
    ptrdiff_t index = as_small_int(key);

    if (UNLIKELY(!is_small_int(key) || !is_object(container)))
        return NULL;
    if (LIKELY(as_object(container)->kind == KIND_LIST)) {
        const List *list = (List *)container;
        if (LIKELY((size_t)index < list->len))
            return &list->items[index];
        return index_resolve(&index, list->len) ? &list->items[index] : NULL;
    }
    if (tuples_too && as_object(container)->kind == KIND_TUPLE) {
        const Tuple *tuple = (Tuple *)container;
        return index_resolve(&index, tuple->len) ? &tuple->items[index] : NULL;
    }
    return NULL;
}

/* The items of a tuple or list that has exactly `count`, or NULL. */
ALWAYS_INLINE const Value *exact_items(Value sequence, size_t count)
{
    if (LIKELY(is_exact_tuple(sequence)))
        return ((Tuple *)sequence)->len == count ? ((Tuple *)sequence)->items : NULL;
    return is_exact_list(sequence) && ((List *)sequence)->len == count ? ((List *)sequence)->items : NULL;
}

/* ---- Calls ---- */

/* The routine of a Python function that takes exactly `count` positional arguments and may be entered now, or NULL. */
ALWAYS_INLINE Routine *enterable(Vm *vm, Value callable, int count)
{
    if (!is_exact_function(callable))
        return NULL;

    Routine *routine = ((Function *)callable)->routine;
    return LIKELY(routine && routine->simple_count == count && frame_has_room(vm) && !vm_poll_requested(vm)) ? routine
                                                                                                             : NULL;
}

ALWAYS_INLINE bool can_resume(const Vm *vm, const Generator *generator, Value sent)
{
    return (generator->state == GENERATOR_SUSPENDED || (generator->state == GENERATOR_CREATED && sent == NONE)) &&
           frame_has_room(vm);
}

ALWAYS_INLINE uint64_t linkage_for(Register result, Continuation continuation, int32_t onward)
{
    /* Written field by field and read back whole, it would stall the processor. */
    return result | (uint64_t)continuation << 16 | (uint64_t)(uint32_t)onward << 32;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ &&
                   offsetof(Frame, continuation) == offsetof(Frame, linkage) + 2 &&
                   offsetof(Frame, onward) == offsetof(Frame, linkage) + 4,
               "linkage_for knows Frame's layout");

/* Whether the frame's end needs no more than its result put in the caller's register. */
ALWAYS_INLINE bool returns_plainly(const Frame *frame)
{
    return frame->continuation == CONTINUE_PLAIN && !frame->flags && !frame->object;
}

/* Pushes the frame of an enterable function, and gives its registers. */
ALWAYS_INLINE Value *enter_function(Vm *vm, Value *reg, Value function, Routine *routine, Value self, bool has_self,
                                    const Register *list, int count, uint64_t linkage)
{
    Frame *callee = (Frame *)vm->run.top;

    if (has_self)
        callee->registers[0] = self;
    for (int i = 0; i < count; i++)
        callee->registers[has_self + i] = reg[list[i]];
    frame_clear_from(callee, routine, has_self + count);
    frame_link(vm, callee, frame_of_registers(reg), (Function *)function, routine);
    callee->linkage = linkage;
    return callee->registers;
}

ALWAYS_INLINE bool takes_directly(Value callable, Kind kind, int count)
{
    return has_exact_kind(callable, kind) && ((const Native *)callable)->direct_counts >> count & 1;
}

ALWAYS_INLINE bool is_native(Value callable, Kind kind, NativeFunction *function)
{
    return has_exact_kind(callable, kind) && ((const Native *)callable)->method->function == function;
}

/* Calls a native that takes_directly, with its arguments on the VM stack. May raise. */
ALWAYS_INLINE Value call_directly(Vm *vm, Value callable, Value self, const Value *reg, const Register *list, int count)
{
    const Native *native = (Native *)callable;
    Arg *arguments = (Arg *)vm->run.top;
    size_t i = 0;

    for (; i < (size_t)count; i++)
        arguments[i].value = reg[list[i]];
    for (; UNLIKELY(i < native->parameter_count); i++) {
        arguments[i] = native->defaults[i];
        __asm__("" : "+r"(i)); /* or the compiler makes this a call to memcpy */
    }
    vm->run.top += i;

    Value result = native->method->function(vm, self, arguments);
    vm->run.top = (Value *)arguments;
    return result;
}
