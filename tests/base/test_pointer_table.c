/* The table of addresses agrees with a plain array, through growth and removal. */
#include "base/pointer_table.h"

#include "check.h"

static void random_changes_agree_with_an_array(void **state)
{
    enum { KEYS = 500, CHANGES = 50000 };
    static uint64_t keys[KEYS];
    void *expected[KEYS] = {0};
    PointerTable table = {0};
    uint64_t seed = 1;
    size_t count = 0;

    for (int change = 0; change < CHANGES; change++) {
        size_t index = next_random(&seed) % KEYS;
        void *value = next_random(&seed) % 3 ? &keys[next_random(&seed) % KEYS] : NULL;

        assert_ptr_equal(pointer_table_get(&table, &keys[index]), expected[index]);
        if (value)
            assert_true(pointer_table_set(&table, &keys[index], value));
        else if (expected[index])
            pointer_table_remove(&table, &keys[index]);
        count = count + (value != NULL) - (expected[index] != NULL);
        expected[index] = value;
        assert_int_equal(table.count, count);
    }
    pointer_table_free(&table);
}

TESTS(TEST(random_changes_agree_with_an_array))
