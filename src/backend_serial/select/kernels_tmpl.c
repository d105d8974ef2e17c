/* The selections' passes over keys. select.h gives their contracts. */
#include "backend_serial/common/indexed.h"
#include "backend_serial/common/rank.h"
#include "backend_serial/select/select.h"
#include "backend_serial/sort/quick/lanes.h"

/* Lanes past the last key get the greatest rank. */
PP_INLINE vec last_ranks(lane flip, const key *keys, int left)
{
    return ranks_of(load_keys(keys, left, 0), flip) | ~first_lanes(left);
}

static int64_t find_minima(uint64_t flip, const void *array, int64_t n, int64_t depth, void *minima)
{
    const key *keys = array;
    int64_t groups = 0;
    for (int64_t at = 0; at < n; groups += LANES) {
        const int64_t end = pp_min(at + depth * LANES, n);
        vec least = splat(LANE_MAX);
        for (; at + LANES <= end; at += LANES) {
            pp_prefetch_ahead(keys + at, 1);
            least = lesser(least, ranks_of(load_keys(keys + at, LANES, 0), (lane)flip));
        }
        if (at < end)
            least = lesser(least, last_ranks((lane)flip, keys + at, (int)(end - at)));
        store((lane *)minima + groups, least);
        at = end;
    }
    return groups;
}

PP_INLINE uint64_t flag_above(lane flip, const key *keys, int n, lane bound)
{
    uint64_t above = 0;
    for (int i = 0; i < n; i += LANES)
        above |= lane_bits((vec)(ranks_of(load_keys(keys + i, n - i, 0), flip) > bound)) << i;
    return above;
}

/* Flags those of up to PP_WORD_FLAGS keys whose ranks are at most `bound`. */
PP_INLINE uint64_t flag_up_to(lane flip, const key *keys, int64_t left, lane bound)
{
    const int n = (int)pp_min(left, PP_WORD_FLAGS);
    return ~(n == PP_WORD_FLAGS ? flag_above(flip, keys, PP_WORD_FLAGS, bound)
                                : flag_above(flip, keys, n, bound)) &
           pp_all_flags(n);
}

static int64_t list_candidates(uint64_t flip, const void *array, int64_t n, int64_t depth,
                               const void *minima, uint64_t bound, int64_t k, int64_t *positions)
{
    const key *keys = array;
    const lane *least = minima;
    int64_t count = 0;
    /* To skip less than a word of flags would cost more in branches than it saved. */
    const int64_t block = depth * LANES > PP_WORD_FLAGS ? depth * LANES : n;
    for (int64_t start = 0; start < n; start += block, least += LANES) {
        if (block < n && lane_bits((vec)(load(least) > (lane)bound)) == ALL_LANES)
            continue;
        const int64_t end = pp_min(start + block, n);
        for (int64_t at = start; at < end; at += PP_WORD_FLAGS) {
            uint64_t flags = flag_up_to((lane)flip, keys + at, end - at, (lane)bound);
            while (flags) {
                positions[count++] = at + pp_take_flag(&flags);
                if (count != k)
                    continue;
                /* A later key that ties with the bound goes after all k of these. */
                if (!bound--)
                    return count;
                flags &= flag_up_to((lane)flip, keys + at, end - at, (lane)bound);
            }
        }
    }
    return count;
}

static int bracket(uint64_t flip, const void *array, int n, pp_bounds bounds, pp_tally *counts,
                   void *words)
{
    /* Vectors that are loaded before any is stored, as in the quicksort's partition. */
    enum { BATCH = 8 };
    const key *keys = array;
    const lane negative_zero = (lane)1 << (PP_BITS - 1);
    const lane low = (lane)bounds.low, high = (lane)bounds.high;
    const signed_vec signed_low = (signed_vec)splat(low ^ LANE_SIGN),
                     signed_high = (signed_vec)splat(high ^ LANE_SIGN);
    vec below_low = {0}, above_low = {0}, above_high = {0}, least_flipped = splat(LANE_MAX);
    lane *next = words;
    int at = 0;
    for (; at + BATCH * LANES <= n; at += BATCH * LANES) {
        vec ranks[BATCH];
        lane_set inside[BATCH], any_inside = 0;
        pp_prefetch_ahead(keys + at, sizeof(key) * BATCH * LANES);
        PP_UNROLL
        for (int i = 0; i < BATCH; i++) {
            const vec bits = load_keys(keys + at + i * LANES, LANES, 0);
            if (PP_FLOAT || PP_BITS == 16)
                least_flipped = lesser(least_flipped, bits ^ negative_zero);
            ranks[i] = ranks_of(bits, (lane)flip);
            const signed_vec own = (signed_vec)(ranks[i] ^ LANE_SIGN);
            const lane_set is_above_low = lanes_greater(own, signed_low);
            below_low = tally(below_low, lanes_greater(signed_low, own));
            above_low = tally(above_low, is_above_low);
            above_high = tally(above_high, lanes_greater(own, signed_high));
            inside[i] = is_above_low & lanes_greater(signed_high, own);
            any_inside = either(any_inside, inside[i]);
        }
        /* Where the ends have many ties, there is often nothing between them. */
        if (next == words && !any_inside)
            continue;
        PP_UNROLL
        for (int i = 0; i < BATCH; i++) {
            if (PERMUTES_LANES || inside[i]) {
                store(next, keep_lanes(ranks[i], inside[i]));
                next += lane_count(inside[i]);
            }
        }
    }
    for (; at < n; at++) {
        const lane rank = *next = rank_of(keys[at], (lane)flip);
        counts->has_negative_zero |= keys[at] == negative_zero;
        below_low[0] += rank < low;
        above_low[0] += rank > low;
        above_high[0] += rank > high;
        next += rank > low && rank < high;
    }

    counts->has_negative_zero |= any((vec)(least_flipped == 0));
    counts->up_to_low += n;
    counts->up_to_high += n;
    for (int i = 0; i < LANES; i++) {
        counts->below_low += (int64_t)below_low[i];
        counts->up_to_low -= (int64_t)above_low[i];
        counts->up_to_high -= (int64_t)above_high[i];
    }
    return (int)(next - (lane *)words);
}

/* ---- A few keys ----
 *
 * A key's place is the number of lesser keys and earlier equal ones. Comparing every pair has no
 * branch on a key, and lets each result go straight to the outputs. */

enum { MOST_FEW = 32, FEW = LANES < MOST_FEW / 4 ? 4 * LANES : MOST_FEW };

PP_INLINE lane place_of(const lane *ranks, int n, int i)
{
    lane place = 0;
    for (int j = 0; j < i; j++)
        place += ranks[j] <= ranks[i];
    for (int j = i + 1; j < n; j++)
        place += ranks[j] < ranks[i];
    return place;
}

/* Only signed lanes compare in one step everywhere, so the ranks have their signs flipped. */
PP_INLINE vec places_in_vector(const lane *ranks, int n, int first)
{
    const signed_vec these = (signed_vec)load(ranks + first);
    signed_vec places = {0}, distances = (signed_vec)lane_numbers();
    int j = 0;
    for (; j < first; j++)
        places += ((signed_vec)splat(ranks[j]) > these) + 1;
    for (const int end = (int)pp_min(n, first + LANES); j < end; j++, distances -= 1) {
        const signed_vec other = (signed_vec)splat(ranks[j]);
        places -= (other < these) | ((other == these) & (distances > 0));
    }
    for (; j < n; j++)
        places -= (signed_vec)splat(ranks[j]) < these;
    return (vec)places;
}

/* Also flags the keys whose places are below k. Two lanes, or a tiny number of keys, are quicker
 * one by one. */
PP_INLINE uint64_t find_places(lane flip, const key *keys, int n, lane k, lane *places)
{
    _Alignas(vec) lane ranks[FEW];
    uint64_t wanted = 0;
    if (LANES == 2 || n <= PP_TINY_ITEMS) {
        PP_UNROLL_4
        for (int i = 0; i < n; i++)
            ranks[i] = rank_of(keys[i], flip);
        PP_UNROLL_4
        for (int i = 0; i < n; i++) {
            places[i] = place_of(ranks, n, i);
            wanted |= (uint64_t)(places[i] < k) << i;
        }
        return wanted;
    }
    for (int i = 0; i < n; i += LANES)
        store(ranks + i, ranks_of(load_keys(keys + i, n - i, 0), flip) ^ LANE_SIGN);
    for (int i = 0; i < n; i += LANES) {
        const vec found = places_in_vector(ranks, n, i);
        store(places + i, found);
        wanted |= lane_bits((vec)((signed_vec)found < (signed_vec)splat(k))) << i;
    }
    return wanted & pp_all_flags(n);
}

PP_INLINE void write_result(const pp_partial_sort_args *args, int64_t at, key own, int64_t position)
{
    const pp_positions index = args->index;
    if (args->out_keys)
        ((key *)args->out_keys)[at] = own;
    if (index.size)
        pp_set_index(index.data, index.size, at, position + index.base);
}

PP_INLINE void write_firsts(lane flip, const pp_partial_sort_args *args, int64_t segment,
                            int64_t begin, const key *keys, const int64_t *positions, int n)
{
    _Alignas(vec) lane places[FEW];
    uint64_t wanted = find_places(flip, keys, n, (lane)pp_min(args->k, n), places);
    const int64_t to = segment * args->k;
    if (!positions && args->k >= n) {
        PP_UNROLL_4
        for (int i = 0; i < n; i++)
            write_result(args, to + (int64_t)places[i], keys[i], begin + i);
        return;
    }
    while (wanted) {
        const int i = pp_take_flag(&wanted);
        write_result(args, to + (int64_t)places[i], keys[i],
                     begin + (positions ? positions[i] : i));
    }
}

static void write_few(uint64_t flip, const pp_partial_sort_args *args, int64_t segment,
                      int64_t begin, const void *keys, const int64_t *positions, int n)
{
    write_firsts((lane)flip, args, segment, begin, keys, positions, n);
}

static int64_t write_short(uint64_t flip, const pp_partial_sort_args *shared,
                           const pp_segments *segments, int64_t first, int64_t last, int longest)
{
    const pp_partial_sort_args args = *shared; /* a copy that no store can alias */
    int64_t s = first;
    for (int64_t begin = pp_segment_start(segments, s), end; s < last; s++, begin = end) {
        end = pp_segment_start(segments, s + 1);
        if (end - begin > longest)
            break;
        const key *const keys = (const key *)args.keys + begin;
        pp_prefetch_ahead(keys, 1);
        /* A constant length unrolls the loops. */
        switch (end - begin) {
        case 0: break;
        case 2: write_firsts((lane)flip, &args, s, begin, keys, NULL, 2); break;
        case 3: write_firsts((lane)flip, &args, s, begin, keys, NULL, 3); break;
        case 4: write_firsts((lane)flip, &args, s, begin, keys, NULL, 4); break;
        default: write_firsts((lane)flip, &args, s, begin, keys, NULL, (int)(end - begin));
        }
    }
    return s;
}

const pp_select_kernels PP_PER_ELEMENT(pp_select_kernels) = {
    .find_minima = find_minima,
    .list_candidates = list_candidates,
    .bracket = bracket,
    .write_few = write_few,
    .write_short = write_short,
    .few = FEW,
};
