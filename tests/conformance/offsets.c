/* counts_to_offsets, and the checks on the offsets that segmented calls are given. */
#include <stdlib.h>

#include "support/check.h"

TestSuite(offsets, .timeout = TEST_TIMEOUT);

static test_case counts_case(parprim_type type, parprim_type offset_type, int64_t n)
{
    test_case c = any_case(COUNTS_TO_OFFSETS, type, n);
    c.index_type = offset_type;
    return c;
}

Test(offsets, from_counts_of_every_type)
{
    static const int64_t edges[] = {1, 32, 4096, 8192, 32768, 262144};
    for (parprim_type type = PARPRIM_I8; type <= PARPRIM_U64; type++) {
        for (int i = 0; i < by_size(1, 4, 4); i++) {
            const parprim_type offset_type = index_types[(type + i) % 4];
            check(counts_case(type, offset_type, any_size(by_size(20000, 100000, 3000000))));
            /* Mostly negative counts and overflows, in the order that the oracle gives them. */
            test_case wild = counts_case(type, offset_type, any_size(20000));
            wild.data = i % 2 ? EXTREMES : UNIFORM;
            check(wild);
        }
    }
    for (int e = 0; e < by_size(4, COUNT(edges), COUNT(edges)); e++)
        for (int64_t n = edges[e] - 1; n <= edges[e] + 1; n++)
            check(any_case(COUNTS_TO_OFFSETS, 0, n));
}

/* Zeros, but for the first count and one other. */
static parprim_status check_two_counts(test_case c, uint64_t first, int64_t at, uint64_t other)
{
    void *counts = calloc((size_t)c.n, size_of(c.type));
    store(c.type, counts, 0, first);
    store(c.type, counts, at, other);
    c.pattern = counts;
    c.pattern_length = c.n;
    const parprim_status status = check(c)->expected_status;
    free(counts);
    return status;
}

static void check_total_at_the_limit(parprim_type offset_type, int64_t n, uint32_t base)
{
    test_case c = counts_case(PARPRIM_U64, offset_type, n);
    c.flags = base ? PARPRIM_ONE_BASED : 0;
    const uint64_t room = integer_max(offset_type) - base;
    cr_expect_eq(check_two_counts(c, room - 5, n - 1, 5), PARPRIM_OK);
    cr_expect_eq(check_two_counts(c, room - 5, n - 1, 6), PARPRIM_ERR_OVERFLOW);
    /* A total that wraps back into range. */
    cr_expect_eq(check_two_counts(c, UINT64_MAX, n / 2, 7), PARPRIM_ERR_OVERFLOW);
}

Test(offsets, totals_that_just_fit_and_counts_below_zero)
{
    static const int64_t sizes[] = {9000, 2, 300000};
    for (int s = 0; s < by_size(1, COUNT(sizes), COUNT(sizes)); s++) {
        const int64_t n = sizes[s];
        for (int i = 0; i < by_size(4, 8, 8); i++)
            check_total_at_the_limit(index_types[i % 4], n, (i + i / 4) % 2);

        for (parprim_type type = PARPRIM_I8; type <= PARPRIM_I64; type++) {
            const test_case c = counts_case(type, PARPRIM_I32, n);
            cr_expect_eq(check_two_counts(c, integer_max(type), n - 1, (uint64_t)-3),
                         PARPRIM_ERR_ARGUMENT);
            expect_message("parprim_counts_to_offsets", "counts[", "-3");
        }
    }
}

typedef enum flaw {
    FIRST_BELOW_START,
    LAST_BEYOND_END,
    STEP_BACK,
    HUGE_IN_THE_MIDDLE,
    BEYOND_32_BITS, /* right in its low half */
    ALL_REVERSED,
    FLAWS
} flaw;

static void check_flaw(call_kind call, flaw kind, int64_t n, int64_t n_segments)
{
    test_case c = any_case(call, 0, n);
    int64_t *offsets = calloc((size_t)n_segments + 1, sizeof *offsets);
    for (int64_t s = 0; s <= n_segments; s++)
        offsets[kind == ALL_REVERSED ? n_segments - s : s] = 1 + (n - 1) * s / n_segments;

    const int64_t somewhere = n_segments + 1 - any_size(n_segments);
    switch (kind) {
    case FIRST_BELOW_START: offsets[0] = -1; break;
    case LAST_BEYOND_END: offsets[n_segments] = n + 1; break;
    case STEP_BACK: offsets[somewhere] = offsets[somewhere - 1] - 1; break;
    case HUGE_IN_THE_MIDDLE: offsets[somewhere] = (int64_t)(integer_max(c.index_type) / 2); break;
    case BEYOND_32_BITS:
        c.index_type = c.seed % 2 ? PARPRIM_I64 : PARPRIM_U64;
        offsets[somewhere] += INT64_C(1) << 32;
        break;
    default: break;
    }
    c.offsets = offsets;
    c.n_segments = n_segments;
    cr_expect_eq(check(c)->expected_status, PARPRIM_ERR_ARGUMENT);
    expect_message("parprim_segmented_", "offsets[");
    free(offsets);
}

Test(offsets, bad_ones_write_nothing_and_the_next_call_works)
{
    static const int64_t sizes[][2] = {{20000, 700}, {10, 1}, {100000, 3}, {150000, 70000}};
    for (int s = 0; s < by_size(1, COUNT(sizes), COUNT(sizes)); s++) {
        EACH_SEGMENTED_CALL (call) {
            for (flaw kind = 0; kind < FLAWS; kind++)
                check_flaw(call, kind, sizes[s][0], sizes[s][1]);
            check(any_case(call, 0, sizes[s][0]));
        }
    }
}

Test(offsets, are_checked_when_there_are_no_items)
{
    EACH_SEGMENTED_CALL (call) {
        for (int64_t last = 0; last <= 1; last++) {
            const int64_t offsets[] = {0, 0, last};
            test_case c = any_case(call, 0, 0);
            c.offsets = offsets;
            c.n_segments = 2;
            check(c);
        }
    }
}
