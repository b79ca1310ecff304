/* A multiply-and-fold hash: sixteen bytes a step, each half masked by the key before the two are multiplied.
 *
 * It is not a MAC. It keeps someone who can't see hash values from choosing inputs that collide. */
#include "base/hash.h"

#include <string.h>

static uint64_t load64(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static uint64_t load32(const uint8_t *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

HashKey hash_key_from_seed(uint64_t seed)
{
    static const uint64_t golden_ratio = 0x9E3779B97F4A7C15, pi = 0x243F6A8885A308D3;
    HashKey key;

    for (size_t i = 0; i < 4; i++) {
        seed += golden_ratio;
        key.words[i] = hash_fold(hash_fold(seed, pi), golden_ratio) | 1;
    }
    return key;
}

uint64_t hash_bytes(const HashKey *key, const void *data, size_t size)
{
    const uint8_t *at = data, *end = at + size;
    uint64_t state = key->words[0], first = 0, last = 0;

    if (size > 16) {
        for (; end - at > 16; at += 16)
            state = hash_fold(load64(at) ^ key->words[1], load64(at + 8) ^ state);
        first = load64(end - 16);
        last = load64(end - 8);
    } else if (size >= 8) {
        first = load64(at);
        last = load64(end - 8);
    } else if (size >= 4) {
        first = load32(at);
        last = load32(end - 4);
    } else if (size) {
        first = (uint64_t)at[0] << 16 | (uint64_t)at[size / 2] << 8 | end[-1];
    }
    return hash_fold(hash_fold(first ^ key->words[1], last ^ state) ^ key->words[2], size ^ key->words[3]);
}
