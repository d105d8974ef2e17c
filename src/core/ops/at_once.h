/* Sorts and selections that skip the job.
 *
 * A job takes longer than the sort of a few keys, or of some thousands that are equal. If its
 * policy only names a backend and its arrays are pageable, it is always settled in the same way, so
 * the first job's answer serves the rest. The tests here accept only what a job would, and leave
 * every refusal to one.
 */
#ifndef PP_AT_ONCE_H
#define PP_AT_ONCE_H

#include <stdatomic.h>

#include "core/runtime/check.h"
#include "core/runtime/policy.h"
#include "core/runtime/select.h"

enum {
    /* No CPU backend wakes a team for fewer. */
    PP_MIN_SHARED_KEYS = 16 << 10,
    /* An address without higher bits is no map, and so many items cannot overflow from there. */
    PP_PLAIN_BITS = 56,
};

/* For each backend that a policy can name: what a job led to, or null. */
extern const pp_at_once *_Atomic pp_answers[PARPRIM_OMP + 1] __attribute__((visibility("hidden")));

/* Returns null if a call on n keys of this type needs a job in any case. */
static inline const pp_at_once *pp_answer_for(const parprim_policy *policy, parprim_type key_type,
                                              int64_t n)
{
    if (key_type < PARPRIM_I8 || key_type > PARPRIM_BF16 ||
        (policy && !pp_is_plain(policy, PARPRIM_OMP)))
        return NULL;
    const parprim_backend backend = policy ? policy->backend : PARPRIM_DEFAULT;
    return n < PP_MIN_SHARED_KEYS || backend == PARPRIM_SERIAL ? pp_answers[backend] : NULL;
}

/* The call that they are given, which records no methods. */
extern const pp_call pp_unlogged_call __attribute__((visibility("hidden")));

/* pp_run, for a job whose answer may serve later calls. */
parprim_status pp_run_and_keep_answer(pp_job *job, const parprim_policy *policy, const void *args,
                                      bool has_work);

/* An array whose items have a size that is a power of two. */
typedef struct pp_span {
    const void *start;
    int64_t n;
    size_t size;
} pp_span;

/* Whether the CPU may use it at once. */
static inline bool pp_is_plain_span(pp_span span)
{
    const uintptr_t start = (uintptr_t)span.start;
    return start && span.n > 0 && !(((uint64_t)start | (uint64_t)span.n) >> PP_PLAIN_BITS) &&
           !(start & (span.size - 1)) && pp_is_pageable(span.start, span.n * span.size);
}

static inline bool pp_are_apart(pp_span a, pp_span b)
{
    return !pp_bytes_overlap(a.start, a.n * a.size, b.start, b.n * b.size);
}

#endif
