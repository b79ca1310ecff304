/* Numbers as they lie in memory, for struct, array and memoryview: ints of 1, 2, 4 or 8 bytes and floats of 2, 4 or 8,
 * in either byte order and at any alignment. The machine's own order is little-endian. */
#pragma once

#include "object/number.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only little-endian machines are supported");

typedef enum MachineClass { MACHINE_SIGNED, MACHINE_UNSIGNED, MACHINE_FLOAT } MachineClass;

double half_to_double(uint16_t bits);

/* Rounds half to even; a number that is too large gives an infinity. */
uint16_t double_to_half(double number);

ALWAYS_INLINE uint64_t machine_bits_load(const void *at, size_t size, bool big_endian)
{
    uint64_t bits = 0;

    if (size == 8)
        memcpy(&bits, at, 8);
    else if (size == 4)
        memcpy(&bits, at, 4);
    else if (size == 2)
        memcpy(&bits, at, 2);
    else
        memcpy(&bits, at, 1);
    return big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

ALWAYS_INLINE void machine_bits_store(void *at, uint64_t bits, size_t size, bool big_endian)
{
    if (big_endian)
        bits = __builtin_bswap64(bits) >> (64 - 8 * size);
    if (size == 8)
        memcpy(at, &bits, 8);
    else if (size == 4)
        memcpy(at, &bits, 4);
    else if (size == 2)
        memcpy(at, &bits, 2);
    else
        memcpy(at, &bits, 1);
}

ALWAYS_INLINE int64_t sign_extend(uint64_t bits, size_t size)
{
    return (int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size);
}

typedef union FloatBits {
    uint64_t bits;
    double wide;
    float narrow;
} FloatBits;

ALWAYS_INLINE Value machine_number_load(Vm *vm, const void *at, MachineClass class, size_t size, bool big_endian)
{
    FloatBits word = {machine_bits_load(at, size, big_endian)};

    if (class == MACHINE_FLOAT)
        return float_new(vm, size == 8 ? word.wide : size == 4 ? word.narrow : half_to_double((uint16_t)word.bits));
    if (size < 8)
        return small_int(class == MACHINE_SIGNED ? sign_extend(word.bits, size) : (int64_t)word.bits);
    return class == MACHINE_SIGNED ? int_from_int64(vm, (int64_t)word.bits) : int_from_uint64(vm, word.bits);
}

/* Takes anything that is_int. False, with nothing stored, if it is out of range. */
ALWAYS_INLINE bool machine_int_store(void *at, Value number, MachineClass class, size_t size, bool big_endian)
{
    uint64_t bits = (uint64_t)as_small_int(number);

    if (class == MACHINE_SIGNED) {
        if ((!is_small_int(number) && !int_to_int64(number, (int64_t *)&bits)) ||
            sign_extend(bits, size) != (int64_t)bits)
            return false;
    } else if ((is_small_int(number) ? (int64_t)bits < 0 : !int_to_uint64(number, &bits)) ||
               (size < 8 && bits >> 8 * size)) {
        return false;
    }
    machine_bits_store(at, bits, size, big_endian);
    return true;
}

/* False if a finite number was too large, and was stored as an infinity. */
ALWAYS_INLINE bool machine_float_store(void *at, double number, size_t size, bool big_endian)
{
    FloatBits word = {.wide = number};
    bool is_infinite = false;

    if (size == 4) {
        word.narrow = (float)number;
        is_infinite = __builtin_isinf(word.narrow);
    } else if (size == 2) {
        word.bits = double_to_half(number);
        is_infinite = (word.bits & 0x7fff) == 0x7c00;
    }
    machine_bits_store(at, word.bits, size, big_endian);
    return !is_infinite || __builtin_isinf(number);
}
