/* The selections: partial_sort, segmented_partial_sort and nth_elements. */
#include "core/ops/at_once.h"
#include "core/ops/table.h"
#include "core/runtime/check.h"

static const uint32_t known_flags = PARPRIM_DESCENDING | PARPRIM_ONE_BASED;

/* Returns null if a selection from these keys needs a job in any case. */
static inline const pp_at_once *answer_for(const parprim_policy *policy, parprim_type key_type,
                                           int64_t n, uint32_t flags)
{
    return n < PP_MIN_SHARED_KEYS && !(flags & ~known_flags) ? pp_answer_for(policy, key_type, n)
                                                             : NULL;
}

static size_t describe_keys(pp_job *job, pp_sort_order *order, const void **keys, int64_t n,
                            unsigned use)
{
    const size_t key_size = pp_arg_key_type(job, "key_type", order->key_type);
    pp_arg_length(job, "n", n);
    pp_arg_array(job, "keys", keys, n, key_size, PP_READ | PP_REVISITED | use);
    return key_size;
}

/* ---- Partial sorts ---- */

static void describe_partial_sort(pp_job *job, pp_partial_sort_args *args, parprim_type index_type,
                                  uint32_t flags, bool is_segmented)
{
    pp_positions *const index = &args->index;
    index->base = pp_arg_flags(job, flags, known_flags);
    args->segments.base = index->base;
    const size_t key_size =
        describe_keys(job, &args->order, &args->keys, args->n, is_segmented ? PP_SEGMENTED : 0);
    pp_arg_length(job, "k", args->k);
    if (index->data)
        index->size =
            (int32_t)pp_arg_index_type_for(job, index_type, "n", args->n, index->base - 1);
    if (is_segmented)
        pp_arg_segments(job, &args->segments);

    int64_t places = args->k;
    if (!is_segmented && args->k > args->n)
        pp_refuse(job, PARPRIM_ERR_ARGUMENT,
                  "k is %" PRId64 ", and n only %" PRId64 "; ask for at most n keys", args->k,
                  args->n);
    if (is_segmented && __builtin_mul_overflow(args->k, args->segments.count, &places))
        pp_refuse(job, PARPRIM_ERR_ARGUMENT,
                  "k is %" PRId64 ", and n_segments times k overflows; pass the real counts",
                  args->k);

    /* The places that a short segment cannot fill must survive staging. */
    const unsigned use = PP_WRITE | (is_segmented ? PP_READ : 0);
    pp_arg_array(job, "out_keys", &args->out_keys, args->out_keys ? places : 0, key_size, use);
    pp_arg_array(job, "index", &index->data, index->data ? places : 0, (size_t)index->size, use);
    if (!args->out_keys && !index->data)
        args->k = 0;
}

/* Out of line, since a job is large. */
__attribute__((noinline)) static parprim_status partial_sort_as_job(const parprim_policy *policy,
                                                                    pp_partial_sort_args *args,
                                                                    parprim_type index_type,
                                                                    uint32_t flags)
{
    pp_job job;
    pp_begin(&job, &pp_op_partial_sort, policy);
    describe_partial_sort(&job, args, index_type, flags, false);
    return pp_run_and_keep_answer(&job, policy, args, args->k > 0);
}

/* Also sets the size of an index. Any type of index can count so few keys. */
static inline bool has_plain_arrays(pp_partial_sort_args *args, parprim_type index_type)
{
    const size_t size = pp_type_size(args->order.key_type);
    const pp_span keys = {args->keys, args->n, size}, out = {args->out_keys, args->k, size};
    if (args->k > args->n || !pp_is_plain_span(keys) ||
        (out.start && !(pp_is_plain_span(out) && pp_are_apart(out, keys))))
        return false;
    if (!args->index.data)
        return out.start;
    if (!pp_is_index_type(index_type))
        return false;
    args->index.size = (int32_t)pp_type_size(index_type);
    const pp_span index = {args->index.data, args->k, (size_t)args->index.size};
    return pp_is_plain_span(index) && pp_are_apart(index, keys) && pp_are_apart(index, out);
}

parprim_status parprim_partial_sort_raw(const parprim_policy *policy, parprim_type key_type,
                                        const void *keys, int64_t n, int64_t k, void *out_keys,
                                        parprim_type index_type, void *index, uint32_t flags)
{
    pp_partial_sort_args args = {
        {key_type, flags & PARPRIM_DESCENDING}, keys, n, k, out_keys, .index.data = index};
    args.index.base = (flags & PARPRIM_ONE_BASED) != 0;
    const pp_at_once *const at_once = answer_for(policy, key_type, n, flags);
    if (at_once && has_plain_arrays(&args, index_type) &&
        at_once->partial_sort(&pp_unlogged_call, &args))
        return PARPRIM_OK;
    return partial_sort_as_job(policy, &args, index_type, flags);
}

parprim_status parprim_segmented_partial_sort_raw(
    const parprim_policy *policy, parprim_type key_type, const void *keys, int64_t n,
    parprim_type offset_type, const void *offsets, int64_t n_segments, int64_t k, void *out_keys,
    parprim_type index_type, void *index, uint32_t flags)
{
    pp_partial_sort_args args = {
        {key_type, flags & PARPRIM_DESCENDING}, keys, n, k, out_keys, .index.data = index};
    args.segments = (pp_segments){offsets, offset_type, .count = n_segments};
    pp_job job;
    pp_begin(&job, &pp_op_segmented_partial_sort, policy);
    describe_partial_sort(&job, &args, index_type, flags, true);
    return pp_run(&job, &args, n_segments > 0);
}

/* ---- nth_elements ---- */

/* It has no branch on a rank, so that it runs in vectors. */
static inline bool has_valid_ranks(const pp_nth_args *args)
{
    const uint64_t base = (uint64_t)args->base, last = (uint64_t)args->n - 1;
    uint64_t signs = 0;
    for (int64_t j = 0; j < args->count; j++) {
        const uint64_t place = (uint64_t)args->places[j] - base;
        signs |= place | (last - place);
    }
    return !(signs >> 63);
}

/* The ranks are no operand of the job, since they are never staged and keep no call waiting. */
static parprim_status check_ranks(pp_job *job, const pp_nth_args *args, pp_operand *out)
{
    const pp_operand ranks = {"ranks", (void *)args->places, .count = args->count, sizeof(int64_t),
                              PP_READ};
    PP_TRY(pp_check_host_list(job, &ranks));
    PP_TRY(pp_check_overlap(job, out, &ranks));
    if (has_valid_ranks(args))
        return PARPRIM_OK;
    int64_t j = 0;
    while (args->places[j] >= args->base && pp_wanted_place(args, j) < args->n)
        j++;
    return pp_fail(&job->call, PARPRIM_ERR_ARGUMENT,
                   "ranks[%" PRId64 "] is %" PRId64 ", and n is %" PRId64
                   "; a rank is at least %d and %s n",
                   j, args->places[j], args->n, args->base, args->base ? "at most" : "below");
}

__attribute__((noinline)) static parprim_status
nth_elements_as_job(const parprim_policy *policy, pp_nth_args *args, uint32_t flags)
{
    pp_job job;
    pp_begin(&job, &pp_op_nth_elements, policy);
    pp_arg_flags(&job, flags, known_flags);
    const size_t key_size = describe_keys(&job, &args->order, &args->keys, args->n, 0);
    pp_arg_length(&job, "n_ranks", args->count);
    pp_arg_array(&job, "out", &args->out, args->count, key_size, PP_WRITE);
    PP_TRY(job.status);
    PP_TRY(check_ranks(&job, args, &job.operands[job.operand_count - 1]));
    return pp_run_and_keep_answer(&job, policy, args, args->count > 0);
}

static inline bool has_plain_ranks(const pp_nth_args *args)
{
    const size_t size = pp_type_size(args->order.key_type);
    const pp_span keys = {args->keys, args->n, size}, out = {args->out, args->count, size};
    const pp_span ranks = {args->places, args->count, sizeof *args->places};
    return pp_is_plain_span(keys) && pp_is_plain_span(out) && pp_is_plain_span(ranks) &&
           pp_are_apart(out, keys) && pp_are_apart(out, ranks) && has_valid_ranks(args);
}

parprim_status parprim_nth_elements_raw(const parprim_policy *policy, parprim_type key_type,
                                        const void *keys, int64_t n, const int64_t *ranks,
                                        int64_t n_ranks, void *out, uint32_t flags)
{
    pp_nth_args args = {
        {key_type, flags & PARPRIM_DESCENDING}, keys, n, ranks, n_ranks, .out = out};
    args.base = (flags & PARPRIM_ONE_BASED) != 0;
    const pp_at_once *const at_once = answer_for(policy, key_type, n, flags);
    if (at_once && has_plain_ranks(&args) && at_once->nth_elements(&pp_unlogged_call, &args))
        return PARPRIM_OK;
    return nth_elements_as_job(policy, &args, flags);
}
