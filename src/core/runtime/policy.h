/* Turns a caller's policy and PARPRIM_BACKEND into a job's settings. */
#ifndef PP_POLICY_H
#define PP_POLICY_H

#include "core/runtime/job.h"

/* Most policies only name a backend, up to `last`, and its threads, which one branch can tell. */
static inline bool pp_is_plain(const parprim_policy *policy, parprim_backend last)
{
    uintptr_t rest = (uintptr_t)(policy->device | policy->flags) | (uintptr_t)policy->stream |
                     (uintptr_t)policy->allocator;
    for (size_t i = 0; i < sizeof(policy->reserved) / sizeof(*policy->reserved); i++)
        rest |= (uintptr_t)policy->reserved[i];
    return !rest && policy->threads >= 0 && (uint32_t)policy->backend <= (uint32_t)last;
}

/* Leaves job->choice as PARPRIM_AUTO or a backend. */
parprim_status pp_apply_policy(pp_job *job, const parprim_policy *policy);

#endif
