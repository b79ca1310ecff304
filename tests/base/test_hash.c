/* The string hash depends on every bit, on the length and on the key, and spreads similar strings. */
#include "base/hash.h"

#include "check.h"

#include <stdio.h>

static void every_bit_and_the_length_matter(void **state)
{
    HashKey key = hash_key_from_seed(0);
    uint8_t data[70] = {0};

    for (size_t size = 1; size <= sizeof data; size++) {
        uint64_t plain = hash_bytes(&key, data, size);

        assert_true(plain != hash_bytes(&key, data, size - 1));
        for (size_t bit = 0; bit < 8 * size; bit++) {
            data[bit / 8] ^= 1 << bit % 8;
            assert_true(plain != hash_bytes(&key, data, size));
            data[bit / 8] = 0;
        }
    }
}

static void the_seed_alone_decides_the_key(void **state)
{
    HashKey first = hash_key_from_seed(1), again = hash_key_from_seed(1), other = hash_key_from_seed(2);

    assert_true(hash_bytes(&first, "krait", 5) == hash_bytes(&again, "krait", 5));
    assert_true(hash_bytes(&first, "krait", 5) != hash_bytes(&other, "krait", 5));
}

static void numbered_names_fill_the_buckets_evenly(void **state)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        HashKey key = hash_key_from_seed(seed);
        unsigned buckets[256] = {0};

        for (int i = 0; i < 256 * 100; i++) {
            char name[20];
            size_t size = (size_t)snprintf(name, sizeof name, "name%d", i);
            buckets[hash_bytes(&key, name, size) % 256]++;
        }
        for (size_t i = 0; i < COUNT_OF(buckets); i++)
            assert_in_range(buckets[i], 50, 150);
    }
}

TESTS(TEST(every_bit_and_the_length_matter), TEST(the_seed_alone_decides_the_key),
      TEST(numbered_names_fill_the_buckets_evenly))
