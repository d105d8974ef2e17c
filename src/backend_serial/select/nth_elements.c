/* parprim_nth_elements on the CPU. A few places among many keys are found by order_statistics.c,
 * and others by counting.c or by the sort of bare keys, which leaves out what no place needs. Where
 * it could leave out little, they are read from a sorted copy. */
#include "backend_serial/select/select.h"

enum {
    LEAST_KEYS_PER_PLACE = 256,
    /* So many fit the stack. Each may also cost a search among the ties of its rank. */
    FEW_PLACES = 1024,
    /* A histogram takes as long as this many brackets. */
    MOST_NARROW_BRACKETS = 2,
};

static bool are_narrow(const pp_ranked *keys)
{
    return keys->keys.size < keys->word_size;
}

/* ---- In sorted keys ---- */

typedef struct sorted_keys {
    const pp_nth_args *args;
    const void *data;
} sorted_keys;

static void read_part(void *argument, pp_part part)
{
    const sorted_keys *sorted = argument;
    const pp_nth_args *args = sorted->args;
    const size_t size = pp_type_size(args->order.key_type);
    pp_write_wanted((pp_wanted){(char *)args->out + part.begin * size, part.end - part.begin,
                                args->places + part.begin, args->base},
                    size, sorted->data);
}

static void read_places(const pp_call *call, const pp_nth_args *args, const void *sorted)
{
    call->parallel_for(call, args->count, PP_SORT_GRAIN, read_part, &(sorted_keys){args, sorted});
}

/* One thread puts the places in order, so they must be few for each thread that has keys. */
static bool sorting_pays(const pp_nth_args *args, const pp_ranked *keys, int threads)
{
    const int64_t sparse = args->n / LEAST_KEYS_PER_PLACE;
    const int64_t most =
        pp_max(pp_min(sparse, FEW_PLACES), are_narrow(keys) ? 0 : sparse / threads);
    return args->count > pp_max(pp_quicksort_pays(args->n) ? most : 0, PP_MOST_BRACKETS);
}

static parprim_status read_sorted_copy(pp_call *call, const pp_nth_args *args,
                                       const pp_executor *executor)
{
    const size_t size = pp_type_size(args->order.key_type);
    void *const copy = call->services->scratch(call, args->n * size, PARPRIM_MEM_HOST);
    if (!copy)
        return PARPRIM_ERR_MEMORY;
    pp_note_method(call, "sorted copy");
    const pp_partial_sort_args all = {args->order, args->keys, args->n, args->n, .out_keys = copy};
    PP_TRY(pp_partial_sort(call, &all, executor));
    read_places(call, args, copy);
    return PARPRIM_OK;
}

/* ---- By a part of a sort ---- */

typedef struct ranking {
    const pp_ranked *keys;
    char *words;
} ranking;

/* A part is whole vectors, so that its ranks never run over into the next. */
static void rank_part(void *argument, pp_part part)
{
    const ranking *r = argument;
    const int64_t begin = part.begin * PP_SELECT_SLACK;
    const pp_ranked own =
        pp_ranked_part(*r->keys, begin, pp_min(part.end * PP_SELECT_SLACK, r->keys->n));
    own.kernels->find_minima(own.keys.flip, own.keys.data, own.n, 1,
                             r->words + begin * own.word_size);
}

/* Narrow keys are replaced by their ranks, which are bare. */
static parprim_status sort_in_part(pp_call *call, int threads, const pp_ranked *keys,
                                   pp_wanted wanted)
{
    const int64_t n = keys->n;
    const size_t size = keys->word_size;
    const size_t each = pp_carved_bytes((n + pp_max(threads, PP_SELECT_SLACK)) * size);
    const size_t arrays = (2 + are_narrow(keys)) * each;
    const bool has_chunks = threads > 1 || pp_samplesort_pays_alone(n, size);
    char *const memory = call->services->scratch(
        call, arrays + (has_chunks ? pp_samplesort_bytes(n, size, threads) : 0), PARPRIM_MEM_HOST);
    if (!memory)
        return PARPRIM_ERR_MEMORY;
    pp_bare_keys bare = {pp_encoding_of(keys->order.key_type, keys->order.descending),
                         size,
                         (char *)keys->keys.data,
                         memory + each,
                         n,
                         wanted,
                         memory};
    if (are_narrow(keys)) {
        bare.encoding = (pp_encoding){0};
        bare.keys = memory + 2 * each;
        call->parallel_for(call, pp_divide_up(n, PP_SELECT_SLACK), PP_SORT_GRAIN / PP_SELECT_SLACK,
                           rank_part, &(ranking){keys, bare.keys});
    }
    if (has_chunks)
        pp_samplesort(call, threads, &bare, memory + arrays);
    else
        pp_quicksort(&(pp_quicksorter){call, bare.encoding, NULL}, &bare);
    return PARPRIM_OK;
}

/* ---- From ranks to keys ---- */

/* Places that have one rank. Which zero or NaN lies at each depends on the positions of them all.
 */
typedef struct tied_places {
    pp_census census;
    pp_wanted wanted;
} tied_places;

static void read_ties(void *argument, pp_part part)
{
    const tied_places *t = argument;
    const pp_ranked *r = t->census.keys;
    for (int64_t j = part.begin; j < part.end; j++) {
        const int64_t position = pp_position_at(&t->census, t->wanted.places[j]);
        pp_set_word(t->wanted.out, r->word_size, j,
                    pp_word_at(r->keys.data, r->keys.size, position));
    }
}

/* Turns each place's rank into its key. */
static void find_keys(const pp_finder *finder, const pp_ranked *keys, pp_wanted found)
{
    const parprim_type type = keys->order.key_type;
    const size_t size = keys->word_size;
    for (int64_t first = 0, end = 0; first < found.count; first = end) {
        const uint64_t rank = pp_word_at(found.out, size, first);
        const uint64_t ascending = rank ^ (keys->order.descending ? pp_greatest_rank(type) : 0);
        const uint64_t key = pp_key_of_rank(type, ascending);
        while (end < found.count && pp_word_at(found.out, size, end) == rank)
            pp_set_word(found.out, size, end++, key);
        if (pp_rank_tells_key(type, ascending) || (!key && finder->lacks_negative_zero))
            continue;
        tied_places t = {
            .wanted = {found.out + first * size, end - first, found.places + first, 0}};
        pp_take_census(finder->call, &t.census, keys, rank);
        if (key || t.census.has_negative_zero)
            finder->call->parallel_for(finder->call, end - first,
                                       pp_divide_up(PP_PASS_GRAIN, t.census.slice_length),
                                       read_ties, &t);
    }
}

/* On one thread, the quicksort counts a few values as soon as one bracket is done, and selects
 * among any sooner than four are. */
static bool brackets_pay(const pp_call *call, const pp_ranked *keys, int64_t count, int threads)
{
    enum { SAMPLE = 64, FEW_VALUES = 8, VALUES_PER_BRACKET = 27 };
    if (count > PP_MOST_BRACKETS || keys->n < PP_LEAST_SAMPLED)
        return false;
    /* In a short array, their read has fewer threads than a part of a sort. */
    if (threads > 1)
        return count <= PP_MOST_BRACKETS / 2 || keys->n >= INT64_C(4) * PP_LEAST_SAMPLED;
    if (are_narrow(keys) || !pp_quicksort_pays(keys->n))
        return true;
    uint64_t drawn[SAMPLE], sample[SAMPLE];
    pp_draw_sample(keys->keys.data, keys->keys.size, keys->n, (char *)drawn, SAMPLE);
    for (int i = 0; i < SAMPLE; i++)
        sample[i] = pp_word_at(drawn, keys->keys.size, i);
    pp_sort_sample(call, sample, SAMPLE);
    int values = 1;
    for (int i = 1; i < SAMPLE; i++)
        values += sample[i] != sample[i - 1];
    return values > FEW_VALUES + VALUES_PER_BRACKET * (count - 1);
}

PP_NOINLINE parprim_status search(pp_call *call, const pp_nth_args *args, const pp_ranked *keys,
                                  int threads)
{
    const int64_t count = args->count;
    int64_t stack[2 * FEW_PLACES];
    int64_t *const places =
        count <= FEW_PLACES
            ? stack
            : call->services->scratch(call, 2 * count * sizeof *places, PARPRIM_MEM_HOST);
    if (!places)
        return PARPRIM_ERR_MEMORY;
    for (int64_t j = 0; j < count; j++)
        places[j] = pp_wanted_place(args, j);
    pp_sort_sample(call, (uint64_t *)places, count);

    const pp_wanted found = {(char *)(places + count), count, places, 0};
    const bool has_brackets = brackets_pay(call, keys, count, threads);
    pp_finder finder = {.call = call, .longest = args->n};
    PP_TRY(has_brackets ? pp_find_ranks(&finder, keys, found)
                        : sort_in_part(call, threads, keys, found));
    if (has_brackets || are_narrow(keys))
        find_keys(&finder, keys, found);
    for (int64_t j = 0; j < count; j++) {
        const int64_t place = pp_wanted_place(args, j);
        const int64_t at = places[j] == place ? j : pp_places_below(places, count, place);
        pp_set_word(args->out, keys->keys.size, j, pp_word_at(found.out, keys->word_size, at));
    }
    return PARPRIM_OK;
}

parprim_status pp_nth_elements(pp_call *call, const pp_nth_args *args, const pp_executor *executor)
{
    if (pp_nth_elements_at_once(call, args))
        return PARPRIM_OK;
    const pp_ranked keys = pp_ranked_of(args->order, args->keys, args->n);
    if (pp_are_in_order(call, &keys)) {
        read_places(call, args, args->keys);
        return PARPRIM_OK;
    }
    if (args->count > PP_MOST_BRACKETS && !are_narrow(&keys) && pp_quicksort_pays(args->n) &&
        pp_has_sparse_rising_places(args))
        return sort_in_part(call, executor->threads, &keys, pp_wanted_of(args));
    if (sorting_pays(args, &keys, executor->threads))
        return read_sorted_copy(call, args, executor);
    /* A histogram of bytes takes no longer than one bracket. Any histogram needs a table for a
     * quarter of the threads to beat a part of a sort. */
    if ((args->count > MOST_NARROW_BRACKETS || keys.keys.size == 1) &&
        pp_can_count(&keys, (executor->threads + 3) / 4))
        return pp_count_nth_elements(call, executor->threads, args);
    return search(call, args, &keys, executor->threads);
}

parprim_status pp_serial_nth_elements(pp_call *call, const pp_nth_args *args)
{
    return pp_nth_elements(call, args, &(pp_executor){.threads = 1});
}
