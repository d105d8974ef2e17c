/* Runs trials on several threads at once. */
#ifndef TESTS_CROWD_H
#define TESTS_CROWD_H

#include "trial.h"

enum { CROWD = 8 };

/* One thread's work, on a trial of its own. It must not assert: it returns false with t->problem
 * set. */
typedef bool crowd_work(trial *t, int member);

/* Starts CROWD threads together, and reports their failures once all have ended. */
void run_crowd(crowd_work *work);

/* Whether a prepared trial, reset each time, is right that many times in a row. */
bool trial_repeat(trial *t, const parprim_policy *policy, int64_t times);

#endif
