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
