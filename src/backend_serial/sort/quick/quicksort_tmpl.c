/* Sorts bare keys in place. This is a vectorized quicksort in the manner of vqsort (Wassenberg,
 * Blacher, Giesen and Sanders, 2022): the pivot is a sample's median, and a bitonic network sorts
 * the short ranges.
 *
 * It departs in four ways. Frequent keys, and those in a small window, are counted rather than
 * moved. Each range knows bounds of its keys, so 64-bit keys that lie close together are sorted as
 * 32-bit ones. Samples are drawn at the same places in every run. And there is no heapsort: a step
 * that leaves over seven eighths of a range together is followed by one that halves its span of
 * keys, as a binary radix sort would. So no key of w bits takes part in more than 5.2 log2(n) + 2w
 * + 13 steps.
 */
#define LANE_BITS PP_BITS
#include "backend_serial/sort/quick/first_look.h"
#include "backend_serial/sort/quick/pivots.h"
#include "backend_serial/sort/quick/two_way.h"

/* Narrowing takes two passes, which are cheap only in the cache. */
enum { MAX_NARROWED = 1 << 17 };

PP_NOINLINE void sort_in_registers(pp_encoding e, bool keeps_ties, bare_key *keys, int n)
{
    sort_registers_into(e, keeps_ties, keys, n, (first_keys){keys, n, true});
}

/* ---- Narrow keys ---- */

PP_INLINE bool can_narrow(int64_t n, uint64_t span)
{
    return LANE_BITS == 64 && span <= UINT32_MAX && n > REGISTER_KEYS / 2 && n <= MAX_NARROWED;
}

typedef uint32_t half_key __attribute__((may_alias));
typedef uint32_t half_vec __attribute__((vector_size(LANES * sizeof(uint32_t))));

/* Sorts the words' distances from the lower bound, which take half the room. */
PP_NOINLINE void sort_narrowed(pp_quicksorter *q, const range *r)
{
    const pp_encoding e = q->encoding;
    bare_key *keys = r->keys;
    half_key *halves = (half_key *)keys;
    const lane low = r->low;
    const int64_t last = r->n - LANES;
    const half_vec tail = __builtin_convertvector(words_of(e, load(keys + last)) - low, half_vec);
    for (int64_t i = 0; i < last; i += LANES) {
        const half_vec v = __builtin_convertvector(words_of(e, load(keys + i)) - low, half_vec);
        memcpy(halves + i, &v, sizeof v);
    }
    memcpy(halves + last, &tail, sizeof tail);

    pp_note_method(q->call, "narrowed keys");
    PP_PER_ISA(pp_quicksort_u32)
        .sort_words(&(pp_quicksorter){.call = q->call}, halves, r->n,
                    (pp_bounds){0, r->high - low});

    /* From the end, so that no half is covered before it is read. The first vector may overlap the
     * second. */
    const vec head = load_words(halves);
    for (int64_t i = last; i > 0; i -= LANES)
        store(keys + i, keys_of_words(e, load_words(halves + i) + low));
    store(keys, keys_of_words(e, head + low));
}

/* ---- The recursion ---- */

static void sort_range(pp_quicksorter *q, range r);

/* Counts the frequent keys, closes the others up, and returns how many those are. The first `run`
 * keys are known to be equal. */
PP_NOINLINE int64_t drop_frequent(frequent_keys *f, bare_key *keys, int64_t run, int64_t n)
{
    /* Several keys are counted in lanes, which must not overflow. */
    if ((uint64_t)n > LANE_MAX)
        f->count = 1;
    const int64_t at = keys[0] == f->keys[0] ? run : 0;
    switch (f->count) {
    case 1: return drop_keys(f, 1, keys, at, n);
    case 2: return drop_keys(f, 2, keys, at, n);
    case 3: return drop_keys(f, 3, keys, at, n);
    case 4: return drop_keys(f, 4, keys, at, n);
    case 5:
    case 6: return drop_keys(f, 6, keys, at, n);
    default: return drop_keys(f, MAX_FREQUENT, keys, at, n);
    }
}

static void sort_around_frequent(pp_quicksorter *q, range r, frequent_keys *f)
{
    const int64_t n = r.n;
    pp_note_method(q->call, "frequent keys");
    r.n = drop_frequent(f, r.keys, r.run, n);
    r.run = 0;
    r.nested_drops++;
    if (r.n > 1)
        sort_range(q, r);
    insert_frequent(q->encoding, f, r.keys, r.n, n);
}

PP_NOINLINE void sort_around_window(pp_quicksorter *q, range r, lane first)
{
    const int64_t n = r.n;
    uint32_t counts[WINDOW_WORDS];
    pp_note_method(q->call, "counted window");
    r.n = count_window(q->encoding, first, r.keys, n, r.keys, counts);
    r.run = 0;
    r.nested_drops++;
    sort_range(q, r);
    insert_window(q->encoding, first, counts, r.keys, r.n, n);
}

/* Sorts the shorter side, and returns the longer. */
PP_INLINE range divide(pp_quicksorter *q, range r, lane last_low)
{
    const int64_t n = partition(q, last_low, r.keys, r.n);
    const bool low_is_shorter = n < r.n - n;
    const range low = {r.keys, n, r.low, last_low, 0, r.nested_drops, r.n - n < r.n / 8};
    const range high = {r.keys + n, r.n - n, last_low + 1, r.high, 0, r.nested_drops, n < r.n / 8};
    sort_range(q, low_is_shorter ? low : high);
    return low_is_shorter ? high : low;
}

/* Halves the exact span, whatever a sample would say. Returns what is left to sort. */
static range bisect(pp_quicksorter *q, range r)
{
    pp_note_method(q->call, "bisection");
    tighten_bounds(q->encoding, &r);
    if (r.low != r.high)
        r = divide(q, r, r.low + (r.high - r.low) / 2);
    r.is_lopsided = false;
    return r;
}

/* Returns false if the range needs a partition. */
PP_INLINE bool finish(pp_quicksorter *q, range *r, step *s)
{
    if (s->frequent.count) {
        sort_around_frequent(q, *r, &s->frequent);
        return true;
    }
    if (s->has_window) {
        sort_around_window(q, *r, s->window);
        return true;
    }
    if (s->has_few_values && r->n > NETWORK_KEYS)
        return false;
    if (can_narrow(r->n, s->sampled_span) && !can_narrow(r->n, r->high - r->low))
        tighten_bounds(q->encoding, r);
    if (can_narrow(r->n, r->high - r->low))
        sort_narrowed(q, r);
    else if (r->n <= REGISTER_KEYS)
        sort_in_registers(q->encoding, false, r->keys, (int)r->n);
    else if (r->n <= NETWORK_KEYS)
        sort_by_network(q->encoding, r, r->keys, (int)r->n, NULL);
    else
        return false;
    return true;
}

static void sort_range(pp_quicksorter *q, range r)
{
    while (r.low != r.high && r.n > 1) {
        if (r.is_lopsided && r.n > NETWORK_KEYS) {
            r = bisect(q, r);
            continue;
        }
        step s;
        plan_step(q->encoding, &r, &s);
        if (finish(q, &r, &s))
            return;
        r = divide(q, r, s.last_low);
    }
}

PP_INLINE void sort_whole(pp_quicksorter *q, bare_key *keys, int64_t n, pp_bounds bounds,
                          int64_t run)
{
    if (n <= REGISTER_KEYS)
        sort_in_registers(q->encoding, false, keys, (int)n);
    else
        sort_range(q, (range){keys, n, (lane)bounds.low, (lane)bounds.high, run, 0, false});
}

static void sort_words(pp_quicksorter *q, void *keys, int64_t n, pp_bounds bounds)
{
    sort_whole(q, keys, n, bounds, 0);
}

/* ---- Entry points ---- */

PP_INLINE void prefetch_next(const pp_quicksorter *q, const bare_key *keys, int64_t n)
{
    if (q->next)
        pp_prefetch_after(keys, n * sizeof *keys);
}

/* No NaN or negative zero lies before `first`. */
PP_NOINLINE void sort_with_ties(pp_quicksorter *q, bare_key *keys, int64_t n, int64_t first,
                                void *spare)
{
    pp_note_method(q->call, "listed ties");
    const tie_list ties = list_ties(keys + first, n - first, spare);
    if (!in_order(q->encoding, keys, n))
        sort_whole(q, keys, n, (pp_bounds){0, LANE_MAX}, 0);
    if (ties.zeros)
        restore_signs(q->encoding, &ties, keys, n);
    restore_nans(q->encoding, ties.room, ties.nans, keys, n);
}

static void look_and_sort(pp_quicksorter *q, bare_key *keys, int64_t n, void *spare);

/* Closes up the NaNs, or else the zeros. The room that the other keys leave is their spare room. */
PP_NOINLINE void sort_beside_ties(pp_quicksorter *q, bool are_nans, bare_key *keys, int64_t n,
                                  int64_t run, bare_key *spare)
{
    pp_note_method(q->call, "closed-up ties");
    const lane magnitude = keys[0] & ~LANE_SIGN;
    const int64_t at = (are_nans ? magnitude > INFINITE : !magnitude) ? run : 0;
    int64_t nans = 0;
    const int64_t rest =
        are_nans ? move_aside(number_lanes, keys + at, n - at, keys + at, spare, &(int64_t){0})
                 : move_aside(nonzero_lanes, keys + at, n - at, keys + at, spare, &nans);
    const int64_t ties = n - rest;
    if (rest > pp_max(nans, 1))
        look_and_sort(q, spare, rest, keys + ties);
    const int64_t before = !are_nans ? count_before(q->encoding, spare, rest, LANE_SIGN)
                           : pp_nans_go_first(q->encoding) ? 0
                                                           : rest;
    if (before) {
        memmove(keys + before, keys, ties * sizeof *keys);
        memcpy(keys, spare, before * sizeof *keys);
    }
    memcpy(keys + before + ties, spare + before, (rest - before) * sizeof *keys);
}

PP_NOINLINE void sort_unequal(pp_quicksorter *q, bare_key *keys, int64_t n, int64_t run,
                              void *spare)
{
    if (in_order(q->encoding, keys, n))
        return;
    prefetch_next(q, keys, n);
    pp_note_method(q->call, "quicksort");
    int64_t first = n;
    if (q->encoding.magnitude)
        first = n < LANES ? 0 : skip(has_odd_tie, 0, keys, keys[0] && is_tie(keys[0]) ? 0 : run, n);
    if (first == n) {
        sort_whole(q, keys, n, (pp_bounds){0, LANE_MAX}, run);
    } else if (n <= REGISTER_KEYS) {
        pp_note_method(q->call, "numbered zeros");
        sort_in_registers(q->encoding, true, keys, (int)n);
    } else if (seem_many(zero_lanes, keys, n)) {
        sort_beside_ties(q, false, keys, n, run, spare);
    } else if (seem_many(nan_lanes, keys, n)) {
        sort_beside_ties(q, true, keys, n, run, spare);
    } else {
        sort_with_ties(q, keys, n, first, spare);
    }
}

/* Keys that are dropped need no search for ties, and the others keep their order. So no tie is
 * dropped. In a large range that saving is all that makes a guess better than a sample. */
PP_INLINE bool drops_first(pp_encoding e, const range *r, frequent_keys *f)
{
    f->count = 0;
    if (r->n > COUNTED_KEYS && (r->n < LARGE_RANGE || e.magnitude))
        glance(e, r, f);
    if (!f->count || !e.magnitude || !(is_tie(f->keys[0]) || is_tie(f->keys[f->count - 1])))
        return f->count;
    f->keys[0] = f->keys[is_tie(f->keys[0]) ? f->count - 1 : 0];
    f->count = 1;
    return !is_tie(f->keys[0]) &&
           __builtin_popcountll(find_copies(r->keys + r->n / 2, f->keys[0])) >= FEW_KEYS * 3 / 4;
}

PP_NOINLINE void look_and_sort(pp_quicksorter *q, bare_key *keys, int64_t n, void *spare)
{
    const int64_t run = leading_run(keys, n);
    if (run == n)
        return;
    frequent_keys f;
    if (!drops_first(q->encoding, &(range){.keys = keys, .n = n}, &f)) {
        sort_unequal(q, keys, n, run, spare);
        return;
    }
    pp_note_method(q->call, "frequent keys");
    const int64_t rest = drop_frequent(&f, keys, run, n);
    if (rest > 1)
        sort_unequal(q, keys, rest, 0, spare);
    insert_frequent(q->encoding, &f, keys, rest, n);
}

static void sort_keys(pp_quicksorter *q, void *keys, int64_t n, void *spare)
{
    if (n > pp_min(MIN_CHECKED_KEYS - 1, REGISTER_KEYS) || q->encoding.magnitude) {
        look_and_sort(q, keys, n, spare);
        return;
    }
    prefetch_next(q, keys, n);
    sort_in_registers(q->encoding, false, keys, (int)n);
}

static bool sort_few(pp_encoding e, void *array, int n)
{
    bare_key *keys = array;
    for (int at = 0; e.magnitude && at < n; at += LANES) {
        const vec v = load_first(keys + at, (int)pp_min(n - at, LANES), splat(0));
        if (odd_lanes(v))
            return false;
    }
    sort_few_keys(e, false, keys, n, (first_keys){keys, n, true});
    return true;
}

const pp_quicksort_kernels PP_PER_ELEMENT(pp_quicksort) = {
    .sort_keys = sort_keys,
    .sort_few = sort_few,
    .sort_words = sort_words,
    .partition = partition,
    .fill = fill,
    .set_aside = set_aside,
    .put_back = put_back,
};
