/* Cases and keys that the tests of the selections' methods share. */
#ifndef TESTS_SELECT_METHODS_H
#define TESTS_SELECT_METHODS_H

#include <stdlib.h>

#include "support/check.h"
#include "support/methods.h"

static inline test_case selection(call_kind call, parprim_type type, int64_t n, int64_t k)
{
    test_case c = any_case(call, type, n);
    c.n_other = k;
    c.data = UNIFORM;
    c.flags &= ~(uint32_t)PARPRIM_DESCENDING;
    return c;
}

/* Distinct keys, none of which is small or large. */
static inline uint32_t *middling_keys(int64_t n)
{
    uint32_t *keys = malloc((size_t)n * sizeof *keys);
    for (int64_t i = 0; i < n; i++)
        keys[i] = (1U << 30) + ((uint32_t)i * 0x9e3779b1 >> 1);
    return keys;
}

static inline test_case with_keys(test_case c, const void *keys)
{
    c.pattern = keys;
    c.pattern_length = c.n;
    return c;
}

#endif
