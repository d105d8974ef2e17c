/* What the files that make up a trial share. Each family of calls makes its arrays, sets what they
 * should hold afterwards and returns the status to expect, and makes its call. */
#ifndef TESTS_TRIAL_PARTS_H
#define TESTS_TRIAL_PARTS_H

#include "trial.h"

/* Type 0 is the case's opaque values. */
void lay_out(trial *t, array_role role, parprim_type type, int64_t count, parprim_memory memory);
void set_plants(trial *t);

void make_companion(trial *t);
parprim_status expect_companion(trial *t);
parprim_status call_companion(const trial *t, const parprim_policy *policy);

void make_table(trial *t);
parprim_status expect_table(trial *t);
parprim_status call_table(const trial *t, const parprim_policy *policy);

#endif
