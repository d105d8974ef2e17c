/* What the CPU's selections share.
 *
 * A key's rank is its number in the key order (core/key_order.h), and its place is where a stable
 * sort would put it. Ranks are stored as words: of 64 bits for such keys, and otherwise of 32. */
#ifndef PP_SELECT_H
#define PP_SELECT_H

#include "backend_serial/common/carver.h"
#include "backend_serial/common/keys.h"
#include "backend_serial/common/slots.h"
#include "backend_serial/sort/scratch.h"

/* ---- kernels_tmpl.c ---- */

/* How many keys lie on each side of two ranks. */
typedef struct pp_tally {
    int64_t below_low, up_to_low, up_to_high;
    bool has_negative_zero;
} pp_tally;

/* An array of words that a kernel fills has room for this many more. */
enum { PP_SELECT_SLACK = 16 };

/* A block is `depth` vectors of keys, and each of its lanes is a group. So with a depth of 1, the
 * groups' minima are the keys' ranks. `flip` is a pp_kernel_flip. */
typedef struct pp_select_kernels {
    /* Writes each group's least rank, and returns the number of groups. */
    int64_t (*find_minima)(uint64_t flip, const void *keys, int64_t n, int64_t depth, void *minima);
    /* Lists the positions of the keys whose ranks are at most `bound`, but once there are k, only
     * those below it. Returns their number. */
    int64_t (*list_candidates)(uint64_t flip, const void *keys, int64_t n, int64_t depth,
                               const void *minima, uint64_t bound, int64_t k, int64_t *positions);
    /* Adds to the tally, writes the ranks that lie strictly within the bounds, and returns their
     * number. */
    int (*bracket)(uint64_t flip, const void *keys, int n, pp_bounds bounds, pp_tally *tally,
                   void *words);
    /* Writes a segment's results from up to `few` candidates, whose positions count from `begin`.
     */
    void (*write_few)(uint64_t flip, const pp_partial_sort_args *args, int64_t segment,
                      int64_t begin, const void *keys, const int64_t *positions, int n);
    /* Writes those of whole segments from `first` on. Returns the one that it stops at: `last`, or
     * one of over `longest` keys, which is at most `few`. */
    int64_t (*write_short)(uint64_t flip, const pp_partial_sort_args *args,
                           const pp_segments *segments, int64_t first, int64_t last, int longest);
    int few;
} pp_select_kernels;
PP_DECLARE_PER_ELEMENT(const pp_select_kernels, select_kernels)

/* ---- Keys ---- */

/* n keys, in the direction wanted. */
typedef struct pp_ranked {
    pp_sort_order order;
    const pp_select_kernels *kernels;
    pp_keys keys;
    size_t word_size;
    int64_t n;
} pp_ranked;

static inline pp_ranked pp_ranked_of(pp_sort_order order, const void *data, int64_t n)
{
    pp_keys keys = pp_keys_of(order.key_type, data);
    keys.flip = pp_kernel_flip(order.key_type, order.descending);
    return (pp_ranked){order, pp_get_select_kernels(order.key_type), keys,
                       keys.size == sizeof(uint64_t) ? sizeof(uint64_t) : sizeof(uint32_t), n};
}

static inline bool pp_are_in_order(const pp_call *call, const pp_ranked *r)
{
    return pp_all_in_order(call, r->order.key_type, r->keys.flip, r->keys.data, r->n);
}

static inline bool pp_are_in_order_alone(const pp_ranked *r)
{
    return pp_get_classify_kernels(r->order.key_type)->in_order(r->keys.flip, r->keys.data, r->n);
}

static inline pp_ranked pp_ranked_part(pp_ranked whole, int64_t begin, int64_t end)
{
    whole.keys.data += begin * whole.keys.size;
    whole.n = end - begin;
    return whole;
}

/* ---- Places ---- */

static inline pp_wanted pp_wanted_of(const pp_nth_args *args)
{
    return (pp_wanted){args->out, args->count, args->places, args->base};
}

/* Quantiles mostly come in order, and the partial quicksort can then take them as they are. With
 * fewer keys for each, it could leave out nothing. */
static inline bool pp_has_sparse_rising_places(const pp_nth_args *args)
{
    enum { LEAST_MEAN_GAP = 32 };
    if (args->count > args->n / LEAST_MEAN_GAP)
        return false;
    int64_t j = 1;
    while (j < args->count && args->places[j - 1] <= args->places[j])
        j++;
    return j == args->count;
}

/* ---- candidates.c ---- */

/* One thread's memory for finding candidates, and the candidates that it found last. */
typedef struct pp_candidates {
    int64_t count;
    char *keys;
    int64_t *positions; /* rising */
    void *minima, *spare;
    int64_t *picks;
} pp_candidates;

/* A second round is not worth its time for this many. */
static inline int64_t pp_most_candidates(int64_t k)
{
    return 2 * k + 16;
}

/* Takes room to look among up to `longest` keys. */
void pp_carve_candidates(pp_candidates *c, pp_carver *carver, const pp_ranked *keys,
                         int64_t longest, int64_t k);

/* Finds at most pp_most_candidates(k) keys, among which are the first k. There must be more keys
 * than k. */
void pp_find_candidates(const pp_call *call, pp_candidates *c, const pp_ranked *keys, int64_t k);

/* ---- order_statistics.c ---- */

enum { PP_LEAST_SAMPLED = 128 << 10, PP_MOST_BRACKETS = 4, PP_MOST_SLICES = 256 };

/* Keeps its scratch from one search to the next. */
typedef struct pp_finder {
    pp_call *call;
    int64_t longest; /* the most keys in any search */
    char *bracketed, *all_ranks;
    bool lacks_negative_zero; /* as far as the last search could tell */
} pp_finder;

/* Writes the ranks at up to PP_MOST_BRACKETS places, and as many in each search, among
 * PP_LEAST_SAMPLED keys or more. */
parprim_status pp_find_ranks(pp_finder *finder, const pp_ranked *keys, pp_wanted wanted);

/* For each slice of the keys, how many lie below one rank, and how many up to it. */
typedef struct pp_census {
    const pp_ranked *keys;
    uint64_t rank;
    int slices;
    int64_t slice_length;
    bool has_negative_zero;
    pp_tally tallies[PP_MOST_SLICES];
} pp_census;

void pp_take_census(const pp_call *call, pp_census *census, const pp_ranked *keys, uint64_t rank);

/* The position of the key at this place, which must have the census's rank. */
int64_t pp_position_at(const pp_census *census, int64_t place);

/* Copies the keys up to this place, in the order of their positions. Unless `position_size` is 0,
 * their values are those positions, counted from `first`. */
void pp_collect_up_to(const pp_call *call, const pp_census *census, int64_t place, pp_items to,
                      size_t position_size, int64_t first);

/* ---- counting.c ---- */

/* Whether these are so many integers of 8 or 16 bits that a histogram on each thread pays. */
bool pp_can_count(const pp_ranked *keys, int threads);

parprim_status pp_count_nth_elements(pp_call *call, int workers, const pp_nth_args *args);

/* For a flat call without an index. */
parprim_status pp_count_first_keys(pp_call *call, int workers, const pp_partial_sort_args *args);

/* ---- The slots, for any number of threads ---- */

parprim_status pp_partial_sort(pp_call *call, const pp_partial_sort_args *args,
                               const pp_executor *executor);
parprim_status pp_nth_elements(pp_call *call, const pp_nth_args *args, const pp_executor *executor);

#endif
