/* Finds the candidates of segments that are large enough for all threads.
 *
 * For a small k, each thread finds those of one piece, in one read. Items that need the stable sort
 * have another way: the k-th key is found as an order statistic, and the keys up to it are
 * collected, in three reads. For any other k, all keys go to the sort, which drops the rest. */
#include "backend_serial/select/partial_sort.h"

enum {
    /* With more keys for each one wanted, a piece's groups cost as little as seeing that it is in
     * order. */
    MOST_CHECKED_PER_KEY = 16 << 10,
};

typedef enum method { BY_PIECES, BY_KTH_KEY, TAKING_ALL } method;

static method method_for(const pp_partial_plan *p, int64_t length)
{
    if (length / p->executor->threads / PP_LEAST_PIECE_PER_KEY >= p->k)
        return BY_PIECES;
    /* Its passes have fewer threads than a sort of a short segment would. */
    const int64_t least = pp_max(p->longest_whole + p->longest_whole / 8,
                                 PP_LEAST_SAMPLED * pp_min(p->executor->threads, 4));
    return !p->are_bare && length >= least ? BY_KTH_KEY : TAKING_ALL;
}

static int64_t room_for(const pp_partial_plan *p, int64_t length)
{
    switch (method_for(p, length)) {
    case BY_PIECES: return p->executor->threads * pp_most_candidates(p->k);
    case BY_KTH_KEY: return p->k;
    default: return 0;
    }
}

/* ---- One segment ---- */

typedef struct reduction {
    const pp_partial_plan *plan;
    pp_candidates *pieces; /* one for each thread */
    pp_finder finder;
    pp_source *source;
} reduction;

static int64_t piece_start(const reduction *r, int64_t piece)
{
    const int threads = r->plan->executor->threads;
    return r->source->begin + r->source->n / threads * piece +
           pp_min(r->source->n % threads, piece);
}

static void find_in_pieces(void *argument, pp_part part)
{
    const reduction *r = argument;
    const pp_partial_plan *p = r->plan;
    for (int64_t i = part.begin; i < part.end; i++) {
        const pp_ranked piece = pp_ranked_part(p->keys, piece_start(r, i), piece_start(r, i + 1));
        pp_find_candidates(p->call, &r->pieces[i], &piece, p->k);
    }
}

static void take_by_pieces(reduction *r, pp_items to)
{
    const pp_partial_plan *p = r->plan;
    const size_t size = p->keys.keys.size;
    pp_note_method(p->call, "pieces");
    p->call->parallel_for(p->call, p->executor->threads, 1, find_in_pieces, r);
    int64_t count = 0;
    for (int i = 0; i < p->executor->threads; count += r->pieces[i++].count) {
        memcpy(to.keys + count * size, r->pieces[i].keys, r->pieces[i].count * size);
        pp_index_candidates(p, to.values + count * p->index_size, &r->pieces[i], piece_start(r, i));
    }
    r->source->items = to;
    r->source->n = count;
}

static parprim_status take_by_kth_key(reduction *r, pp_items to)
{
    const pp_partial_plan *p = r->plan;
    const pp_ranked keys = pp_keys_of_segment(p, r->source);
    const int64_t place = p->k - 1;
    _Alignas(uint64_t) char rank[sizeof(uint64_t)];
    pp_census census;
    pp_note_method(p->call, "k-th key");
    PP_TRY(pp_find_ranks(&r->finder, &keys, (pp_wanted){rank, 1, &place, 0}));
    pp_take_census(p->call, &census, &keys, pp_word_at(rank, keys.word_size, 0));
    pp_collect_up_to(p->call, &census, place, to, p->index_size,
                     r->source->begin + p->args->index.base);
    r->source->items = to;
    r->source->n = p->k;
    return PARPRIM_OK;
}

/* ---- All of them ---- */

/* Of keys that are in order only the first k are sorted. A sort of all sees that for itself. */
static pp_source source_of(const pp_partial_plan *p, pp_source whole)
{
    const pp_ranked keys = pp_keys_of_segment(p, &whole);
    if (method_for(p, keys.n) != TAKING_ALL &&
        keys.n / p->executor->threads / MOST_CHECKED_PER_KEY < p->k &&
        pp_are_in_order(p->call, &keys))
        whole.n = p->k;
    return whole;
}

/* A segment above the limit holds a multiple of it, so only those steps need be looked at. */
static parprim_status list_segments(const pp_partial_plan *p, pp_large_segments *large)
{
    const int64_t steps = pp_path_length(&p->segments);
    large->sources = p->call->services->scratch(p->call, steps / p->solo_limit * sizeof(pp_source),
                                                PARPRIM_MEM_HOST);
    if (!large->sources)
        return PARPRIM_ERR_MEMORY;
    for (int64_t step = 0, previous = -1; step < steps; step += p->solo_limit) {
        const pp_source whole = pp_whole_segment(p, pp_path_search(&p->segments, step).segment);
        if (whole.segment != previous && whole.n > p->solo_limit)
            large->sources[large->count++] = source_of(p, whole);
        previous = whole.segment;
    }
    return PARPRIM_OK;
}

/* Returns the bytes that it needs. `memory` may be null. */
static size_t lay_out(reduction *r, const pp_large_segments *large, pp_items *room, char *memory)
{
    const pp_partial_plan *p = r->plan;
    const int threads = p->executor->threads;
    int64_t candidates = 0;
    for (int64_t i = 0; i < large->count; i++)
        candidates += room_for(p, large->sources[i].n);
    pp_carver carver = {.memory = memory};
    *room = pp_carve_selected(p, &carver, candidates);
    r->pieces = pp_carve(&carver, threads * sizeof *r->pieces);
    for (int i = 0; i < threads && method_for(p, p->longest) == BY_PIECES; i++)
        pp_carve_candidates(memory ? &r->pieces[i] : &(pp_candidates){0}, &carver, &p->keys,
                            pp_divide_up(p->longest, threads), p->k);
    return carver.used;
}

parprim_status pp_reduce_large_segments(const pp_partial_plan *p, pp_large_segments *large)
{
    reduction r = {.plan = p, .finder = {.call = p->call, .longest = p->longest}};
    pp_items room;
    PP_TRY(list_segments(p, large));
    char *memory =
        p->call->services->scratch(p->call, lay_out(&r, large, &room, NULL), PARPRIM_MEM_HOST);
    if (!memory)
        return PARPRIM_ERR_MEMORY;
    lay_out(&r, large, &room, memory);
    for (r.source = large->sources; r.source < large->sources + large->count; r.source++) {
        switch (method_for(p, r.source->n)) {
        case BY_PIECES: take_by_pieces(&r, room); break;
        case BY_KTH_KEY: PP_TRY(take_by_kth_key(&r, room)); break;
        default: continue;
        }
        room.keys += r.source->n * p->keys.keys.size;
        room.values += r.source->n * p->index_size;
    }
    return PARPRIM_OK;
}
