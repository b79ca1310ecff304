/* The keyed hash of str and bytes. Each VM has a key of its own, so colliding inputs can't be prepared in advance. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct HashKey {
    uint64_t words[4];
} HashKey;

/* Derives a key from a seed: random bytes, or PYTHONHASHSEED. A key must come from here, as some are weak. */
HashKey hash_key_from_seed(uint64_t seed);

/* Any 64-bit value may come back, so the caller maps the ones it reserves. */
uint64_t hash_bytes(const HashKey *key, const void *data, size_t size);

/* The two halves of the full product, folded together. */
static inline uint64_t hash_fold(uint64_t left, uint64_t right)
{
    unsigned __int128 product = (unsigned __int128)left * right;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* For a table that uses a few bits of a number's hash: the low bits of the result depend on all of it, as those of a
 * plain product would not. The factor is arbitrary; the golden ratio would bunch the multiples of Fibonacci numbers. */
static inline uint64_t hash_spread(uint64_t hash)
{
    return hash_fold(hash, 0xd6e8feb86659fd93U);
}
