/* The descriptors of the selections. A case's n_other is its k, or its number of ranks. */
#include <math.h>
#include <stdlib.h>

#include "support/operation.h"
#include "support/oracle/oracle.h"

/* clang-format off */
#define KEYS {INPUT, "keys", READ, OF_TYPE}
#define FIRST_KEYS(length)                                                                         \
    {OUTPUT, "out_keys", WRITTEN | MAY_BE_NULL, OF_TYPE, length},                                  \
    {SECOND_OUTPUT, "index", WRITTEN | MAY_BE_NULL, OF_INDEX_TYPE, length}
/* clang-format on */

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Half of the cases want only a few keys, and the rest any number up to `most`. */
static void draw_count(test_case *c, uint64_t *random, int64_t few, int64_t most)
{
    const int64_t limit = least(random_below(random, 2) ? few : most, c->n);
    c->n_other = limit ? (int64_t)pow((double)limit + 1, random_fraction(random)) : NO_ITEMS;
    if (!random_below(random, 4) && !is_half(c->type))
        c->data = FROM_RECIPE;
}

/* ---- The partial sorts ---- */

static void draw_partial_sort(test_case *c, uint64_t *random)
{
    draw_count(c, random, 600, c->n);
}

/* Tests change n and the segments of a drawn case, so k follows them: it stays within n, and keeps
 * the outputs of many segments small. */
static int64_t k_of(const test_case *c)
{
    if (!is_segmented(c->call))
        return c->n > 0 ? least(c->n_other, c->n) : c->n_other;
    const int64_t room = 4 * least(c->n, INT32_MAX) + 4096;
    return c->n_segments > 0 ? least(c->n_other, room / c->n_segments + 1) : c->n_other;
}

static int64_t k_for_each_segment(const test_case *c)
{
    return c->n_segments * k_of(c);
}

static void *unless_omitted(const test_case *c, by_role a, array_role role)
{
    return c->omitted == role ? NULL : a[role];
}

static parprim_status expect_first(const test_case *c, by_role in, by_role out)
{
    const int64_t whole[] = {0, c->n}, *offsets = c->offsets ? c->offsets : whole, k = k_of(c);
    if (!c->offsets && k > c->n)
        return PARPRIM_ERR_ARGUMENT;
    int64_t *order = oracle_order(c, in[INPUT]);
    for (int64_t s = 0; s < (c->offsets ? c->n_segments : 1); s++) {
        for (int64_t i = 0; i < least(k, offsets[s + 1] - offsets[s]); i++) {
            const int64_t position = order[offsets[s] + i];
            if (c->omitted != OUTPUT)
                store(c->type, out[OUTPUT], s * k + i, load(c->type, in[INPUT], position));
            if (c->omitted != SECOND_OUTPUT)
                store_index(c, out[SECOND_OUTPUT], s * k + i, position);
        }
    }
    free(order);
    return PARPRIM_OK;
}

static parprim_status call_partial_sort(const parprim_policy *p, const test_case *c, by_role a)
{
    return parprim_partial_sort_raw(p, c->type, a[INPUT], c->n, k_of(c),
                                    unless_omitted(c, a, OUTPUT), c->index_type,
                                    unless_omitted(c, a, SECOND_OUTPUT), c->flags);
}

const operation partial_sort_operation = {
    SELECT,
    call_partial_sort,
    expect_first,
    {KEYS, FIRST_KEYS(k_of)},
    .flags = PARPRIM_DESCENDING | PARPRIM_ONE_BASED,
    .traits = TAKES_HALVES,
    .draw = draw_partial_sort,
};

static parprim_status call_segmented(const parprim_policy *p, const test_case *c, by_role a)
{
    return parprim_segmented_partial_sort_raw(
        p, c->type, a[INPUT], c->n, c->offset_type, a[OFFSETS], c->n_segments, k_of(c),
        unless_omitted(c, a, OUTPUT), c->index_type, unless_omitted(c, a, SECOND_OUTPUT), c->flags);
}

const operation segmented_partial_sort_operation = {
    SELECT,
    call_segmented,
    expect_first,
    {KEYS, OFFSETS_OPERAND, FIRST_KEYS(k_for_each_segment)},
    .flags = PARPRIM_DESCENDING | PARPRIM_ONE_BASED,
    .traits = TAKES_HALVES,
    .draw = draw_partial_sort,
};

/* ---- nth_elements ---- */

static void draw_nth(test_case *c, uint64_t *random)
{
    draw_count(c, random, 6, 1500);
}

static int compare_ranks(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* A graph keeps its ranks, so they do not depend on the seed. Many are at an end or the middle. An
 * even number of them are in order, as quantiles are. */
static void generate_ranks(const test_case *c, by_role a)
{
    uint64_t random = (uint64_t)(c->n + c->n_other * c->type);
    for (int64_t j = 0; j < c->n_other; j++) {
        const int64_t anywhere = c->n ? random_below(&random, c->n) : 0;
        const int64_t ranks[] = {0, c->n - 1, c->n / 2, anywhere, anywhere, anywhere};
        store(PARPRIM_I64, a[VALUES], j, (uint64_t)(PICK(&random, ranks) + base_of(c)));
    }
    if (c->n_other > 0 && c->n_other % 2 == 0)
        qsort(a[VALUES], (size_t)c->n_other, sizeof(int64_t), compare_ranks);
}

static parprim_status expect_nth(const test_case *c, by_role in, by_role out)
{
    for (int64_t j = 0; j < c->n_other; j++)
        if ((uint64_t)index_at(c, PARPRIM_I64, in[VALUES], j) >= (uint64_t)c->n)
            return PARPRIM_ERR_ARGUMENT;
    int64_t *order = oracle_order(c, in[INPUT]);
    for (int64_t j = 0; j < c->n_other; j++)
        store(c->type, out[OUTPUT], j,
              load(c->type, in[INPUT], order[index_at(c, PARPRIM_I64, in[VALUES], j)]));
    free(order);
    return PARPRIM_OK;
}

static parprim_status call_nth(const parprim_policy *p, const test_case *c, by_role a)
{
    return parprim_nth_elements_raw(p, c->type, a[INPUT], c->n, a[VALUES], c->n_other, a[OUTPUT],
                                    c->flags);
}

const operation nth_elements_operation = {
    SELECT,
    call_nth,
    expect_nth,
    {KEYS,
     {VALUES, "ranks", READ | HOST_ONLY, OF_INT64, n_other, generate_ranks},
     {OUTPUT, "out", WRITTEN, OF_TYPE, n_other}},
    .flags = PARPRIM_DESCENDING | PARPRIM_ONE_BASED,
    .traits = TAKES_HALVES,
    .draw = draw_nth,
};
