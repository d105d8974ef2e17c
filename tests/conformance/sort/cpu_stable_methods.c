/* The sizes, keys and values at which the CPU's stable sort changes method. */
#include "cpu_methods.h"

TestSuite(sort_cpu_stable_methods, .init = watch_cpu_methods, .timeout = TEST_TIMEOUT);

Test(sort_cpu_stable_methods, small_keys_are_counted)
{
    check_recipe(CALL_sort, "i8+uniform:8", 40000, 4);
    expect_method("counting sort");
}

Test(sort_cpu_stable_methods, only_even_keys_take_a_radix_pass)
{
    static const char *const uneven[] = {"u64+log:62", "f32+bell", "i32+uniform:9+extremes:4",
                                         "u16+log:16", "f64+uniform:1+nans:2"};
    for (int threads = 1; threads <= 4; threads += 3) {
        check_recipe(CALL_sort_by_key, "u64+uniform:64", 40000, threads);
        expect_method("radix pass");
        expect_no_method("splitter pass");
        for (int r = 0; r < COUNT(uneven); r++) {
            check_recipe(r % 2 ? CALL_argsort : CALL_sort_by_key, uneven[r], 40000, threads);
            expect_method("splitter pass");
        }
    }
}

Test(sort_cpu_stable_methods, smooth_keys_take_a_curve)
{
    for (int threads = 1; threads <= 4; threads += 3) {
        check_recipe(CALL_sort_by_key, threads == 1 ? "f32+unit" : "f64+bell", 70000, threads);
        expect_method("curve pass");
    }
}

static void check_leaves(const char *recipe, int64_t length, int64_t segments)
{
    test_case c = any_case(CALL_segmented_sort_by_key, 0, segments * length);
    c.recipe = recipe;
    c.shape = EQUAL_LENGTHS;
    c.length = length;
    c.value_size = (size_t)4 << c.seed % 2;
    c.threads = 1;
    c.margins = false;
    check(c);
}

Test(sort_cpu_stable_methods, even_leaves_take_32_bit_words)
{
    /* On both sides of the lengths from which each width of vector uses bins. */
    static const int64_t lengths[] = {392, 393, 784, 785, 1568, 1569, 5000};
    for (int i = 0; i < COUNT(lengths); i++) {
        check_leaves(i % 2 ? "u64+uniform:64" : "i32+uniform:32", lengths[i], 20);
        expect_method("32-bit words");
        expect_no_method("64-bit words");
    }
    expect_method("bins");
}

Test(sort_cpu_stable_methods, leaves_whose_leading_bits_tie_take_64_bit_words)
{
    static const char *const recipes[] = {"i64+clusters:1,5,30,0", "u64+uniform:40+extremes:4",
                                          "f64+sigmoid:12"};
    for (int r = 0; r < COUNT(recipes); r++) {
        for (int64_t length = 500; length <= by_size(500, 5000, 5000); length *= 10) {
            check_leaves(recipes[r], length, 20);
            expect_method("64-bit words");
        }
    }
}

/* A cluster's keys differ at every scale up to its width. Two are told apart by the wide words'
 * windows. More leave long runs, whose own words are narrow or wide. */
Test(sort_cpu_stable_methods, clusters_beyond_two_are_sorted_again)
{
    enum { N = 2000 };
    static uint64_t keys[N];
    for (uint64_t clusters = 2; clusters <= 5; clusters += 3) {
        for (int width = 12; width <= 40; width += 28) {
            for (uint64_t i = 0; i < N; i++)
                keys[i] = (i * clusters / N << 61) + (scramble(i) >> (64 - width) >> i % width);
            keys[1] = UINT64_MAX;
            for (uint32_t flags = 0; flags <= PARPRIM_DESCENDING; flags += PARPRIM_DESCENDING) {
                check((test_case){CALL_sort_by_key, .type = PARPRIM_U64, .value_size = 4, .n = N,
                                  .pattern = keys, .pattern_length = N, .flags = flags});
                expect_method_if(clusters > 2, "dropped bits");
            }
        }
    }
}

/* The runs are short or long, and some hold zeros and NaNs. */
Test(sort_cpu_stable_methods, runs_of_tied_leading_bits_are_sorted_again)
{
    static const char *const recipes[] = {
        "u32+uniform:7+extremes:4",    "f32+ulps:4,7+signs",  "f32+ulps:100,3+nans:4",
        "i64+clusters:1,200,8,0",      "f64+ulps:9,7+nans:4", "i64+sparse:5+base:51",
        "f64+lattice:20,3+extremes:6",
    };
    for (int r = 0; r < COUNT(recipes); r++) {
        for (int64_t length = 500; length <= by_size(500, 50000, 50000); length *= 10) {
            check_leaves(recipes[r], length + r, 20000 / length + 2);
            if (length == 500)
                expect_method("dropped bits");
        }
    }
}

Test(sort_cpu_stable_methods, the_longest_leaves)
{
    require_time();
    check_leaves("u64+uniform:64", 128 * KI, 20);
    expect_method("bins");
    expect_no_method("radix pass");
    check_leaves("f64+bell", 64 * KI, 20);
    expect_method("64-bit words");
    expect_no_method("splitter pass");
}

Test(sort_cpu_stable_methods, scatters_with_non_temporal_stores)
{
    require_time();
    static const size_t value_sizes[] = {4, 8, 1, 12, 16};
    for (int v = 0; v < COUNT(value_sizes); v++) {
        test_case c =
            any_case(CALL_sort_by_key, v % 2 ? PARPRIM_U32 : PARPRIM_F64, MI + any_size(KI));
        c.data = v % 2 ? CLUSTERS : ONE_OUTLIER;
        c.value_size = value_sizes[v];
        c.misaligned = v >= 3;
        c.threads = 1 + v % 2;
        check(c);
        expect_method("non-temporal stores");
    }
}

/* Reversed keys make cycles of two, most of which have no cut. */
Test(sort_cpu_stable_methods, wide_values_follow_cycles)
{
    static const distribution kinds[] = {UNIFORM, REVERSED, NEARLY_SORTED, FEW_DISTINCT, SORTED};
    for (int k = 0; k < 2 * COUNT(kinds); k++) {
        const int64_t n = 6000 + any_size(by_size(100, 40000, 40000));
        const int64_t offsets[] = {7, 7, n - 5};
        test_case c = any_case(k % 2 ? CALL_segmented_sort_by_key : CALL_sort_by_key, 0, n);
        c.data = kinds[k / 2];
        c.value_size = 200 + k;
        c.offsets = k % 2 ? offsets : NULL;
        c.n_segments = k % 2 ? 2 : 0;
        check(c);
        expect_method("cut cycles");
    }
}

/* The empty segments alone are enough for several threads, however short the other one is. */
Test(sort_cpu_stable_methods, one_segment_of_wide_values_among_empty_ones)
{
    enum { SEGMENTS = 40000 };
    static int64_t offsets[SEGMENTS + 1];
    for (int64_t n = 200; n < 30000; n *= 10) {
        for (int s = 0; s <= SEGMENTS; s++)
            offsets[s] = s < SEGMENTS / 3 ? 3 : n;
        check((test_case){CALL_segmented_sort_by_key, .type = PARPRIM_U32, .n = n,
                          .value_size = 200, .offsets = offsets, .n_segments = SEGMENTS,
                          .threads = 4});
        expect_method("cycle following");
    }
}

/* A random order leaves few places for the tally to find, and a reversed one nearly all. */
Test(sort_cpu_stable_methods, cycles_without_a_cut_are_found_from_a_tally_if_they_are_few)
{
    int tallied = 0;
    for (int k = 0; k < 6; k++) {
        test_case c = {CALL_sort_by_key,   .type = PARPRIM_U64, .n = 40000 + 777 * k,
                       .value_size = 64,   .threads = 1,        .data = k ? UNIFORM : REVERSED,
                       .seed = (uint64_t)k};
        check(c);
        if (!k)
            expect_method("many uncut cycles");
        tallied += !method_ran("many uncut cycles");
    }
    cr_expect_geq(tallied, 3);
}

/* Each size is at one end of a way to copy values. */
Test(sort_cpu_stable_methods, cycles_are_cut_only_beyond_the_cache)
{
    static const size_t sizes[] = {48, 51, 64, 65, 128, 129};
    static const distribution kinds[] = {UNIFORM, NEARLY_SORTED, REVERSED};
    for (int k = 0; k < 2 * COUNT(sizes); k++) {
        const size_t size = sizes[k / 2];
        const int64_t bytes = (k % 2 ? MI : 64 * KI) + KI + any_size(64 * KI);
        test_case c = any_case(CALL_sort_by_key, 0, bytes / (int64_t)size);
        c.data = kinds[k % COUNT(kinds)];
        c.value_size = size;
        c.threads = 1;
        check(c);
        expect_method_if(k % 2 || size > 64, "cycle following");
        expect_method_if(k % 2, "cut cycles");
    }
}

/* They are too few for threads to share if their values were narrow. */
Test(sort_cpu_stable_methods, threads_share_a_few_thousand_wide_values)
{
    static const size_t sizes[] = {32, 64, 65, 90};
    static const distribution kinds[] = {UNIFORM, SORTED, REVERSED};
    for (int k = 0; k < COUNT(sizes) * COUNT(kinds); k++) {
        test_case c = any_case(CALL_sort_by_key, 0, 8 * KI + any_size(3000));
        c.data = kinds[k % COUNT(kinds)];
        c.value_size = sizes[k / COUNT(kinds)];
        c.threads = 4;
        check(c);
        expect_method_if(c.value_size > 64, "cycle following");
        expect_method_if(c.value_size > 64 && has_threads(c.n), "cut cycles");
    }
}
