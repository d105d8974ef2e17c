/* Calls from many of the host's threads at once. */
#include "support/check.h"
#include "support/crowd.h"

TestSuite(threads, .timeout = TEST_TIMEOUT);

static bool scan_again_and_again(trial *t, int member)
{
    const test_case c = {INCLUSIVE_SCAN,  .type = PARPRIM_F32,      .n = 40000 + member,
                         .data = TELLING, .seed = (uint64_t)member, .threads = 2};
    return trial_prepare(t, c) && trial_repeat(t, NULL, by_size(20, 1000, 1000));
}

Test(threads, scans_at_once_share_no_scratch)
{
    run_crowd(scan_again_and_again);
}

/* The library's first call is among these, so its lazy set-up is raced too. */
static bool call_anything(trial *t, int member)
{
    bool right = true;
    for (int i = 0; i < by_size(CALLS, 3 * CALLS, 3 * CALLS) && right; i++) {
        test_case c = any_case((call_kind)((i + member) % CALLS), 0, any_size(300) * 300);
        c.memory = i % 3 ? 0 : PARPRIM_MEM_HOST;
        right = trial_run(t, c, NULL);
        if (member == 0)
            parprim_trim(NULL);
    }
    return right;
}

Test(threads, any_calls_at_once_while_one_thread_trims)
{
    run_crowd(call_anything);
}
