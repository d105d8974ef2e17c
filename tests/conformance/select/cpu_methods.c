/* Each method of the CPU's selections, and keys that defeat their samples. */
#include "methods.h"

TestSuite(select_cpu_methods, .init = watch_cpu_methods, .timeout = TEST_TIMEOUT);

Test(select_cpu_methods, sorted_keys_take_a_second_round)
{
    test_case c = selection(CALL_partial_sort, PARPRIM_I32, 20000, 40);
    check(c);
    expect_method("group minima");
    expect_no_method("second round");
    c.data = REVERSED;
    check(c);
    expect_method("second round");
}

Test(select_cpu_methods, threads_share_a_large_segment)
{
    check_method_of_threads(selection(CALL_partial_sort, 0, 200000, 100), "pieces");
    check_method_of_threads(selection(CALL_partial_sort, 0, 530000, 5000), "k-th key");
    test_case c = selection(CALL_partial_sort, PARPRIM_U32, 200000, 5000);
    c.omitted = SECOND_OUTPUT;
    if (has_wide_vectors())
        check_method_of_threads(c, "samplesort");
}

static const parprim_type bare_types[] = {PARPRIM_F32, PARPRIM_I64, PARPRIM_F64, PARPRIM_U32};

/* Each step of either sort must cut at the k-th place, be it among ties, counted keys or others. */
Test(select_cpu_methods, the_sorts_drop_what_is_not_wanted)
{
    static const array_role omitted[] = {SECOND_OUTPUT, SECOND_OUTPUT, 0, OUTPUT};
    for (int i = 0; i < by_size(8, 32, 96) * (KEY_DISTRIBUTIONS + 6); i++) {
        const int turn = i / (KEY_DISTRIBUTIONS + 6), data = i % (KEY_DISTRIBUTIONS + 6);
        const int64_t n = 300 + any_size(turn % 3 ? by_size(60000, 300000, 300000) : 9000);
        test_case c = any_case(CALL_partial_sort, bare_types[turn / 2 % COUNT(bare_types)], n);
        c.omitted = omitted[(turn + data) % COUNT(omitted)];
        c.n_other = c.omitted == SECOND_OUTPUT && c.seed % 2 ? 1 + n / 100 + any_size(n / 2)
                                                             : n - any_size(n / 3);
        c.data = data < KEY_DISTRIBUTIONS ? data : FROM_RECIPE;
        c.threads = turn % 2 ? 1 : 3;
        check(c);
    }
}

/* Either piece of the range may hold all the first keys, or all the last. */
Test(select_cpu_methods, one_thread_keeps_most_keys_in_the_output)
{
    for (int i = 0; i < by_size(1, 3, 6) * KEY_DISTRIBUTIONS; i++) {
        const int64_t n = by_size(150000, 500000, 500000) + any_size(9000);
        test_case c = any_case(CALL_partial_sort,
                               bare_types[(i + i / KEY_DISTRIBUTIONS) % COUNT(bare_types)], n);
        c.n_other = n - 1 - any_size(n / 2 - 1);
        c.data = i % KEY_DISTRIBUTIONS;
        c.omitted = SECOND_OUTPUT;
        c.threads = 1;
        check(c);
    }
}

Test(select_cpu_methods, few_values_are_counted_in_one_read)
{
    static uint32_t values[4099];
    for (int count = 1; count <= 40 && has_wide_vectors(); count += by_size(5, 1, 1)) {
        for (uint32_t i = 0; i < COUNT(values); i++)
            values[i] = (i ? i * i % 4093 % count : 99) * 0x9e3779b1;
        test_case c = selection(count % 2 ? CALL_partial_sort : CALL_nth_elements, PARPRIM_U32,
                                50000, count % 2 ? 50000 - any_size(40000) : 9);
        c.pattern = values;
        c.pattern_length = COUNT(values);
        c.omitted = count % 2 ? SECOND_OUTPUT : 0;
        c.threads = 1;
        check(c);
        expect_method("frequent keys");
    }
}

Test(select_cpu_methods, one_thread_drops_buckets_of_many_bare_keys)
{
    require_time();
    test_case c = selection(CALL_partial_sort, PARPRIM_F64, 6 * MI + 9, MI);
    c.recipe = "f64+bell+jitter:8+nans:14";
    c.omitted = SECOND_OUTPUT;
    c.threads = 1;
    check(c);
    c.n_other = 5 * MI;
    check(c);
    expect_method("curve pass");
}

Test(select_cpu_methods, one_thread_has_large_segments_too)
{
    require_time();
    const parprim_policy serial = {PARPRIM_SERIAL};
    check_with(&serial, selection(CALL_partial_sort, PARPRIM_F32, 4 * MI + 1, KI));
    expect_method("pieces");
    check_with(&serial, selection(CALL_partial_sort, PARPRIM_I16, 4 * MI + 1, MI));
    expect_method("k-th key");
}

Test(select_cpu_methods, a_sample_serves_every_distribution)
{
    for (distribution data = 0; data < KEY_DISTRIBUTIONS; data++) {
        test_case c = selection(CALL_nth_elements, 0, 140000 + any_size(9000), 1 + data % 2);
        c.data = data;
        check(c);
        /* Bytes are counted, and so are bare keys of few values on one thread. */
        if (!method_ran("counting sort") && (data == UNIFORM || !method_ran("partial quicksort")))
            expect_method_if(!method_ran("in order"), "sampled brackets");
        expect_no_method("second sample");
    }
    check(selection(CALL_nth_elements, 0, 5000, 21));
    expect_method("sorted copy");
}

Test(select_cpu_methods, many_ranks_take_a_part_of_a_sort)
{
    static const parprim_type types[] = {PARPRIM_F32, PARPRIM_I64, PARPRIM_F16, PARPRIM_F64,
                                         PARPRIM_U32};
    for (distribution data = 0; data < KEY_DISTRIBUTIONS; data++) {
        test_case c =
            any_case(CALL_nth_elements, types[data % COUNT(types)], 270000 + any_size(9000));
        c.n_other = data % 3 ? 7 + any_size(200) : 1024 + data % 2;
        c.threads = data % 2 ? 1 : 3;
        c.data = data;
        check(c);
        /* The baseline's vectors sort a copy. */
        cr_expect(data != UNIFORM || method_ran("sorted copy") ||
                  method_ran("samplesort") != method_ran("partial quicksort"));
        c.n = 30000;
        c.n_other = 7 + any_size(100);
        check(c);
    }
}

Test(select_cpu_methods, narrow_keys_are_counted)
{
    static const parprim_type types[] = {PARPRIM_I8, PARPRIM_U16, PARPRIM_U8, PARPRIM_I16};
    for (int i = 0; i < 2 * COUNT(types); i++) {
        const parprim_type type = types[i / 2];
        test_case c =
            any_case(i % 2 ? CALL_partial_sort : CALL_nth_elements, type, 700000 + any_size(9000));
        c.data = UNIFORM;
        c.n_other = i % 2 ? c.n - any_size(c.n / 2) : 3 + any_size(2000);
        c.omitted = i % 2 ? SECOND_OUTPUT : 0;
        c.threads = 2;
        check(c);
        expect_method("counting sort");
    }
}

/* These are too many for the stack, and too few for a second thread. */
Test(select_cpu_methods, short_keys_in_order_are_read_in_place)
{
    enum { N = 12 * KI };
    static const int64_t descents[] = {0, 64, 65, 8 * KI, 8 * KI + 1, N - 1};
    static uint16_t keys[N];
    for (int i = 0; i < 2 * COUNT(descents); i++) {
        const int64_t descent = descents[i / 2];
        for (int j = 0; j < N; j++)
            keys[j] = j == descent ? 0 : 1 + j;
        check(with_keys(selection(CALL_nth_elements, PARPRIM_U16, N, i % 2 ? 99 : 1), keys));
        expect_method_if(!descent, "in order");
    }
}

/* One descent, at the end of the first check, between two threads' parts or last, must be seen. */
Test(select_cpu_methods, keys_in_order_are_only_read)
{
    enum { N = 256 * KI + 1 };
    static const int64_t descents[] = {0, 8 * KI, 8 * KI + 1, N / 2, N / 2 + 1, N - 1};
    uint32_t *const keys = malloc(N * sizeof *keys);
    for (int i = 0; i < 3 * COUNT(descents); i++) {
        const int64_t descent = descents[i / 3];
        for (int64_t j = 0; j < N; j++)
            keys[j] = j == descent ? 0 : 1 + j / 3;
        const call_kind call = i % 3 ? CALL_partial_sort : CALL_nth_elements;
        check(with_keys(selection(call, PARPRIM_U32, N, i % 3 == 2 ? N : 20000), keys));
        expect_method_if(!descent, "in order");
    }
    free(keys);
}

/* The sampled places are pp_draw_sample's. With the least keys there, the bracket misses. With the
 * least and the greatest in turn, it holds too many. */
Test(select_cpu_methods, a_defeated_sample_still_selects)
{
    enum { N = 256 * KI, SAMPLES = 4096, STRIDE = N / SAMPLES };
    for (int turn = 0; turn < 2; turn++) {
        uint32_t *keys = middling_keys(N);
        uint64_t random = N;
        for (uint32_t i = 0; i < SAMPLES; i++) {
            random = random * UINT64_C(6364136223846793005) + 1;
            keys[(uint64_t)i * STRIDE + ((random >> 32) * STRIDE >> 32)] = turn && i % 2 ? ~i : i;
        }
        test_case c = with_keys(selection(CALL_nth_elements, PARPRIM_U32, N, 1), keys);
        c.plants = &(plant){VALUES, 0, N / 2};
        c.n_plants = 1;
        check(c);
        expect_method("second sample");
        expect_no_method("quickselect of all");
        check(with_keys(selection(CALL_partial_sort, PARPRIM_U32, N, N / 2), keys));
        free(keys);
    }
}

/* Three threads sample so many keys for a k of half. With the least keys there, too few are kept.
 */
Test(select_cpu_methods, a_samplesort_that_drops_too_much_starts_again)
{
    enum { N = 256 * KI, SAMPLES = 512, STRIDE = N / SAMPLES };
    uint32_t *keys = middling_keys(N);
    uint64_t random = N;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        keys[(uint64_t)i * STRIDE + ((random >> 32) * STRIDE >> 32)] = i;
    }
    test_case c = with_keys(selection(CALL_partial_sort, PARPRIM_U32, N, N / 2), keys);
    c.omitted = SECOND_OUTPUT;
    if (has_wide_vectors())
        check_method_of_threads(c, "second sample");
    free(keys);
}
