/* Finds keys that are already in order. If they belong elsewhere, the same read moves them. */
#include <stdatomic.h>

#include "backend_serial/common/output.h"
#include "backend_serial/common/slots.h"
#include "backend_serial/sort/sort.h"

/* Keys that are out of order nearly always show it among so many at either end. */
enum { END_KEYS = 64 };

typedef struct order_check {
    const pp_sorter *sorter;
    const pp_range *range;
    int64_t checked; /* the keys at the start that are known to rise */
    atomic_bool has_descent;
} order_check;

/* Whether keys begin to end - 1 are in order, and the one after them. */
static bool rises(const order_check *c, int64_t begin, int64_t end)
{
    const pp_sorter *sorter = c->sorter;
    return sorter->classify->in_order(sorter->leaf.flip,
                                      c->range->at.keys + begin * sorter->key_size,
                                      pp_min(end + 1, c->range->n) - begin);
}

/* Returns where it stopped: at `end`, or at a block that is out of order. */
PP_NOINLINE int64_t move_in_order(const order_check *c, int64_t begin, int64_t end)
{
    const pp_range *range = c->range;
    const size_t key_size = c->sorter->key_size, value_size = c->sorter->leaf.value_size;
    const int64_t step = pp_max(PP_BLOCK_BYTES / pp_max((int64_t)key_size, (int64_t)value_size), 1);
    pp_output keys, values;
    pp_open_part(&keys, range->home.keys, key_size, pp_kept(range), begin);
    pp_open_part(&values, range->home.values, value_size, pp_kept(range), begin);
    /* Keys at home stay there. */
    keys.nontemporal &= range->at.keys != range->home.keys;
    for (int64_t n; begin < end && rises(c, begin, begin + (n = pp_min(step, end - begin)));
         begin += n) {
        pp_range block = pp_range_part(c->sorter, range, begin, begin + n);
        block.home = (pp_items){pp_next_block(&keys), pp_next_block(&values)};
        pp_prefetch_ahead(block.home.keys, n * key_size);
        pp_prefetch_ahead(block.home.values, n * value_size);
        pp_send_home(&block, key_size, value_size);
        pp_write_block(&keys, n * key_size);
        pp_write_block(&values, n * value_size);
    }
    pp_close_output(&keys);
    pp_close_output(&values);
    return begin;
}

static void check_part(void *argument, pp_part part)
{
    order_check *c = argument;
    const int64_t moved = pp_is_home(c->range) ? 0 : pp_min(pp_kept(c->range), part.end);
    const int64_t middle = pp_max(pp_max(moved, c->checked), part.begin);
    if (c->has_descent || (middle < part.end && !rises(c, middle, part.end)) ||
        (part.begin < moved && move_in_order(c, part.begin, moved) < moved))
        c->has_descent = true;
}

bool pp_finish_in_order(const pp_sorter *sorter, const pp_range *range, bool on_all_threads)
{
    const pp_call *call = sorter->leaf.call;
    const int64_t n = range->n;
    order_check c = {sorter, range, on_all_threads ? PP_SORT_GRAIN : END_KEYS, false};
    if (!rises(&c, 0, c.checked) || !rises(&c, pp_max(n - END_KEYS, 0), n))
        return false;
    if (on_all_threads)
        call->parallel_for(call, n, PP_PASS_GRAIN / (int64_t)sorter->key_size, check_part, &c);
    else
        check_part(&c, (pp_part){.end = n});
    if (!c.has_descent && !range->depth)
        pp_note_method(call, "in order");
    return !c.has_descent;
}

bool pp_all_in_order(const pp_call *call, parprim_type type, uint64_t flip, const void *keys,
                     int64_t n)
{
    const pp_sorter sorter = {.classify = pp_get_classify_kernels(type),
                              .leaf = {call, .flip = flip},
                              .key_size = pp_type_size(type)};
    const pp_range all = {.at.keys = (char *)keys, .home.keys = (char *)keys, .n = n};
    return pp_finish_in_order(&sorter, &all, true);
}
