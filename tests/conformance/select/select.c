/* The selections on every type and distribution, with any k and either output alone. */
#include <stdlib.h>

#include "support/check.h"

TestSuite(select, .timeout = TEST_TIMEOUT);

static call_kind next_selection(void)
{
    static const call_kind calls[] = {CALL_partial_sort, CALL_segmented_partial_sort,
                                      CALL_nth_elements};
    static int turn;
    return calls[turn++ % COUNT(calls)];
}

static void check_with_k(test_case c, int64_t k)
{
    static const array_role omitted[] = {0, 0, OUTPUT, SECOND_OUTPUT};
    c.n_other = k ? k : NO_ITEMS;
    c.omitted = omitted[c.seed / 2 % COUNT(omitted)];
    check(c);
}

Test(select, known_answers)
{
    static const float keys[] = {2, NAN, -0.0F, 2, 0, 7, -1};
    static const int32_t offsets[] = {0, 1, 1, 7};
    float first[6] = {9, 9, 9, 9, 9, 9};
    int32_t index[6] = {9, 9, 9, 9, 9, 9};
    assert_ok(parprim_segmented_partial_sort(NULL, keys, 7, offsets, 3, 2, first, index, 0));
    cr_expect_arr_eq(first, ((float[]){2, 9, 9, 9, -1, -0.0F}), sizeof first);
    cr_expect_arr_eq(index, ((int32_t[]){0, 9, 9, 9, 6, 2}), sizeof index);

    assert_ok(parprim_partial_sort(NULL, keys, 7, 3, NULL, index, PARPRIM_DESCENDING));
    cr_expect_arr_eq(index, ((int32_t[]){1, 5, 0}), 3 * sizeof *index);

    static const int64_t ranks[] = {6, 3, 2};
    assert_ok(parprim_nth_elements(NULL, keys, 7, ranks, 3, first, PARPRIM_ONE_BASED));
    cr_expect_arr_eq(first, ((float[]){7, 0, -0.0F}), 3 * sizeof *first);
}

Test(select, every_type_and_distribution)
{
    EACH_KEY_TYPE (type) {
        for (distribution data = 0; data < KEY_DISTRIBUTIONS; data++) {
            const bool has_ties = is_float(type) && data >= SPECIALS;
            for (int i = 0; i < by_size(has_ties ? 3 : 1, 3, 6); i++) {
                test_case c =
                    any_case(next_selection(), type, 300 + any_size(by_size(9000, 60000, 200000)));
                c.data = data;
                check_with_k(c, c.n_other);
            }
        }
    }
}

Test(select, every_k)
{
    for (int64_t k = 0; k <= 600; k += k < 3 ? 1 : by_size(37, 1, 1)) {
        check_with_k(any_case(CALL_partial_sort, 0, k % 2 ? 600 : k + any_size(20000)), k);
        test_case c = any_case(CALL_segmented_partial_sort, 0, 5000);
        c.length = any_size(1500);
        check_with_k(c, k);
    }
}

/* The CPU takes these on its stack, and the GPU by an enumeration, each up to some limits. */
Test(select, short_arrays)
{
    static const int64_t limits[] = {256, 512, 1024, 2048, 4096, 4224, 8192, 16384};
    for (int i = 0; i < by_size(40, 400, 1200); i++) {
        const int64_t n = i % 2 ? 1 + i / 2 % 70 : limits[i / 2 % COUNT(limits)] + i / 16 % 3 - 1;
        test_case c = any_case(i / 2 % 3 ? CALL_partial_sort : CALL_nth_elements, 0, n);
        c.threads = 0;
        check_with_k(c, 1 + any_size(i % 5 ? n / 20 : n - 1));
    }
}

/* On a GPU they take one launch or several, or are uploaded. */
Test(select, any_number_of_ranks)
{
    static const int64_t counts[] = {7, 128, 129, 256, 257, 1000, 1001, 2000, 2001, 9000, 300000};
    for (int i = 0; i < by_size(COUNT(counts) - 1, 2 * COUNT(counts), 4 * COUNT(counts)); i++) {
        const int64_t n = i % 2 ? 3000 : by_size(70000, 300000, 300000);
        check_with_k(any_case(CALL_nth_elements, 0, n), counts[i % COUNT(counts)]);
    }
}

Test(select, k_around_each_power_of_two_and_n)
{
    const int64_t n = by_size(40000, 300000, 1200000);
    for (int64_t k = 2; k < n; k *= by_size(4, 2, 2))
        for (int64_t step = small_run() ? 1 : 0; step <= 1; step++)
            check_with_k(any_case(CALL_partial_sort, 0, n), k + step);
    for (int i = 0; i < by_size(3, 8, 8); i++) {
        const int64_t length = i % 2 ? any_size(9000) : n;
        check_with_k(any_case(CALL_partial_sort, 0, length), length - i / 2 % 2);
    }
}

/* Sorted either way, all equal, ties across the k-th place, and a period that meets every stride.
 */
static void check_hard_orders(call_kind call, int64_t n, int64_t length, int64_t k)
{
    static const distribution orders[] = {SORTED, REVERSED, ALL_EQUAL, FEW_DISTINCT, SPECIALS};
    static uint64_t period[32];
    for (int i = 0; i <= COUNT(orders); i++) {
        test_case c = any_case(call, i % 2 ? PARPRIM_U64 : PARPRIM_F32, n);
        c.shape = EQUAL_LENGTHS;
        c.length = length;
        c.data = i < COUNT(orders) ? orders[i] : UNIFORM;
        for (int p = 0; i == COUNT(orders) && p < COUNT(period); p++) {
            period[p] = (uint64_t)p;
            c.pattern = period;
            c.pattern_length = COUNT(period);
        }
        check_with_k(c, k);
    }
}

Test(select, hard_orders_in_rows)
{
    check_hard_orders(CALL_segmented_partial_sort, by_size(20000, 200000, 200000), 128, 8);
    check_hard_orders(CALL_segmented_partial_sort, by_size(20000, 200000, 900000), 4096, 32);
    check_hard_orders(CALL_segmented_partial_sort, by_size(140000, 600000, 900000), 131072, 50);
}

Test(select, hard_orders_in_one_array)
{
    const int64_t n = by_size(150000, 600000, 4500000);
    check_hard_orders(CALL_partial_sort, n, 0, 32);
    check_hard_orders(CALL_partial_sort, n, 0, 1024);
    check_hard_orders(CALL_partial_sort, n, 0, n / 16);
    check_hard_orders(CALL_nth_elements, n, 0, 3);
}

/* The sort drops the buckets past the k-th key at each of its levels, and cuts the one that holds
 * it, whether that bucket's keys are equal or not. */
Test(select, hard_orders_with_a_large_k)
{
    const int64_t length = by_size(40000, 560000, 560000);
    check_hard_orders(CALL_partial_sort, length, 0, length - length / 3);
    check_hard_orders(CALL_segmented_partial_sort, 2 * length + 70, length, length / 3);
}

/* A segment that is too short to select from goes to whichever sort serves its length. */
Test(select, whole_segments_of_every_size_class)
{
    EACH_KEY_TYPE (type) {
        for (int i = 0; i < by_size(type % 4 == 1, 1, 3); i++) {
            test_case c = any_case(CALL_segmented_partial_sort, type, ALL_SIZE_CLASSES);
            c.shape = SIZE_CLASSES;
            c.data = is_float(type) ? SPECIALS : c.data;
            c.n_other = 5000;
            check(c);
        }
    }
}

Test(select, long_segments_among_short_and_empty_ones)
{
    static const int64_t ks[] = {1, 20, 500, 3000, 200000};
    const int64_t unit = by_size(50000, 150000, 150000);
    const int64_t offsets[] = {0,        0,        3 * unit,    3 * unit, 3 * unit + 7,
                               4 * unit, 8 * unit, 8 * unit + 1};
    for (int i = 0; i < by_size(1, 2, 4) * COUNT(ks); i++) {
        test_case c = any_case(CALL_segmented_partial_sort, 0, 8 * unit + 3);
        c.offsets = offsets + i % 4;
        c.n_segments = COUNT(offsets) - 1 - i % 4;
        check_with_k(c, ks[i % COUNT(ks)]);
    }
}

Test(select, every_rank_of_zeros_and_nans)
{
    enum { N = 700 };
    for (parprim_type type = PARPRIM_F32; type <= PARPRIM_BF16; type++) {
        test_case c = any_case(CALL_nth_elements, type, N);
        c.data = SPECIALS;
        c.n_other = 1;
        for (int64_t rank = 0; rank < N; rank += by_size(13, 1, 3)) {
            c.plants = &(plant){VALUES, 0, (uint64_t)(rank + base_of(&c))};
            c.n_plants = 1;
            check(c);
        }
    }
}

/* A search need not ask which zero lies at a rank, unless some key is negative. */
Test(select, one_negative_zero_is_found)
{
    enum { N = 200001 };
    float *const keys = calloc(N, sizeof *keys);
    keys[0] = 1;
    for (int64_t at = 1; at < N; at += N / 3 - 1 + (at > N / 2) * 4) {
        const int64_t place = at - 1;
        float key = 1;
        keys[at] = -0.0F;
        assert_ok(parprim_nth_elements(NULL, keys, N, &place, 1, &key, 0));
        cr_expect(key == 0 && signbit(key), "at %d", (int)at);
        keys[at] = 0;
    }
    free(keys);
}
