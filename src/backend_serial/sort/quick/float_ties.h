/* Zeros of either sign tie, and so do all NaNs, yet their bits differ and their order must be kept.
 *
 * One read lists the NaNs, and a bit for the sign of each zero. Both are written again after the
 * sort. Keys that fit the registers need no list of signs: short_ranges.h numbers their zeros. The
 * samplesort, which copies every key anyway, sets all ties aside in their order.
 */
#ifndef PP_FLOAT_TIES_H
#define PP_FLOAT_TIES_H

#include "backend_serial/sort/quick/frequent.h"

#define PLAIN_NAN (INFINITE + 1)

PP_INLINE lane_set nan_lanes(vec v)
{
    return lanes_greater((signed_vec)(v & ~LANE_SIGN), (signed_vec)splat(INFINITE));
}

PP_INLINE bool has_odd_tie(const bare_key *keys, int vectors, lane unused)
{
    lane_set odd = odd_lanes(load(keys));
    PP_UNROLL
    for (int i = 1; i < vectors; i++)
        odd = either(odd, odd_lanes(load(keys + i * LANES)));
    (void)unused;
    return odd;
}

PP_INLINE bool has_nan(const bare_key *keys, int vectors, lane unused)
{
    vec magnitudes = splat(0);
    PP_UNROLL
    for (int i = 0; i < vectors; i++)
        magnitudes = greater(magnitudes, load(keys + i * LANES) & ~LANE_SIGN);
    (void)unused;
    return nan_lanes(magnitudes);
}

PP_INLINE bool is_tie(lane key)
{
    return (lane)((key & ~LANE_SIGN) - 1) >= INFINITE;
}

/* ---- Listing the ties ---- */

enum {
    /* A bit for each of these keys fills a word. */
    TIE_BATCH = 64,
    /* Up to here, reading every key takes less time than the dependent steps of a search. */
    MAX_SCANNED = 32 * LANES,
};

/* The NaNs lie at the start of the spare room, and full words of signs go down from its end. */
typedef struct tie_list {
    bare_key *room;
    char *end;
    int64_t nans, zeros, negative_zeros;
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
    t->negative_zeros += __builtin_popcountll(signs);
}

/* Each NaN is replaced by a plain one: singly, unless they outnumber the vectors. */
PP_INLINE void list_batch(tie_list *t, bare_key *keys, int n, bool is_whole)
{
    vec v[TIE_BATCH / LANES];
    uint64_t zeros = 0, odd = 0;
    PP_UNROLL
    for (int i = 0; i < TIE_BATCH; i += LANES) {
        const int at = (int)pp_min(i, n);
        v[i / LANES] =
            is_whole ? load(keys + i) : load_first(keys + at, (int)pp_min(n - at, LANES), splat(1));
        zeros |= bits_of(zero_lanes(v[i / LANES])) << i;
        odd |= bits_of(odd_lanes(v[i / LANES])) << i;
    }
    list_signs(t, extract_bits(odd, zeros), __builtin_popcountll(zeros), is_whole);
    odd &= ~zeros;
    if (__builtin_popcountll(odd) <= TIE_BATCH / LANES) {
        for (; odd; odd &= odd - 1) {
            bare_key *const key = keys + __builtin_ctzll(odd);
            if (is_tie(*key)) {
                t->room[t->nans++] = *key;
                *key = PLAIN_NAN;
            }
        }
        return;
    }
    PP_UNROLL
    for (int i = 0; i < TIE_BATCH && i < n; i += LANES) {
        const vec own = v[i / LANES];
        const lane_set nans = nan_lanes(own);
        const vec replaced = choose_lanes(nans, splat(PLAIN_NAN), own);
        if (is_whole) {
            store(keys + i, replaced);
            store(t->room + t->nans, keep_lanes(own, nans));
        } else {
            store_first(keys + i, (int)pp_min(n - i, LANES), replaced);
            store_first(t->room + t->nans, (int)lane_count(nans), keep_lanes(own, nans));
        }
        t->nans += lane_count(nans);
    }
}

/* The spare room is for n keys. */
PP_INLINE tie_list list_ties(bare_key *keys, int64_t n, bare_key *spare)
{
    tie_list t = {.room = spare, .end = (char *)(spare + n)};
    for (; n >= TIE_BATCH; n -= TIE_BATCH, keys += TIE_BATCH)
        list_batch(&t, keys, TIE_BATCH, true);
    if (n)
        list_batch(&t, keys, (int)n, false);
    return t;
}

/* The sort has put the negative zeros at one end of all n. Those listed are the last ones, and any
 * before them were positive. */
PP_INLINE void restore_signs(const tie_list *t, bare_key *zeros, int64_t n)
{
    if (n > t->zeros && zeros[0])
        fill(zeros, pp_min(t->negative_zeros, n - t->zeros), 0);
    zeros += n - t->zeros;
    for (int64_t word = 1; word <= t->zeros >> 6; word++, zeros += 64) {
        uint64_t signs;
        memcpy(&signs, t->end - word * sizeof signs, sizeof signs);
        if (!(signs | zeros[0] | zeros[63]))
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

/* Returns how many zeros the sorted keys have, and where they begin. No NaN is negative. */
PP_INLINE int64_t find_zeros(pp_encoding e, const bare_key *keys, int64_t n, int64_t *begin)
{
    if (n > MAX_SCANNED) {
        /* In either direction, the zeros' words are the two in the middle. */
        *begin = count_before(e, keys, n, LANE_SIGN - 1);
        return count_before(e, keys, n, LANE_SIGN + 1) - *begin;
    }
    vec zeros = splat(0), positives = splat(0);
    for (int64_t i = 0; i < n; i += LANES) {
        const vec v =
            i + LANES <= n ? load(keys + i) : load_first(keys + i, (int)(n - i), splat(LANE_MAX));
        zeros = tally(zeros, zero_lanes(v));
        positives = tally(positives, lanes_greater((signed_vec)v, (signed_vec){0}));
    }
    const int64_t count = (int64_t)sum_lanes(zeros), above = (int64_t)sum_lanes(positives);
    *begin = pp_nans_go_first(e) ? above : n - count - above;
    return count;
}

PP_INLINE void restore_zeros(pp_encoding e, const tie_list *t, bare_key *keys, int64_t n)
{
    int64_t begin;
    const int64_t zeros = find_zeros(e, keys, n, &begin);
    if (zeros > t->negative_zeros)
        restore_signs(t, keys + begin, zeros);
}

PP_INLINE void restore_nans(pp_encoding e, const tie_list *t, bare_key *keys, int64_t n)
{
    memcpy(pp_nans_go_first(e) ? keys : keys + n - t->nans, t->room, t->nans * sizeof *keys);
}

/* ---- Setting the ties aside ---- */

PP_INLINE lane_set tie_lanes(vec v)
{
    return nan_lanes(v) | zero_lanes(v);
}

static pp_float_ties set_aside(const void *array, int64_t n, void *to, void *room)
{
    const bare_key *keys = array;
    bare_key *others = to, *aside = room;
    int64_t at = 0, moved = 0, nans = 0;
    for (; at + LANES <= n && !tie_lanes(load(keys + at)); at += LANES) {
        pp_prefetch_ahead(keys + at, 1);
        if (others != keys)
            store(others + at, load(keys + at));
    }
    for (; at + 4 * LANES <= n; at += 4 * LANES) {
        vec kept[4], tied[4];
        int64_t counts[4];
        pp_prefetch_ahead(keys + at, sizeof kept);
        PP_UNROLL
        for (int i = 0; i < 4; i++) {
            const vec v = load(keys + at + i * LANES);
            const lane_set ties = tie_lanes(v);
            kept[i] = keep_lanes(v, ties ^ ALL_LANES);
            tied[i] = keep_lanes(v, ties);
            counts[i] = lane_count(ties);
            nans += lane_count(nan_lanes(v));
        }
        PP_UNROLL
        for (int i = 0; i < 4; i++) {
            store(others + at + i * LANES - moved, kept[i]);
            store(aside + moved, tied[i]);
            moved += counts[i];
        }
    }
    for (; at < n; at++) {
        const lane key = keys[at];
        others[at - moved] = aside[moved] = key;
        moved += is_tie(key);
        nans += (key & ~LANE_SIGN) > INFINITE;
    }
    return (pp_float_ties){moved - nans, nans};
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
