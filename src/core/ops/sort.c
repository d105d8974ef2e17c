/* The sorts, flat and segmented. */
#include "core/ops/at_once.h"
#include "core/ops/table.h"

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

/* ---- Keys alone ---- */

/* Out of line, since a job is large. */
__attribute__((noinline)) static parprim_status sort_as_job(const parprim_policy *policy,
                                                            parprim_type key_type, void *keys,
                                                            int64_t n, uint32_t flags)
{
    pp_sort_args args = {key_type, .keys = keys, .n = n};
    pp_job job;
    pp_begin(&job, &pp_op_sort, policy);
    describe_keys(&job, &args, flags, false);
    return pp_run_and_keep_answer(&job, policy, &args, n > 1);
}

parprim_status parprim_sort_raw(const parprim_policy *policy, parprim_type key_type, void *keys,
                                int64_t n, uint32_t flags)
{
    const pp_at_once *const at_once = pp_answer_for(policy, key_type, n);
    if (at_once && !(flags & ~(uint32_t)PARPRIM_DESCENDING) &&
        pp_is_plain_span((pp_span){keys, n, pp_type_size(key_type)}) &&
        at_once->sort(&pp_unlogged_call, key_type, keys, n, flags))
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
