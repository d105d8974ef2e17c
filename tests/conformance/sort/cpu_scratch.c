/* How much scratch the CPU sorts take. */
#include "support/check.h"
#include "support/ledger.h"

TestSuite(sort_cpu_scratch, .init = require_cpu, .timeout = TEST_TIMEOUT);

static size_t scratch_of(test_case c, int threads)
{
    static trial t;
    ledger l;
    ledger_open(&l);
    trial_generate(&t, c);
    assert_step(&t, trial_reset(&t));
    const parprim_status status =
        trial_call(&t, &(parprim_policy){.threads = threads, .allocator = &l.allocator});
    assert_ok(status);
    return l.peak;
}

Test(sort_cpu_scratch, short_sorts_take_no_scratch)
{
    cr_expect_eq(scratch_of((test_case){CALL_sort, .type = PARPRIM_I32, .n = 4096}, 0), 0);
    cr_expect_eq(scratch_of((test_case){CALL_sort, .type = PARPRIM_F64, .n = 2048}, 0), 0);
    const test_case pairs = {CALL_sort_by_key, .type = PARPRIM_I32, .value_size = 8, .n = 2000};
    cr_expect_eq(scratch_of(pairs, 0), 0);
    cr_expect_eq(scratch_of((test_case){CALL_argsort, .type = PARPRIM_F64, .n = 1000}, 0), 0);
}

Test(sort_cpu_scratch, scratch_keeps_its_bound_at_any_size_and_thread_count)
{
    static const parprim_type types[] = {PARPRIM_U8, PARPRIM_U32, PARPRIM_F64, PARPRIM_I32};
    for (int64_t n = 3000; n <= by_size(30000, 4 * MI, 4 * MI); n *= 4) {
        for (int t = 0; t < COUNT(types); t++) {
            for (size_t threads = 1; threads <= 16; threads *= 4) {
                const size_t bytes = n * (size_of(types[t]) + (t == 3 ? 4 : 0)),
                             least = threads * 32 * KI;
                const test_case c = {t == 3 ? CALL_sort_by_key : CALL_sort, .type = types[t],
                                     .n = n, .data = ALL_EQUAL};
                const size_t extra = scratch_of(c, (int)threads);
                cr_expect_leq(extra, bytes + bytes / 10 + (bytes / 10 < 2 * least ? least : 0),
                              "%zu for %zu bytes on %zu threads", extra, bytes, threads);
            }
        }
    }
}
