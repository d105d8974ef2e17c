/* Packs a leaf's items into 32-bit words, and tests whether those will tell its keys apart.
 *
 *     offset = (rank - low) >> dropped
 *     bin = offset / width
 *     word = offset % width << index_bits | index
 */
#ifndef PP_PACKING_H
#define PP_PACKING_H

#include "backend_serial/sort/wide_leaf.h"

enum {
    /* The significant bits of a bin's width. Rounding to them can add a sixteenth to the bins. */
    WIDTH_BITS = 5,
    RECIPROCAL_BITS = 20,
    /* A sample with this many ties among unequal keys predicts too many for insertion. */
    SAMPLED_TIES = 2,
    MIN_SAMPLED_ITEMS = 128,
};

typedef struct packing {
    const key *keys;
    lane flip, low;
    int index_bits, dropped;
    uint32_t index_mask;
    bool rebuilds; /* a word tells its key */
    int bins, width_zeros;
    uint32_t width, reciprocal;
} packing;

/* A rank does not tell the sign of a zero, nor which NaN. */
PP_INLINE bool ranks_tell_keys(lane flip, const key *keys, int n)
{
    vec lost = splat(0);
    for (int i = 0; are_floats(flip) && i < n; i += LANES) {
        const vec bits = load_keys(keys + i, n - i, 0);
        lost |= bits ^ keys_of(ranks_of(bits, flip), flip);
    }
    return !any(lost);
}

PP_INLINE packing choose_packing(const pp_leaf_sorter *sorter, const key *keys, int n,
                                 pp_bounds bounds, int bins)
{
    packing p = {.keys = keys, .flip = (lane)sorter->flip, .bins = 1};
    const uint64_t span = bounds.high - bounds.low;
    p.low = (lane)bounds.low;
    p.rebuilds = span <= UINT32_MAX && ranks_tell_keys(p.flip, keys, n);
    if (sorter->value_size || !p.rebuilds) {
        p.index_bits = pp_floor_log2(n - 1) + 1;
        p.index_mask = (UINT32_C(1) << p.index_bits) - 1;
        p.dropped = pp_excess_bits(span / bins, 32 - p.index_bits);
        p.rebuilds &= !p.dropped;
    }
    if (bins > 1) {
        /* With so few significant bits in the width, a 32-bit product divides exactly. */
        const uint32_t last = (uint32_t)(span >> p.dropped), width = last / bins + 1;
        p.width_zeros = pp_excess_bits(width, WIDTH_BITS);
        p.width = width >> p.width_zeros << p.width_zeros;
        p.reciprocal = (uint32_t)pp_divide_up(1 << RECIPROCAL_BITS, width >> p.width_zeros);
        p.bins = (int)(last / p.width) + 1;
    }
    return p;
}

/* Packs items first to first + n - 1. Either output may be null. */
PP_INLINE void pack(const packing *shared, int first, int n, uint32_t *words, uint32_t *bins)
{
    const packing p = *shared; /* a copy that no store can alias */
    word_vec indices = to_words(lane_numbers()) + first;
    for (int i = 0; i < n; i += LANES, indices += LANES) {
        const vec ranks = ranks_of(load_keys(p.keys + first + i, n - i, 0), p.flip);
        word_vec offsets = to_words((ranks - p.low) >> p.dropped);
        if (bins) {
            const word_vec found = (offsets >> p.width_zeros) * p.reciprocal >> RECIPROCAL_BITS;
            store_words(bins + i, found);
            offsets -= found * p.width;
        }
        if (words)
            store_words(words + i, offsets << p.index_bits | (indices & p.index_mask));
    }
}

/* Sorts words made of a few vectors of keys: their leading bits, or given the windows a hash of
 * their wide prefixes, above the bits that those drop. */
PP_INLINE void sort_sample(const pp_leaf_sorter *sorter, const packing *p, int stride, int count,
                           const windows *w)
{
    for (int i = 0; i < count; i += LANES) {
        const key *keys = p->keys + (ptrdiff_t)i * stride;
        const vec offsets = ranks_of(load_keys(keys, LANES, 0), p->flip) - p->low;
        vec words = offsets >> p->dropped;
        if (w) {
            vec hashes = wide_prefixes(*w, offsets);
            hashes ^= hashes >> LANE_BITS / 2;
            hashes ^= hashes >> LANE_BITS / 4;
            words = hashes << w->dropped | (offsets & (((lane)1 << w->dropped) - 1));
        }
        store_words(sorter->words + i, to_words(words));
    }
    PP_PER_ISA(pp_sort_words)(sorter->call, sorter->words, count);
}

/* Whether a sample has several keys that 32-bit words would not tell apart. Some times sqrt(n) keys
 * are enough to see ties that are too many for insertion. Where wide words would leave ties too,
 * and for keys of 32 bits, it is quicker to sort 32-bit words and then their runs. */
PP_INLINE bool needs_wide_words(const pp_leaf_sorter *sorter, const packing *p, int n,
                                uint64_t span)
{
    if (PP_BITS < 64 || !p->dropped || n < MIN_SAMPLED_ITEMS)
        return false;
    const int count = (int)pp_min(4 << pp_floor_log2(n) / 2, 1 << pp_floor_log2(n / 8));
    const int stride = n >> pp_floor_log2(count);
    sort_sample(sorter, p, stride, count, NULL);
    const int ties = PP_PER_ISA(pp_count_ties)(sorter->words, count, 0);
    if (ties < SAMPLED_TIES)
        return false;
    const prefixes wide = {NULL, (const char *)p->keys, p->flip, p->low, p->index_bits, 0};
    const windows w = choose_windows(wide, n, span);
    sort_sample(sorter, p, stride, count, &w);
    const int equals = PP_PER_ISA(pp_count_ties)(sorter->words, count, 0);
    const int wide_ties = PP_PER_ISA(pp_count_ties)(sorter->words, count, w.dropped);
    /* Among many copies, a single tie of unequal keys may stand for a long run. */
    const int many = equals > count / 4 ? 1 : SAMPLED_TIES;
    return ties - equals >= many && wide_ties - equals < many;
}

PP_INLINE void rebuild_keys(const packing *p, int bin, const uint32_t *words, int n, key *keys)
{
    const lane base = p->low + (lane)bin * p->width, flip = p->flip;
    const int index_bits = p->index_bits;
    for (int i = 0; i < n; i += LANES)
        store_keys(keys + i, n - i, keys_of(base + (load_words(words + i) >> index_bits), flip));
}

#endif
