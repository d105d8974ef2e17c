/* Zeros of either sign tie, and so do all NaNs, yet their bits differ and their order must be kept.
 *
 * One pass lists the NaNs and a bit for the sign of each zero, and leaves infinities and positive
 * zeros in their places. Both are written again after the sort. Among many zeros, or many
 * NaNs, it is quicker to close those up, and to sort the other keys elsewhere. short_ranges.h sees
 * to keys that fit the registers. The samplesort, which copies every key anyway, sets all ties
 * aside in their order.
 */
#ifndef PP_FLOAT_TIES_H
#define PP_FLOAT_TIES_H

#include "backend_serial/sort/quick/frequent.h"
#include "backend_serial/sort/quick/short_ranges.h"

PP_INLINE bool has_odd_tie(const bare_key *keys, int vectors, lane unused)
{
    lane_set odd = odd_lanes(load(keys));
    PP_UNROLL
    for (int i = 1; i < vectors; i++)
        odd = either(odd, odd_lanes(load(keys + i * LANES)));
    (void)unused;
    return odd;
}

PP_INLINE lane_set tie_lanes(vec v)
{
    return either(nan_lanes(v), zero_lanes(v));
}

PP_INLINE bool is_tie(lane key)
{
    return (lane)((key & ~LANE_SIGN) - 1) >= INFINITE;
}

/* ---- Listing the ties ---- */

/* A bit for each of these keys fills a word. */
enum { TIE_BATCH = 64 };

/* The NaNs lie at the start of the spare room, and full words of signs go down from its end. */
typedef struct tie_list {
    bare_key *room;
    char *end;
    int64_t nans, zeros;
    uint64_t last_signs;
} tie_list;

/* The bits that a mask selects, closed up. */
PP_INLINE uint64_t extract_bits(uint64_t bits, uint64_t mask)
{
#if defined(__BMI2__)
    return _pext_u64(bits, mask);
#else
    uint64_t extracted = 0;
    for (bits &= mask; bits; bits &= bits - 1)
        extracted |= UINT64_C(1) << __builtin_popcountll(mask & ~bits & (bits - 1));
    return extracted;
#endif
}

/* Only a whole batch is sure to leave room for a word that is not yet full. */
PP_INLINE void list_signs(tie_list *t, uint64_t signs, int count, bool is_whole)
{
    const int used = (int)(t->zeros & 63);
    const uint64_t word = t->last_signs | signs << used;
    if (is_whole || used + count >= 64)
        memcpy(t->end - ((t->zeros >> 6) + 1) * sizeof word, &word, sizeof word);
    t->last_signs = used + count >= 64 ? signs >> 1 >> (63 - used) : word;
    t->zeros += count;
}

/* Takes a batch of keys, or a vector of them or fewer. */
PP_INLINE void list_batch(tie_list *t, bare_key *keys, int n, bool is_whole)
{
    const int span = is_whole ? TIE_BATCH : LANES;
    vec v[TIE_BATCH / LANES];
    uint64_t zeros = 0, odd = 0;
    PP_UNROLL
    for (int i = 0; i < span; i += LANES) {
        v[i / LANES] = is_whole ? load(keys + i) : load_first(keys, n, splat(INFINITE));
        zeros |= bits_of(zero_lanes(v[i / LANES])) << i;
        odd |= bits_of(odd_lanes(v[i / LANES])) << i;
    }
    list_signs(t, extract_bits(odd, zeros), __builtin_popcountll(zeros), is_whole);
    if (is_whole && !odd)
        return;
    PP_UNROLL
    for (int i = 0; i < span; i += LANES) {
        const vec own = v[i / LANES];
        const lane_set nans = nan_lanes(own);
        const vec plain =
            choose_lanes(nans, splat(INFINITE), choose_lanes(zero_lanes(own), splat(0), own));
        t->nans += append_lanes(t->room + t->nans, own, nans, is_whole);
        if (is_whole)
            store(keys + i, plain);
        else
            store_first(keys, n, plain);
    }
}

/* The spare room is for n keys. */
PP_INLINE tie_list list_ties(bare_key *keys, int64_t n, bare_key *spare)
{
    tie_list t = {.room = spare, .end = (char *)(spare + n)};
    for (; n >= TIE_BATCH; n -= TIE_BATCH, keys += TIE_BATCH)
        list_batch(&t, keys, TIE_BATCH, true);
    for (; n > 0; n -= LANES, keys += LANES)
        list_batch(&t, keys, (int)pp_min(n, LANES), false);
    return t;
}

/* The zeros are all positive, and those that were listed are the last. */
PP_INLINE void restore_signs(pp_encoding e, const tie_list *t, bare_key *keys, int64_t n)
{
    /* In either direction, the zeros' words are the two in the middle. */
    bare_key *zeros = keys + count_before(e, keys, n, LANE_SIGN + 1) - t->zeros;
    for (int64_t word = 1; word <= t->zeros >> 6; word++, zeros += 64) {
        uint64_t signs;
        memcpy(&signs, t->end - word * sizeof signs, sizeof signs);
        if (!signs)
            continue;
        PP_UNROLL
        for (int i = 0; i < 64; i += LANES)
            store(zeros + i, lanes_of_bits(signs >> i) & LANE_SIGN);
    }
    /* Empty stores cost less than a wrong guess at their number. */
    const int left = (int)(t->zeros & 63);
    PP_UNROLL_4
    for (int i = 0; i < 64; i += LANES)
        store_first(zeros + pp_min(i, left), (int)pp_clamp(left - i, 0, LANES),
                    lanes_of_bits(t->last_signs >> i) & LANE_SIGN);
}

/* ---- Setting keys aside ---- */

typedef lane_set lanes_test(vec v);

PP_INLINE lane_set nonzero_lanes(vec v)
{
    return lanes_unequal(ALL_LANES, v & ~LANE_SIGN, splat(0));
}

PP_INLINE lane_set number_lanes(vec v)
{
    return nan_lanes(v) ^ ALL_LANES;
}

/* Moves the keys that pass a test to `aside`, and the others to `to`, which may be their own place.
 * Both keep their order. Returns how many passed, and adds to *nans how many of all were NaNs. */
PP_INLINE int64_t move_aside(lanes_test *moves, const bare_key *keys, int64_t n, bare_key *to,
                             bare_key *aside, int64_t *nans)
{
    int64_t at = 0, moved = 0;
    for (; at + 4 * LANES <= n; at += 4 * LANES) {
        vec v[4];
        lane_set sets[4];
        pp_prefetch_ahead(keys + at, sizeof v);
        PP_UNROLL
        for (int i = 0; i < 4; i++)
            sets[i] = moves(v[i] = load(keys + at + i * LANES));
        if (!moved && !either(either(sets[0], sets[1]), either(sets[2], sets[3]))) {
            PP_UNROLL
            for (int i = 0; i < 4 && to != keys; i++)
                store(to + at + i * LANES, v[i]);
            continue;
        }
        PP_UNROLL
        for (int i = 0; i < 4; i++) {
            append_lanes(to + at + i * LANES - moved, v[i], sets[i] ^ ALL_LANES, true);
            moved += append_lanes(aside + moved, v[i], sets[i], true);
            *nans += lane_count(nan_lanes(v[i]));
        }
    }
    for (; at < n; at += LANES) {
        const lane_set all = ALL_LANES >> pp_max(at + LANES - n, 0);
        const vec v = load_first(keys + at, (int)pp_min(n - at, LANES), splat(0));
        append_lanes(to + at - moved, v, all & ~moves(v), false);
        moved += append_lanes(aside + moved, v, all & moves(v), false);
        *nans += lane_count(nan_lanes(v));
    }
    return moved;
}

static pp_float_ties set_aside(const void *keys, int64_t n, void *to, void *aside)
{
    int64_t nans = 0;
    const int64_t moved = move_aside(tie_lanes, keys, n, to, aside, &nans);
    return (pp_float_ties){moved - nans, nans};
}

/* Whether enough keys seem to pass a test for those to be closed up. The others then move twice,
 * which beyond the first cache pays only if they are few. */
PP_INLINE bool seem_many(lanes_test *test, const bare_key *keys, int64_t n)
{
    enum { CACHED_KEYS = (32 << 10) / sizeof(lane) };
    int64_t seen = 0;
    for (int i = 0; i < FEW_KEYS; i += LANES)
        seen += lane_count(test(load(keys + (n - FEW_KEYS) / 2 + i)));
    return seen > (n <= CACHED_KEYS ? FEW_KEYS / 4 : FEW_KEYS * 5 / 8);
}

static void put_back(const void *room, pp_float_ties ties, void *zero_place, void *nan_place)
{
    const bare_key *aside = room;
    bare_key *zeros = zero_place, *nans = nan_place;
    /* A vector is stored whole to both places while both have room for it. */
    for (; ties.zeros >= LANES && ties.nans >= LANES; aside += LANES) {
        const vec v = load(aside);
        const lane_set set = nan_lanes(v);
        const int64_t count = lane_count(set);
        store(zeros, keep_lanes(v, set ^ ALL_LANES));
        store(nans, keep_lanes(v, set));
        zeros += LANES - count;
        ties.zeros -= LANES - count;
        nans += count;
        ties.nans -= count;
    }
    while (ties.zeros && ties.nans) {
        const int count = (int)pp_min(LANES, ties.zeros + ties.nans);
        const vec v = load_first(aside, count, splat(0));
        const lane_set set = nan_lanes(v);
        const int nan_count = (int)lane_count(set), zero_count = count - nan_count;
        store_first(zeros, zero_count, keep_lanes(v, set ^ ALL_LANES));
        store_first(nans, nan_count, keep_lanes(v, set));
        aside += count;
        zeros += zero_count;
        ties.zeros -= zero_count;
        nans += nan_count;
        ties.nans -= nan_count;
    }
    memcpy(ties.nans ? nans : zeros, aside, (ties.zeros + ties.nans) * sizeof *aside);
}

#endif
