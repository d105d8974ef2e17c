/* A few keys that make up most of a range are counted and dropped in one pass, and written afresh
 * once the rest is sorted.
 *
 * That pass already writes each key where a sample expects it, and leaves alone what is there
 * anyway. Afterwards only the sample's error is filled in. A range of at most eight distinct keys
 * is thus read once and written about once, and one that is in order is only read.
 */
#ifndef PP_FREQUENT_H
#define PP_FREQUENT_H

#include "backend_serial/sort/quick/skip.h"

enum {
    MAX_FREQUENT = 8,
    DROP_BATCH = 4,
    /* While fewer than one key in this many is kept, a branch can predict that a batch has none. */
    RARELY_KEPT = 8 * DROP_BATCH * LANES,
};

typedef struct frequent_keys {
    int count;
    lane keys[MAX_FREQUENT]; /* in the order wanted */
    int64_t copies[MAX_FREQUENT];
    /* Each key is expected to end here, where the next begins. The drop makes that true, but for
     * the places of the rest and a vector more. */
    int64_t ends[MAX_FREQUENT];
} frequent_keys;

/* A bit for each of at most 64 sorted words that ends a run of equal ones. */
PP_INLINE uint64_t find_run_ends(const lane *sample, int size)
{
    uint64_t ends = UINT64_C(1) << (size - 1);
    for (int i = 0; i < size; i += LANES) {
        const vec these = load(sample + i),
                  after = i + LANES < size ? load(sample + i + LANES) : these;
        ends |= bits_of(lanes_unequal(ALL_LANES, these, shuffle(these, after, lane_numbers() + 1)))
                << i;
    }
    return ends;
}

/* Finds up to `limit` of the commonest keys of those words, or none if they are not most of them.
 */
PP_INLINE void find_frequent(pp_encoding e, const lane *sample, int size, uint64_t ends, int limit,
                             int64_t n, frequent_keys *f)
{
    /* So many runs leave no room for long ones. */
    if (__builtin_popcountll(ends) > size * 5 / 8)
        return;
    /* A key that is rare in the sample is worth its comparison only if it leaves no others. */
    const uint64_t starts = ends << 1 | 1;
    const int rare = __builtin_popcountll(ends) > limit ? size / 16 : size / 64;
    for (int length = 0; length < rare || __builtin_popcountll(ends) > limit; length++)
        ends &= ~(starts << length);

    int count = 0, repeated = 0, most = 0;
    for (; ends; ends &= ends - 1) {
        const int last = __builtin_ctzll(ends);
        const int copies = __builtin_clzll(starts << (63 - last)) + 1;
        f->ends[count] = n / size * (last + 1);
        f->keys[count++] = (lane)pp_key_of(e, sample[last]);
        repeated += copies > 1 ? copies : 0;
        most = (int)pp_max(most, copies);
    }
    /* Otherwise a partition first leaves less to do. */
    f->count = repeated > size * 3 / 4 || most > size * 3 / 8 ? count : 0;
}

/* Returns the lanes that hold no frequent key. Adds to passed[k] those that hold none of the first
 * k, for each k from 1 on. */
PP_INLINE lane_set sift(const lane *keys, int count, vec v, vec *passed)
{
#if defined(__AVX512F__)
    lane_set among = ALL_LANES;
    PP_UNROLL
    for (int k = 0; k < count; k++) {
        passed[k] = k ? tally(passed[k], among) : passed[k];
        among = lanes_unequal(among, v, splat(keys[k]));
    }
    return among;
#else
    vec among = splat(LANE_MAX);
    PP_UNROLL
    for (int k = 0; k < count; k++) {
        passed[k] -= among;
        among &= ~(vec)(v == keys[k]);
    }
    return (lane_set)lane_bits(among);
#endif
}

/* The state of a drop, apart from the frequent keys so that no store can alias it. */
typedef struct drop {
    lane keys[MAX_FREQUENT];
    vec passed[MAX_FREQUENT];
    int64_t rest, rare;
} drop;

/* Takes a vector of keys or fewer, and writes `expected` over them. */
PP_INLINE void drop_few(drop *d, int count, bare_key *keys, int64_t at, int n, lane expected)
{
    const vec v = load_first(keys + at, n, splat(d->keys[0]));
    const lane_set kept = sift(d->keys, count, v, d->passed);
    store_first(keys + at, n, splat(expected));
    if (kept) {
        store_first(keys + d->rest, (int)lane_count(kept), keep_lanes(v, kept));
        d->rest += lane_count(kept);
    }
}

PP_INLINE void drop_batch(drop *d, int count, bare_key *keys, int64_t at, lane expected)
{
    vec v[DROP_BATCH];
    lane_set kept[DROP_BATCH], any_kept;
    pp_prefetch_ahead(keys + at, count > 2 ? sizeof v : 1);
    if (count == 1 && !has_other_key(keys + at, DROP_BATCH, expected))
        return;
    PP_UNROLL
    for (int i = 0; i < DROP_BATCH; i++) {
        v[i] = load(keys + at + i * LANES);
        kept[i] = sift(d->keys, count, v[i], d->passed);
        any_kept = i ? either(any_kept, kept[i]) : kept[i];
    }
    PP_UNROLL
    for (int i = 0; i < DROP_BATCH; i++)
        store(keys + at + i * LANES, splat(expected));
    if (d->rest <= d->rare && !any_kept)
        return;
    PP_UNROLL
    for (int i = 0; i < DROP_BATCH; i++) {
        store(keys + d->rest, keep_lanes(v[i], kept[i]));
        d->rest += lane_count(kept[i]);
    }
}

/* The keys before `at` are all the first frequent key. `count` is at least f->count. */
PP_INLINE int64_t drop_keys(frequent_keys *f, int count, bare_key *keys, int64_t at, int64_t n)
{
    enum { BATCH_LENGTH = DROP_BATCH * LANES, STRETCH = SKIP_BATCH * LANES };
    drop d;
    d.rest = 0;
    d.rare = n / RARELY_KEPT;
    PP_UNROLL
    for (int k = 0; k < count; k++) {
        d.keys[k] = f->keys[k < f->count ? k : 0];
        d.passed[k] = splat(0);
    }
    const int head = (int)pp_min(misaligned_keys(keys + at), n - at), last = f->count - 1;
    if (head)
        drop_few(&d, count, keys, at, head, d.keys[0]);
    at += head;
    int64_t sifted = n;
    for (int k = 0; k <= last; k++) {
        const lane key = f->keys[k];
        const int64_t end = k < last ? f->ends[k] : n;
        int64_t skipped = 0;
        while (at + BATCH_LENGTH <= end) {
            for (; at + STRETCH <= end && !has_other_key(keys + at, 1, key) &&
                   !has_other_key(keys + at, SKIP_BATCH, key);
                 at += STRETCH, skipped += STRETCH)
                pp_prefetch_ahead(keys + at, 1);
            for (const int64_t stop = pp_min(at + STRETCH, end); at + BATCH_LENGTH <= stop;
                 at += BATCH_LENGTH)
                drop_batch(&d, count, keys, at, key);
        }
        f->ends[k] = k < last ? at : n;
        f->copies[k] = skipped;
        sifted -= skipped;
    }
    for (; at < n; at += LANES)
        drop_few(&d, count, keys, at, (int)pp_min(LANES, n - at), f->keys[last]);
    PP_UNROLL
    for (int k = 0; k < count && k <= last; k++) {
        const int64_t passed = k + 1 < count ? (int64_t)sum_lanes(d.passed[k + 1]) : d.rest;
        f->copies[k] += sifted - passed;
        sifted = passed;
    }
    return d.rest;
}

static void fill(void *array, int64_t n, uint64_t key)
{
    bare_key *keys = array;
    const vec v = splat((lane)key);
    if (n < LANES) {
        store_first(keys, (int)n, v);
        return;
    }
    store(keys, v);
    PP_UNROLL_4
    for (int64_t i = misaligned_keys(keys); i < n - LANES; i += LANES)
        store(keys + i, v);
    store(keys + n - LANES, v);
}

/* How many of n sorted keys go before this word. All NaNs count as the greatest. */
PP_INLINE int64_t count_before(pp_encoding e, const bare_key *keys, int64_t n, uint64_t word)
{
    const lane last_number = e.magnitude ? (LANE_SIGN | INFINITE) : LANE_MAX;
    int64_t at = 0;
    /* The last steps are taken at once. */
    for (; n > LANES; n /= 2) {
        const lane key = keys[at + n / 2];
        const bool is_before = pp_word_of(e, key > last_number ? ~LANE_SIGN : key) < word;
        at += (n - n / 2) & -(int64_t)is_before;
    }
    const vec v = load_first(keys + at, (int)n, splat(0));
    const vec words = words_of(e, choose((vec)(v > last_number), splat(~LANE_SIGN), v));
    return at + lane_count((lane_set)lane_bits((vec)(words < (lane)word) & first_lanes((int)n)));
}

/* Spreads the `rest` sorted keys out to n, and writes the frequent ones between them. */
static inline void insert_frequent(pp_encoding e, const frequent_keys *f, bare_key *keys,
                                   int64_t rest, int64_t n)
{
    const int64_t spoilt = rest ? rest + LANES : 0;
    for (int k = f->count - 1; k >= 0; k--) {
        const int64_t before = count_before(e, keys, rest, pp_word_of(e, f->keys[k]));
        const int64_t after = rest - before, end = n - after, begin = end - f->copies[k];
        if (after > LANES)
            memmove(keys + end, keys + before, after * sizeof *keys);
        else if (rest)
            copy_keys(keys + end, keys + before, after);
        const int64_t first_right = pp_clamp(pp_max(k ? f->ends[k - 1] : 0, spoilt), begin, end);
        const int64_t end_right = pp_clamp(f->ends[k], first_right, end);
        if (first_right > begin)
            fill(keys + begin, first_right - begin, f->keys[k]);
        if (end > end_right)
            fill(keys + end_right, end - end_right, f->keys[k]);
        rest = before;
        n = begin;
    }
}

#endif
