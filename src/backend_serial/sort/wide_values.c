/* Permutes wide values in place by following the cycles of the permutation, so that each value is
 * read once and written once, to the cache lines from which another was just read.
 *
 * One place in every block is a cut, whose value is saved first. That cuts the cycles into paths
 * which threads follow independently, and several at once to overlap their cache misses. One
 * thread needs no cuts for values that fit its cache, and follows their cycles in turn.
 *
 * A random order has about one block's worth of places in cycles without a cut. Marking all others
 * would dirty a line of the order at each step, so those few are found from a small tally instead,
 * as in an invertible Bloom lookup table (Goodrich and Mitzenmacher, 2011). If there are many, the
 * paths are followed again to mark them, and the rest go through the spare room. At worst all do,
 * which doubles the traffic.
 */
#include "backend_serial/common/carver.h"
#include "backend_serial/common/element.h"
#include "backend_serial/sort/sort.h"

enum {
    BLOCK_BITS = 6,
    BLOCK = 1 << BLOCK_BITS,
    /* A thread follows about as many paths at once as have this many bytes under way. */
    BYTES_UNDER_WAY = 6 << 10,
    MIN_PATHS = 12,
    MAX_PATHS = 128,
    MAX_PREFETCHED_BYTES = 1024,
    /* The order is prefetched at the cut that lies this many blocks ahead. */
    CUT_LEAD = 8,
    /* On one thread, values of under this many bytes in all need no prefetching. */
    CACHED_BYTES = 1 << 20,
    /* Each thread has at least this many bytes of values. */
    GRAIN_BYTES = 64 << 10,
    TALLY_SLOTS = 256,
    MOST_TALLIED = 2 * TALLY_SLOTS,
};

/* Of the places that still have to be filled, and are equal modulo the number of slots: their count
 * in a slot's low half, and their sum in its high half. */
typedef struct tally {
    uint64_t slots[TALLY_SLOTS];
} tally;

typedef struct permutation {
    char *values, *spare;
    size_t size;
    uint32_t *order; /* place i is marked as filled by setting order[i] to i */
    int64_t n;
    tally *tallies; /* one for each part, in the spare room after the saved values */
} permutation;

static inline uint64_t tally_mark(uint32_t place)
{
    return (uint64_t)place << 32 | 1;
}

/* The hash keeps a permutation with a period from avoiding the cuts. */
static int64_t cut_in(int64_t block)
{
    return block << BLOCK_BITS | (uint32_t)block * 0x9e3779b1U >> (32 - BLOCK_BITS);
}

/* The first cut from *block on, and before `end`, whose value has to move; or -1. */
static int64_t next_cut(const permutation *p, int64_t *block, int64_t end)
{
    while (*block << BLOCK_BITS < end) {
        const int64_t cut = cut_in((*block)++);
        if (cut < p->n && p->order[cut] != cut)
            return cut;
    }
    return -1;
}

static void save_cuts(void *ctx, pp_part part)
{
    const permutation *p = ctx;
    int64_t block = pp_divide_up(part.begin, BLOCK);
    for (int64_t cut; (cut = next_cut(p, &block, part.end)) >= 0;)
        memcpy(p->spare + (cut >> BLOCK_BITS) * p->size, p->values + cut * p->size, p->size);
}

/* Values of up to twice `part` bytes are copied inline, and with a part of 0 any are. */
PP_INLINE void copy_value(size_t part, char *to, const char *from, size_t size)
{
    if (part)
        pp_copy_ends(to, from, size, part);
    else
        memcpy(to, from, size);
}

/* Calls function(part, arguments) with a constant part that suits the size. */
#define SPECIALISE(size, function, ...)                                                            \
    ((size) <= 64    ? function(32, __VA_ARGS__)                                                   \
     : (size) <= 128 ? function(64, __VA_ARGS__)                                                   \
                     : function(0, __VA_ARGS__))

/* ---- Whole cycles ---- */

/* Fills and marks the places of one cycle, and takes them off the tally if there is one. */
PP_INLINE void follow_cycle(size_t part, const permutation *p, uint32_t first, tally *left)
{
    copy_value(part, p->spare, p->values + first * p->size, p->size);
    for (uint32_t to = first, from;; to = from) {
        from = p->order[to];
        p->order[to] = to;
        if (left)
            left->slots[to % TALLY_SLOTS] -= tally_mark(to);
        if (from == first) {
            copy_value(part, p->values + to * p->size, p->spare, p->size);
            return;
        }
        copy_value(part, p->values + to * p->size, p->values + from * p->size, p->size);
    }
}

PP_INLINE void follow_cycles(size_t part, permutation p)
{
    for (uint32_t first = 0; first < p.n; first++)
        if (p.order[first] != first)
            follow_cycle(part, &p, first, NULL);
}

/* A slot with one place names it, and its cycle may leave others so. Returns whether all are done.
 */
static bool follow_tallied(const permutation *p, int parts)
{
    tally *const left = p->tallies;
    uint64_t count = 0;
    for (int part = 1; part < parts; part++)
        for (int s = 0; s < TALLY_SLOTS; s++)
            left->slots[s] += p->tallies[part].slots[s];
    for (int s = 0; s < TALLY_SLOTS; s++)
        count += (uint32_t)left->slots[s];
    if (count > MOST_TALLIED)
        return false;
    for (int s = 0, idle = 0; idle < TALLY_SLOTS; s = (s + 1) % TALLY_SLOTS, idle++) {
        if ((uint32_t)left->slots[s] == 1) {
            follow_cycle(0, p, (uint32_t)(left->slots[s] >> 32), left);
            idle = 0;
        }
    }
    return !memcmp(left, &(tally){0}, sizeof *left);
}

/* ---- Paths ---- */

/* A path's next move. */
typedef struct move {
    const char *value;
    uint32_t to, from; /* `from` is SAVED in the last move */
} move;

#define SAVED UINT32_MAX

/* Takes the place off the tally, and prefetches what the move to it will need. Without a tally, it
 * marks the place, and the move will not be made. */
PP_INLINE move plan_move(size_t part, const permutation *p, tally *left, uint32_t to)
{
    const uint32_t from = p->order[to];
    const uint32_t block = from >> BLOCK_BITS;
    const bool is_saved = from == cut_in(block);
    const char *const value = is_saved ? p->spare + block * p->size : p->values + from * p->size;
    if (left) {
        left->slots[to % TALLY_SLOTS] -= tally_mark(to);
        pp_prefetch(value,
                    part ? 2 * part : (size_t)pp_min((int64_t)p->size, MAX_PREFETCHED_BYTES));
        pp_prefetch(value + p->size - 1, 1);
    } else {
        p->order[to] = to;
    }
    pp_prefetch(p->order + from, 1);
    return (move){value, to, is_saved ? SAVED : from};
}

/* The paths take a step each in turn. One ends when it takes a saved value. */
PP_INLINE void follow_as(size_t part, permutation p, tally *left, pp_part places)
{
    const int64_t most = pp_clamp(BYTES_UNDER_WAY / (int64_t)p.size, MIN_PATHS, MAX_PATHS);
    move moves[MAX_PATHS];
    for (int64_t block = pp_divide_up(places.begin, BLOCK), paths = 0, cut;;) {
        while (paths < most && (cut = next_cut(&p, &block, places.end)) >= 0) {
            pp_prefetch(p.values + cut * p.size, 1);
            pp_prefetch(p.order + cut_in(block + CUT_LEAD), 1);
            moves[paths++] = plan_move(part, &p, left, (uint32_t)cut);
        }
        if (!paths)
            return;
        for (move *m = moves; m < moves + paths;) {
            if (left)
                copy_value(part, p.values + m->to * p.size, m->value, p.size);
            if (__builtin_expect(m->from == SAVED, false)) {
                *m = moves[--paths];
            } else {
                *m = plan_move(part, &p, left, m->from);
                m++;
            }
        }
    }
}

/* A part enters its own places in its tally, and takes off those that it fills, wherever they are.
 */
static void follow_paths(void *ctx, pp_part part)
{
    const permutation p = *(const permutation *)ctx;
    tally left = {0};
    for (int64_t at = part.begin, n; at < part.end; at += n) {
        n = pp_min(TALLY_SLOTS - at % TALLY_SLOTS, part.end - at);
        uint64_t *const slots = left.slots + at % TALLY_SLOTS;
        for (uint32_t i = 0; i < n; i++) {
            const uint32_t place = (uint32_t)at + i, moves = p.order[at + i] != place;
            slots[i] += (uint64_t)(place & -moves) << 32 | moves;
        }
    }
    SPECIALISE(p.size, follow_as, p, &left, part);
    p.tallies[part.number] = left;
}

static void mark_paths(void *ctx, pp_part part)
{
    follow_as(0, *(const permutation *)ctx, NULL, part);
}

/* ---- Through the spare room ---- */

/* The first place from `at` on that is in a block with a value still to move, or `end`. */
static int64_t skip_settled(const permutation *p, int64_t at, int64_t end)
{
    for (; at + BLOCK <= end; at += BLOCK) {
        uint32_t differences = 0;
        for (uint32_t i = 0; i < BLOCK; i++)
            differences |= p->order[at + i] ^ ((uint32_t)at + i);
        if (differences)
            break;
    }
    return at;
}

static void save_unsettled(void *ctx, pp_part part)
{
    const permutation p = *(const permutation *)ctx;
    for (int64_t at = part.begin; (at = skip_settled(&p, at, part.end)) < part.end; at += BLOCK) {
        for (int64_t i = at; i < pp_min(at + BLOCK, part.end); i++) {
            if (p.order[i] != i)
                pp_copy_element(p.spare + i * p.size, p.values + i * p.size, p.size);
        }
    }
}

static void gather_unsettled(void *ctx, pp_part part)
{
    const permutation p = *(const permutation *)ctx;
    for (int64_t at = part.begin; (at = skip_settled(&p, at, part.end)) < part.end; at += BLOCK) {
        for (int64_t i = at; i < pp_min(at + BLOCK, part.end); i++) {
            if (p.order[i] != i)
                pp_copy_element(p.values + i * p.size, p.spare + p.order[i] * p.size, p.size);
        }
    }
}

void pp_permute_values(const pp_call *call, int threads, char *values, size_t size, uint32_t *order,
                       int64_t n, char *spare)
{
    const size_t saved_bytes = pp_carved_bytes(pp_divide_up(n, BLOCK) * size);
    permutation p = {values, spare, size, order, n, NULL};
    pp_note_method(call, "cycle following");
    if (threads == 1 && n * size < CACHED_BYTES) {
        SPECIALISE(size, follow_cycles, p);
        return;
    }

    /* Up to twice as many bytes are moved sooner by the one core whose cache has them. */
    const int64_t grain = threads == 1 && n * size < 2 * (size_t)CACHED_BYTES
                              ? n
                              : pp_max(GRAIN_BYTES / (int64_t)size, MIN_PATHS << BLOCK_BITS);
    pp_note_method(call, "cut cycles");
    p.tallies = (tally *)(spare + saved_bytes);
    call->parallel_for(call, n, grain, save_cuts, &p);
    if (follow_tallied(&p, call->parallel_for(call, n, grain, follow_paths, &p)))
        return;
    pp_note_method(call, "many uncut cycles");
    call->parallel_for(call, n, grain, mark_paths, &p);
    call->parallel_for(call, n, grain, save_unsettled, &p);
    call->parallel_for(call, n, grain, gather_unsettled, &p);
}
