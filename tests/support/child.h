/* Runs a trial in a forked child. */
#ifndef TESTS_CHILD_H
#define TESTS_CHILD_H

#include "trial.h"

/* Asserts that `work` returns true, and soon. It must not assert: it sets t->problem. */
void run_in_child(bool work(trial *t));

/* Work for a child: every call on host memory, under auto and on both CPU backends. */
bool use_cpu_backends(trial *t);

#endif
