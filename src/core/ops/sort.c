/* The sorts, flat and segmented. */
#include <stdatomic.h>

#include "core/ops/table.h"
#include "core/runtime/policy.h"
#include "core/runtime/select.h"

enum { SORTED_IN_PLACE = PP_READ | PP_WRITE | PP_REVISITED };

static inline void describe_keys(pp_job *job, pp_sort_args *args, uint32_t flags, bool is_segmented)
{
    args->segments.base =
        pp_arg_flags(job, flags, PARPRIM_DESCENDING | (is_segmented ? PARPRIM_ONE_BASED : 0));
    args->descending = flags & PARPRIM_DESCENDING;
    const size_t key_size = pp_arg_key_type(job, "key_type", args->key_type);
    pp_arg_length(job, "n", args->n);
    pp_arg_array(job, "keys", &args->keys, args->n, key_size,
                 SORTED_IN_PLACE | (is_segmented ? PP_SEGMENTED : 0));
}

static inline void describe_values(pp_job *job, pp_sort_args *args, bool is_segmented)
{
    pp_arg_value_size(job, args->value_size);
    pp_arg_array(job, "values", &args->values, args->n, args->value_size,
                 SORTED_IN_PLACE | PP_OPAQUE | (is_segmented ? PP_SEGMENTED : 0));
}

/* ---- Keys for one thread ----
 *
 * A job takes longer than the sort of a few keys, or of some thousands that are equal. If its
 * policy only names a backend and its keys are pageable, it is always settled in the same way, so
 * the first job's answer serves the rest. */

enum {
    /* No CPU backend wakes a team for fewer. */
    MIN_SHARED_KEYS = 16 << 10,
    /* An address without higher bits is no map, and so many keys cannot overflow from there. */
    PLAIN_BITS = 56,
};

typedef pp_sort_at_once *_Atomic answer;

/* For each backend that a policy can name: the sort that it led to, or null. */
static answer answers[PARPRIM_OMP + 1];

/* Returns null if the call needs a job in any case, if only to be refused. */
static inline answer *answer_for(const parprim_policy *policy, parprim_type type, const void *keys,
                                 int64_t n, uint32_t flags)
{
    if (n < 2 || flags & ~(uint32_t)PARPRIM_DESCENDING || type < PARPRIM_I8 ||
        type > PARPRIM_BF16 || !keys || ((uint64_t)(uintptr_t)keys | (uint64_t)n) >> PLAIN_BITS ||
        (uintptr_t)keys & (pp_type_size(type) - 1) || (policy && !pp_is_plain(policy, PARPRIM_OMP)))
        return NULL;
    const parprim_backend backend = policy ? policy->backend : PARPRIM_DEFAULT;
    return n < MIN_SHARED_KEYS || backend == PARPRIM_SERIAL ? &answers[backend] : NULL;
}

/* Out of line, since a job is large. */
__attribute__((noinline)) static parprim_status sort_as_job(const parprim_policy *policy,
                                                            parprim_type key_type, void *keys,
                                                            int64_t n, uint32_t flags)
{
    pp_sort_args args = {key_type, .keys = keys, .n = n};
    pp_job job;
    pp_begin(&job, &pp_op_sort, policy);
    describe_keys(&job, &args, flags, false);
    PP_TRY(pp_run(&job, &args, n > 1));
    answer *const own = answer_for(policy, key_type, keys, n, flags);
    if (own && !*own && !job.logs)
        *own = job.backend->sort_at_once;
    return PARPRIM_OK;
}

parprim_status parprim_sort_raw(const parprim_policy *policy, parprim_type key_type, void *keys,
                                int64_t n, uint32_t flags)
{
    static const pp_call unlogged;
    const answer *const own = answer_for(policy, key_type, keys, n, flags);
    pp_sort_at_once *const sort = own ? *own : NULL;
    if (sort && pp_is_pageable(keys, n * pp_type_size(key_type)) &&
        sort(&unlogged, key_type, keys, n, flags))
        return PARPRIM_OK;
    return sort_as_job(policy, key_type, keys, n, flags);
}

/* ---- The other sorts ---- */

parprim_status parprim_sort_by_key_raw(const parprim_policy *policy, parprim_type key_type,
                                       void *keys, size_t value_size, void *values, int64_t n,
                                       uint32_t flags)
{
    pp_sort_args args = {key_type, .keys = keys, .values = values, value_size, n};
    pp_job job;
    pp_begin(&job, &pp_op_sort_by_key, policy);
    describe_keys(&job, &args, flags, false);
    describe_values(&job, &args, false);
    return pp_run(&job, &args, n > 1);
}

parprim_status parprim_segmented_sort_raw(const parprim_policy *policy, parprim_type key_type,
                                          void *keys, int64_t n, parprim_type offset_type,
                                          const void *offsets, int64_t n_segments, uint32_t flags)
{
    pp_sort_args args = {key_type, .keys = keys, .n = n};
    args.segments = (pp_segments){offsets, offset_type, .count = n_segments};
    pp_job job;
    pp_begin(&job, &pp_op_segmented_sort, policy);
    describe_keys(&job, &args, flags, true);
    pp_arg_segments(&job, &args.segments);
    return pp_run(&job, &args, n_segments > 0);
}

parprim_status parprim_segmented_sort_by_key_raw(const parprim_policy *policy,
                                                 parprim_type key_type, void *keys,
                                                 size_t value_size, void *values, int64_t n,
                                                 parprim_type offset_type, const void *offsets,
                                                 int64_t n_segments, uint32_t flags)
{
    pp_sort_args args = {key_type, .keys = keys, .values = values, value_size, n};
    args.segments = (pp_segments){offsets, offset_type, .count = n_segments};
    pp_job job;
    pp_begin(&job, &pp_op_segmented_sort_by_key, policy);
    describe_keys(&job, &args, flags, true);
    describe_values(&job, &args, true);
    pp_arg_segments(&job, &args.segments);
    return pp_run(&job, &args, n_segments > 0);
}

parprim_status parprim_argsort_raw(const parprim_policy *policy, parprim_type key_type,
                                   const void *keys, int64_t n, parprim_type index_type,
                                   void *index, uint32_t flags)
{
    pp_argsort_args args = {key_type, flags & PARPRIM_DESCENDING, keys, index, .n = n};
    pp_job job;
    pp_begin(&job, &pp_op_argsort, policy);
    args.base = pp_arg_flags(&job, flags, PARPRIM_DESCENDING | PARPRIM_ONE_BASED);
    const size_t key_size = pp_arg_key_type(&job, "key_type", key_type);
    pp_arg_length(&job, "n", n);
    args.index_size = pp_arg_index_type_for(&job, index_type, "n", n, args.base - 1);
    pp_arg_array(&job, "keys", &args.keys, n, key_size, PP_READ);
    pp_arg_array(&job, "index", &args.index, n, args.index_size, PP_WRITE | PP_REVISITED);
    return pp_run(&job, &args, n > 0);
}
