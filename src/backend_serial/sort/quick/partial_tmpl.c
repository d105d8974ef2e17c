/* A quicksort that leaves out each range of which nothing is wanted. For one place that is Hoare's
 * quickselect (1961), and for the first k it is the partial quicksort of Martínez (2004).
 *
 * It takes the quicksort's steps, so it has the same worst case, and for a few places its time is
 * linear. Nothing is copied for its own sake: a key leaves the source in the first step, and
 * reaches the output in another, mostly the last.
 */
#define LANE_BITS PP_BITS
#include "backend_serial/sort/quick/partial.h"

#include "backend_serial/sort/quick/first_look.h"
#include "backend_serial/sort/quick/two_way.h"

/* Where the wanted places lie close together, a partition pays down to here. */
enum { SPARSE_KEYS = 128 };

/* So many fit a second-level cache, with their room. */
enum { CACHED_KEYS = (256 << 10) / sizeof(lane) };

static const pp_quicksort_kernels *const quicksort = &PP_PER_ELEMENT(pp_quicksort);

PP_INLINE pp_wanted take(pp_wanted *w, int64_t n)
{
    return pp_take_wanted(w, sizeof(lane), n);
}

PP_INLINE int64_t first_wanted(const pp_wanted *w)
{
    return w->places ? w->places[0] - w->first : 0;
}

PP_INLINE int64_t last_wanted(const pp_wanted *w)
{
    return w->places ? w->places[w->count - 1] - w->first : w->count - 1;
}

PP_INLINE void write_copies(pp_wanted *w, int64_t copies, lane key)
{
    const pp_wanted own = take(w, copies);
    bare_key *to = (bare_key *)own.out, *const end = to + own.count;
    /* The output has not been read, so no cache holds it. */
    for (; end - to >= 2 * BATCH_KEYS; to += BATCH_KEYS) {
        pp_prefetch_ahead(to, BATCH_KEYS * sizeof key);
        PP_UNROLL
        for (int i = 0; i < BATCH_KEYS; i += LANES)
            store(to + i, splat(key));
    }
    if (to < end)
        fill(to, end - to, key);
}

/* A range's keys are only read, unless they lie in its room. */
static void select_range(pp_quicksorter *q, range r, pp_wanted w, bare_key *room);

/* ---- Partitions ---- */

PP_NOINLINE int64_t partition_into(pp_quicksorter *q, lane last_low, const bare_key *keys,
                                   int64_t n, bare_key *to)
{
    const pivot p = pivot_after(q->encoding, last_low);
    gap g = {to, n, (const char *)keys, 0};
    for (; g.size >= 2 * BATCH_KEYS; keys += BATCH_KEYS) {
        pp_prefetch_ahead(keys, BATCH * sizeof(vec));
        PP_UNROLL
        for (size_t i = 0; i < BATCH * sizeof(vec); i += PP_CACHE_LINE) {
            __builtin_prefetch((const char *)g.start + AHEAD + i);
            __builtin_prefetch((const char *)(g.start + g.size) - AHEAD - i);
        }
        place_vectors(&g, p, keys, BATCH);
    }
    return fill_gap(g, p, keys) - to;
}

/* Leaves the high side in the range, and returns the low one. Both lie at `to`. */
PP_INLINE range split(pp_quicksorter *q, range *r, lane last_low, bare_key *to)
{
    const int64_t all = r->n;
    const int64_t n = r->keys == to ? partition(q, last_low, to, all)
                                    : partition_into(q, last_low, r->keys, all, to);
    const range low = {to, n, r->low, last_low, 0, r->nested_drops, all - n < all / 8};
    *r = (range){to + n, all - n, last_low + 1, r->high, 0, r->nested_drops, n < all / 8};
    return low;
}

/* Aims a pivot just past the wanted places, so that most keys fall on the other side. */
PP_NOINLINE lane aim(pp_encoding e, const range *r, const pp_wanted *w, const step *s)
{
    enum { MIDDLE = FEW_KEYS / 2, MARGIN = 2 };
    const int64_t stride = r->n / FEW_KEYS;
    const int64_t pick = pp_min(last_wanted(w) / stride + MARGIN,
                                pp_clamp(first_wanted(w) / stride - MARGIN, MIDDLE, FEW_KEYS - 1));
    if (pick == MIDDLE && r->n > NETWORK_KEYS)
        return s->last_low;
    _Alignas(vec) lane sample[FEW_KEYS];
    draw_sample(r, sample, FEW_KEYS);
    sort_as_words(e, sample, FEW_KEYS);
    return sample[pick] - (sample[pick] == r->high);
}

/* ---- Keys that are counted ---- */

enum {
    /* The quicksort would partition so many values in place first, which costs less than it does
     * into other memory. */
    MAX_COUNTED = 4 * MAX_FREQUENT,
    /* What one pass over a block leaves is still in the first cache for the next. */
    COUNTED_BLOCK = 256 * LANES,
};

typedef struct counted_keys {
    int count;
    lane keys[MAX_COUNTED]; /* in the order wanted */
    int64_t copies[MAX_COUNTED];
} counted_keys;

PP_INLINE void list_frequent(counted_keys *c, const frequent_keys *f)
{
    c->count = f->count;
    memcpy(c->keys, f->keys, f->count * sizeof *f->keys);
}

/* Lists all the values in a sample, or none if they are too many. */
PP_NOINLINE void list_values(counted_keys *c, pp_encoding e, const range *r)
{
    _Alignas(vec) lane sample[LARGE_SAMPLE];
    draw_sample(r, sample, LARGE_SAMPLE);
    sort_as_words(e, sample, LARGE_SAMPLE);
    uint64_t ends = find_run_ends(sample, LARGE_SAMPLE);
    for (c->count = 0; ends && __builtin_popcountll(ends) <= MAX_COUNTED; ends &= ends - 1)
        c->keys[c->count++] = (lane)pp_key_of(e, sample[__builtin_ctzll(ends)]);
}

/* Counts up to `count` of the keys from `first` on, closes the others up, and returns how many
 * those are. */
PP_INLINE int64_t count_some(counted_keys *c, int first, int count, const bare_key *keys, int64_t n,
                             bare_key *others)
{
    lane sought[MAX_FREQUENT];
    vec passed[MAX_FREQUENT];
    PP_UNROLL
    for (int k = 0; k < count; k++) {
        sought[k] = c->keys[first + k < c->count ? first + k : first];
        passed[k] = splat(0);
    }
    int64_t at = 0, rest = 0;
    for (; at + DROP_BATCH * LANES <= n; at += DROP_BATCH * LANES) {
        vec v[DROP_BATCH];
        lane_set kept[DROP_BATCH], any_kept;
        pp_prefetch_ahead(keys + at, sizeof v);
        PP_UNROLL
        for (int i = 0; i < DROP_BATCH; i++) {
            v[i] = load(keys + at + i * LANES);
            kept[i] = sift(sought, count, v[i], passed);
            any_kept = i ? either(any_kept, kept[i]) : kept[i];
        }
        if (rest <= n / RARELY_KEPT && !any_kept)
            continue;
        PP_UNROLL
        for (int i = 0; i < DROP_BATCH; i++) {
            store(others + rest, keep_lanes(v[i], kept[i]));
            rest += lane_count(kept[i]);
        }
    }
    for (; at < n; at += LANES) {
        const vec v = load_first(keys + at, (int)pp_min(n - at, LANES), splat(sought[0]));
        const lane_set kept = sift(sought, count, v, passed);
        if (kept)
            store_first(others + rest, (int)lane_count(kept), keep_lanes(v, kept));
        rest += lane_count(kept);
    }
    PP_UNROLL
    for (int k = 0; k < count; k++) {
        const int64_t later = k + 1 < count ? (int64_t)sum_lanes(passed[k + 1]) : rest;
        c->copies[first + k] += n - later;
        n = later;
    }
    return rest;
}

/* Returns the range of the other keys, which it moves to the room. */
PP_NOINLINE range count_keys(pp_quicksorter *q, counted_keys *c, range r, bare_key *room)
{
    pp_note_method(q->call, "frequent keys");
    memset(c->copies, 0, pp_divide_up(c->count, MAX_FREQUENT) * MAX_FREQUENT * sizeof *c->copies);
    int64_t rest = 0;
    for (int64_t at = 0; at < r.n; at += COUNTED_BLOCK) {
        const bare_key *keys = r.keys + at;
        bare_key *const others = room + rest;
        int64_t n = pp_min(r.n - at, COUNTED_BLOCK);
        for (int k = 0; k < c->count; k += MAX_FREQUENT, keys = others) {
            const int left = c->count - k;
            n = left == 1   ? count_some(c, k, 1, keys, n, others)
                : left == 2 ? count_some(c, k, 2, keys, n, others)
                : left <= 4 ? count_some(c, k, 4, keys, n, others)
                            : count_some(c, k, MAX_FREQUENT, keys, n, others);
        }
        rest += n;
    }
    return (range){room, rest, r.low, r.high, 0, r.nested_drops + 1, false};
}

/* Counted keys `first` to `end` - 1 are the pivots of the rest. */
static void select_around_counted(pp_quicksorter *q, const range *rest, pp_wanted *w,
                                  const counted_keys *c, int first, int end)
{
    if (!rest->n) {
        for (int k = first; k < end; k++)
            write_copies(w, c->copies[k], c->keys[k]);
    } else if (first == end) {
        select_range(q, *rest, take(w, rest->n), rest->keys);
    } else if (w->count) {
        const int k = (first + end) / 2;
        range high = *rest;
        const range low = split(q, &high, (lane)pp_word_of(q->encoding, c->keys[k]), high.keys);
        select_around_counted(q, &low, w, c, first, k);
        write_copies(w, c->copies[k], c->keys[k]);
        select_around_counted(q, &high, w, c, k + 1, end);
    }
}

/* Returns false if there is nothing to count. */
PP_NOINLINE bool select_by_counts(pp_quicksorter *q, const range *r, const step *s, pp_wanted w,
                                  bare_key *room)
{
    counted_keys c;
    list_frequent(&c, &s->frequent);
    if (!c.count && !s->has_window && r->keys != room && r->n >= LARGE_RANGE)
        list_values(&c, q->encoding, r);
    if (!c.count)
        return false;
    const range rest = count_keys(q, &c, *r, room);
    select_around_counted(q, &rest, &w, &c, 0, c.count);
    return true;
}

PP_NOINLINE void select_around_window(pp_quicksorter *q, range r, pp_wanted w, bare_key *room,
                                      lane first)
{
    uint32_t counts[WINDOW_WORDS];
    pp_note_method(q->call, "counted window");
    r.n = count_window(q->encoding, first, r.keys, r.n, room, counts);
    r.keys = room;
    r.nested_drops++;
    const range low = split(q, &r, first, room);
    select_range(q, low, take(&w, low.n), low.keys);
    for (int i = 0; i < WINDOW_WORDS && w.count; i++) {
        if (counts[i])
            write_copies(&w, counts[i], (lane)pp_key_of(q->encoding, first + i));
    }
    select_range(q, r, w, r.keys);
}

/* ---- The recursion ---- */

PP_NOINLINE void write_from_registers(pp_encoding e, const bare_key *keys, int n, bare_key *to,
                                      int count)
{
    sort_registers_into(e, false, keys, n, (first_keys){to, count, false});
}

PP_INLINE bool has_narrow_bounds(const range *r)
{
    return LANE_BITS == 64 && r->high - r->low <= UINT32_MAX;
}

PP_INLINE void select_short(pp_quicksorter *q, const range *r, const pp_wanted *w, bare_key *room)
{
    bare_key *to = w->places ? room : (bare_key *)w->out;
    const int count = (int)(w->places ? r->n : w->count);
    if (r->n <= REGISTER_KEYS) {
        write_from_registers(q->encoding, r->keys, (int)r->n, to, count);
    } else if (has_narrow_bounds(r)) {
        /* The quicksort narrows these. */
        memmove(room, r->keys, r->n * sizeof(lane));
        quicksort->sort_words(q, room, r->n, (pp_bounds){r->low, r->high});
        to = room;
    } else {
        sort_by_network(q->encoding, r, to, count, q->next);
        if (q->next)
            q->next += r->n * sizeof(lane);
    }
    pp_write_wanted(*w, sizeof(lane), to);
}

PP_INLINE void swap_keys(bare_key *restrict a, bare_key *restrict b, int64_t n)
{
    for (int64_t i = 0; i < n; i++) {
        const lane key = a[i];
        a[i] = b[i];
        b[i] = key;
    }
}

/* For most of many keys, which would otherwise all pass through the room. The range is kept in two
 * pieces: one fills the output, and only the excess lies in the room. */
PP_NOINLINE void select_most(pp_quicksorter *q, range r, pp_wanted w, bare_key *room, step s)
{
    range most = {(bare_key *)w.out, w.count, r.low, r.high, 0, r.nested_drops, false};
    int64_t excess = r.n - w.count;
    int64_t lows = partition_into(q, s.last_low, r.keys, most.n, most.keys);
    int64_t excess_lows = partition_into(q, s.last_low, r.keys + most.n, excess, room);
    for (;;) {
        const int64_t before = most.n + excess, highs = most.n - lows;
        if (excess_lows <= highs) {
            swap_keys(most.keys + lows, room, excess_lows);
            lows += excess_lows;
            if (lows)
                quicksort->sort_words(q, most.keys, lows, (pp_bounds){most.low, s.last_low});
            most.keys += lows;
            most.n -= lows;
            most.low = s.last_low + 1;
        } else {
            excess = excess_lows - highs;
            memcpy(most.keys + lows, room + excess, highs * sizeof(lane));
            most.high = s.last_low;
        }
        if (most.n <= CACHED_KEYS || most.n + excess > before - before / 8 || most.low == most.high)
            break;
        plan_step(q->encoding, &most, &s);
        if (s.frequent.count || s.has_window)
            break;
        lows = partition(q, s.last_low, most.keys, most.n);
        excess_lows = partition(q, s.last_low, room, excess);
    }
    memcpy(room + excess, most.keys, most.n * sizeof(lane));
    w = (pp_wanted){(char *)most.keys, most.n, NULL, 0};
    select_range(q, (range){room, most.n + excess, most.low, most.high, 0, r.nested_drops, false},
                 w, room);
}

static void select_range(pp_quicksorter *q, range r, pp_wanted w, bare_key *room)
{
    while (w.count) {
        const bool is_sparse = last_wanted(&w) - first_wanted(&w) < r.n / 4;
        const bool is_short = r.n <= (is_sparse ? SPARSE_KEYS : NETWORK_KEYS);
        step s;
        if (r.is_lopsided && !is_short)
            tighten_bounds(q->encoding, &r);
        if (r.low == r.high) {
            write_copies(&w, r.n, (lane)pp_key_of(q->encoding, r.low));
            return;
        }
        plan_step(q->encoding, &r, &s);
        if ((s.frequent.count || s.has_few_values) && select_by_counts(q, &r, &s, w, room))
            return;
        if (s.has_window) {
            select_around_window(q, r, w, room, s.window);
            return;
        }
        const bool is_narrow = LANE_BITS == 64 && s.sampled_span <= UINT32_MAX;
        if (is_narrow && !is_sparse && r.n <= CACHED_KEYS && !has_narrow_bounds(&r))
            tighten_bounds(q->encoding, &r);
        /* The network takes twice as many of the keys that are narrowed. */
        if (is_short || (!is_sparse && has_narrow_bounds(&r) && r.n <= 2 * NETWORK_KEYS)) {
            select_short(q, &r, &w, room);
            return;
        }
        if (r.keys != room && !w.places && w.count < r.n &&
            w.count > pp_max(r.n / 2, CACHED_KEYS)) {
            select_most(q, r, w, room, s);
            return;
        }
        const lane last_low = r.is_lopsided ? r.low + (r.high - r.low) / 2
                              : is_sparse   ? aim(q->encoding, &r, &w, &s)
                                            : s.last_low;
        /* The network hides the wait for the output's memory, but a count does not. Keys that leave
         * the caches need not visit the room first. */
        if (pp_wants_all(&w, r.n) &&
            (s.has_few_values || is_narrow || (r.keys != room && r.n > CACHED_KEYS))) {
            const range low = split(q, &r, last_low, (bare_key *)w.out);
            quicksort->sort_words(q, low.keys, low.n, (pp_bounds){low.low, low.high});
            quicksort->sort_words(q, r.keys, r.n, (pp_bounds){r.low, r.high});
            return;
        }
        const bool bisects = r.is_lopsided;
        range low = split(q, &r, last_low, room);
        const pp_wanted low_wanted = take(&w, low.n);
        if (low.n < r.n) {
            select_range(q, low, low_wanted, low.keys);
        } else {
            select_range(q, r, w, r.keys);
            r = low;
            w = low_wanted;
        }
        r.is_lopsided &= !bisects;
        room = r.keys;
    }
}

static void select_words(pp_quicksorter *q, const void *keys, int64_t n, pp_bounds bounds,
                         const pp_wanted *wanted, void *room)
{
    select_range(q, (range){(bare_key *)keys, n, (lane)bounds.low, (lane)bounds.high, 0, 0, false},
                 *wanted, room);
}

/* ---- Any keys ---- */

PP_INLINE bool has_odd_ties(const bare_key *keys, int64_t n)
{
    return n < LANES ? odd_lanes(load_first(keys, (int)n, splat(0)))
                     : skip(has_odd_tie, 0, keys, 0, n) < n;
}

PP_NOINLINE void select_with_ties(pp_quicksorter *q, range r, pp_wanted w, bare_key *room,
                                  bare_key *spare)
{
    const int64_t n = r.n;
    if (n <= NETWORK_KEYS || pp_wants_all(&w, n)) {
        void *const sorted =
            memcpy(pp_wants_all(&w, n) ? w.out : (char *)room, r.keys, n * sizeof(lane));
        quicksort->sort_keys(q, sorted, n, spare);
        pp_write_wanted(w, sizeof(lane), sorted);
        return;
    }
    pp_note_method(q->call, "float ties");
    const pp_float_ties ties = set_aside(r.keys, n, room, spare);
    r.keys = room;
    r.n -= ties.zeros + ties.nans;
    bare_key *const zeros = room + r.n, *const nans = zeros + ties.zeros;
    put_back(spare, ties, zeros, nans);
    const range low = split(q, &r, (lane)q->encoding.magnitude, room);
    if (pp_nans_go_first(q->encoding))
        pp_write_wanted(take(&w, ties.nans), sizeof(lane), nans);
    select_range(q, low, take(&w, low.n), low.keys);
    pp_write_wanted(take(&w, ties.zeros), sizeof(lane), zeros);
    select_range(q, r, take(&w, r.n), r.keys);
    pp_write_wanted(w, sizeof(lane), nans);
}

/* Floats that are counted need no search for ties. Returns false if nothing came of that. */
PP_INLINE bool counts_first(pp_quicksorter *q, range r, pp_wanted w, bare_key *room)
{
    frequent_keys f = {0};
    if (r.n > COUNTED_KEYS)
        glance(q->encoding, &r, &f);
    for (int k = 0; k < f.count; k++)
        f.count = f.keys[k] && is_tie(f.keys[k]) ? 0 : f.count;
    if (!f.count)
        return false;
    counted_keys c;
    list_frequent(&c, &f);
    const range rest = count_keys(q, &c, r, room);
    if (has_odd_ties(rest.keys, rest.n))
        return false;
    select_around_counted(q, &rest, &w, &c, 0, c.count);
    return true;
}

PP_NOINLINE void look_and_select(pp_quicksorter *q, bare_key *keys, int64_t n, const pp_wanted *w,
                                 bare_key *room, bare_key *spare)
{
    const pp_encoding e = q->encoding;
    const range all = {.keys = keys, .n = n, .high = LANE_MAX};
    if (leading_run(keys, n) == n || in_order(e, keys, n)) {
        pp_write_wanted(*w, sizeof(lane), keys);
        return;
    }
    pp_note_method(q->call, "partial quicksort");
    if (e.magnitude && counts_first(q, all, *w, room))
        return;
    if (e.magnitude && has_odd_ties(keys, n))
        select_with_ties(q, all, *w, room, spare);
    else if (n <= REGISTER_KEYS)
        select_short(q, &all, w, room);
    else
        select_range(q, all, *w, room);
}

static void select_keys(pp_quicksorter *q, const void *keys, int64_t n, const pp_wanted *wanted,
                        void *room, void *spare)
{
    if (n > pp_min(MIN_CHECKED_KEYS - 1, REGISTER_KEYS) || wanted->places ||
        (q->encoding.magnitude && has_odd_ties(keys, n)))
        look_and_select(q, (bare_key *)keys, n, wanted, room, spare);
    else
        write_from_registers(q->encoding, keys, (int)n, (bare_key *)wanted->out,
                             (int)wanted->count);
}

const pp_partial_kernels PP_PER_ELEMENT(pp_partial) = {
    .select_keys = select_keys,
    .select_words = select_words,
};
