/* Maps in place of arrays. Each operation's oracle also judges it when its inputs are maps. */
#include "arrays.h"
#include "support/methods.h"

TestSuite(maps, .timeout = TEST_TIMEOUT);
TestSuite(map_methods, .init = watch_methods, .timeout = TEST_TIMEOUT);

/* A GPU compiles a kernel for each type and operator, so one draw of those serves several cases. */
static void check_with_maps(call_kind call)
{
    const int64_t most = by_size(20000, 200000, 1000000) / (has_trait(call, SLOW_ORACLE) ? 4 : 1);
    vary_cases((uint64_t)call);
    for (int64_t draw = 0; takes_maps(call) && draw < by_size(4, 12, 3); draw++) {
        const test_case first = any_case(call, draw ? 0 : PARPRIM_F64, 0);
        for (int i = 0; i < 6; i++) {
            test_case c = any_case(call, first.type, i ? any_size(most) - 1 : most - any_size(KI));
            c.op = first.op, c.out_type = first.out_type, c.index_type = first.index_type;
            c.data = first.data;
            c.mapped = true;
            check(c);
        }
    }
}

#define WITH_MAPS(name)                                                                            \
    Test(maps, name)                                                                               \
    {                                                                                              \
        check_with_maps(CALL_##name);                                                              \
    }

PP_EACH_OPERATION(WITH_MAPS)

Test(map_methods, the_hot_calls_fuse_unless_they_write_a_maps_array)
{
    static const call_kind calls[] = {CALL_reduce,
                                      CALL_dot,
                                      CALL_inclusive_scan,
                                      CALL_exclusive_scan,
                                      CALL_segmented_reduce,
                                      CALL_segmented_inclusive_scan,
                                      CALL_segmented_exclusive_scan,
                                      CALL_count_if,
                                      CALL_copy_if,
                                      CALL_where,
                                      CALL_argmin,
                                      CALL_argmax,
                                      CALL_exact_dot,
                                      CALL_accumulate,
                                      CALL_histogram,
                                      CALL_scatter_reduce,
                                      CALL_reduce_with,
                                      CALL_segmented_inclusive_scan_with};
    for (int i = 0; i < COUNT(calls); i++) {
        check((test_case){calls[i], PARPRIM_SUM, PARPRIM_I32, .n = 5000, .mapped = true});
        expect_method("fused map");
        expect_no_method("stored map");
    }
    check((test_case){CALL_inclusive_scan, PARPRIM_SUM, PARPRIM_I32, .n = 5000, .in_place = true,
                      .mapped = true});
    expect_method("stored map");
}

/* A CPU computes a window of so large a map in pieces, and fetches its array between them. */
Test(maps, a_map_too_large_for_the_caches)
{
    static const call_kind calls[] = {CALL_reduce, CALL_inclusive_scan, CALL_reduce_with};
    for (int i = 0; i < by_size(1, COUNT(calls), COUNT(calls)); i++) {
        test_case c = any_case(calls[i % COUNT(calls)], PARPRIM_I64, 512 * KI + any_size(KI));
        c.in_place = false;
        c.mapped = true;
        check(c);
    }
}

Test(maps, a_bad_index_is_reported_with_its_value)
{
    static const call_kind calls[] = {CALL_histogram, CALL_scatter_reduce};
    for (int i = 0; i < 2 * COUNT(calls); i++) {
        test_case c = {calls[i / 2], PARPRIM_SUM, PARPRIM_I32, .n = 5000, .mapped = true};
        c.n_other = i % 2 ? 10 : 1000000;
        c.plants = &(plant){INPUT, 4321, 7654321};
        c.n_plants = 1;
        cr_expect_eq(check(c)->expected_status, PARPRIM_ERR_ARGUMENT);
        expect_message("4321]", "7654321");
    }
}

/* ---- Maps that compute ---- */

PARPRIM_MAP(int64_t, position, (), return i;)
PARPRIM_MAP(int64_t, scaled, (value(int64_t, factor), in(int64_t, x, n)), return factor * x[i];)
PARPRIM_MAP(int32_t, remainder_by, (value(int, m)), return (int32_t)(i % m);)

Test(maps, need_no_array_and_may_read_each_other)
{
    enum { N = 100001 };
    int64_t sum;
    assert_ok(parprim_reduce(NULL, PARPRIM_SUM, PARPRIM_OF(position, N), N, &sum));
    cr_expect_eq(sum, (int64_t)N * (N - 1) / 2);
    assert_ok(parprim_reduce(NULL, PARPRIM_SUM, PARPRIM_OF(scaled, N, 3, PARPRIM_OF(position, N)),
                             N - 1, &sum));
    cr_expect_eq(sum, 3 * (int64_t)(N - 1) * (N - 2) / 2);
}

PARPRIM_SHARED(
    weights, static inline int64_t weight_of(int64_t k) { return k + 1; })
PARPRIM_MAP(int64_t, weight, (uses(weights)), return weight_of(i);)

Test(maps, of_two_files_may_have_the_same_names)
{
    int64_t sum;
    assert_ok(sum_with_weights(PARPRIM_OF(weight, 4), 4, &sum));
    cr_expect_eq(sum, 1 * 2 + 2 * 3 + 3 * 4);
}

Test(maps, may_be_columns)
{
    const parprim_column columns[] = {
        {PARPRIM_I32, .data = PARPRIM_OF(remainder_by, 7, 3), .first_row = 1},
        {PARPRIM_I64, PARPRIM_DESCENDING, .data = PARPRIM_OF(position, 6)}};
    int32_t index[6];
    assert_ok(parprim_argsort_columns(NULL, columns, 2, 6, index, 0));
    cr_expect_arr_eq(index, ((int32_t[]){5, 2, 3, 0, 4, 1}), sizeof index);
}

/* clang-format off */
PARPRIM_MAP(double, term,
    (value(int64_t, n_x), in(double, a, n), in(int, column, n), in(double, x, n_x)),
    return a[i] * x[column[i]];
)
/* clang-format on */

/* The columns outside the rows are wild, so a backend that computed those terms would fault. */
Test(maps, a_sparse_product_has_the_bits_of_its_stored_terms)
{
    enum { N = 50000, MARGIN = 777, N_X = 1000, ROWS = 3000 };
    static double a[N], x[N_X], terms[N];
    static int column[N], offsets[ROWS + 1] = {MARGIN};
    static test_array arrays[5];
    uint64_t random = test_seed() + 1;
    for (int r = 0; r < ROWS; r++)
        offsets[r + 1] = offsets[r] + (r == 1000 ? 9000 : (int)random_below(&random, 13));
    for (int j = 0; j < N_X; j++)
        x[j] = random_fraction(&random);
    for (int k = 0; k < N; k++) {
        const bool is_in_row = k >= MARGIN && k < offsets[ROWS];
        a[k] = random_fraction(&random) - 0.5;
        column[k] = is_in_row ? (int)random_below(&random, N_X) : INT32_MAX;
        terms[k] = is_in_row ? a[k] * x[column[k]] : 0;
    }

    double *const y = place(&arrays[0], NULL, ROWS, sizeof *y);
    assert_ok(parprim_segmented_reduce(&(parprim_policy){PARPRIM_SERIAL}, PARPRIM_SUM, terms, N,
                                       offsets, ROWS, (double *)arrays[0].expected, 0));
    const double *const map = PARPRIM_OF(term, N, N_X, place(&arrays[1], a, N, sizeof *a),
                                         place(&arrays[2], column, N, sizeof *column),
                                         place(&arrays[3], x, N_X, sizeof *x));
    const int *const rows = place(&arrays[4], offsets, ROWS + 1, sizeof *offsets);
    assert_ok(parprim_segmented_reduce(NULL, PARPRIM_SUM, map, N, rows, ROWS, y, 0));
    expect_array(&arrays[0], "y");
}

static int32_t only_on_the_host(int64_t i)
{
    return (int32_t)i;
}

PARPRIM_MAP(int32_t, stray, (), return only_on_the_host(i);)

/* With this many bins, the counts are cleared before the map is first read. */
Test(maps, one_that_a_gpu_cannot_compile_leaves_a_histogram_as_it_was)
{
    if (!testing_cuda())
        cr_skip_test("a CPU runs what the program's compiler made");
    static test_array counts;
    uint32_t *const bins = place(&counts, NULL, MI, sizeof *bins);
    cr_expect_eq(parprim_histogram(NULL, PARPRIM_OF(stray, 9), 9, bins, MI, PARPRIM_SKIP_OUTSIDE),
                 PARPRIM_ERR_ARGUMENT);
    expect_array(&counts, "counts");
}
