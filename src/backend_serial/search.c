/* lower_bound and upper_bound, with the probes that pp_search_args prescribes.
 *
 * Every needle takes the same number of steps, so a batch of them steps together: no branch depends
 * on a key, and each probe is asked for a whole step before it is read. While a batch's least and
 * greatest needles go the same way, so do all between. Needles in order thus share most steps.
 */
#include "backend_serial/keys.h"
#include "backend_serial/output.h"
#include "backend_serial/share.h"
#include "backend_serial/template.h"

enum {
    BATCH = 128,
    /* Keys within this many bytes are soon all in a cache. */
    NEAR_BYTES = 64 << 10,
    /* Probes: some tens of microseconds, if they are near. */
    PROBE_GRAIN = 32 << 10,
};

/* A key is `below` a needle if its rank, with `flip` inverted, is less. An upper bound reverses the
 * ranks and moves on past the keys that are not below, which passes ties too. */
typedef struct search_job {
    const pp_isa *isa;
    const pp_search_args *args;
    uint64_t flip;
} search_job;

typedef struct batch {
    int n;
    uint64_t needles[BATCH], places[BATCH];
} batch;

PP_INLINE uint64_t rank_at(parprim_type type, const void *keys, uint64_t i, uint64_t flip)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)keys + i * pp_type_size(type), pp_type_size(type));
    return pp_rank(type, bits) ^ flip;
}

/* Moves each needle on by `stride` if the last key of that stride goes before it. */
PP_INLINE void step(parprim_type type, bool prefetches, const search_job *job, batch *b,
                    uint64_t stride, uint64_t next_stride)
{
    const size_t size = pp_type_size(type);
    const char *sorted = job->args->sorted, *probed = sorted + (stride - 1) * size;
    const uint64_t flip = job->flip, inverts = -(uint64_t)job->args->upper;
    for (int i = 0, n = b->n; i < n; i++) {
        const uint64_t is_below =
            -(uint64_t)(rank_at(type, probed, b->places[i], flip) < b->needles[i]);
        b->places[i] += (is_below ^ inverts) & stride;
        if (prefetches)
            pp_prefetch(sorted + (b->places[i] + next_stride - 1) * size, 1);
    }
}

PP_INLINE void search_batch(parprim_type type, const search_job *job, int64_t begin, batch *b)
{
    const pp_search_args *args = job->args;
    const size_t size = pp_type_size(type);
    uint64_t least = UINT64_MAX, greatest = 0;
    for (int i = 0; i < b->n; i++) {
        const uint64_t rank = b->needles[i] = rank_at(type, args->needles, begin + i, job->flip);
        least = rank < least ? rank : least;
        greatest = rank > greatest ? rank : greatest;
    }

    uint64_t at = 0, length = args->n_sorted;
    for (; length > 1; length -= length / 2) {
        const uint64_t probe = rank_at(type, args->sorted, at + length / 2 - 1, job->flip);
        if ((probe < least) != (probe < greatest))
            break;
        at += (probe < least) != args->upper ? length / 2 : 0;
    }
    for (int i = 0; i < b->n; i++)
        b->places[i] = at;

    const bool is_far = length * size > NEAR_BYTES;
    for (; is_far && length * size > PP_CACHE_LINE / 4; length -= length / 2)
        step(type, true, job, b, length / 2, (length - length / 2) / 2);
    for (; length; length = length > 1 ? length - length / 2 : 0)
        step(type, false, job, b, length > 1 ? length / 2 : 1, 0);
}

static void search_part(void *argument, pp_part part)
{
    const search_job job = *(const search_job *)argument; /* a copy that no store can alias */
    const pp_search_args *args = job.args;
    const size_t size = pp_type_size(args->key_type);
    batch b;
    pp_output output;
    pp_open_part(&output, job.isa, args->index, args->index_size, args->n, part.begin);
    for (int64_t at = part.begin; at < part.end; at += BATCH) {
        b.n = (int)pp_min(BATCH, part.end - at);
        pp_prefetch_ahead((const char *)args->needles + at * size, b.n * size);
        switch (pp_element_of(args->key_type)) {
        case PP_U8: search_batch(PARPRIM_U8, &job, at, &b); break;
        case PP_U16: search_batch(PARPRIM_U16, &job, at, &b); break;
        case PP_U32: search_batch(PARPRIM_U32, &job, at, &b); break;
        case PP_U64: search_batch(PARPRIM_U64, &job, at, &b); break;
        case PP_F32: search_batch(PARPRIM_F32, &job, at, &b); break;
        default: search_batch(PARPRIM_F64, &job, at, &b); break;
        }
        for (int i = 0; args->base && i < b.n; i++)
            b.places[i]++;
        pp_write_integers(&output, args->index_size, b.places, b.n);
    }
    pp_close_output(&output);
}

parprim_status pp_cpu_search(pp_share *share, pp_call *call, const pp_search_args *args)
{
    const pp_sort_args order = {args->key_type, .descending = args->descending != args->upper};
    search_job job = {.args = args, .flip = pp_rank_flip(&order)};
    PP_TRY(pp_choose_isa(call, &job.isa));
    share(call, args->n, PROBE_GRAIN / (2 + pp_floor_log2(args->n_sorted + 1)), search_part, &job);
    return PARPRIM_OK;
}
