/* Finds a few candidates for the first k of n keys, on one thread and with no sample.
 *
 * This is the delegate-centric top-k of Gaihre and others (2021). One read finds the least rank of
 * each group of about sqrt(n / k) keys. The k-th least of those bounds the first k keys, and fewer
 * than k groups have a key below it. So whatever the input, the candidates and the groups each
 * number a few times sqrt(n k). A second round, with groups of one, leaves under 2 k. */
#include "backend_serial/common/word.h"
#include "backend_serial/select/select.h"

/* n / k is below four times its square, so there are fewer than 4 k depth groups. */
static int64_t depth_for(int64_t n, int64_t k)
{
    return INT64_C(1) << pp_floor_log2(n / k) / 2;
}

void pp_carve_candidates(pp_candidates *c, pp_carver *carver, const pp_ranked *keys,
                         int64_t longest, int64_t k)
{
    const int64_t depth = depth_for(longest, k), found = pp_min(longest, k * (depth + 1));
    const int64_t groups = pp_min(longest, 4 * k * depth) + PP_SELECT_SLACK;
    c->keys = pp_carve(carver, found * keys->keys.size);
    c->positions = pp_carve(carver, found * sizeof *c->positions);
    c->picks = pp_carve(carver, 2 * k * sizeof *c->picks);
    c->minima = pp_carve(carver, groups * keys->word_size);
    c->spare = pp_carve(carver, groups * keys->word_size);
}

static int64_t list_positions(const pp_call *call, const pp_candidates *c, const pp_ranked *r,
                              int64_t depth, int64_t k, int64_t *positions)
{
    const pp_keys *keys = &r->keys;
    const int64_t groups = r->kernels->find_minima(keys->flip, keys->data, r->n, depth, c->minima);
    _Alignas(uint64_t) char bound[sizeof(uint64_t)];
    pp_select_words(call, c->minima, r->word_size, groups,
                    (pp_wanted){bound, 1, &(int64_t){k - 1}, 0}, c->spare);
    return r->kernels->list_candidates(keys->flip, keys->data, r->n, depth, c->minima,
                                       pp_word_at(bound, r->word_size, 0), k, positions);
}

/* Positions rise, so it works in place. */
static void gather(void *to, const void *from, size_t size, const int64_t *positions, int64_t n)
{
    for (int64_t i = 0; i < n; i++)
        pp_set_word(to, size, i, pp_word_at(from, size, positions[i]));
}

void pp_find_candidates(const pp_call *call, pp_candidates *c, const pp_ranked *keys, int64_t k)
{
    const size_t size = keys->keys.size;
    pp_note_method(call, "group minima");
    c->count = list_positions(call, c, keys, depth_for(keys->n, k), k, c->positions);
    gather(c->keys, keys->keys.data, size, c->positions, c->count);
    if (c->count <= pp_most_candidates(k))
        return;

    pp_note_method(call, "second round");
    const pp_ranked found = pp_ranked_of(keys->order, c->keys, c->count);
    c->count = list_positions(call, c, &found, 1, k, c->picks);
    gather(c->keys, c->keys, size, c->picks, c->count);
    gather(c->positions, c->positions, sizeof *c->positions, c->picks, c->count);
}
