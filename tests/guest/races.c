/* Work for ThreadSanitizer: the library's own teams, then many callers at once. Criterion cannot
 * start under that sanitizer, so this is a program of its own. */
#include <stdio.h>
#include <stdlib.h>

#include "support/crowd.h"
#include "support/settings.h"

static bool use_teams(trial *t)
{
    bool right = true;
    for (int i = 0; i < KEY_DISTRIBUTIONS * CALLS / 2 && right; i++) {
        const call_kind call = (call_kind)(i % CALLS);
        /* Scans chain their totals from span to span, and sorts split crowded buckets again. */
        test_case c = any_case(call, 0, is_sort(call) ? 200000 : 600000);
        c.threads = 2 + i % 5;
        c.length = i / CALLS % 2 ? c.n / 2 : c.length;
        right = trial_run(t, c, NULL);
    }
    return right;
}

int main(void)
{
    static trial t;
    /* First, so that the library's lazy set-up is raced too. */
    const char *problem = run_crowd(call_anything);
    const int unusable = check_backend();
    if (unusable)
        return unusable;
    if (!problem && !use_teams(&t))
        problem = t.problem;
    puts(problem ? problem : "Passed");
    return problem ? EXIT_FAILURE : EXIT_SUCCESS;
}
