/* Permutes wide values in place by following the cycles of the permutation, so that each value is
 * read once and written once, to the cache lines from which another was just read.
 *
 * One place in every block is a cut, whose value is saved first. That cuts the cycles into paths
 * which threads follow independently, and several at once to overlap their cache misses. The few
 * cycles without a cut go through the spare room. At worst all do, which doubles the traffic.
 * Values that fit the cache need no cuts, and one thread follows their cycles in turn.
 */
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
    /* Values of under this many bytes in all need neither prefetching nor threads. */
    CACHED_BYTES = 1 << 20,
    /* Fewer values are moved sooner by the core whose cache has them. */
    GRAIN_BYTES = 1 << 20,
};

typedef struct permutation {
    char *values, *spare;
    size_t size;
    uint32_t *order; /* order[i] becomes i once place i has its value */
    int64_t n;
} permutation;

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
    if (!part) {
        memcpy(to, from, size);
        return;
    }
    memcpy(to, from, part);
    memcpy(to + size - part, from + size - part, part);
}

/* Calls function(part, arguments) with a constant part that suits the size. */
#define SPECIALISE(size, function, ...)                                                            \
    ((size) <= 64    ? function(32, __VA_ARGS__)                                                   \
     : (size) <= 128 ? function(64, __VA_ARGS__)                                                   \
                     : function(0, __VA_ARGS__))

/* ---- Within the cache ---- */

PP_INLINE void follow_cycles(size_t part, permutation p)
{
    for (uint32_t first = 0; first < p.n; first++) {
        uint32_t to = first;
        if (p.order[first] == first)
            continue;
        copy_value(part, p.spare, p.values + first * p.size, p.size);
        for (uint32_t from; (from = p.order[to]) != first; to = from) {
            p.order[to] = to;
            copy_value(part, p.values + to * p.size, p.values + from * p.size, p.size);
        }
        p.order[to] = to;
        copy_value(part, p.values + to * p.size, p.spare, p.size);
    }
}

/* ---- Paths ---- */

/* A path's next move. Its place `to` is already marked as settled. */
typedef struct move {
    uint32_t to, from;
} move;

/* Prefetches what the move to this place will need. */
PP_INLINE move plan_move(size_t part, const permutation *p, uint32_t to)
{
    const uint32_t from = p->order[to];
    const char *const value = p->values + from * p->size;
    p->order[to] = to;
    pp_prefetch(value, part ? 2 * part : (size_t)pp_min((int64_t)p->size, MAX_PREFETCHED_BYTES));
    pp_prefetch(value + p->size - 1, 1);
    pp_prefetch(p->order + from, 1);
    return (move){to, from};
}

/* The paths take a step each in turn. One ends when it takes a saved value. */
PP_INLINE void follow_as(size_t part, permutation p, int64_t begin, int64_t end)
{
    const int64_t most = pp_clamp(BYTES_UNDER_WAY / (int64_t)p.size, MIN_PATHS, MAX_PATHS);
    move moves[MAX_PATHS];
    for (int64_t block = pp_divide_up(begin, BLOCK), paths = 0, cut;;) {
        while (paths < most && (cut = next_cut(&p, &block, end)) >= 0)
            moves[paths++] = plan_move(part, &p, (uint32_t)cut);
        if (!paths)
            return;
        for (move *m = moves; m < moves + paths;) {
            char *const to = p.values + m->to * p.size;
            const uint32_t from = m->from;
            if (__builtin_expect(from == cut_in(from >> BLOCK_BITS), false)) {
                copy_value(part, to, p.spare + (from >> BLOCK_BITS) * p.size, p.size);
                *m = moves[--paths];
            } else {
                copy_value(part, to, p.values + from * p.size, p.size);
                *m++ = plan_move(part, &p, from);
            }
        }
    }
}

static void follow_paths(void *ctx, pp_part part)
{
    const permutation p = *(const permutation *)ctx;
    SPECIALISE(p.size, follow_as, p, part.begin, part.end);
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

void pp_permute_values(const pp_call *call, char *values, size_t size, uint32_t *order, int64_t n,
                       char *spare)
{
    permutation p = {values, spare, size, order, n};
    const int64_t grain = pp_max(GRAIN_BYTES / (int64_t)size, MIN_PATHS << BLOCK_BITS);
    pp_note_method(call, "cycle following");
    if (n * size < CACHED_BYTES) {
        SPECIALISE(size, follow_cycles, p);
        return;
    }
    pp_note_method(call, "cut cycles");
    call->parallel_for(call, n, grain, save_cuts, &p);
    call->parallel_for(call, n, grain, follow_paths, &p);
    call->parallel_for(call, n, grain, save_unsettled, &p);
    call->parallel_for(call, n, grain, gather_unsettled, &p);
}
