/* Selections from flat arrays that are short enough for the stack. A plan would take longer than
 * they do, so these set up only what they need. */
#include "backend_serial/select/partial_sort.h"

/* With the room to sort it, a copy of this size stays within a sort's use of the stack. */
enum { COPIED_BYTES = 8 << 10 };

/* They take room for as many, twice. */
static bool suit_quicksort(pp_sort_order order, int64_t n)
{
    return pp_are_bare(order.key_type, 0) && n > PP_TINY_ITEMS &&
           n * pp_type_size(order.key_type) <= PP_SMALL_SCRATCH / 2;
}

PP_NOINLINE void select_bare(const pp_call *call, const pp_sort_order *order, const void *keys,
                             int64_t n, const pp_wanted *wanted)
{
    _Alignas(PP_CACHE_LINE) char room[PP_SMALL_SCRATCH];
    const size_t size = pp_type_size(order->key_type);
    pp_quicksorter q = {call, pp_encoding_of(order->key_type, order->descending), NULL};
    pp_get_partial(size)->select_keys(&q, keys, n, wanted, room, room + pp_carved_bytes(n * size));
}

/* Keys that are not wanted go to `unwanted`. */
PP_INLINE pp_range range_of(const pp_partial_sort_args *args, char *unwanted)
{
    char *const keys = args->out_keys ? args->out_keys : unwanted;
    char *const values = args->index.size ? args->index.data : keys;
    return (pp_range){.at = {(char *)args->keys, values},
                      .spare = {unwanted, NULL},
                      .home = {keys, values},
                      .n = args->n,
                      .dropped = args->n - args->k,
                      .place = 0,
                      .depth = 0,
                      .is_numbered = args->index.size != 0,
                      .first_index = args->index.base};
}

static bool are_short_and_in_order(pp_sort_order order, const void *keys, int64_t n)
{
    const uint64_t flip = pp_kernel_flip(order.key_type, order.descending);
    return n < PP_LEAST_SORTED_TOGETHER &&
           pp_get_classify_kernels(order.key_type)->in_order(flip, keys, n);
}

/* Returns false if the items do not fit. */
PP_NOINLINE bool sort_as_leaf(const pp_call *call, const pp_partial_sort_args *args, uint64_t flip)
{
    _Alignas(PP_BUFFER_BYTES) char stack[PP_SMALL_SCRATCH];
    const parprim_type type = args->order.key_type;
    const size_t room = pp_carved_bytes(args->n * pp_type_size(type));
    if (args->n > PP_MIN_LEAF_ITEMS || room + 2 * pp_word_bytes(args->n) > sizeof stack)
        return false;
    const pp_leaf_sorter sorter = {call, flip, (size_t)args->index.size, (uint32_t *)(stack + room),
                                   .word_bytes = (int64_t)(sizeof stack - room)};
    const pp_range range = range_of(args, stack);
    return pp_get_sort_leaf(type)(&sorter, &range);
}

PP_NOINLINE bool select_items(const pp_call *call, const pp_partial_sort_args *args)
{
    const parprim_type type = args->order.key_type;
    const uint64_t flip = pp_kernel_flip(type, args->order.descending);
    const int64_t n = args->n;
    const bool is_bare = pp_are_bare(type, (size_t)args->index.size);
    if (n <= pp_longest_few(is_bare, args)) {
        pp_get_select_kernels(type)->write_few(flip, args, 0, 0, args->keys, NULL, (int)n);
        return true;
    }
    if (!is_bare &&
        n <= pp_max(pp_longest_sorted_whole(false, args, args->k), PP_SEARCH_KEYS + 2 * args->k) &&
        sort_as_leaf(call, args, flip))
        return true;
    if (!are_short_and_in_order(args->order, args->keys, n))
        return false;
    const pp_range range = range_of(args, (char *)args->keys);
    pp_send_home(&range, pp_type_size(type), (size_t)args->index.size);
    return true;
}

bool pp_partial_sort_at_once(const pp_call *call, const pp_partial_sort_args *args)
{
    if (args->index.size || !suit_quicksort(args->order, args->n))
        return select_items(call, args);
    select_bare(call, &args->order, args->keys, args->n,
                &(pp_wanted){args->out_keys, args->k, NULL, 0});
    return true;
}

PP_NOINLINE bool read_sorted_copy(const pp_call *call, const pp_nth_args *args)
{
    _Alignas(PP_CACHE_LINE) char copy[COPIED_BYTES];
    const int64_t n = args->n;
    const size_t size = pp_type_size(args->order.key_type);
    /* Longer arrays of narrow keys have a quicker search for one place. */
    if (n * size > sizeof copy || (n > PP_SEARCH_KEYS && args->count == 1))
        return false;
    const pp_partial_sort_args all = {args->order, args->keys, n, n, .out_keys = copy};
    if (!pp_partial_sort_at_once(call, &all))
        return false;
    pp_write_wanted(pp_wanted_of(args), size, copy);
    return true;
}

static bool read_in_place(const pp_call *call, const pp_nth_args *args)
{
    if (!are_short_and_in_order(args->order, args->keys, args->n))
        return false;
    pp_note_method(call, "in order");
    pp_write_wanted(pp_wanted_of(args), pp_type_size(args->order.key_type), args->keys);
    return true;
}

bool pp_nth_elements_at_once(const pp_call *call, const pp_nth_args *args)
{
    if (!suit_quicksort(args->order, args->n) || !pp_has_sparse_rising_places(args))
        return read_sorted_copy(call, args) || read_in_place(call, args);
    const pp_wanted wanted = pp_wanted_of(args);
    select_bare(call, &args->order, args->keys, args->n, &wanted);
    return true;
}
