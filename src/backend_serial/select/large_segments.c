/* The partial sort of segments that are large enough for all threads.
 *
 * For a small k, each thread finds the candidates of one piece, in one read. Otherwise the k-th key
 * is found as an order statistic, and the keys up to it are collected: three reads in all. One sort
 * then orders what all large segments gave. Keys that are in order need neither step. */
#include "backend_serial/common/output.h"
#include "backend_serial/select/partial_sort.h"

/* With fewer keys for each one wanted, a piece's groups and candidates would take much memory. */
enum { LEAST_PIECE_PER_KEY = 256 };

/* With more, a piece's groups cost as little as seeing that it is in order. */
enum { MOST_CHECKED_PER_KEY = 16 << 10 };

typedef enum method { BY_PIECES, BY_KTH_KEY, TAKING_ALL } method;

static method method_for(const pp_partial_plan *p, int64_t length)
{
    if (length / p->team.workers / LEAST_PIECE_PER_KEY >= p->k)
        return BY_PIECES;
    return p->k < length ? BY_KTH_KEY : TAKING_ALL;
}

static int64_t room_for(const pp_partial_plan *p, int64_t length)
{
    switch (method_for(p, length)) {
    case BY_PIECES: return p->team.workers * pp_most_candidates(p->k);
    case BY_KTH_KEY: return p->k;
    default: return length;
    }
}

static int64_t length_of(const pp_partial_plan *p, int64_t segment)
{
    return pp_segment_start(&p->segments, segment + 1) - pp_segment_start(&p->segments, segment);
}

/* ---- One segment ---- */

typedef struct large_segment {
    const pp_partial_plan *plan;
    pp_candidates *pieces; /* one for each worker */
    pp_finder finder;
    int64_t begin, length;
    pp_ranked keys;
    pp_census census; /* for the k-th key */
    pp_items to;
    int64_t count; /* of its candidates */
} large_segment;

static int64_t piece_start(const large_segment *s, int64_t piece)
{
    const int workers = s->plan->team.workers;
    return s->begin + s->length / workers * piece + pp_min(s->length % workers, piece);
}

static void find_in_pieces(void *argument, pp_part part)
{
    const large_segment *s = argument;
    const pp_partial_plan *p = s->plan;
    for (int64_t i = part.begin; i < part.end; i++) {
        const pp_ranked piece = pp_ranked_part(p->keys, piece_start(s, i), piece_start(s, i + 1));
        pp_find_candidates(p->call, &s->pieces[i], &piece, p->k);
    }
}

static int64_t take_by_pieces(large_segment *s)
{
    const pp_partial_plan *p = s->plan;
    pp_note_method(p->call, "pieces");
    p->call->parallel_for(p->call, p->team.workers, 1, find_in_pieces, s);
    int64_t count = 0;
    for (int i = 0; i < p->team.workers; count += s->pieces[i++].count)
        pp_copy_candidates(p, pp_selected_at(p, s->to, count), &s->pieces[i], piece_start(s, i));
    return count;
}

static void copy_part(void *argument, pp_part part)
{
    const large_segment *s = argument;
    pp_copy_range(s->plan, s->to, s->begin, part.begin, part.end);
}

/* Does the steps that can fail. */
static parprim_status begin_segment(large_segment *s, int64_t segment)
{
    const pp_partial_plan *p = s->plan;
    s->begin = pp_segment_start(&p->segments, segment);
    s->length = length_of(p, segment);
    s->keys = pp_ranked_part(p->keys, s->begin, s->begin + s->length);
    s->count = room_for(p, s->length);
    if (method_for(p, s->length) != BY_KTH_KEY)
        return PARPRIM_OK;
    uint64_t rank;
    pp_note_method(p->call, "k-th key");
    PP_TRY(pp_find_ranks(&s->finder, &s->keys, &(int64_t){p->k - 1}, &rank));
    pp_take_census(p->call, &s->census, &s->keys, rank);
    return PARPRIM_OK;
}

static void take_candidates(void *argument)
{
    large_segment *s = argument;
    const pp_partial_plan *p = s->plan;
    switch (method_for(p, s->length)) {
    case BY_PIECES: s->count = take_by_pieces(s); break;
    case BY_KTH_KEY:
        pp_collect_up_to(p->call, &s->census, p->k - 1, s->to, p->index_size,
                         s->begin + p->args->index.base);
        break;
    default: p->call->parallel_for(p->call, s->length, PP_SELECT_GRAIN, copy_part, s);
    }
}

static void number_all(void *argument)
{
    const large_segment *s = argument;
    const pp_partial_plan *p = s->plan;
    const pp_sequence_args indices = {.type = p->index_size == sizeof(uint32_t) ? PARPRIM_U32
                                                                                : PARPRIM_I64,
                                      .out = s->to.values,
                                      .n = s->length,
                                      .first = s->begin + p->args->index.base};
    if (p->index_size)
        pp_serial_sequence(p->call, &indices);
}

/* For a call's only segment, if its candidates are its results. */
static parprim_status sort_in_outputs(large_segment *s)
{
    const pp_partial_plan *p = s->plan;
    char *keys = p->args->out_keys;
    if (!keys)
        keys = p->call->services->scratch(p->call, p->k * p->keys.keys.size, PARPRIM_MEM_HOST);
    if (!keys)
        return PARPRIM_ERR_MEMORY;
    s->to = (pp_items){keys, p->index_size ? p->args->index.data : keys};
    PP_TRY(begin_segment(s, 0));
    const pp_sort_args sort = pp_sort_of(p, s->to, p->k);
    const pp_item_writer writer = s->length == p->k
                                      ? (pp_item_writer){number_all, s, s->keys.keys.data}
                                      : (pp_item_writer){take_candidates, s, NULL};
    return p->team.sort(p->call, &sort, &writer);
}

/* ---- All of them ---- */

static bool is_seen_in_order(const pp_partial_plan *p, int64_t segment)
{
    const int64_t begin = pp_segment_start(&p->segments, segment);
    const pp_ranked keys = pp_ranked_part(p->keys, begin, begin + length_of(p, segment));
    return keys.n / p->team.workers / MOST_CHECKED_PER_KEY < p->k &&
           pp_are_in_order(p->call, &keys);
}

/* A segment above the limit holds a multiple of it, so only those steps need be looked at. */
static parprim_status list_segments(const pp_partial_plan *p, pp_large_segments *large)
{
    const int64_t steps = pp_path_length(&p->segments), most = steps / p->solo_limit;
    large->numbers = p->call->services->scratch(p->call, (2 * most + 1) * sizeof(int64_t) + most,
                                                PARPRIM_MEM_HOST);
    if (!large->numbers)
        return PARPRIM_ERR_MEMORY;
    large->offsets = large->numbers + most;
    large->are_in_order = (bool *)(large->offsets + most + 1);
    for (int64_t step = 0, previous = -1; step < steps; step += p->solo_limit) {
        const int64_t segment = pp_path_search(&p->segments, step).segment;
        if (segment != previous && length_of(p, segment) > p->solo_limit) {
            large->are_in_order[large->count] = is_seen_in_order(p, segment);
            large->numbers[large->count++] = segment;
        }
        previous = segment;
    }
    return PARPRIM_OK;
}

/* Returns the bytes that it needs. `memory` may be null. */
static size_t lay_out(large_segment *s, pp_large_segments *large, char *memory)
{
    const pp_partial_plan *p = s->plan;
    const int workers = p->team.workers;
    int64_t room = 0;
    for (int64_t i = 0; i < large->count; i++)
        room += large->are_in_order[i] ? 0 : room_for(p, length_of(p, large->numbers[i]));
    pp_carver carver = {.memory = memory};
    large->items = pp_carve_selected(p, &carver, room);
    s->pieces = pp_carve(&carver, workers * sizeof *s->pieces);
    for (int i = 0; i < workers && method_for(p, p->longest) == BY_PIECES; i++)
        pp_carve_candidates(memory ? &s->pieces[i] : &(pp_candidates){0}, &carver, &p->keys,
                            pp_divide_up(p->longest, workers), p->k);
    return carver.used;
}

parprim_status pp_sort_large_segments(const pp_partial_plan *p, pp_large_segments *large)
{
    large_segment s = {.plan = p, .finder = {.call = p->call, .longest = p->longest, .count = 1}};
    PP_TRY(list_segments(p, large));
    large->offsets[0] = 0;
    if (p->segments.count == 1 && !large->are_in_order[0] &&
        method_for(p, p->longest) != BY_PIECES) {
        large->offsets[1] = 0;
        return sort_in_outputs(&s);
    }
    char *memory = p->call->services->scratch(p->call, lay_out(&s, large, NULL), PARPRIM_MEM_HOST);
    if (!memory)
        return PARPRIM_ERR_MEMORY;
    lay_out(&s, large, memory);

    for (int64_t i = 0; i < large->count; i++) {
        large->offsets[i + 1] = large->offsets[i];
        if (large->are_in_order[i])
            continue;
        s.to = pp_selected_at(p, large->items, large->offsets[i]);
        PP_TRY(begin_segment(&s, large->numbers[i]));
        take_candidates(&s);
        large->offsets[i + 1] += s.count;
    }

    pp_sort_args sort = pp_sort_of(p, large->items, large->offsets[large->count]);
    if (!sort.n)
        return PARPRIM_OK;
    if (large->count == 1)
        return p->team.sort(p->call, &sort, NULL);
    sort.segments = (pp_segments){large->offsets, PARPRIM_I64, 0, large->count};
    return p->team.segmented_sort(p->call, &sort);
}

void pp_write_large_segments(const pp_partial_plan *p, const pp_large_segments *large)
{
    for (int64_t i = 0; i < large->count; i++) {
        const int64_t segment = large->numbers[i];
        const int64_t count = pp_min(p->k, large->offsets[i + 1] - large->offsets[i]);
        const pp_items out = pp_outputs_of(p, segment);
        if (large->are_in_order[i]) {
            large_segment s = {p, .begin = pp_segment_start(&p->segments, segment), .to = out};
            pp_note_method(p->call, "in order");
            p->call->parallel_for(p->call, pp_min(p->k, length_of(p, segment)), PP_SELECT_GRAIN,
                                  copy_part, &s);
        } else if (count) {
            const pp_items from = pp_selected_at(p, large->items, large->offsets[i]);
            if (out.keys)
                pp_copy_in_parts(p->call, out.keys, from.keys, count * p->keys.keys.size);
            if (out.values)
                pp_copy_in_parts(p->call, out.values, from.values, count * p->index_size);
        }
    }
}
