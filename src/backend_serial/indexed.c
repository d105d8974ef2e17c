/* Gather and scatter: one pass checks the indices, and another follows them.
 *
 * Far-flung elements are asked for well before they are needed, so that many are on their way at
 * once. A block of indices that keeps to a small stretch of memory needs less of that, and one
 * that counts up is a copy, which makes up for the pass that checks.
 */
#include "backend_serial/indexed.h"

#include "backend_serial/element.h"
#include "backend_serial/keys.h"
#include "backend_serial/output.h"
#include "backend_serial/share.h"

enum {
    /* Elements that are asked for, and then moved, together. */
    GROUP = 8,
    /* About as many misses as a core's second cache can have open. */
    FAR_LEAD = 48,
    /* Near elements share lines, so one of a group is asked for, and earlier. */
    NEAR_LEAD = 512,
    NEAR_SPACING = 4,
    /* Elements within this many bytes are soon all in the second cache. */
    CACHED_BYTES = 256 << 10,
    /* Short enough to judge a block's nearness by. */
    BLOCK_ITEMS = 512,
    /* Elements: some tens of microseconds, if they are near. */
    MOVE_GRAIN = 16 << 10,
};

/* ---- Blocks ---- */

typedef struct block {
    char *to;
    const char *from;
    const void *indices;
    int64_t base, n;
    int64_t known; /* indices, from the block's first on, whose elements may be asked for */
    bool is_near;
} block;

PP_INLINE void move_element(bool scatters, size_t size, size_t index_size, block b, int64_t i)
{
    const int64_t place = pp_index_at(b.indices, index_size, i) - b.base;
    pp_copy_element(b.to + (scatters ? place : i) * size, b.from + (scatters ? i : place) * size,
                    size);
}

PP_INLINE void ask_for(bool scatters, size_t size, size_t index_size, block b, int64_t i)
{
    const int64_t place = pp_index_at(b.indices, index_size, i) - b.base;
    const char *element = (scatters ? b.to : b.from) + place * size;
    pp_prefetch(element, 1);
    if (size > sizeof(uint64_t))
        pp_prefetch(element + size - 1, 1);
}

PP_INLINE void move_elements(bool scatters, size_t size, size_t index_size, block b)
{
    const int64_t leading = pp_min(b.n, b.known - (b.is_near ? NEAR_LEAD : FAR_LEAD));
    int64_t i = 0;
    for (; i + GROUP <= leading; i += GROUP) {
        pp_prefetch_ahead((const char *)b.indices + i * index_size, 1);
        if (scatters)
            pp_prefetch_ahead(b.from + i * size, 1);
        if (b.is_near) {
            ask_for(scatters, size, index_size, b, i + NEAR_LEAD);
        } else {
            for (int g = 0; g < GROUP; g++)
                ask_for(scatters, size, index_size, b, i + g + FAR_LEAD);
        }
        for (int g = 0; g < GROUP; g++)
            move_element(scatters, size, index_size, b, i + g);
    }
    PP_UNROLL_4
    for (; i < b.n; i++)
        move_element(scatters, size, index_size, b, i);
}

PP_INLINE void move_sized(bool scatters, size_t size, size_t index_size, block b)
{
    switch (size) {
    case 1: move_elements(scatters, 1, index_size, b); break;
    case 2: move_elements(scatters, 2, index_size, b); break;
    case 4: move_elements(scatters, 4, index_size, b); break;
    case 8: move_elements(scatters, 8, index_size, b); break;
    case 12: move_elements(scatters, 12, index_size, b); break;
    case 16: move_elements(scatters, 16, index_size, b); break;
    default: move_elements(scatters, size, index_size, b); break;
    }
}

/* Three of the indices are enough to judge by, since only speed depends on it. */
static bool is_near(const pp_indices *indices, int64_t begin, int64_t n)
{
    const int64_t first = pp_index_at(indices->data, indices->size, begin);
    const int64_t middle = pp_index_at(indices->data, indices->size, begin + n / 2);
    const int64_t last = pp_index_at(indices->data, indices->size, begin + n - 1);
    const int64_t spread =
        pp_max(pp_max(first, middle), last) - pp_min(pp_min(first, middle), last);
    return spread <= NEAR_SPACING * n;
}

PP_INLINE void move_block(bool scatters, char *to, const char *from, size_t size,
                          const pp_indices *indices, int64_t begin, int64_t n)
{
    const block b = {
        .to = to,
        .from = from,
        .indices = (const char *)indices->data + begin * indices->size,
        .base = indices->base,
        .n = n,
        .known = indices->limit * size > CACHED_BYTES ? indices->count - begin : 0,
        .is_near = is_near(indices, begin, n),
    };
    if (indices->size == sizeof(uint32_t))
        move_sized(scatters, size, sizeof(uint32_t), b);
    else
        move_sized(scatters, size, sizeof(uint64_t), b);
}

void pp_gather_block(void *to, const void *from, size_t size, const pp_indices *indices,
                     int64_t begin, int64_t n)
{
    move_block(false, to, from, size, indices, begin, n);
}

/* ---- The call ---- */

typedef struct move_job {
    const pp_isa *isa;
    const pp_move_args *args;
    pp_indices indices;
    int64_t block_items;
    int64_t *first_bad; /* of each part */
} move_job;

/* The ranks of unsigned and signed indices alike are their values, moved up by `flip`. */
static void check_part(void *argument, pp_part part)
{
    const move_job *job = argument;
    const pp_move_args *args = job->args;
    const pp_keys keys = pp_keys_of(job->isa, args->index_type, args->index);
    const uint64_t most = pp_integer_max(args->index_type) - args->base;
    const uint64_t span = (uint64_t)args->limit - 1;
    const pp_interval outside = {args->base ^ keys.flip, span < most ? span : most, true};
    const int64_t at = args->limit ? pp_find_key(&keys, outside, part.begin, part.end) : part.begin;
    job->first_bad[part.number] = at < part.end ? at : PP_NONE_BAD;
}

static parprim_status report_index(const pp_call *call, const pp_move_args *args, int64_t at)
{
    const pp_fault fault = {
        .kind = PP_FAULT_INDEX_RANGE,
        .type = args->index_type,
        .index = at,
        .value = pp_integer_at(args->index_type, args->index, at),
        .low = args->base,
        .high = args->limit - 1 + args->base,
    };
    return call->services->fault(call, &fault);
}

/* Where the elements of a block start if they follow each other, and otherwise -1. */
static int64_t stretch_of(const move_job *job, int64_t begin, int64_t n)
{
    const size_t size = job->indices.size;
    const void *indices = (const char *)job->indices.data + begin * size;
    const int64_t first = pp_index_at(indices, size, 0);
    if (pp_index_at(indices, size, n - 1) - first != n - 1)
        return -1;
    _Alignas(PP_CACHE_LINE) char in_order[BLOCK_ITEMS * sizeof(int64_t)];
    pp_prefetch_ahead(indices, n * size);
    job->isa->count_up(in_order, job->args->index_type, first, (int)n);
    return memcmp(indices, in_order, n * size) ? -1 : first - job->indices.base;
}

static void gather_part(void *argument, pp_part part)
{
    const move_job *job = argument;
    const pp_move_args *args = job->args;
    const size_t size = args->value_size;
    pp_output output;
    pp_open_part(&output, job->isa, args->out, size, args->n, part.begin);
    for (int64_t at = part.begin, n; at < part.end; at += n) {
        n = pp_min(job->block_items, part.end - at);
        const int64_t stretch = stretch_of(job, at, n);
        if (stretch < 0) {
            pp_gather_block(pp_next_block(&output), args->in, size, &job->indices, at, n);
        } else {
            const char *from = (const char *)args->in + stretch * size;
            pp_prefetch_ahead(from, pp_min(n * (int64_t)size, PP_BLOCK_BYTES));
            memcpy(pp_next_block(&output), from, n * size);
        }
        pp_write_block(&output, n * size);
    }
    pp_close_output(&output);
}

static void scatter_part(void *argument, pp_part part)
{
    const move_job *job = argument;
    const size_t size = job->args->value_size;
    char *out = job->args->out;
    for (int64_t at = part.begin, n; at < part.end; at += n) {
        n = pp_min(job->block_items, part.end - at);
        const char *from = (const char *)job->args->in + at * size;
        const int64_t stretch = stretch_of(job, at, n);
        if (stretch < 0)
            move_block(true, out, from, size, &job->indices, at, n);
        else if (job->args->n * size >= PP_STREAM_BYTES)
            job->isa->move->stream(out + stretch * size, from, n * size);
        else
            memcpy(out + stretch * size, from, n * size);
    }
    pp_end_streaming();
}

parprim_status pp_cpu_move(pp_share *share, pp_call *call, const pp_move_args *args)
{
    const int64_t size = (int64_t)args->value_size, index_size = pp_type_size(args->index_type);
    int64_t first_bad[PP_MAX_PARTS];
    move_job job = {
        .args = args,
        .indices = {args->index, index_size, args->n, args->base, args->limit},
        .block_items = pp_clamp(PP_BLOCK_BYTES / size, 1, BLOCK_ITEMS),
        .first_bad = first_bad,
    };
    PP_TRY(pp_choose_isa(call, &job.isa));
    const int parts = share(call, args->n, PP_PASS_GRAIN / index_size, check_part, &job);
    for (int part = 0; part < parts; part++) {
        if (first_bad[part] != PP_NONE_BAD)
            return report_index(call, args, first_bad[part]);
    }
    share(call, args->n, pp_clamp(PP_PASS_GRAIN / size, 1, MOVE_GRAIN),
          args->scatters ? scatter_part : gather_part, &job);
    return PARPRIM_OK;
}
