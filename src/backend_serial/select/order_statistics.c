/* Finds the keys at a few places of the sorted order, on all threads, and leaves the keys alone.
 *
 * This is the selection of Floyd and Rivest (1975). A sample gives two ranks that bracket each
 * place, one read counts the keys around them and copies the few between, and a quickselect
 * finishes. Keys that tie with either end are only counted, so ties cost nothing. If the sample
 * misleads, another is drawn at places that depend on all the keys. If that does too, the
 * quickselect takes a copy of all ranks, in linear time. */
#include <stdatomic.h>

#include "backend_serial/common/word.h"
#include "backend_serial/select/select.h"

enum {
    /* Each bracket takes a chunk in turn, while that is in the first cache. */
    CHUNK = 1024,
    /* A bracket is five standard deviations wide on each side. With a sample of root^2 keys, it
     * then holds about 5 n / root. */
    BRACKET_ROOTS = 5,
    /* Half the root, which fewer keys may have, doubles that. */
    ROOM_ROOTS = 12,
    SAMPLES = 2,
    MOST_SKIPPED = 251,
};

typedef struct chunk_words {
    _Alignas(PP_CACHE_LINE) char bytes[(CHUNK + PP_SELECT_SLACK) * sizeof(uint64_t)];
} chunk_words;

static int64_t grain_of(const pp_ranked *r)
{
    return PP_PASS_GRAIN / (int64_t)r->word_size;
}

static int bracket_chunk(const pp_ranked *r, int64_t at, int64_t end, pp_bounds bounds,
                         pp_tally *tally, chunk_words *words)
{
    return r->kernels->bracket(r->keys.flip, r->keys.data + at * r->keys.size,
                               (int)pp_min(end - at, CHUNK), bounds, tally, words->bytes);
}

/* ---- From places to ranks ---- */

typedef struct bracket {
    pp_bounds bounds;
    char *words;
    _Atomic int64_t below_low, up_to_low, inside, up_to_high;
} bracket;

typedef struct bracketing {
    const pp_ranked *keys;
    int count;
    int64_t room; /* in words, for each bracket */
    atomic_bool has_negative_zero;
    bracket brackets[PP_MOST_BRACKETS];
} bracketing;

static int64_t sample_root(int64_t n)
{
    return n >= 1 << 24 ? 256 : n >= 1 << 21 ? 128 : 64;
}

/* Bounds come in rising order. Of two with an end in common, one holds the other and serves both.
 */
static void add_bracket(bracketing *b, pp_bounds bounds)
{
    pp_bounds *const last = &b->brackets[b->count ? b->count - 1 : 0].bounds;
    if (b->count && (last->low == bounds.low || last->high == bounds.high))
        last->high = bounds.high;
    else
        b->brackets[b->count++].bounds = bounds;
}

/* The sample and its ranks lie in the first bracket's room, which is larger. Skipping a few keys
 * changes all its places. */
static void choose_bounds(const pp_call *call, bracketing *b, pp_wanted wanted, int64_t skipped)
{
    const pp_ranked *r = b->keys;
    const parprim_type type = r->order.key_type;
    const int64_t root = sample_root(r->n), size = root * root, margin = BRACKET_ROOTS * root / 2;
    char *const sample = b->brackets[0].words, *const keys = sample + size * r->word_size;
    pp_draw_sample(r->keys.data + skipped * r->keys.size, r->keys.size, r->n - skipped, keys,
                   (int)size);
    r->kernels->find_minima(r->keys.flip, keys, size, 1, sample);

    /* The ends of the brackets: their places in the sample, and then their ranks. */
    int64_t ends[2][PP_MOST_BRACKETS], sorted[2 * PP_MOST_BRACKETS];
    _Alignas(uint64_t) char ranks[sizeof sorted];
    const int count = (int)wanted.count;
    for (int j = 0; j < count; j++) {
        const int64_t middle = wanted.places[j] * size / r->n;
        sorted[j] = ends[0][j] = pp_max(middle - margin, 0);
        sorted[count + j] = ends[1][j] = pp_min(middle + margin, size - 1);
    }
    const int64_t all = 2 * wanted.count;
    pp_sort_sample(call, (uint64_t *)sorted, all);
    pp_select_words(call, sample, r->word_size, size, (pp_wanted){ranks, all, sorted, 0}, sample);
    for (int j = 0; j < count; j++) {
        const uint64_t low =
            pp_word_at(ranks, r->word_size, pp_places_below(sorted, all, ends[0][j]));
        const uint64_t high =
            pp_word_at(ranks, r->word_size, pp_places_below(sorted, all, ends[1][j]));
        add_bracket(b, (pp_bounds){ends[0][j] ? low : 0,
                                   ends[1][j] < size - 1 ? high : pp_greatest_rank(type)});
    }
}

static void append_words(const bracketing *b, bracket *to, const char *words, int count)
{
    const size_t size = b->keys->word_size;
    const int64_t at = count ? atomic_fetch_add(&to->inside, count) : b->room;
    if (at + count <= b->room)
        memcpy(to->words + at * size, words, count * size);
}

/* Threads gather words before they claim room for them, so that they seldom meet at a counter. */
static void bracket_part(void *argument, pp_part part)
{
    enum { HELD_BYTES = 2048 };
    bracketing *b = argument;
    const int size = (int)b->keys->word_size;
    pp_tally tallies[PP_MOST_BRACKETS] = {0};
    char held[PP_MOST_BRACKETS][HELD_BYTES];
    int held_counts[PP_MOST_BRACKETS] = {0};
    chunk_words words;
    for (int64_t at = part.begin; at < part.end; at += CHUNK) {
        for (int j = 0; j < b->count; j++) {
            bracket *const to = &b->brackets[j];
            const int count = bracket_chunk(b->keys, at, part.end, to->bounds, &tallies[j], &words);
            if ((held_counts[j] + count) * size <= HELD_BYTES) {
                memcpy(held[j] + (size_t)held_counts[j] * size, words.bytes, (size_t)count * size);
                held_counts[j] += count;
                continue;
            }
            append_words(b, to, held[j], held_counts[j]);
            append_words(b, to, words.bytes, count);
            held_counts[j] = 0;
        }
    }
    for (int j = 0; j < b->count; j++) {
        bracket *const to = &b->brackets[j];
        append_words(b, to, held[j], held_counts[j]);
        to->below_low += tallies[j].below_low;
        to->up_to_low += tallies[j].up_to_low;
        to->up_to_high += tallies[j].up_to_high;
    }
    if (tallies[0].has_negative_zero)
        b->has_negative_zero = true;
}

static void write_ties(pp_wanted wanted, size_t size, uint64_t rank)
{
    pp_get_quicksort(size)->fill(wanted.out, wanted.count, rank);
}

/* Takes the wanted places up to the bracket's end. Returns false if one lies before it, or among
 * words that found no room. */
static bool find_in_bracket(const pp_call *call, const bracketing *b, const bracket *found,
                            pp_wanted *wanted)
{
    const size_t size = b->keys->word_size;
    wanted->first = 0;
    if (pp_take_wanted(wanted, size, found->below_low).count)
        return false;
    write_ties(pp_take_wanted(wanted, size, found->up_to_low - found->below_low), size,
               found->bounds.low);
    const pp_wanted inside = pp_take_wanted(wanted, size, found->inside);
    if (inside.count && found->inside > b->room)
        return false;
    pp_select_words(call, found->words, size, found->inside, inside, found->words);
    write_ties(pp_take_wanted(wanted, size, found->up_to_high - wanted->first), size,
               found->bounds.high);
    return true;
}

static int64_t room_for(const pp_finder *finder)
{
    return ROOM_ROOTS * (finder->longest / sample_root(finder->longest));
}

/* Leaves in *skipped the number of keys that the next sample should skip. */
static bool find_by_sample(pp_finder *finder, const pp_ranked *keys, pp_wanted wanted,
                           int64_t *skipped)
{
    const pp_call *call = finder->call;
    bracketing b = {.keys = keys, .room = room_for(finder)};
    pp_note_method(call, *skipped ? "second sample" : "sampled brackets");
    for (int j = 0; j < wanted.count; j++)
        b.brackets[j].words = finder->bracketed + j * b.room * keys->word_size;
    choose_bounds(call, &b, wanted, *skipped);
    call->parallel_for(call, keys->n, grain_of(keys), bracket_part, &b);
    finder->lacks_negative_zero = !b.has_negative_zero;
    *skipped = 1 + (b.brackets[0].below_low + b.brackets[0].up_to_high) % MOST_SKIPPED;
    for (int j = 0; j < b.count; j++)
        if (!find_in_bracket(call, &b, &b.brackets[j], &wanted))
            return false;
    return !wanted.count;
}

static bool take_words(const pp_finder *finder, char **words, int64_t count, size_t size)
{
    if (!*words)
        *words = finder->call->services->scratch(finder->call, count * size, PARPRIM_MEM_HOST);
    return *words;
}

parprim_status pp_find_ranks(pp_finder *finder, const pp_ranked *keys, pp_wanted wanted)
{
    const size_t size = keys->word_size;
    if (!take_words(finder, &finder->bracketed, wanted.count * room_for(finder), size))
        return PARPRIM_ERR_MEMORY;
    int64_t skipped = 0;
    for (int i = 0; i < SAMPLES; i++)
        if (find_by_sample(finder, keys, wanted, &skipped))
            return PARPRIM_OK;
    if (!take_words(finder, &finder->all_ranks, finder->longest + PP_SELECT_SLACK, size))
        return PARPRIM_ERR_MEMORY;
    pp_note_method(finder->call, "quickselect of all");
    keys->kernels->find_minima(keys->keys.flip, keys->keys.data, keys->n, 1, finder->all_ranks);
    pp_select_words(finder->call, finder->all_ranks, size, keys->n, wanted, finder->all_ranks);
    return PARPRIM_OK;
}

/* ---- From a rank to positions ---- */

static int64_t slice_start(const pp_census *census, int64_t slice)
{
    return pp_min(slice * census->slice_length, census->keys->n);
}

static void for_each_slice(const pp_call *call, const pp_census *census, pp_part_task *task,
                           void *context)
{
    const int64_t grain = pp_divide_up(grain_of(census->keys), census->slice_length);
    call->parallel_for(call, census->slices, grain, task, context);
}

static void count_slices(void *argument, pp_part part)
{
    pp_census *census = argument;
    const pp_bounds bounds = {census->rank, census->rank};
    chunk_words none;
    for (int64_t slice = part.begin; slice < part.end; slice++) {
        const int64_t end = slice_start(census, slice + 1);
        pp_tally tally = {0};
        for (int64_t at = slice_start(census, slice); at < end; at += CHUNK)
            bracket_chunk(census->keys, at, end, bounds, &tally, &none);
        census->tallies[slice] = tally;
    }
}

void pp_take_census(const pp_call *call, pp_census *census, const pp_ranked *keys, uint64_t rank)
{
    census->keys = keys;
    census->rank = rank;
    census->slice_length = pp_divide_up(keys->n, (int64_t)PP_MOST_SLICES * CHUNK) * CHUNK;
    census->slices = (int)pp_divide_up(keys->n, census->slice_length);
    for_each_slice(call, census, count_slices, census);
    census->has_negative_zero = false;
    for (int slice = 0; slice < census->slices; slice++)
        census->has_negative_zero |= census->tallies[slice].has_negative_zero;
}

static int64_t ties_in(const pp_census *census, int slice)
{
    return census->tallies[slice].up_to_low - census->tallies[slice].below_low;
}

/* How many keys of the census's rank go before this place. */
static int64_t ties_before(const pp_census *census, int64_t place)
{
    for (int slice = 0; slice < census->slices; slice++)
        place -= census->tallies[slice].below_low;
    return place;
}

int64_t pp_position_at(const pp_census *census, int64_t place)
{
    int64_t skipped = ties_before(census, place);
    int slice = 0;
    for (; skipped >= ties_in(census, slice); slice++)
        skipped -= ties_in(census, slice);

    const pp_interval ties = pp_make_interval(census->rank, census->rank, false);
    for (int64_t at = slice_start(census, slice);; at += PP_WORD_FLAGS) {
        uint64_t flags;
        pp_flag_keys(&census->keys->keys, ties, at, pp_min(census->keys->n - at, PP_WORD_FLAGS),
                     &flags);
        if (skipped < __builtin_popcountll(flags)) {
            for (; skipped; skipped--)
                pp_take_flag(&flags);
            return at + pp_take_flag(&flags);
        }
        skipped -= __builtin_popcountll(flags);
    }
}

typedef struct collection {
    const pp_census *census;
    int64_t ties_end; /* the position after the last tie that is wanted */
    pp_items to;
    size_t position_size;
    int64_t first;
    int64_t starts[PP_MOST_SLICES];
} collection;

/* Copies the keys up to a rank, from slot `next` on, and returns the slot after them. */
static int64_t collect_range(const collection *c, int64_t begin, int64_t end, uint64_t last,
                             int64_t next)
{
    const pp_flag_kernels *kernels = pp_get_flag_kernels();
    const pp_keys *keys = &c->census->keys->keys;
    uint64_t flags[CHUNK / PP_WORD_FLAGS];
    for (int64_t at = begin; at < end; at += CHUNK) {
        const int64_t n = pp_min(end - at, CHUNK);
        pp_flag_keys(keys, pp_make_interval(0, last, false), at, n, flags);
        if (c->position_size)
            kernels->list(c->to.values + next * c->position_size, c->position_size, c->first + at,
                          flags, n);
        next += kernels->compress(c->to.keys + next * keys->size, keys->data + at * keys->size,
                                  keys->size, flags, n);
    }
    return next;
}

static void collect_slices(void *argument, pp_part part)
{
    const collection *c = argument;
    const uint64_t rank = c->census->rank;
    const int64_t begin = slice_start(c->census, part.begin),
                  end = slice_start(c->census, part.end);
    const int64_t middle = pp_clamp(c->ties_end, begin, end);
    const int64_t next = collect_range(c, begin, middle, rank, c->starts[part.begin]);
    if (rank)
        collect_range(c, middle, end, rank - 1, next);
}

void pp_collect_up_to(const pp_call *call, const pp_census *census, int64_t place, pp_items to,
                      size_t position_size, int64_t first)
{
    collection c = {census, pp_position_at(census, place) + 1, to, position_size, first, {0}};
    int64_t ties_left = ties_before(census, place) + 1;
    for (int slice = 0; slice + 1 < census->slices; slice++) {
        const int64_t ties = pp_min(ties_in(census, slice), ties_left);
        c.starts[slice + 1] = c.starts[slice] + census->tallies[slice].below_low + ties;
        ties_left -= ties;
    }
    for_each_slice(call, census, collect_slices, &c);
}
