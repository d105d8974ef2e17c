/* The vector loops over a numeric column's ranks: finding its range and its exceptions, and giving
 * the exceptions their compact ranks. core/columns/dictionary.h defines both.
 *
 * They take a group of 64 rows at a time, and a group that lies within the range needs one test.
 * Exceptions are looked up as in a vectorised hash join: one gather reads each rank's home bucket,
 * and only the ranks that it does not settle are searched for. */
#include "backend_serial/columns/rows.h"
#include "backend_serial/common/rank.h"
#include "core/columns/dictionary.h"

enum {
    GROUP_VECTORS = PP_WORD_FLAGS / LANES,
    /* Comparing with this many exceptions, one after another, is faster than a gather. */
    MAX_LISTED = 6,
};

typedef union group {
    vec vectors[GROUP_VECTORS];
    lane lanes[PP_WORD_FLAGS];
} group;

/* A float's rank takes eight instructions, but only one if the float is finite and not negative. */
PP_INLINE bool are_plain_floats(const key *keys)
{
#if PP_FLOAT
    vec signs = splat(0);
    PP_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++, keys += LANES) {
        const vec bits = load(keys);
        signs |= bits | (bits + (LANE_SIGN - PP_PASTE(PP_INFINITY_BITS, _, PP_BITS)));
    }
    return !any(signs & LANE_SIGN);
#else
    (void)keys;
    return false;
#endif
}

/* If fewer than 64 keys are left, the other ranks may be anything. */
PP_INLINE void load_group(group *g, const key *keys, int64_t left, lane flip)
{
    key padded[PP_WORD_FLAGS];
    pp_prefetch_ahead(keys, sizeof padded);
    if (left < PP_WORD_FLAGS) {
        memset(padded, 0, sizeof padded);
        keys = memcpy(padded, keys, left * sizeof *keys);
    }
    if (are_plain_floats(keys)) {
        PP_UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++, keys += LANES)
            g->vectors[v] = load(keys) ^ LANE_SIGN;
        return;
    }
    PP_UNROLL_4
    for (int v = 0; v < GROUP_VECTORS; v++, keys += LANES)
        g->vectors[v] = ranks_of(load_keys(keys, LANES, 0), flip);
}

/* Only signed lanes can be compared in one instruction on every processor. */
PP_INLINE vec is_outside(vec ranks, lane low, lane high)
{
    return (vec)((signed_vec)(ranks - (low ^ LANE_SIGN)) >
                 (signed_vec)splat((high - low) ^ LANE_SIGN));
}

PP_INLINE uint64_t flag_outside(const group *g, lane low, lane high)
{
    uint64_t flags = 0;
    PP_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++)
        flags |= lane_bits(is_outside(g->vectors[v], low, high)) << v * LANES;
    return flags;
}

/* Reads the item of each rank's home bucket from the dictionary's ranks or positions, whose items
 * have `size` bytes. Above a position, a lane may hold anything. AVX2's gathers are slower than
 * scalar loads on many processors. */
PP_INLINE void gather_homes(group *found, const void *items, size_t size, const group *g, int bits)
{
#if defined(__AVX512F__)
#define GATHER PP_PASTE(PP_PASTE(_mm512_i, LANE_BITS, gather), _epi, LANE_BITS)
    PP_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++) {
        const __m512i homes = (__m512i)PP_HOME_BUCKET(LANE_BITS, g->vectors[v], bits);
        found->vectors[v] = (vec)(size == 8 ? GATHER(homes, items, 8) : GATHER(homes, items, 2));
    }
#else
    PP_UNROLL_4
    for (int i = 0; i < PP_WORD_FLAGS; i++) {
        const lane home = PP_HOME_BUCKET(LANE_BITS, g->lanes[i], bits);
        found->lanes[i] = size == 8
                              ? (lane)PP_LOAD_RELAXED(uint64_t, (const uint64_t *)items + home)
                              : PP_LOAD_RELAXED(uint16_t, (const uint16_t *)items + home);
    }
#endif
}

PP_INLINE uint64_t flag_at_home(const group *g, const pp_dictionary *dictionary)
{
    group found;
    gather_homes(&found, dictionary->ranks, 8, g, dictionary->bits);
    uint64_t flags = 0;
    PP_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++)
        flags |= lane_bits((vec)(found.vectors[v] == g->vectors[v])) << v * LANES;
    return flags;
}

/* ---- Finding a range ---- */

/* The first exceptions that a part has met. A count above MAX_LISTED means that there were more. */
typedef struct exception_list {
    int count;
    lane ranks[MAX_LISTED + 1];
} exception_list;

static void list_rank(exception_list *list, lane rank)
{
    int k = 0;
    for (list->ranks[list->count] = rank; list->ranks[k] != rank;)
        k++;
    list->count += k == list->count;
}

PP_INLINE uint64_t flag_listed(const group *g, const exception_list *met)
{
    uint64_t flags = 0;
    for (int k = 0; k < met->count; k++) {
        PP_UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++)
            flags |= lane_bits((vec)(g->vectors[v] == met->ranks[k])) << v * LANES;
    }
    return flags;
}

/* Whether every rank is within the range or a listed exception. Without flags this is quicker. */
PP_INLINE bool are_all_listed(const group *g, const pp_fences *range, const exception_list *met)
{
    vec unknown = splat(0);
    for (int first = 0; first < GROUP_VECTORS; first += 4) {
        const vec *ranks = g->vectors + first;
        vec others[4];
        PP_UNROLL
        for (int v = 0; v < 4; v++)
            others[v] = is_outside(ranks[v], (lane)range->low, (lane)range->high);
        for (int k = 0; k < met->count; k++) {
            PP_UNROLL
            for (int v = 0; v < 4; v++)
                others[v] &= (vec)(ranks[v] != met->ranks[k]);
        }
        unknown |= others[0] | others[1] | others[2] | others[3];
    }
    return !any(unknown);
}

/* Widens the range to cover the flagged ranks. */
static void widen(const group *g, uint64_t flags, pp_fences *range)
{
    const vec any_flagged = splat(g->lanes[__builtin_ctzll(flags)]);
    vec low = any_flagged, high = any_flagged;
    PP_UNROLL_4
    for (int v = 0; v < GROUP_VECTORS; v++) {
        const vec ranks = choose(lanes_of_bits(flags >> v * LANES), g->vectors[v], any_flagged);
        low = lesser(low, ranks);
        high = greater(high, ranks);
    }
    const lane least = least_lane(low), greatest = greatest_lane(high);
    range->low = least < range->low ? least : range->low;
    range->high = greatest > range->high ? greatest : range->high;
}

/* Adds the flagged ranks to the dictionary, and returns false if it overflows. */
static bool add_exceptions(const group *g, uint64_t flags, const pp_column *column,
                           exception_list *met)
{
    while (flags) {
        const lane rank = g->lanes[pp_take_flag(&flags)];
        if (pp_add_exception(column, rank) < 0)
            return false;
        if (met->count <= MAX_LISTED)
            list_rank(met, rank);
    }
    return true;
}

static pp_fences find_range(const pp_column *column, pp_fences fences, pp_part part)
{
    const lane flip = (lane)pp_kernel_flip(column->type, false);
    pp_fences range = {.low = UINT64_MAX};
    exception_list met = {0};
    for (int64_t at = part.begin; at < part.end; at += PP_WORD_FLAGS) {
        const int64_t count = pp_min(PP_WORD_FLAGS, part.end - at);
        group g;
        load_group(&g, (const key *)column->data + at, count, flip);
        if (range.low <= range.high && met.count <= MAX_LISTED && are_all_listed(&g, &range, &met))
            continue;
        /* A rank is new unless it is within the range so far, a null's, or a known exception. */
        uint64_t new_ranks = pp_all_flags(count);
        if (range.low <= range.high)
            new_ranks &= flag_outside(&g, (lane)range.low, (lane)range.high);
        if (new_ranks && column->validity)
            new_ranks &= ~pp_null_flags(column, at, count);
        if (!new_ranks)
            continue;
        const uint64_t exceptions =
            new_ranks & flag_outside(&g, (lane)fences.low, (lane)fences.high);
        if (new_ranks != exceptions)
            widen(&g, new_ranks & ~exceptions, &range);
        if (!exceptions)
            continue;
        const uint64_t known =
            met.count > MAX_LISTED ? flag_at_home(&g, &column->dictionary) : flag_listed(&g, &met);
        if (!add_exceptions(&g, exceptions & ~known, column, &met))
            break;
    }
    return range;
}

/* ---- Finding buckets ---- */

PP_INLINE void find_homes(uint16_t *homes, const group *g, int bits)
{
#if defined(__AVX512F__)
    typedef uint16_t home_vec __attribute__((vector_size(LANES * sizeof *homes)));
    PP_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++, homes += LANES) {
        const vec wide = PP_HOME_BUCKET(LANE_BITS, g->vectors[v], bits);
        const home_vec narrow = (home_vec)PP_PASTE(_mm512_cvtepi, LANE_BITS, _epi16)((__m512i)wide);
        memcpy(homes, &narrow, sizeof narrow);
    }
#else
    for (int i = 0; i < PP_WORD_FLAGS; i++)
        homes[i] = (uint16_t)PP_HOME_BUCKET(LANE_BITS, g->lanes[i], bits);
#endif
}

/* Corrects the buckets of the flagged ranks, and returns false if the dictionary overflows. */
static bool search_further(const group *g, uint64_t flags, const pp_column *column,
                           uint16_t *buckets)
{
    const pp_dictionary dictionary = column->dictionary;
    while (flags) {
        const int i = pp_take_flag(&flags);
        int bucket = pp_next_bucket(buckets[i], 1, dictionary.bits);
        if (PP_LOAD_RELAXED(uint64_t, dictionary.ranks + bucket) != g->lanes[i])
            bucket = pp_add_exception(column, g->lanes[i]);
        if (bucket < 0)
            return false;
        buckets[i] = (uint16_t)bucket;
    }
    return true;
}

/* Lists those of the flagged ranks that are new, until there are too many. */
PP_NOINLINE void list_unknown(const group *g, uint64_t flags, const pp_fences *fences,
                              exception_list *list)
{
    flags &= flag_outside(g, (lane)fences->low, (lane)fences->high) & ~flag_listed(g, list);
    while (flags && list->count <= MAX_LISTED)
        list_rank(list, g->lanes[pp_take_flag(&flags)]);
}

static void find_buckets(const pp_column *column, pp_part part)
{
    const lane flip = (lane)pp_kernel_flip(column->type, false);
    const pp_dictionary dictionary = column->dictionary;
    const pp_fences fences = dictionary.header->fences;
    exception_list at_home = {0};
    uint16_t unwanted[PP_WORD_FLAGS];
    for (int64_t at = part.begin; at < part.end; at += PP_WORD_FLAGS) {
        const int64_t count = pp_min(PP_WORD_FLAGS, part.end - at);
        const bool is_whole = dictionary.row_buckets && count == PP_WORD_FLAGS;
        uint16_t *const buckets = is_whole ? dictionary.row_buckets + at : unwanted;
        group g;
        load_group(&g, (const key *)column->data + at, count, flip);
        pp_prefetch_ahead(buckets, sizeof unwanted);
        find_homes(buckets, &g, dictionary.bits);
        if (at_home.count > MAX_LISTED || !are_all_listed(&g, &fences, &at_home)) {
            const uint64_t found = flag_at_home(&g, &dictionary);
            uint64_t others = pp_all_flags(count) & ~found;
            if (others && column->validity)
                others &= ~pp_null_flags(column, at, count);
            if (others && !search_further(&g, others, column, buckets))
                return;
            if (at_home.count <= MAX_LISTED)
                list_unknown(&g, found, &fences, &at_home);
        }
        if (dictionary.row_buckets && !is_whole)
            memcpy(dictionary.row_buckets + at, buckets, count * sizeof *buckets);
    }
}

/* ---- Compacting ---- */

PP_INLINE void compact_listed(lane *to, const group *g, const lane *listed, const lane *compact,
                              int count)
{
    for (int first = 0; first < GROUP_VECTORS; first += 4) {
        vec results[4];
        memcpy(results, g->vectors + first, sizeof results);
        for (int k = 0; k < count; k++) {
            PP_UNROLL
            for (int v = 0; v < 4; v++)
                results[v] ^= (vec)(g->vectors[first + v] == listed[k]) & (listed[k] ^ compact[k]);
        }
        PP_UNROLL
        for (int v = 0; v < 4; v++)
            store(to + (size_t)(first + v) * LANES, results[v]);
    }
}

PP_INLINE void compact_hashed(lane *to, const group *g, const pp_field *field, uint64_t nulls)
{
    const pp_dictionary dictionary = field->column.dictionary;
    const lane low = (lane)field->range.low, high = (lane)field->range.high;
    const lane first = low - (lane)field->range.exceptions_below;
    const uint64_t exceptions = flag_outside(g, low, high) & ~nulls;
    if (!exceptions) {
        memcpy(to, g, sizeof *g);
        return;
    }
    group found;
    gather_homes(&found, dictionary.positions, 2, g, dictionary.bits);
    uint64_t collided = 0;
    PP_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++) {
        const vec ranks = g->vectors[v];
        const vec positions = found.vectors[v];
        const vec compact =
            first + (positions & (PP_COLLIDED - 1)) + ((vec)(ranks > high) & (high - low));
        store(to + (size_t)v * LANES, choose(is_outside(ranks, low, high), compact, ranks));
        collided |= lane_bits((vec)((positions & PP_COLLIDED) != 0)) << v * LANES;
    }
    for (collided &= exceptions; collided;) {
        const int i = pp_take_flag(&collided);
        to[i] = (lane)pp_compact_rank(field, sizeof(key), g->lanes[i]);
    }
}

static void compact(void *ranks, const pp_field *field, const void *numbers, const uint64_t *nulls,
                    int n)
{
    const pp_dictionary *dictionary = &field->column.dictionary;
    const lane flip = (lane)pp_kernel_flip(field->column.type, false);
    const int count = field->range.exceptions;
    lane listed[MAX_LISTED], compacted[MAX_LISTED];
    for (int k = 0; count <= MAX_LISTED && k < count; k++) {
        /* The entries are in order, and the low fence's follows those below it. */
        const int entry = k + (k >= field->range.exceptions_below);
        listed[k] = (lane)dictionary->ranks[dictionary->entries[entry]];
        compacted[k] = (lane)pp_compact_rank(field, sizeof(key), listed[k]);
    }
    for (int at = 0; at < n; at += PP_WORD_FLAGS) {
        group g;
        load_group(&g, (const key *)numbers + at, n - at, flip);
        if (count <= MAX_LISTED)
            compact_listed((lane *)ranks + at, &g, listed, compacted, count);
        else
            compact_hashed((lane *)ranks + at, &g, field,
                           nulls[at / PP_WORD_FLAGS] | ~pp_all_flags(n - at));
    }
}

const pp_rank_kernels PP_PER_ELEMENT(pp_rank_kernels) = {find_range, find_buckets, compact};
