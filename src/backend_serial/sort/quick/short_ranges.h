/* The quicksort's ranges, and the sort of short ones by a bitonic network. */
#ifndef PP_SHORT_RANGES_H
#define PP_SHORT_RANGES_H

#include "backend_serial/sort/quick/bitonic.h"
#include "backend_serial/sort/quick/lanes.h"

/* Only AVX-512 has a minimum of 64-bit integers. */
#define PREFERS_DOUBLES (LANE_BITS == 64 && PP_VECTOR_BYTES < 64)

enum {
    FEW_KEYS = PP_FEW_KEYS,
    /* Up to here keys go straight to the registers. More need AVX-512's masked loads to gain. */
    REGISTER_KEYS = PP_VECTOR_BYTES == 64 ? REGISTERS * LANES : FEW_KEYS,
    /* Up to here the network's merges cost less than a partition. */
    NETWORK_KEYS = 64 * LANES,
};

typedef struct range {
    bare_key *keys;
    int64_t n;
    lane low, high; /* no word is outside these */
    int64_t run;    /* so many keys at the start are known to be equal */
    int nested_drops;
    bool is_lopsided; /* the step before left most of its keys here */
} range;

/* Floats whose zeros must keep their order get other words. All magnitudes move up, into the room
 * of the NaNs, and each zero takes the word in the gap that tells its place and its sign. */
enum { ZERO_GAP = 2 * REGISTERS * LANES };

PP_INLINE vec rising_words(vec floats, bool numbers_zeros, int first_place)
{
    const vec signs = (vec)((signed_vec)floats >> (LANE_BITS - 1));
    if (!numbers_zeros)
        return floats ^ (signs | LANE_SIGN);
    const vec places = LANE_SIGN + 2 * (lane_numbers() + first_place);
    return choose_lanes(zero_lanes(floats), places - signs,
                        (floats + (LANE_SIGN + ZERO_GAP)) ^ (signs & ~LANE_SIGN));
}

PP_INLINE vec floats_of_rising(vec words, bool numbers_zeros)
{
    const vec signs = ~(vec)((signed_vec)words >> (LANE_BITS - 1));
    if (!numbers_zeros)
        return words ^ (signs | LANE_SIGN);
    return choose_lanes(lanes_greater((signed_vec)splat(LANE_SIGN + ZERO_GAP), (signed_vec)words),
                        words << (LANE_BITS - 1),
                        (words ^ (signs & ~LANE_SIGN)) - (LANE_SIGN + ZERO_GAP));
}

/* Lists the NaNs in room for as many keys, and leaves infinities. Returns how many they are. */
PP_INLINE int64_t take_nans(vec *v, int vectors, bare_key *nans)
{
    int64_t count = 0;
    PP_UNROLL
    for (int i = 0; i < vectors; i++) {
        const lane_set set = nan_lanes(v[i]);
        count += append_lanes(nans + count, v[i], set, true);
        v[i] = choose_lanes(set, splat(INFINITE), v[i]);
    }
    return count;
}

/* Writes NaNs at their end of n sorted keys. */
PP_INLINE void restore_nans(pp_encoding e, const bare_key *nans, int64_t count, bare_key *keys,
                            int64_t n)
{
    copy_keys(pp_nans_go_first(e) ? keys : keys + n - count, nans, count);
}

PP_INLINE void invert(vec *v, int vectors, lane bits)
{
    if (!bits)
        return;
    PP_UNROLL
    for (int i = 0; i < vectors; i++)
        v[i] ^= bits;
}

/* From keys to words, or back. Each step here takes about 1% of the sort's time, so floats that are
 * to descend are negated, and the others need no step for their direction. */
PP_INLINE void recode(pp_encoding e, bool keeps_ties, vec *v, int vectors, bool back)
{
    const lane inverted = e.magnitude ? ~(lane)e.flip & LANE_SIGN : (lane)e.flip;
    if (!back)
        invert(v, vectors, inverted);
    if (e.magnitude && keeps_ties) {
        PP_UNROLL
        for (int i = 0; i < vectors; i++)
            v[i] = back ? floats_of_rising(v[i], true) : rising_words(v[i], true, i * LANES);
    } else if (e.magnitude) {
        PP_UNROLL
        for (int i = 0; i < vectors; i++)
            v[i] = back ? floats_of_rising(v[i], false) : rising_words(v[i], false, 0);
    }
    if (back)
        invert(v, vectors, inverted);
}

/* Where the first `count` of the sorted keys go. */
typedef struct first_keys {
    bare_key *to;
    int count;
    bool are_all;
} first_keys;

/* The first `whole` vectors are known to be full. */
PP_INLINE void sort_vectors(pp_encoding e, bool keeps_ties, const bare_key *keys, int n,
                            first_keys out, int vectors, int whole)
{
    vec v[REGISTERS];
    _Alignas(vec) lane nans[REGISTER_KEYS];
    const vec padding = keeps_ties ? splat(INFINITE | (pp_nans_go_first(e) ? LANE_SIGN : 0))
                                   : keys_of_words(e, splat(LANE_MAX));
    PP_UNROLL
    for (int i = 0; i < vectors; i++) {
        const int at = i <= whole ? i * LANES : (int)pp_min((int64_t)i * LANES, n);
        const int count = (int)pp_min(n - at, LANES);
        v[i] = i < whole ? load(keys + at) : load_first(keys + at, count, padding);
    }
    const int64_t nan_count = keeps_ties ? take_nans(v, vectors, nans) : 0;
    recode(e, keeps_ties, v, vectors, false);
    sort_registers(v, vectors, out.are_all ? NULL : (const char *)out.to + PP_PREFETCH_BYTES);
    recode(e, keeps_ties, v, vectors, true);
    PP_UNROLL
    for (int i = 0; i < vectors; i++) {
        const int at = out.are_all && i > whole ? (int)pp_min((int64_t)i * LANES, n) : i * LANES;
        if (out.are_all ? i < whole : at + LANES <= out.count)
            store(out.to + at, v[i]);
        else if (out.are_all || at < out.count)
            store_first(out.to + at, (int)pp_min(out.count - at, LANES), v[i]);
    }
    if (keeps_ties)
        restore_nans(e, nans, nan_count, out.to, n);
}

PP_INLINE void sort_few_keys(pp_encoding e, bool keeps_ties, const bare_key *keys, int n,
                             first_keys out)
{
    if (n == FEW_KEYS)
        sort_vectors(e, keeps_ties, keys, n, out, FEW_KEYS / LANES, FEW_KEYS / LANES);
    else
        sort_vectors(e, keeps_ties, keys, n, out, FEW_KEYS / LANES, 0);
}

/* Ties are kept in order only if all keys are written. */
PP_INLINE void sort_registers_into(pp_encoding e, bool keeps_ties, const bare_key *keys, int n,
                                   first_keys out)
{
    if (2 * LANES == FEW_KEYS && n <= LANES)
        sort_vectors(e, keeps_ties, keys, n, out, 1, 0);
    else if (REGISTER_KEYS == FEW_KEYS || n <= FEW_KEYS)
        sort_few_keys(e, keeps_ties, keys, n, out);
    else if (n <= 2 * LANES)
        sort_vectors(e, keeps_ties, keys, n, out, 2, 1);
    else if (n <= 4 * LANES)
        sort_vectors(e, keeps_ties, keys, n, out, 4, 2);
    else if (n <= 8 * LANES)
        sort_vectors(e, keeps_ties, keys, n, out, 8, 4);
    else if (n <= 12 * LANES)
        sort_vectors(e, keeps_ties, keys, n, out, 16, 8);
    else
        sort_vectors(e, keeps_ties, keys, n, out, 16, 12);
}

/* Writes the first `count` of the sorted keys, and prefetches `next` unless it is null. Words are
 * copied to whole vectors. If their span allows, a bias makes them positive doubles. */
PP_NOINLINE void sort_by_network(pp_encoding e, const range *r, bare_key *to, int count,
                                 const char *next)
{
    _Alignas(vec) lane words[NETWORK_KEYS];
    const uint64_t least_normal = UINT64_C(1) << 52;
    const bool as_doubles =
        PREFERS_DOUBLES && r->high - r->low <= PP_INFINITY_BITS_64 - least_normal;
    const lane bias = (lane)(as_doubles ? least_normal - r->low : 0);
    const int n = (int)r->n, last = (n - 1) & -LANES;
    const bare_key *keys = r->keys;
    const char *const output = to != keys && 4 * count > n ? (const char *)to : NULL;
    for (int i = 0; i < last; i += LANES)
        store(words + i, words_of(e, load(keys + i)) + bias);
    const vec padding = keys_of_words(e, splat(r->high));
    store(words + last, words_of(e, load_first(keys + last, n - last, padding)) + bias);
#if PREFERS_DOUBLES
    if (as_doubles)
        PP_PER_ISA(pp_bitonic_sort_ahead_f64)(words, last / LANES + 1, output, next);
    else
#endif
        PP_PER_ELEMENT(pp_bitonic_sort_ahead)(words, last / LANES + 1, output, next);
    const int end = (count - 1) & -LANES;
    for (int i = 0; i < end; i += LANES)
        store(to + i, keys_of_words(e, load(words + i) - bias));
    store_first(to + end, count - end, keys_of_words(e, load(words + end) - bias));
}

#endif
