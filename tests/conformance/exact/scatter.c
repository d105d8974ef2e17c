/* scatter_reduce: every operator, pattern of indices and method. */
#include <stdlib.h>

#include "hard_sums.h"
#include "support/ledger.h"
#include "support/methods.h"

TestSuite(scatter_reduce, .timeout = TEST_TIMEOUT);
TestSuite(scatter_reduce_methods, .init = watch_cpu_methods, .timeout = TEST_TIMEOUT);

static const distribution patterns[] = {UNIFORM, SORTED, ALL_EQUAL, ZIPF, SPECIALS};

static test_case scatter_case(parprim_op op, parprim_type type, int64_t n, int64_t n_out)
{
    test_case c = any_case(CALL_scatter_reduce, type, n);
    c.op = op;
    c.n_other = n_out;
    return c;
}

Test(scatter_reduce, every_operator_and_type_into_few_and_many_outputs)
{
    int turn = 0;
    for (parprim_op op = PARPRIM_SUM; op <= PARPRIM_EXACT_SUM; op++) {
        EACH_TYPE (type) {
            const bool is_taken =
                is_valid_fold(op, type, type) && !(is_float(type) && op == PARPRIM_PRODUCT);
            for (int i = 0; is_taken && i < by_size(2, 4, 8); i++, turn++) {
                const int64_t n = i < 2 ? 1500 : 33000 + any_size(by_size(0, 20000, 300000));
                test_case c =
                    scatter_case(op, type, n, i % 2 ? n / 2 + any_size(2 * n) : any_size(n / 8));
                c.data = turn % 3 ? TELLING : patterns[turn / 3 % COUNT(patterns)];
                check(c);
            }
        }
    }
}

/* Each of `groups` outputs, `spacing` apart, gets items that cancel, and they come interleaved. */
static const trial *check_cancelling(test_case c, int64_t groups, int64_t spacing, int64_t span)
{
    const int64_t length = c.n / groups;
    uint64_t random = c.seed;
    plant *plants = calloc((size_t)(2 * c.n + groups), sizeof *plants), *next = plants;
    double *items = calloc((size_t)length + 1, sizeof *items);
    for (int64_t g = 0; g < groups; g++) {
        fill_cancelling(c.type, items, length + 1, any_binades(c.type, span, &random), &random);
        *next++ = (plant){OUTPUT, g * spacing, load(c.type, items, 0)};
        for (int64_t i = 0; i < length; i++) {
            *next++ = (plant){VALUES, i * groups + g, load(c.type, items, i + 1)};
            *next++ = (plant){INPUT, i * groups + g, (uint64_t)(g * spacing + base_of(&c))};
        }
    }
    c.n = length * groups;
    c.n_other = groups * spacing;
    c.in_place = c.one_input = false;
    c.plants = plants;
    c.n_plants = (int)(next - plants);
    const trial *t = check(c);
    free(items);
    free(plants);
    return t;
}

Test(scatter_reduce, sums_that_cancel_with_their_outputs)
{
    static const int64_t spans[] = {1, 54, 110, 2046, 30};
    for (int turn = 0; turn < by_size(10, 60, 100); turn++) {
        const test_case c =
            scatter_case(PARPRIM_SUM, turn % 3 ? PARPRIM_F64 : PARPRIM_F32,
                         turn % 7 ? any_size(by_size(5000, 40000, 400000)) : 140000, 0);
        const int64_t groups = turn % 7 ? any_size(c.n) : 2;
        check_cancelling(c, groups, turn % 2 ? 1 : any_size(4 * c.n / groups),
                         spans[turn % COUNT(spans)]);
    }
}

/* A CPU's table has eight, four, two or one copies of each cell, or is large. Some runs are
 * outside, and of those some only by the upper half of a wide index. */
Test(scatter_reduce, runs_of_any_length_in_tables_of_any_size)
{
    enum { N = 70000 };
    static const int64_t outputs[] = {3, 500, 1000, 2000, 66000}, longest[] = {3, 40, 1500};
    static const parprim_type types[] = {PARPRIM_F64, PARPRIM_F32, PARPRIM_U32, PARPRIM_I64};
    static plant plants[N];
    for (int turn = 0; turn < COUNT(outputs) * COUNT(types) * by_size(1, 3, 3); turn++) {
        test_case c = scatter_case(PARPRIM_SUM, types[turn % COUNT(types)], N,
                                   outputs[turn % COUNT(outputs)]);
        for (int64_t i = 0; i < N;) {
            const uint64_t bin = (uint64_t)(any_size(c.n_other) + base_of(&c) - 1);
            const uint64_t beyond[] = {0, 0, 0, 0, 0, (uint64_t)c.n_other, UINT64_C(1) << 32};
            const uint64_t index = bin + beyond[i % COUNT(beyond)];
            for (int64_t left = 1 + any_size(longest[turn % COUNT(longest)]); left && i < N;
                 left--, i++)
                plants[i] = (plant){INPUT, i, index};
        }
        c.flags |= PARPRIM_SKIP_OUTSIDE;
        c.in_place = c.one_input = false;
        c.data = turn % 7 < 4 ? NORMAL : TELLING;
        c.plants = plants;
        c.n_plants = N;
        check(c);
    }
}

/* Items move through the outputs in a few streams, with some that lie anywhere or outside. So a CPU
 * clears only some pages of a table, meets narrow blocks, and finds some pages locked. */
Test(scatter_reduce, nearly_ordered_indices_into_many_pages)
{
    enum { N = 150000 };
    static const int64_t outputs[] = {9000, 40000, 140000, 400000, 3000000};
    static const parprim_op ops[] = {PARPRIM_SUM, PARPRIM_SUM, PARPRIM_MIN, PARPRIM_SUM};
    static const parprim_type types[] = {PARPRIM_U32, PARPRIM_F64, PARPRIM_U64, PARPRIM_I16};
    static plant plants[N];
    uint64_t random = test_seed();
    for (int turn = 0; turn < by_size(5, 60, 60); turn++) {
        test_case c = scatter_case(ops[turn % COUNT(ops)], types[turn % COUNT(types)], N,
                                   outputs[turn % COUNT(outputs)]);
        const int64_t streams = 1 + turn % 3 * (turn % 7), used = c.n_other / (1 + turn % 3);
        for (int64_t i = 0; i < N; i++) {
            const int64_t along = (i + i % streams * N) * used / (streams * N);
            const bool is_wild = turn % 3 == 2 && !random_below(&random, 300);
            const int64_t bin = is_wild ? random_below(&random, 2 * c.n_other)
                                        : along + random_below(&random, 1 + turn / 30 * 9);
            plants[i] = (plant){INPUT, i, (uint64_t)(bin + base_of(&c))};
        }
        c.flags |= PARPRIM_SKIP_OUTSIDE;
        c.in_place = c.one_input = false;
        c.threads = 3;
        c.plants = plants;
        c.n_plants = N;
        check(c);
    }
}

/* In each stretch, most items go to a few new outputs, at random or in turn. So a CPU's cells
 * become hot and cool again, there may be more than it follows, and its vectors of floats collide.
 */
Test(scatter_reduce, a_few_outputs_take_most_items_for_a_while)
{
    enum { N = 150000, MOST_FAVOURITES = 6 };
    static const int64_t outputs[] = {1500, 5000, 20000, 40000, 140000};
    static const parprim_op ops[] = {PARPRIM_SUM, PARPRIM_SUM,     PARPRIM_SUM,
                                     PARPRIM_MAX, PARPRIM_PRODUCT, PARPRIM_AND};
    static const parprim_type types[] = {PARPRIM_F64, PARPRIM_U32, PARPRIM_F32,
                                         PARPRIM_F64, PARPRIM_I64, PARPRIM_U8};
    static plant plants[N];
    uint64_t random = test_seed();
    for (int turn = 0; turn < by_size(6, 30, 90); turn++) {
        test_case c = scatter_case(ops[turn % COUNT(ops)], types[turn % COUNT(types)], N - turn,
                                   outputs[turn % COUNT(outputs)]);
        for (int64_t i = 0; i < c.n;) {
            const uint64_t stretch = random_bits(&random);
            const int64_t favourites = 1 + random_below(&random, MOST_FAVOURITES);
            const int64_t strays_in_8 = random_below(&random, 4);
            for (int64_t left = any_size(9000); left && i < c.n; left--, i++) {
                const int64_t which =
                    stretch % 2 ? i % favourites : random_below(&random, favourites);
                const bool is_stray = random_below(&random, 8) < strays_in_8;
                const uint64_t bits = is_stray ? random_bits(&random) : scramble(stretch + which);
                plants[i] = (plant){INPUT, i, bits % (c.n_other * 9 / 8) + base_of(&c)};
            }
        }
        c.flags |= PARPRIM_SKIP_OUTSIDE;
        c.in_place = c.one_input = false;
        c.mapped = turn % 7 == 3;
        c.data = turn % 4 ? TELLING : NORMAL;
        c.threads = 1 + turn % 4 / 3;
        c.plants = plants;
        c.n_plants = (int)c.n;
        check(c);
    }
}

/* An item that changes no number still makes its output's NaN the quiet one. */
Test(scatter_reduce, only_outputs_that_are_named_change)
{
    static const parprim_op ops[] = {PARPRIM_SUM, PARPRIM_MIN, PARPRIM_MAX};
    static const double neutrals[] = {-0.0, INFINITY, -INFINITY};
    static const int index[] = {0, 2, 0, 2, 0, 2, 0, 2};
    const uint64_t odd_nan = 0xfff0000000000123, minus_zero = top_bit(PARPRIM_F64);
    for (int turn = 0; turn < 2 * COUNT(ops); turn++) {
        double items[COUNT(index)];
        uint64_t out[] = {odd_nan, odd_nan, minus_zero, minus_zero};
        for (int i = 0; i < COUNT(items); i++)
            items[i] = neutrals[turn / 2];
        assert_ok(parprim_scatter_reduce_raw(NULL, ops[turn / 2], PARPRIM_F64, items, PARPRIM_I32,
                                             index, turn % 2 ? COUNT(index) : 2, out, 4, 0));
        const uint64_t expected[] = {0x7ff8000000000000, odd_nan, minus_zero, minus_zero};
        cr_expect(!memcmp(out, expected, sizeof out), "turn %d", turn);
    }
}

Test(scatter_reduce, a_bad_index_leaves_a_float_sum_untouched)
{
    for (int turn = 0; turn < 4; turn++) {
        test_case c = scatter_case(PARPRIM_SUM, PARPRIM_F64, 40000, turn % 2 ? 50 : 90000);
        c.flags = turn / 2 ? PARPRIM_SKIP_OUTSIDE : 0;
        c.plants = &(plant){INPUT, 39000, (uint64_t)c.n_other};
        c.n_plants = 1;
        cr_expect_eq(check(c)->expected_status, turn / 2 ? PARPRIM_OK : PARPRIM_ERR_ARGUMENT);
    }
}

Test(scatter_reduce, scratch_follows_the_items_and_not_the_outputs)
{
    static trial t;
    const int64_t n = by_size(20000, 200000, 1000000), outputs[] = {1, n / 64, n / 4, n, 8 * n};
    for (int i = 0; i < COUNT(outputs); i++) {
        ledger l;
        ledger_open(&l);
        trial_generate(&t, (test_case){CALL_scatter_reduce, .type = PARPRIM_F64, .n = n,
                                       .n_other = outputs[i], .data = EXTREMES});
        assert_step(&t, trial_reset(&t));
        assert_ok(trial_call(&t, &(parprim_policy){.threads = 4, .allocator = &l.allocator}));
        cr_expect_leq(l.peak, (size_t)(56 * n + MI), "%s took %zu bytes", t.name, l.peak);
    }
}

Test(scatter_reduce_methods, follow_the_outputs_and_the_doubts)
{
    enum { N = 40000 };
    test_case c = {CALL_scatter_reduce, .type = PARPRIM_F64, .n = N, .n_other = 100,
                   .data = NORMAL};
    check(c);
    expect_method("private tables");
    expect_no_method("unsettled outputs");
    expect_no_method("sorted deposits");
    check_cancelling(c, 50, 1, 2000);
    expect_method("unsettled outputs");
    expect_no_method("sorted deposits");
    check_cancelling(c, N / 10, 1, 2000);
    expect_method("private tables");
    expect_method("sorted deposits");

    c.n_other = N + 1;
    check(c);
    expect_no_method("private tables");
    expect_method("sorted deposits");
    c.type = PARPRIM_I32;
    check_method_of_threads(c, "cached atomics");
    c.op = PARPRIM_SUM;
    check_method_of_threads(c, "locked pages");
}

Test(scatter_reduce_methods, strided_indices_get_swizzled_cells)
{
    enum { ITEMS_PER_OUTPUT = 17, MOST_OUTPUTS = 70001 };
    static const int64_t outputs[] = {20480, 32768, 40000, MOST_OUTPUTS},
                         strides[] = {1024, 1024, 512};
    static const parprim_type types[] = {PARPRIM_U32, PARPRIM_I64, PARPRIM_U16};
    static plant plants[ITEMS_PER_OUTPUT * MOST_OUTPUTS];
    for (int turn = 0; turn < by_size(3, 12, 12); turn++) {
        const int64_t bins = outputs[turn % COUNT(outputs)];
        const int threads = bins < 35000 ? 1 + turn % 2 : 1;
        test_case c = scatter_case(turn % 5 ? PARPRIM_SUM : PARPRIM_MIN, types[turn % COUNT(types)],
                                   ITEMS_PER_OUTPUT * bins * threads, bins);
        /* In every other turn, the last few indices are outside. */
        for (int64_t i = 0; i < c.n; i++) {
            const int64_t index =
                (i * strides[turn % COUNT(strides)] + i / 64) % (bins + turn % 2 * 5);
            plants[i] = (plant){INPUT, i, index + base_of(&c)};
        }
        c.flags |= PARPRIM_SKIP_OUTSIDE;
        c.in_place = c.one_input = false;
        c.threads = threads;
        c.plants = plants;
        c.n_plants = (int)c.n;
        check(c);
        expect_method("swizzled cells");
    }
}
