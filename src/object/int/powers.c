/* Powers, roots and common divisors.
 *
 * GMP does each in one call while the operands are modest. Past that, a plain loop over our own interruptible
 * operations takes over. */
#include "heap/error.h"
#include "object/int/limbs.h"

#include <math.h>

enum {
    GCD_LIMBS_PER_CALL = LIMBS_PER_CALL / 4,
    POWER_TABLE_SCALE = 64,        /* GMP's table of powers grows with the exponent, up to 512 numbers */
    POWER_WORK_PER_CALL = 1 << 22, /* limbs of exponent, times the square of the limbs of modulus */
};

static size_t limb_count(Value number)
{
    INT_VIEW(view, number);
    return view.count;
}

static bool view_bit(const IntView *view, size_t index)
{
    return view->limbs[index / LIMB_BITS] >> index % LIMB_BITS & 1;
}

/* A read-only mpz over the view's magnitude. */
static mpz_srcptr view_as_mpz(mpz_t storage, const IntView *view)
{
    return mpz_roinit_n(storage, view->limbs, (mp_size_t)view->count);
}

/* Moves a result that is not negative out of GMP's memory, into room that was allocated before it. */
static Value take_mpz(BigInt *room, mpz_t number)
{
    size_t count = mpz_size(number);

    memcpy(room->limbs, mpz_limbs_read(number), count * sizeof(Limb));
    mpz_clear(number);
    return int_finish(room, count, false);
}

/* ---- Powers ---- */

static bool power_fits_word(int64_t base, uint64_t exponent, int64_t *result)
{
    for (*result = 1;; exponent >>= 1) {
        if ((exponent & 1) && __builtin_mul_overflow(*result, base, result))
            return false;
        if (exponent <= 1)
            return true;
        if (__builtin_mul_overflow(base, base, &base))
            return false;
    }
}

/* Square and multiply, reducing after each step unless modulus is EMPTY. The exponent is positive. */
static Value power_by_squaring(Vm *vm, Value base, const IntView *exponent, Value modulus)
{
    Value result = int_exact(vm, base);

    for (size_t bit = view_bit_length(exponent) - 1; bit-- > 0;) {
        result = int_multiply(vm, result, result);
        if (view_bit(exponent, bit))
            result = int_multiply(vm, result, base);
        if (modulus) {
            result = int_remainder(vm, result, modulus);
            vm_poll(vm);
        }
    }
    return result;
}

Value int_power(Vm *vm, Value base, Value exponent)
{
    INT_VIEW(b, base);
    INT_VIEW(e, exponent);
    int64_t word;
    size_t bits;

    if (e.negative) {
        double real_base = int_to_double(vm, base);
        return double_power(vm, real_base, int_to_double(vm, exponent));
    }
    if (!e.count)
        return small_int(1);
    if (view_bit_length(&b) <= 1)
        return e.limbs[0] & 1 ? int_exact(vm, base) : small_int((int64_t)b.count);
    if (is_small_int(base) && e.count == 1 && power_fits_word(as_small_int(base), e.limbs[0], &word))
        return int_from_int64(vm, word);
    if (e.count > 1 || __builtin_mul_overflow(view_bit_length(&b) - 1, e.limbs[0], &bits))
        raise_no_memory(vm);
    if (bits / LIMB_BITS > (size_t)LIMBS_PER_CALL * 64)
        limbs_new(vm, bits / LIMB_BITS); /* A result that can't fit fails now, not after hours of squaring. */

    /* Factors of two become one shift at the end. */
    Value twos = small_int((int64_t)mpn_scan1(b.limbs, 0));
    if (twos == small_int(0))
        return power_by_squaring(vm, base, &e, EMPTY);
    Value odd_power = power_by_squaring(vm, int_right_shift(vm, base, twos), &e, EMPTY);
    return int_left_shift(vm, odd_power, int_multiply(vm, twos, exponent));
}

/* The extended Euclidean algorithm. EMPTY if there is no inverse. */
static Value invert_by_steps(Vm *vm, Value number, Value modulus)
{
    Value divisor = modulus, coefficient = small_int(1), next_coefficient = small_int(0);

    while (divisor != small_int(0)) {
        Value rest, quotient = int_divmod(vm, number, divisor, &rest);
        Value following = int_subtract(vm, coefficient, int_multiply(vm, quotient, next_coefficient));
        number = divisor;
        divisor = rest;
        coefficient = next_coefficient;
        next_coefficient = following;
        vm_poll(vm);
    }
    return number == small_int(1) ? int_remainder(vm, coefficient, modulus) : EMPTY;
}

/* For 0 <= number < modulus. EMPTY if there is no inverse. */
static Value invert(Vm *vm, Value number, Value modulus)
{
    INT_VIEW(n, number);
    INT_VIEW(m, modulus);
    mpz_t inverse, n_storage, m_storage;

    if (m.count > GCD_LIMBS_PER_CALL)
        return invert_by_steps(vm, number, modulus);
    BigInt *room = int_allocate(vm, m.count);
    limbs_require_memory(vm, 2 * m.count);
    mpz_init(inverse);
    if (mpz_invert(inverse, view_as_mpz(n_storage, &n), view_as_mpz(m_storage, &m)))
        return take_mpz(room, inverse);
    mpz_clear(inverse);
    return EMPTY;
}

static Limb word_modular_power(Limb base, Limb exponent, Limb modulus)
{
    Limb result = 1;

    for (; exponent; exponent >>= 1) {
        if (exponent & 1)
            result = (Limb)((DoubleLimb)result * base % modulus);
        base = (Limb)((DoubleLimb)base * base % modulus);
    }
    return result;
}

/* base ** |exponent| % modulus, for 0 <= base < modulus and 1 < modulus. */
static Value reduced_power(Vm *vm, Value base, const IntView *exponent, Value modulus)
{
    INT_VIEW(b, base);
    INT_VIEW(m, modulus);
    mpz_t result, b_storage, e_storage, m_storage;

    if (!exponent->count)
        return small_int(1);
    if (m.count == 1 && exponent->count == 1)
        return int_from_uint64(vm, word_modular_power(b.limbs[0], exponent->limbs[0], m.limbs[0]));
    if ((DoubleLimb)m.count * m.count * exponent->count > POWER_WORK_PER_CALL)
        return power_by_squaring(vm, base, exponent, modulus);
    BigInt *room = int_allocate(vm, m.count);
    limbs_require_memory(vm, m.count * (1 + MIN(exponent->count, (size_t)POWER_TABLE_SCALE)));
    mpz_init(result);
    mpz_powm(result, view_as_mpz(b_storage, &b), view_as_mpz(e_storage, exponent), view_as_mpz(m_storage, &m));
    return take_mpz(room, result);
}

Value int_modular_power(Vm *vm, Value base, Value exponent, Value modulus)
{
    Value size = int_absolute(vm, modulus);
    INT_VIEW(e, exponent);

    if (size == small_int(0))
        raise_error(vm, EXC_ValueError, "pow() 3rd argument cannot be 0");
    if (size == small_int(1))
        return small_int(0);
    base = int_remainder(vm, base, size);
    if (e.negative)
        base = invert(vm, base, size);
    if (!base)
        raise_error(vm, EXC_ValueError, "base is not invertible for the given modulus");
    Value result = reduced_power(vm, base, &e, size);
    return int_sign(modulus) < 0 ? int_remainder(vm, result, modulus) : result;
}

/* ---- Common divisors ---- */

Value int_gcd(Vm *vm, Value left, Value right)
{
    while (MAX(limb_count(left), limb_count(right)) > GCD_LIMBS_PER_CALL && int_sign(right)) {
        Value rest = int_remainder(vm, left, right);
        left = right;
        right = rest;
        vm_poll(vm);
    }
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    if (!a.count || !b.count)
        return int_absolute(vm, a.count ? left : right);
    if (b.count == 1)
        return int_from_uint64(vm, mpn_gcd_1(a.limbs, (mp_size_t)a.count, b.limbs[0]));
    if (a.count == 1)
        return int_from_uint64(vm, mpn_gcd_1(b.limbs, (mp_size_t)b.count, a.limbs[0]));

    mpz_t divisor, a_storage, b_storage;
    BigInt *room = int_allocate(vm, MIN(a.count, b.count));
    limbs_require_memory(vm, MAX(a.count, b.count));
    mpz_init(divisor);
    mpz_gcd(divisor, view_as_mpz(a_storage, &a), view_as_mpz(b_storage, &b));
    return take_mpz(room, divisor);
}

/* ---- Square roots ---- */

/* One step of Newton's method, from the root of the upper half, gives the root or one more. */
static Value square_root_by_halves(Vm *vm, Value number)
{
    int64_t quarter = (int64_t)(int_bit_length(number) / 4) - 1;
    Value upper = int_square_root(vm, int_right_shift(vm, number, small_int(2 * quarter)));
    Value correction = int_floor_divide(vm, int_right_shift(vm, number, small_int(quarter + 1)), upper);
    Value root = int_add(vm, int_left_shift(vm, upper, small_int(quarter - 1)), correction);

    return int_order(int_multiply(vm, root, root), number) > 0 ? int_subtract(vm, root, small_int(1)) : root;
}

Value int_square_root(Vm *vm, Value number)
{
    INT_VIEW(view, number);

    if (view_bit_length(&view) <= 52)
        return small_int((int64_t)sqrt((double)view.limbs[0]));
    if (view.count > LIMBS_PER_CALL)
        return square_root_by_halves(vm, number);
    size_t count = (view.count + 1) / 2;
    BigInt *root = int_allocate(vm, count);
    limbs_require_memory_if_large(vm, view.count);
    mpn_sqrtrem(root->limbs, NULL, view.limbs, (mp_size_t)view.count);
    return int_finish(root, count, false);
}
