/* cmocka, with the headers that it needs first, and what the C tests share. */
#pragma once

#include "base/compiler.h"

#include <setjmp.h>

#include <cmocka.h>

#define TEST cmocka_unit_test
#define TESTS(...)                                        \
    int main(void)                                        \
    {                                                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }

/* The same numbers on every run. */
static inline uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed ^ *seed >> 29;
}
