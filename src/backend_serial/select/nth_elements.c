/* parprim_nth_elements on the CPU. A few places are found by order_statistics.c and more by
 * multiselect.c or counting.c. Where none would pay, they are read from a sorted copy of the keys.
 */
#include "backend_serial/common/output.h"
#include "backend_serial/common/word.h"
#include "backend_serial/select/select.h"

enum {
    /* Up to here, a sort takes no longer than a search. */
    FEW_KEYS = 256,
    LEAST_KEYS_PER_PLACE = 256,
    /* A histogram takes as long as this many brackets. */
    MOST_NARROW_BRACKETS = 2,
};

static void read_places(const pp_nth_args *args, const void *sorted)
{
    const size_t size = pp_type_size(args->order.key_type);
    for (int64_t j = 0; j < args->count; j++)
        pp_set_word(args->out, size, j, pp_word_at(sorted, size, pp_wanted_place(args, j)));
}

static bool sorting_pays(const pp_nth_args *args)
{
    /* Vectors of 16 bytes partition slowly. */
    const int64_t most =
        pp_vector_bytes() > 16 ? pp_min(args->n / LEAST_KEYS_PER_PLACE, PP_MOST_PLACES) : 0;
    return args->n <= FEW_KEYS || args->count > pp_max(most, PP_MOST_BRACKETS);
}

static parprim_status read_sorted_copy(pp_call *call, const pp_nth_args *args, pp_select_team team)
{
    const size_t size = pp_type_size(args->order.key_type);
    _Alignas(PP_CACHE_LINE) char stack[FEW_KEYS * sizeof(uint64_t)];
    void *const copy = args->n <= FEW_KEYS
                           ? stack
                           : call->services->scratch(call, args->n * size, PARPRIM_MEM_HOST);
    if (!copy)
        return PARPRIM_ERR_MEMORY;
    pp_note_method(call, "sorted copy");
    pp_copy_in_parts(call, copy, args->keys, args->n * size);
    const pp_sort_args all = {args->order.key_type, args->order.descending, copy, .n = args->n};
    PP_TRY(team.workers == 1 ? pp_serial_sort(call, &all) : team.sort(call, &all, NULL));
    read_places(args, copy);
    return PARPRIM_OK;
}

/* ---- From ranks to keys ---- */

/* Places that have one rank. Which zero or NaN lies at each depends on the positions of them all.
 */
typedef struct tied_places {
    pp_census census;
    const int64_t *places;
    uint64_t *keys;
} tied_places;

static void read_ties(void *argument, pp_part part)
{
    const tied_places *t = argument;
    const pp_keys *keys = &t->census.keys->keys;
    for (int64_t j = part.begin; j < part.end; j++)
        t->keys[j] = pp_word_at(keys->data, keys->size, pp_position_at(&t->census, t->places[j]));
}

/* Turns each place's rank into its key. */
static void find_keys(const pp_finder *finder, const pp_ranked *keys, const int64_t *places,
                      uint64_t *ranks)
{
    const parprim_type type = keys->order.key_type;
    for (int first = 0, end = 0; first < finder->count; first = end) {
        const uint64_t rank = ranks[first];
        const uint64_t ascending = rank ^ (keys->order.descending ? pp_greatest_rank(type) : 0);
        const uint64_t key = pp_key_of_rank(type, ascending);
        while (end < finder->count && ranks[end] == rank)
            ranks[end++] = key;
        if (pp_rank_tells_key(type, ascending) || (!key && finder->lacks_negative_zero))
            continue;
        tied_places t = {.places = places + first, .keys = ranks + first};
        pp_take_census(finder->call, &t.census, keys, rank);
        if (key || t.census.has_negative_zero)
            finder->call->parallel_for(finder->call, end - first,
                                       pp_divide_up(PP_PASS_GRAIN, t.census.slice_length),
                                       read_ties, &t);
    }
}

PP_NOINLINE parprim_status search(pp_call *call, const pp_nth_args *args, const pp_ranked *keys,
                                  int workers)
{
    const int count = (int)args->count;
    pp_finder finder = {.call = call, .longest = args->n, .count = count};
    int64_t places[PP_MOST_PLACES];
    uint64_t found[PP_MOST_PLACES];
    for (int j = 0; j < count; j++)
        places[j] = pp_wanted_place(args, j);
    pp_sort_places(call, places, count);
    PP_TRY(count > PP_MOST_BRACKETS && args->n >= PP_LEAST_SAMPLED
               ? pp_multiselect(call, workers, keys, places, count, found)
               : pp_find_ranks(&finder, keys, places, found));
    find_keys(&finder, keys, places, found);
    for (int j = 0; j < count; j++)
        pp_set_word(args->out, keys->keys.size, j,
                    found[pp_places_below(places, count, pp_wanted_place(args, j))]);
    return PARPRIM_OK;
}

parprim_status pp_nth_elements(pp_call *call, const pp_nth_args *args, pp_select_team team)
{
    const pp_ranked keys = pp_ranked_of(args->order, args->keys, args->n);
    if (args->n > PP_FEW_KEYS && pp_are_in_order(call, &keys)) {
        pp_note_method(call, "in order");
        read_places(args, args->keys);
        return PARPRIM_OK;
    }
    if (args->count > MOST_NARROW_BRACKETS && pp_can_count(&keys))
        return pp_count_nth_elements(call, team.workers, args);
    return sorting_pays(args) ? read_sorted_copy(call, args, team)
                              : search(call, args, &keys, team.workers);
}

parprim_status pp_serial_nth_elements(pp_call *call, const pp_nth_args *args)
{
    return pp_nth_elements(call, args, pp_team_of_one());
}
