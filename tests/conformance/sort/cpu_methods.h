/* What the tests of the CPU sorts' methods share. */
#ifndef TESTS_SORT_CPU_METHODS_H
#define TESTS_SORT_CPU_METHODS_H

#include "support/check.h"
#include "support/methods.h"

static inline bool has_threads(int64_t n)
{
    parprim_policy resolved;
    assert_ok(parprim_policy_resolve(&(parprim_policy){.threads = 4}, NULL, n, &resolved, NULL));
    return resolved.backend == PARPRIM_OMP;
}

/* Checks both directions. The methods are those of the descending call. */
static inline void check_recipe(call_kind call, const char *recipe, int64_t n, int threads)
{
    test_case c = {call, .recipe = recipe, .n = n, .threads = threads, .misaligned = true};
    check(c);
    c.flags = PARPRIM_DESCENDING;
    check(c);
}

#endif
