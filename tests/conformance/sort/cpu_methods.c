/* The sizes and keys at which the CPU sorts change method, and their scratch. */
#include <math.h>
#include <string.h>

#include "support/check.h"
#include "support/ledger.h"
#include "support/methods.h"

TestSuite(sort_cpu_methods, .init = watch_cpu_methods, .timeout = TEST_TIMEOUT);

/* ---- Bare keys ---- */

/* With the baseline's vectors, large arrays of bare keys take the stable sort. */
static bool has_threads(int64_t n)
{
    parprim_policy resolved;
    assert_ok(parprim_policy_resolve(&(parprim_policy){.threads = 4}, NULL, n, &resolved, NULL));
    return resolved.backend == PARPRIM_OMP;
}

/* Checks both directions. The methods are those of the descending call. */
static void check_recipe(call_kind call, const char *recipe, int64_t n, int threads)
{
    test_case c = {call, .recipe = recipe, .n = n, .threads = threads, .misaligned = true};
    check(c);
    c.flags = PARPRIM_DESCENDING;
    check(c);
}

static void check_frequent_keys(const char *recipe, int64_t least_n)
{
    for (int64_t n = least_n; n < 8000; n = 2 * n + 1) {
        check_recipe(CALL_sort, recipe, n, 1);
        expect_method("frequent keys");
    }
}

Test(sort_cpu_methods, frequent_keys_are_counted)
{
    static const char *const recipes[] = {
        "u64+uniform:1",        "i32+uniform:1+signs",
        "f64+bell+dups:2",      "f32+uniform:1+mix:10+bell",
        "u32+uniform:2+wild:9", "i64+uniform:64+mix:80+uniform:1",
    };
    for (int r = 0; r < COUNT(recipes); r++)
        check_frequent_keys(recipes[r], 1100);
}

/* A sample may miss a value or two, and then those are sorted as the rest. */
Test(sort_cpu_methods, up_to_eight_values_are_counted)
{
    enum { N = 9001 };
    static int64_t keys[N];
    for (uint64_t values = 1; values <= 9; values++) {
        for (int i = 0; i < N; i++)
            keys[i] = (int64_t)scramble(scramble(i) % values);
        keys[any_size(N - 1)] = 0;
        for (int turn = 0; turn < 4; turn++) {
            check((test_case){CALL_sort, .type = PARPRIM_I64, .n = turn / 2 ? 3000 : 8000,
                              .threads = 1, .pattern = keys, .pattern_length = N,
                              .flags = turn % 2 ? PARPRIM_DESCENDING : 0, .misaligned = true});
            if (values > 1)
                expect_method("frequent keys");
        }
    }
}

/* The windows lie at both ends of the words and in their middle, with outliers on either side. */
Test(sort_cpu_methods, keys_in_a_small_window_are_counted)
{
    static const char *const recipes[] = {
        "u32+uniform:7",         "u64+uniform:7+extremes:7", "i32+uniform:6+signs+wild:7",
        "i64+uniform:7+base:40", "f64+ulps:1,7+extremes:8",  "u64+uniform:6+jitter:9+wild:8",
        "f32+ulps:1,7+nans:8",
    };
    for (int r = 0; r < COUNT(recipes); r++) {
        check_recipe(CALL_sort, recipes[r], 9000 + any_size(100), 1);
        expect_method_if(has_wide_vectors(), "counted window");
    }
}

/* The equal keys before it are read in batches of three sizes, and only once. */
Test(sort_cpu_methods, one_other_key_is_found_anywhere)
{
    enum { N = 700 };
    const float common[] = {1, 0, -0.0F, NAN}, others[] = {-1, 2, -0.0F, -NAN, 0};
    float keys[N];
    for (int at = 0; at < N; at += by_size(11, 1, 1)) {
        for (int i = 0; i < N; i++)
            keys[i] = i == at ? others[at % COUNT(others)] : common[at % COUNT(common)];
        check((test_case){CALL_sort, .type = at % 3 ? PARPRIM_F32 : PARPRIM_I32, .n = N,
                          .pattern = keys, .pattern_length = N, .misaligned = at % 7 > 2,
                          .flags = at / 20 % 2 ? PARPRIM_DESCENDING : 0});
    }
}

/* The keys start with many that are equal, and then many that are in order. */
Test(sort_cpu_methods, one_descent_is_found_anywhere)
{
    enum { N = 300 };
    uint32_t keys[N];
    for (int at = 1; at < N; at += by_size(7, 1, 1)) {
        for (int i = 0; i < N; i++)
            keys[i] = i == at ? 1 : 2 + (i > 140 ? i : 0);
        check((test_case){at % 2 ? CALL_sort : CALL_argsort, .type = PARPRIM_U32, .n = N,
                          .pattern = keys, .pattern_length = N});
        expect_method(at % 2 ? "quicksort" : "32-bit words");
    }
    check_recipe(CALL_sort, "f64+bell+dups:0", N, 1);
    expect_no_method("quicksort");
}

Test(sort_cpu_methods, nearly_all_keys_equal)
{
    static const char *const recipes[] = {
        "i64+uniform:64+dups:0+extremes:10", "u32+uniform:32+dups:0+wild:9",
        "f32+bell+dups:0+nans:10",           "f64+uniform:1+mix:1+bell+sorted",
        "u64+uniform:64+dups:0+wild:4",      "f64+uniform:1+sorted+nans:9",
    };
    for (int r = 0; r < COUNT(recipes); r++)
        check_frequent_keys(recipes[r], 1500);
}

/* The common key lies below, among and above the others, which end anywhere in a vector. */
Test(sort_cpu_methods, nans_and_zeros_beside_one_key)
{
    enum { N = 400 };
    const double others[] = {-NAN, 0.0, NAN, -0.0, -NAN, -1, INFINITY, -0.0, -NAN};
    const double common[] = {-2, -0.5, 3, INFINITY, 0.0, -0.0, NAN, -NAN};
    double keys[N];
    for (int k = 0; k < 2 * COUNT(common); k++) {
        const int n = N - 3 * k;
        for (int i = 0; i < n; i++)
            keys[i] = common[k / 2];
        for (int i = 0; i < COUNT(others); i++)
            keys[i % 2 ? n - i : i / 2 * 20] = others[i];
        check((test_case){CALL_sort, .type = PARPRIM_F64, .n = n, .pattern = keys,
                          .pattern_length = n, .flags = k % 2 ? PARPRIM_DESCENDING : 0});
        if (k < 8)
            expect_method("frequent keys");
    }
}

/* Their bits are in order, but a negative NaN belongs with the other NaNs. */
Test(sort_cpu_methods, a_negative_nan_before_rising_keys)
{
    enum { N = 300 };
    float keys[N];
    for (uint32_t descending = 0; descending < 2; descending++) {
        for (int i = 0; i < N; i++)
            keys[descending ? N - 1 - i : i] = i ? (float)i - 100 : -NAN;
        check((test_case){CALL_sort, .type = PARPRIM_F32, .n = N, .pattern = keys,
                          .pattern_length = N, .flags = descending * PARPRIM_DESCENDING});
        expect_method("listed ties");
    }
}

/* Each value makes up most of what is left after those before it. */
Test(sort_cpu_methods, frequent_keys_among_the_rest_of_frequent_keys)
{
    enum { N = 1 << 18 };
    static uint32_t keys[N];
    for (uint32_t i = 0; i < N; i++)
        keys[i] = __builtin_ctz(i * 40503 % N | N) * 0x9e3779b1;
    check((test_case){CALL_sort, .type = PARPRIM_U32, .n = N, .threads = 1, .pattern = keys,
                      .pattern_length = N});
    expect_method("frequent keys");
}

Test(sort_cpu_methods, keys_that_lie_close_together_are_narrowed)
{
    static const char *const recipes[] = {"u64+uniform:32", "i64+uniform:20+signs",
                                          "u64+uniform:16+extremes:10", "f64+ulps:2,16+signs"};
    for (int r = 0; r < COUNT(recipes); r++) {
        check_recipe(CALL_sort, recipes[r], 4000 + r, 1);
        expect_method("narrowed keys");
    }
    check_recipe(CALL_sort, "u64+uniform:64", 4000, 1);
    expect_no_method("narrowed keys");
}

/* A sample misleads in about one step of a thousand, and these take tens of thousands. */
Test(sort_cpu_methods, a_poor_pivot_is_followed_by_bisection)
{
    require_time();
    check((test_case){CALL_segmented_sort, .recipe = "i64+uniform:64", .n = 4 * MI,
                      .shape = EQUAL_LENGTHS, .length = 1000});
    expect_method("bisection");
}

Test(sort_cpu_methods, zeros_and_nans_keep_their_order)
{
    static const char *const recipes[] = {"f32+bell+nans:2", "f64+bell+nans:2",
                                          "f32+uniform:1+signs+nans:2"};
    static const int64_t sizes[] = {100, 3001, 40003};
    for (int r = 0; r < COUNT(recipes); r++) {
        for (int s = 0; s < COUNT(sizes); s++) {
            for (int threads = 1; threads <= 4; threads += 3) {
                check_recipe(CALL_sort, recipes[r], sizes[s], threads);
                const bool is_shared = s == 2 && threads > 1 && has_threads(sizes[s]);
                expect_method_if(is_shared && has_wide_vectors(), "float ties");
                if (s && !is_shared && r < 2)
                    expect_method_if(s < 2 || has_wide_vectors(), "listed ties");
            }
        }
    }
}

Test(sort_cpu_methods, a_few_nans_and_negative_zeros_are_listed)
{
    static const char *const recipes[] = {"f64+unit+nans:8", "f32+bell+nans:8",
                                          "f32+uniform:6+nans:8", "f64+uniform:4+sorted+nans:8"};
    for (int r = 0; r < COUNT(recipes); r++) {
        check_recipe(CALL_sort, recipes[r], 7000 + any_size(100), 1);
        expect_method("listed ties");
    }
    check_recipe(CALL_sort, "f64+unit+nans:12", 40003, 4);
}

/* Only 16 keys fit the registers of every instruction set. */
Test(sort_cpu_methods, zeros_in_the_registers_are_numbered)
{
    static const char *const recipes[] = {
        "f32+uniform:1+signs",    "f64+uniform:1+signs",        "f32+uniform:2+signs+extremes:4",
        "f64+log:8+signs+wild:4", "f32+uniform:1+signs+nans:3", "f64+bell+nans:2",
        "f32+bell+nans:2"};
    for (int n = 5; n <= 257; n += by_size(6, 1, 1))
        check_recipe(CALL_sort, recipes[n % COUNT(recipes)], n, 1);
    const float keys[] = {0, INFINITY, -0.0F, 0x1p-149F, -0.0F, -0x1p-149F, 0, -INFINITY};
    for (uint32_t flags = 0; flags <= PARPRIM_DESCENDING; flags += PARPRIM_DESCENDING) {
        check((test_case){CALL_sort, .type = PARPRIM_F32, .n = 16, .pattern = keys,
                          .pattern_length = COUNT(keys), .flags = flags});
        expect_method("numbered zeros");
    }
}

/* Positive zeros come first. The signs and NaNs after them can fill all of the spare room. */
Test(sort_cpu_methods, signs_of_zeros_are_listed_from_the_first_that_is_negative)
{
    enum { N = 3000 };
    static double keys[N];
    for (int turn = 0; turn < by_size(60, 600, 600); turn++) {
        const int n = 130 + (int)any_size(turn % 2 ? 200 : N - 130), first = (int)any_size(n) / 2;
        const double mix[][4] = {{0, -0.0, -NAN, NAN}, {0, -0.0, -1, 1}, {NAN, -NAN, -NAN, NAN},
                                 {0, 0, 0, 0},         {0, 1, 2, -NAN},  {-0.0, -0.0, -0.0, 3}};
        for (int i = 0; i < n; i++)
            keys[i] = i < first ? i % 3 - 1 : mix[turn / 4 % COUNT(mix)][scramble(i + turn) % 4];
        keys[first] = -0.0;
        keys[first + 1] = 0;
        check((test_case){CALL_sort, .type = PARPRIM_F64, .n = n, .pattern = keys,
                          .pattern_length = n, .flags = turn % 4 / 2 ? PARPRIM_DESCENDING : 0});
        cr_expect(method_ran("listed ties") || method_ran("closed-up ties"));
    }
}

/* The other keys are only ties of the other kind, or lie on either side of zero, or on both. */
Test(sort_cpu_methods, many_zeros_or_nans_are_closed_up)
{
    enum { N = 8000 };
    static float keys[N];
    for (int turn = 0; turn < by_size(32, 320, 320); turn++) {
        const float tie = turn / 8 % 2 ? NAN : 0, other = turn / 8 % 2 ? 0 : NAN;
        const float others[][3] = {
            {other, -other, other}, {1, 2, -other}, {-1, -2, other}, {-3, 3, 0x1p-149F}};
        const int n = 300 + (int)any_size(turn % 3 ? 100 : N - 300), run = (int)any_size(n) / 2;
        for (int i = 0; i < n; i++) {
            const uint64_t random = scramble(i + turn) % 24;
            keys[i] = i < run || random > 5 ? tie : random > 2 ? -tie : others[turn % 4][random];
        }
        keys[n - 3] = keys[n - 1] = -tie;
        keys[n - 2] = tie;
        check((test_case){CALL_sort, .type = PARPRIM_F32, .n = n, .pattern = keys,
                          .pattern_length = n, .flags = turn / 4 % 2 ? PARPRIM_DESCENDING : 0});
        expect_method("closed-up ties");
    }
}

Test(sort_cpu_methods, threads_sort_bare_keys_by_samplesort)
{
    static const char *const recipes[] = {
        "u64+log:62",
        "u32+sparse:3",
        "i64+uniform:1+signs",
        "f64+tanh:5",
        "f32+bell+round:1",
        "f64+unit",
        "u32+uniform:1+extremes:4",
        "i32+bell+zipf:12",
        "u64+uniform:64+nearly:8",
        "f32+unit+nans:2",
    };
    for (int r = 0; r < COUNT(recipes); r++) {
        const int64_t n = 16 * KI + any_size(by_size(9000, 200000, 900000));
        check_recipe(CALL_sort, recipes[r], n, 4);
        expect_method_if(has_wide_vectors() && has_threads(n), "samplesort");
    }
}

Test(sort_cpu_methods, one_thread_takes_the_samplesort_for_many_clustered_keys)
{
    require_time();
    const int64_t n = 6 * MI + any_size(KI);
    check((test_case){CALL_sort, .recipe = "f64+bell+round:3+nans:9", .n = n, .threads = 1});
    expect_method_if(has_wide_vectors(), "samplesort");
    check((test_case){CALL_sort, .recipe = "u64+uniform:3", .n = n, .threads = 1});
    expect_no_method("samplesort");
}

/* No leaf can deal keys that are nearly in order, so their buckets go to the quicksort. */
Test(sort_cpu_methods, one_thread_distributes_many_smooth_keys)
{
    require_time();
    test_case c = {CALL_sort, .recipe = "i64+uniform:64", .n = 6 * MI + any_size(KI), .threads = 1};
    check(c);
    expect_method("radix pass");
    expect_method("bins");
    c.recipe = "f64+bell+jitter:8+nans:14";
    c.flags = PARPRIM_DESCENDING;
    check(c);
    expect_method("curve pass");
    expect_method_if(has_wide_vectors(), "quicksort");
}

/* ---- The stable sort ---- */

Test(sort_cpu_methods, small_keys_are_counted)
{
    check_recipe(CALL_sort, "i8+uniform:8", 40000, 4);
    expect_method("counting sort");
}

Test(sort_cpu_methods, only_even_keys_take_a_radix_pass)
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

Test(sort_cpu_methods, smooth_keys_take_a_curve)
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

Test(sort_cpu_methods, even_leaves_take_32_bit_words)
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

Test(sort_cpu_methods, leaves_whose_leading_bits_tie_take_64_bit_words)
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
Test(sort_cpu_methods, clusters_beyond_two_are_sorted_again)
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
Test(sort_cpu_methods, runs_of_tied_leading_bits_are_sorted_again)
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

Test(sort_cpu_methods, the_longest_leaves)
{
    require_time();
    check_leaves("u64+uniform:64", 128 * KI, 20);
    expect_method("bins");
    expect_no_method("radix pass");
    check_leaves("f64+bell", 64 * KI, 20);
    expect_method("64-bit words");
    expect_no_method("splitter pass");
}

Test(sort_cpu_methods, scatters_with_non_temporal_stores)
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
Test(sort_cpu_methods, wide_values_follow_cycles)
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
Test(sort_cpu_methods, one_segment_of_wide_values_among_empty_ones)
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
Test(sort_cpu_methods, cycles_without_a_cut_are_found_from_a_tally_if_they_are_few)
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
Test(sort_cpu_methods, cycles_are_cut_only_beyond_the_cache)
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
Test(sort_cpu_methods, threads_share_a_few_thousand_wide_values)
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

/* ---- Scratch ---- */

static size_t scratch_of(test_case c, int threads)
{
    static trial t;
    ledger l;
    ledger_open(&l);
    trial_generate(&t, c);
    assert_step(&t, trial_reset(&t));
    start_reading_log();
    const parprim_status status =
        trial_call(&t, &(parprim_policy){.threads = threads, .allocator = &l.allocator});
    stop_reading_log(t.name);
    assert_ok(status);
    return l.peak;
}

Test(sort_cpu_methods, short_sorts_take_no_scratch)
{
    cr_expect_eq(scratch_of((test_case){CALL_sort, .type = PARPRIM_I32, .n = 4096}, 0), 0);
    cr_expect_eq(scratch_of((test_case){CALL_sort, .type = PARPRIM_F64, .n = 2048}, 0), 0);
    const test_case pairs = {CALL_sort_by_key, .type = PARPRIM_I32, .value_size = 8, .n = 2000};
    cr_expect_eq(scratch_of(pairs, 0), 0);
    cr_expect_eq(scratch_of((test_case){CALL_argsort, .type = PARPRIM_F64, .n = 1000}, 0), 0);
}

Test(sort_cpu_methods, scratch_keeps_its_bound_at_any_size_and_thread_count)
{
    static const parprim_type types[] = {PARPRIM_U8, PARPRIM_U32, PARPRIM_F64, PARPRIM_I32};
    for (int64_t n = 3000; n <= by_size(30000, 4 * MI, 4 * MI); n *= 4) {
        for (int t = 0; t < COUNT(types); t++) {
            for (size_t threads = 1; threads <= 16; threads *= 4) {
                const size_t bytes = n * (size_of(types[t]) + (t == 3 ? 4 : 0)),
                             least = threads * 32 * KI;
                const test_case c = {t == 3 ? CALL_sort_by_key : CALL_sort, .type = types[t],
                                     .n = n, .data = ALL_EQUAL};
                const size_t extra = scratch_of(c, (int)threads);
                cr_expect_leq(extra, bytes + bytes / 10 + (bytes / 10 < 2 * least ? least : 0),
                              "%zu for %zu bytes on %zu threads", extra, bytes, threads);
            }
        }
    }
}
