/* _random: Matsumoto and Nishimura's Mersenne Twister, MT19937. A seed gives the same stream as in CPython. */
#include "object/arithmetic.h"
#include "object/module.h"
#include "object/object.h"
#include "os/os.h"

#include <errno.h>

enum { STATE_WORDS = 624, TAP = 397 };

typedef struct Twister {
    Object object;
    size_t index; /* of the next word to use; STATE_WORDS when all are spent */
    uint32_t state[STATE_WORDS];
} Twister;

static uint32_t twist(uint32_t word, uint32_t next, uint32_t tapped)
{
    uint32_t joined = (word & 0x80000000) | (next & 0x7fffffff);
    return tapped ^ joined >> 1 ^ (-(joined & 1) & 0x9908b0df);
}

static NOINLINE void twister_refill(Twister *twister)
{
    uint32_t *state = twister->state;
    size_t i = 0;

    for (; i < STATE_WORDS - TAP; i++)
        state[i] = twist(state[i], state[i + 1], state[i + TAP]);
    for (; i < STATE_WORDS - 1; i++)
        state[i] = twist(state[i], state[i + 1], state[i + TAP - STATE_WORDS]);
    state[i] = twist(state[i], state[0], state[TAP - 1]);
    twister->index = 0;
}

ALWAYS_INLINE uint32_t twister_next(Twister *twister)
{
    if (UNLIKELY(twister->index >= STATE_WORDS))
        twister_refill(twister);
    uint32_t word = twister->state[twister->index++];
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680;
    word ^= word << 15 & 0xefc60000;
    return word ^ word >> 18;
}

/* The leading `bits` of the next word, or all 32. */
ALWAYS_INLINE uint32_t twister_bits(Twister *twister, size_t bits)
{
    return twister_next(twister) >> (bits < 32 ? 32 - bits : 0);
}

/* Mixes the previous word and `addend` into state[at], and gives the next position, which wraps round to 1. */
static size_t stir(uint32_t *state, size_t at, uint32_t multiplier, uint32_t addend)
{
    state[at] = (state[at] ^ (state[at - 1] ^ state[at - 1] >> 30) * multiplier) + addend;
    if (at + 1 < STATE_WORDS)
        return at + 1;
    state[0] = state[at];
    return 1;
}

static void twister_seed(Twister *twister, const uint32_t *key, size_t count)
{
    uint32_t *state = twister->state;
    size_t at = 1;

    state[0] = 19650218;
    for (uint32_t i = 1; i < STATE_WORDS; i++)
        state[i] = (state[i - 1] ^ state[i - 1] >> 30) * 1812433253 + i;
    for (size_t i = 0; i < MAX(count, STATE_WORDS); i++)
        at = stir(state, at, 1664525, key[i % count] + (uint32_t)(i % count));
    for (size_t i = 1; i < STATE_WORDS; i++)
        at = stir(state, at, 1566083941, -(uint32_t)at);
    state[0] = 0x80000000;
    twister->index = STATE_WORDS;
}

static Value random_seed(Vm *vm, Value self, const Arg *arg)
{
    Value seed = arg[0].value;

    if (seed == NONE) {
        uint32_t entropy[STATE_WORDS];
        if (!os_random(entropy, sizeof entropy))
            raise_os_error(vm, errno, EMPTY, EMPTY);
        twister_seed((Twister *)self, entropy, STATE_WORDS);
        return NONE;
    }
    Value number = is_int(seed) ? int_absolute(vm, seed) : int_from_uint64(vm, (uint64_t)value_hash(vm, seed));
    size_t count = MAX((int_bit_length(number) + 31) / 32, 1);
    uint32_t *key = heap_payload(vm, count * sizeof *key);
    int_to_bytes(number, (uint8_t *)key, count * sizeof *key, true, false);
    twister_seed((Twister *)self, key, count);
    return NONE;
}

static Value random_random(Vm *vm, Value self, const Arg *arg)
{
    uint64_t upper = twister_bits((Twister *)self, 27), lower = twister_bits((Twister *)self, 26);
    return float_new(vm, (double)(int64_t)(upper << 26 | lower) * 0x1p-53);
}

static Value random_bits(Vm *vm, Value self, const Arg *arg)
{
    Twister *twister = (Twister *)self;
    size_t bits = (size_t)arg[0].index, count = (bits + 31) / 32;

    if (arg[0].index < 0)
        raise_error(vm, EXC_ValueError, "number of bits must be non-negative");
    if (bits <= 32)
        return small_int(bits ? twister_bits(twister, bits) : 0);
    uint32_t pair[2], *words = count == 2 ? pair : heap_payload(vm, count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = twister_bits(twister, bits - 32 * i);
    return int_from_bytes(vm, (const uint8_t *)words, count * sizeof *words, true, false);
}

static Value random_get_state(Vm *vm, Value self, const Arg *arg)
{
    const Twister *twister = (Twister *)self;
    Tuple *state = tuple_new(vm, STATE_WORDS + 1);

    for (size_t i = 0; i < STATE_WORDS; i++)
        tuple_set(vm, state, i, small_int(twister->state[i]));
    tuple_set(vm, state, STATE_WORDS, small_int((int64_t)twister->index));
    return to_value(state);
}

static uint32_t state_word(Vm *vm, Value item)
{
    uint64_t word;

    if (!is_int(item))
        raise_error(vm, EXC_TypeError, "an integer is required");
    if (!int_to_uint64(item, &word))
        raise_error(vm, EXC_OverflowError,
                    int_sign(item) < 0 ? "can't convert negative value to unsigned int"
                                       : "Python int too large to convert to C unsigned long");
    return (uint32_t)word;
}

static Value random_set_state(Vm *vm, Value self, const Arg *arg)
{
    Twister *twister = (Twister *)self;
    uint32_t words[STATE_WORDS];

    if (!is_tuple(arg[0].value))
        raise_error(vm, EXC_TypeError, "state vector must be a tuple");
    const Tuple *state = arg[0].tuple;
    if (state->len != STATE_WORDS + 1)
        raise_error(vm, EXC_ValueError, "state vector is the wrong size");
    for (size_t i = 0; i < STATE_WORDS; i++)
        words[i] = state_word(vm, state->items[i]);
    size_t index = (size_t)to_ptrdiff(vm, state->items[STATE_WORDS]);
    if (index > STATE_WORDS)
        raise_error(vm, EXC_ValueError, "invalid state");
    memcpy(twister->state, words, sizeof words);
    twister->index = index;
    return NONE;
}

static const Method random_methods[] = {
    {"random()", random_random, "The next float, with 0 <= x < 1."},
    {"getrandbits(k: int, /)", random_bits, "An int of k random bits."},
    {"seed(n = None, /)", random_seed, "Restart from an int or any object's hash; None asks the operating system."},
    {"getstate()", random_get_state, "The generator's state, as a tuple of ints."},
    {"setstate(state, /)", random_set_state, "Go back to a state that getstate gave."},
    {0},
};

static const TypeSpec random_spec = {
    .name = "_random.Random",
    .size = sizeof(Twister),
    .flags = TYPE_SUBCLASSABLE,
    .init = {"Random(seed = None, /)", random_seed, "A generator of pseudo-random numbers. Not for cryptography."},
    .methods = random_methods,
};

const ModuleSpec random_module = {
    .name = "_random",
    .doc = "The generator beneath the random module.",
    .types = (const TypeSpec *const[]){&random_spec, NULL},
};
