/* Chooses the quicksort's next step from a sorted sample: a pivot, or keys to count. */
#ifndef PP_PIVOTS_H
#define PP_PIVOTS_H

#include "backend_serial/sort/quick/histogram.h"
#include "backend_serial/sort/quick/short_ranges.h"

enum {
    LARGE_SAMPLE = 64,
    /* From here a better pivot pays for the large sample. */
    LARGE_RANGE = 512 * LANES,
    /* Up to here the network is done before frequent keys could be counted. */
    COUNTED_KEYS = REGISTERS * LANES > 4 * FEW_KEYS ? REGISTERS *LANES : 4 * FEW_KEYS,
    /* Keeps the stack short, since frequent keys are put back after a recursive call. */
    MAX_NESTED_DROPS = 12,
    /* The same for a window, whose counts take a kilobyte. */
    MAX_NESTED_WINDOWS = 3,
    /* A few steps finish a range whose sample has no more values than this. */
    FEW_VALUES = 28,
};

/* The range has at least a vector of keys. */
PP_NOINLINE void tighten_bounds(pp_encoding e, range *r)
{
    vec low = words_of(e, load(r->keys + r->n - LANES)), high = low;
    for (int64_t i = 0; i < r->n - LANES; i += LANES) {
        const vec words = words_of(e, load(r->keys + i));
        low = lesser(low, words);
        high = greater(high, words);
    }
    r->low = least_lane(low);
    r->high = greatest_lane(high);
}

/* A bit for each of FEW_KEYS keys that equals this one. */
PP_INLINE uint64_t find_copies(const bare_key *keys, lane key)
{
    uint64_t copies = 0;
    PP_UNROLL
    for (int i = 0; i < FEW_KEYS; i += LANES)
        copies |= bits_of(lanes_equal(load(keys + i), splat(key))) << i;
    return copies;
}

/* Guesses one or two frequent keys from the ends and the middle of a range, since a sample would
 * take as long as counting them. Returns whether it saw many repeats. */
PP_INLINE bool glance(pp_encoding e, const range *r, frequent_keys *f)
{
    const bare_key *middle = r->keys + r->n / 2;
    const lane first = r->keys[0], last = r->keys[r->n - 1];
    const uint64_t firsts = find_copies(middle, first);
    const lane other = last != first ? last : middle[__builtin_ctzll(~firsts)];
    const uint64_t both = firsts | find_copies(middle, other);
    const int strays = FEW_KEYS - __builtin_popcountll(both);
    const bool is_one = strays ? __builtin_popcountll(firsts) >= FEW_KEYS * 3 / 4 : first == other;
    /* What a drop has left gets a sample, so that wrong guesses do not add up. */
    if (r->nested_drops || (strays > FEW_KEYS / 8 && !is_one))
        return __builtin_popcountll(both | find_copies(middle, middle[FEW_KEYS / 2])) >
               FEW_KEYS / 4;
    const bool leads = is_one || pp_word_of(e, first) < pp_word_of(e, other);
    f->keys[0] = leads ? first : other;
    f->keys[1] = leads ? other : first;
    /* The middle alone would mislead if the keys were in order. */
    const int share = __builtin_popcountll(leads ? firsts : both ^ firsts) + FEW_KEYS / 2;
    f->ends[0] = r->n / (2 * FEW_KEYS) * share;
    f->count = is_one ? 1 : 2;
    return true;
}

/* One key from each of `size` equal strides, at a place that no period in the input follows. */
PP_INLINE void draw_sample(const range *r, lane *sample, int size)
{
    const uint64_t stride = (uint64_t)r->n / size, spread = pp_min((int64_t)stride, UINT32_MAX);
    uint32_t random = (uint32_t)r->n * 0x9e3779b1U;
    const uint32_t increment = random * random >> 3 | 0x61c88647U;
    PP_UNROLL_4
    for (int i = 0; i < size; i++, random += increment)
        sample[i] = r->keys[i * stride + (random * spread >> 32)];
}

PP_INLINE void sort_as_words(pp_encoding e, lane *sample, int size)
{
    for (int i = 0; i < size; i += LANES)
        store(sample + i, words_of(e, load(sample + i)));
    if (size == FEW_KEYS)
        sort_vectors((pp_encoding){0}, false, sample, size, (first_keys){sample, size, true},
                     FEW_KEYS / LANES, FEW_KEYS / LANES);
    else
        PP_PER_ELEMENT(pp_bitonic_sort)(sample, size / LANES);
}

typedef struct step {
    lane last_low; /* the greatest word that goes to the low side */
    lane sampled_span;
    bool has_few_values;
    bool has_window; /* most words are in the one that starts at `window` */
    lane window;
    frequent_keys frequent; /* if there are any, they are counted in place of a partition */
} step;

PP_INLINE void plan_from_sample(pp_encoding e, const range *r, step *s, int size)
{
    _Alignas(vec) lane sample[LARGE_SAMPLE];
    draw_sample(r, sample, size);
    sort_as_words(e, sample, size);
    const int half = size / 2;
    const lane median = sample[half - 1];
    s->sampled_span = sample[size - 1] - sample[0];
    s->last_low = median + (sample[half] - median) / 2;
    if (size == LARGE_SAMPLE && r->nested_drops < MAX_NESTED_WINDOWS && r->n <= UINT32_MAX)
        s->has_window = find_window(sample[size / 16], sample[size - 1 - size / 16], &s->window);
    if (!s->has_window && median != sample[half] && median != sample[half - 2])
        return;
    const uint64_t ends = find_run_ends(sample, size);
    s->has_few_values = __builtin_popcountll(ends) <= pp_min(FEW_VALUES, size * 5 / 8);
    if (r->nested_drops < MAX_NESTED_DROPS)
        find_frequent(e, sample, size, ends, r->n > NETWORK_KEYS ? MAX_FREQUENT : MAX_FREQUENT / 2,
                      r->n, &s->frequent);
    if (s->frequent.count)
        return;
    /* One partition and a count of frequent keys are quicker, or two of narrow keys. */
    s->has_window &=
        __builtin_popcountll(ends) > (LANE_BITS == 64 ? 5 * MAX_FREQUENT / 2 : FEW_VALUES);
    /* The median's copies go to the side that has fewer other keys. */
    const signed_vec middle = (signed_vec)splat(median ^ LANE_SIGN);
    int64_t excess_above = 0;
    for (int i = 0; i < size; i += LANES) {
        const signed_vec v = (signed_vec)(load(sample + i) ^ LANE_SIGN);
        excess_above += lane_count(lanes_greater(v, middle)) - lane_count(lanes_greater(middle, v));
    }
    s->last_low = median - (excess_above < 0 || median == r->high);
}

PP_NOINLINE void sample_step(pp_encoding e, const range *r, step *s)
{
    if (r->n < LARGE_RANGE)
        plan_from_sample(e, r, s, FEW_KEYS);
    else
        plan_from_sample(e, r, s, LARGE_SAMPLE);
}

PP_INLINE void plan_step(pp_encoding e, const range *r, step *s)
{
    s->frequent.count = 0;
    s->sampled_span = LANE_MAX;
    s->has_few_values = s->has_window = false;
    s->last_low = r->low;
    const bool repeats = r->n > COUNTED_KEYS && r->n < LARGE_RANGE && glance(e, r, &s->frequent);
    if (!s->frequent.count && (repeats || r->n > NETWORK_KEYS))
        sample_step(e, r, s);
}

#endif
