/* Runs trials on several threads at once. */
#ifndef TESTS_CROWD_H
#define TESTS_CROWD_H

#include "trial.h"

enum { CROWD = 8 };

/* One thread's work, on a trial of its own. It must not assert: it returns false with t->problem
 * set. */
typedef bool crowd_work(trial *t, int member);

/* Starts CROWD threads together. Returns the problem of one that failed, or null. */
const char *run_crowd(crowd_work *work);

#define assert_crowd(work)                                                                         \
    do {                                                                                           \
        const char *problem = run_crowd(work);                                                     \
        cr_assert_null(problem, "%s", problem);                                                    \
    } while (0)

/* Every call, on small and large arrays, while member 0 keeps emptying the cache. */
crowd_work call_anything;

/* Whether a prepared trial, reset each time, is right that many times in a row. */
bool trial_repeat(trial *t, const parprim_policy *policy, int64_t times);

#endif
