/* Multiplication and division of limb arrays of any size, as bounded calls to GMP with a poll before each large one. */
#include "object/int/limbs.h"

#include <stdlib.h>

#include "heap/error.h"
#include "heap/quota.h"

enum { LIMBS_WORTH_A_POLL = 1 << 10 };

/* What the C library has just had back, it can give again, in pieces too unless it was small. */
static bool could_allocate(size_t size)
{
    void *volatile probe = malloc(MAX(size, (size_t)2048));
    bool succeeded = probe;

    free(probe);
    return succeeded;
}

void limbs_require_memory(Vm *vm, size_t count)
{
    size_t size = count * GMP_LIMBS_PER_LIMB * sizeof(Limb);

    if (could_allocate(size))
        return;
    heap_give_back(vm);
    if (!could_allocate(size))
        raise_no_memory(vm);
}

Limb *limbs_new(Vm *vm, size_t count)
{
    return heap_payload(vm, heap_array_size(vm, MAX(count, 1), sizeof(Limb)));
}

Value int_from_limbs(Vm *vm, const Limb *limbs, size_t count, bool negative)
{
    if (count <= 1)
        return int_from_magnitude(vm, count ? limbs[0] : 0, negative);
    BigInt *big = int_allocate(vm, count);
    memcpy(big->limbs, limbs, count * sizeof(Limb));
    return int_finish(big, count, negative);
}

/* Multiplies each half of `left` by a `right` that is no longer than that half. */
static void multiply_by_halves(Vm *vm, Limb *product, const Limb *left, size_t left_count, const Limb *right,
                               size_t right_count)
{
    size_t half = (left_count + 1) / 2, upper_count = left_count - half + right_count;
    Limb *upper = limbs_new(vm, upper_count);

    limbs_multiply(vm, product, left, half, right, right_count);
    limbs_multiply(vm, upper, left + half, left_count - half, right, right_count);
    mpn_add(product + half, upper, (mp_size_t)upper_count, product + half, (mp_size_t)right_count);
}

/* The half + 1 limbs of the number's lower `half` limbs plus the rest. */
static Limb *sum_of_halves(Vm *vm, const Limb *limbs, size_t count, size_t half)
{
    Limb *sum = limbs_new(vm, half + 1);
    sum[half] = mpn_add(sum, limbs, (mp_size_t)half, limbs + half, (mp_size_t)(count - half));
    return sum;
}

static void multiply_karatsuba(Vm *vm, Limb *product, const Limb *left, size_t left_count, const Limb *right,
                               size_t right_count)
{
    size_t half = (left_count + 1) / 2, count = left_count + right_count, middle_count = 2 * half + 2;
    Limb *middle = limbs_new(vm, middle_count), *upper = product + 2 * half;

    limbs_multiply(vm, middle, sum_of_halves(vm, left, left_count, half), half + 1,
                   sum_of_halves(vm, right, right_count, half), half + 1);
    limbs_multiply(vm, product, left, half, right, half);
    limbs_multiply(vm, upper, left + half, left_count - half, right + half, right_count - half);
    mpn_sub(middle, middle, (mp_size_t)middle_count, product, (mp_size_t)(2 * half));
    mpn_sub(middle, middle, (mp_size_t)middle_count, upper, (mp_size_t)(count - 2 * half));
    mpn_add(product + half, product + half, (mp_size_t)(count - half), middle,
            (mp_size_t)limbs_trim(middle, middle_count));
}

void limbs_multiply(Vm *vm, Limb *product, const Limb *left, size_t left_count, const Limb *right, size_t right_count)
{
    if (left_count < right_count) {
        limbs_multiply(vm, product, right, right_count, left, left_count);
        return;
    }
    if (right_count == 1) {
        product[left_count] = mpn_mul_1(product, left, (mp_size_t)left_count, right[0]);
        return;
    }
    if (left_count >= LIMBS_WORTH_A_POLL)
        vm_poll(vm);
    limbs_require_memory_if_large(vm, MIN(left_count, (size_t)LIMBS_PER_CALL));
    if (left_count <= LIMBS_PER_CALL && left == right && left_count == right_count)
        mpn_sqr(product, left, (mp_size_t)left_count);
    else if (left_count <= LIMBS_PER_CALL)
        mpn_mul(product, left, (mp_size_t)left_count, right, (mp_size_t)right_count);
    else if (right_count <= (left_count + 1) / 2)
        multiply_by_halves(vm, product, left, left_count, right, right_count);
    else
        multiply_karatsuba(vm, product, left, left_count, right, right_count);
}

/* A quotient much shorter than the divisor follows from the leading limbs alone, to within one too many. */
static void divide_by_estimate(Vm *vm, Limb *quotient, Limb *remainder, const Limb *dividend, size_t count,
                               const Limb *divisor, size_t divisor_count)
{
    size_t quotient_count = count - divisor_count + 1, dropped = divisor_count - (quotient_count + 1);
    Limb *product = limbs_new(vm, count + 1);

    limbs_divide(vm, quotient, remainder, dividend + dropped, count - dropped, divisor + dropped,
                 divisor_count - dropped);
    limbs_multiply(vm, product, quotient, quotient_count, divisor, divisor_count);
    if (product[count] || mpn_cmp(product, dividend, (mp_size_t)count) > 0) {
        mpn_sub_1(quotient, quotient, (mp_size_t)quotient_count, 1);
        mpn_sub(product, product, (mp_size_t)count + 1, divisor, (mp_size_t)divisor_count);
    }
    mpn_sub_n(remainder, dividend, product, (mp_size_t)divisor_count);
}

/* Long division in two steps, each giving half of the quotient. */
static void divide_by_halves(Vm *vm, Limb *quotient, Limb *remainder, const Limb *dividend, size_t count,
                             const Limb *divisor, size_t divisor_count)
{
    size_t half = (count - divisor_count + 1) / 2;
    Limb *rest = limbs_new(vm, half + divisor_count);

    memcpy(rest, dividend, half * sizeof(Limb));
    limbs_divide(vm, quotient + half, rest + half, dividend + half, count - half, divisor, divisor_count);
    Limb overlapped = quotient[half];
    limbs_divide(vm, quotient, remainder, rest, half + divisor_count, divisor, divisor_count);
    quotient[half] = overlapped;
}

void limbs_divide(Vm *vm, Limb *quotient, Limb *remainder, const Limb *dividend, size_t count, const Limb *divisor,
                  size_t divisor_count)
{
    if (divisor_count == 1) {
        remainder[0] = mpn_divrem_1(quotient, 0, dividend, (mp_size_t)count, divisor[0]);
        return;
    }
    if (count >= LIMBS_WORTH_A_POLL)
        vm_poll(vm);
    limbs_require_memory_if_large(vm, MIN(count, (size_t)LIMBS_PER_CALL));
    if (count <= LIMBS_PER_CALL)
        mpn_tdiv_qr(quotient, remainder, 0, dividend, (mp_size_t)count, divisor, (mp_size_t)divisor_count);
    else if (divisor_count > count - divisor_count + 2)
        divide_by_estimate(vm, quotient, remainder, dividend, count, divisor, divisor_count);
    else
        divide_by_halves(vm, quotient, remainder, dividend, count, divisor, divisor_count);
}
