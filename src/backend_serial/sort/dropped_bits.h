/* Finishes keys that were sorted by their leading bits alone. Their words, whose low bits are their
 * indices, move with them.
 *
 * Only descents are looked for, so equal keys cost nothing. While those are few, insertion puts
 * them right. Otherwise runs of keys whose leading bits tie are sorted again, by words that hold
 * the number of the run, the dropped bits and the index. No key is in more than one such sort.
 */
#ifndef PP_DROPPED_BITS_H
#define PP_DROPPED_BITS_H

#include "backend_serial/sort/descents.h"
#include "backend_serial/sort/few.h"
#include "backend_serial/sort/quick/lanes.h"

enum {
    /* Insertion earns a move for this many keys that it passes, and starts with a few. */
    KEYS_PER_MOVE = 8,
    SPARE_MOVES = 3,
    /* Short runs are sorted together, in blocks of this size at most. */
    BLOCK_BITS = 8,
    BLOCK_KEYS = 1 << BLOCK_BITS,
};

/* A key's leading bits are (rank - low) >> dropped. */
typedef struct prefixes {
    const pp_call *call;
    const char *from; /* the keys, in their first order */
    lane flip, low;
    int index_bits, dropped;
} prefixes;

PP_INLINE lane leading_bits(prefixes p, key bits)
{
    return (rank_of(bits, p.flip) - p.low) >> p.dropped;
}

PP_INLINE vec offsets_at(prefixes p, const key *keys, int left)
{
    return ranks_of(load_keys(keys, left, 0), p.flip) - p.low;
}

/* ---- Runs ---- */

/* The end of key i's run, or `most`. */
PP_INLINE int end_of_run(prefixes p, const key *keys, int i, int most)
{
    for (const lane leading = leading_bits(p, keys[i]); i < most; i += LANES) {
        const vec offsets = offsets_at(p, keys + i, most - i);
        const uint64_t others = lane_bits((vec)(offsets >> p.dropped != leading));
        if (others)
            return (int)pp_min(i + __builtin_ctzll(others), most);
    }
    return most;
}

/* The start of key i's run, which is not before `least`. */
PP_INLINE int start_of_run(prefixes p, const key *keys, int i, int least)
{
    for (const lane leading = leading_bits(p, keys[i]); i > least; i -= LANES) {
        const int at = (int)pp_max(i - LANES, least);
        const vec offsets = offsets_at(p, keys + at, i - at);
        const uint64_t others =
            lane_bits((vec)(offsets >> p.dropped != leading) & first_lanes(i - at));
        if (others)
            return at + pp_floor_log2(others) + 1;
    }
    return least;
}

/* ---- Sorting runs again ---- */

typedef struct runs {
    int changes;      /* one less than their number */
    int varying_bits; /* the low ones, above which each run's keys are alike */
    bool tells_keys;  /* no zero's sign or NaN is lost in a rank */
} runs;

/* The bits in which each lane differs from the one before it. */
PP_INLINE vec changes_since(vec before, vec offsets)
{
    return offsets ^ shuffle(before, offsets, lane_numbers() + LANES - 1);
}

/* Replaces the keys by their offsets. */
PP_INLINE runs survey_runs(prefixes p, key *keys, int n)
{
    const key last = keys[n - 1];
    vec before = splat(rank_of(keys[0], p.flip) - p.low);
    vec changes = splat(0), varying = splat(0);
    lane_set odd = 0;
    for (int i = 0; i < n; i += LANES) {
        const vec bits = load_keys(keys + i, n - i, last), offsets = ranks_of(bits, p.flip) - p.low;
        const vec differences = changes_since(before, offsets);
        const vec starts = (vec)(differences >= (lane)1 << p.dropped);
        changes -= starts;
        varying |= differences & ~starts;
        odd = PP_FLOAT ? either(odd, odd_lanes(bits)) : 0;
        store_keys(keys + i, n - i, offsets);
        before = offsets;
    }
    return (runs){(int)sum_lanes(changes), pp_excess_bits(greatest_lane(varying), 0), !odd};
}

/* Numbers each lane's run in steps of `unit`, given the numbers of the vector before. */
PP_INLINE vec number_runs(prefixes p, vec differences, lane unit, vec numbers_before)
{
    vec numbers = (vec)(differences >= (lane)1 << p.dropped) & unit;
    PP_UNROLL
    for (int step = 0; step < LANES_LOG2; step++)
        numbers += shuffle(splat(0), numbers, lane_numbers() + LANES - (1 << step));
    return numbers + shuffle(numbers_before, numbers_before, splat(LANES - 1));
}

/* Leaves the words after the `left` that there are as they were. */
PP_INLINE void replace_words(uint32_t *words, int left, vec v)
{
    if (left < LANES)
        v = choose(first_lanes(left), v, load_words(words));
    store_words(words, to_words(v));
}

/* The new words go to `wide`, or if that is null in place of the old. Each place then keeps the
 * upper bits of its offset, and takes the others from its word. */
PP_INLINE void sort_offsets(prefixes p, runs r, key *keys, uint32_t *words, key *wide, int n)
{
    const lane unit = (lane)1 << r.varying_bits, mask = ((lane)1 << p.index_bits) - 1;
    const vec first = splat(keys[0]), span = splat(unit - 1);
    vec before = first, numbers = splat(0);
    for (int i = 0; i < n; i += LANES) {
        const vec offsets = load_keys(keys + i, n - i, 0);
        if (r.changes)
            numbers = number_runs(p, changes_since(before, offsets), unit, numbers);
        before = offsets;
        const vec v = (numbers | (offsets & span)) << p.index_bits | (load_words(words + i) & mask);
        if (!wide)
            replace_words(words + i, n - i, v);
        else if (wide == keys || n - i >= LANES)
            store_keys(wide + i, n - i, v);
        else
            store(wide + i, v | ~first_lanes(n - i));
    }
    if (!wide)
        PP_PER_ISA(pp_sort_words)(p.call, words, n);
    else if (wide != keys)
        PP_PER_ISA(pp_bitonic_sort_u64)((uint64_t *)wide, (int)pp_divide_up(n, LANES));
    else
        PP_PER_ISA(pp_quicksort_u64)
            .sort_words(&(pp_quicksorter){.call = p.call}, wide, n, (pp_bounds){0, UINT64_MAX});
    for (int i = 0; i < n; i += LANES) {
        const vec v = wide ? load_keys(wide + i, n - i, 0) : load_words(words + i);
        const vec upper = r.changes ? load_keys(keys + i, n - i, 0) : first;
        const vec ranks = choose(span, v >> p.index_bits, upper) + p.low;
        store_keys(keys + i, n - i, keys_of(ranks, p.flip));
        if (wide)
            replace_words(words + i, n - i, v);
    }
}

/* Takes a block of runs, or one longer run, whose wide words can take the place of its keys. */
PP_INLINE void sort_runs(prefixes p, key *keys, uint32_t *words, int n)
{
    _Alignas(vec) key wide[BLOCK_KEYS];
    const runs r = survey_runs(p, keys, n);
    if (PP_BITS < 64 || pp_excess_bits(r.changes, 0) + r.varying_bits + p.index_bits <= 32)
        sort_offsets(p, r, keys, words, NULL, n);
    else
        sort_offsets(p, r, keys, words, n > BLOCK_KEYS ? keys : wide, n);
    if (!r.tells_keys)
        PP_PER_ISA(pp_gather)
    ((char *)keys, p.from, sizeof(key), words, (1U << p.index_bits) - 1, n);
}

/* Sorts the run of key i, and as many after it as a block holds. Returns their end. */
PP_NOINLINE int sort_from(const prefixes *shared, key *keys, uint32_t *words, int i, int n)
{
    const prefixes p = *shared; /* a copy that no store can alias */
    const int block = 1 << pp_min(LANE_BITS - p.dropped - p.index_bits, BLOCK_BITS);
    const int begin = start_of_run(p, keys, i, 0);
    int end = begin + block < n ? start_of_run(p, keys, begin + block, begin) : n;
    if (end == begin)
        end = end_of_run(p, keys, begin + block, n);
    pp_note_method(p.call, "dropped bits");
    sort_runs(p, keys + begin, words + begin, end - begin);
    return end;
}

/* ---- Insertion ---- */

/* Returns how far key i moved. */
PP_INLINE int insert(lane flip, key *keys, uint32_t *words, int i, int most)
{
    const key moving = keys[i];
    const lane rank = rank_of(moving, flip);
    const uint32_t word = words[i];
    int j = i;
    for (; j > 0 && i - j < most && rank_of(keys[j - 1], flip) > rank; j--) {
        keys[j] = keys[j - 1];
        words[j] = words[j - 1];
    }
    keys[j] = moving;
    words[j] = word;
    return i - j;
}

/* Up to FEW keys are only inserted, so they need not be in their first order anywhere. */
PP_NOINLINE void settle(const prefixes *p, key *keys, uint32_t *words, int n)
{
    const lane flip = p->flip;
    int moves = n <= FEW ? FEW * FEW : SPARE_MOVES;
    for (int i = 1, passed = 0; (i = find_descent(flip, keys, i, n)) < n; passed = i++) {
        moves += i / KEYS_PER_MOVE - passed / KEYS_PER_MOVE - 1;
        moves -= insert(flip, keys, words, i, moves);
        if (moves > 0)
            continue;
        i = sort_from(p, keys, words, i, n) - 1;
        moves = 1;
    }
}

#endif
