/* The sizes and keys at which the CPU's sort of bare keys changes method. */
#include <math.h>

#include "cpu_methods.h"

TestSuite(sort_cpu_bare_methods, .init = watch_cpu_methods, .timeout = TEST_TIMEOUT);

static void check_frequent_keys(const char *recipe, int64_t least_n)
{
    for (int64_t n = least_n; n < 8000; n = 2 * n + 1) {
        check_recipe(CALL_sort, recipe, n, 1);
        expect_method("frequent keys");
    }
}

Test(sort_cpu_bare_methods, frequent_keys_are_counted)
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
Test(sort_cpu_bare_methods, up_to_eight_values_are_counted)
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
Test(sort_cpu_bare_methods, keys_in_a_small_window_are_counted)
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
Test(sort_cpu_bare_methods, one_other_key_is_found_anywhere)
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
Test(sort_cpu_bare_methods, one_descent_is_found_anywhere)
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

Test(sort_cpu_bare_methods, nearly_all_keys_equal)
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
Test(sort_cpu_bare_methods, nans_and_zeros_beside_one_key)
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
Test(sort_cpu_bare_methods, a_negative_nan_before_rising_keys)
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
Test(sort_cpu_bare_methods, frequent_keys_among_the_rest_of_frequent_keys)
{
    enum { N = 1 << 18 };
    static uint32_t keys[N];
    for (uint32_t i = 0; i < N; i++)
        keys[i] = __builtin_ctz(i * 40503 % N | N) * 0x9e3779b1;
    check((test_case){CALL_sort, .type = PARPRIM_U32, .n = N, .threads = 1, .pattern = keys,
                      .pattern_length = N});
    expect_method("frequent keys");
}

Test(sort_cpu_bare_methods, keys_that_lie_close_together_are_narrowed)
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
Test(sort_cpu_bare_methods, a_poor_pivot_is_followed_by_bisection)
{
    require_time();
    check((test_case){CALL_segmented_sort, .recipe = "i64+uniform:64", .n = 4 * MI,
                      .shape = EQUAL_LENGTHS, .length = 1000});
    expect_method("bisection");
}

Test(sort_cpu_bare_methods, zeros_and_nans_keep_their_order)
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

Test(sort_cpu_bare_methods, a_few_nans_and_negative_zeros_are_listed)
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
Test(sort_cpu_bare_methods, zeros_in_the_registers_are_numbered)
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
Test(sort_cpu_bare_methods, signs_of_zeros_are_listed_from_the_first_that_is_negative)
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
Test(sort_cpu_bare_methods, many_zeros_or_nans_are_closed_up)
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

/* With the baseline's vectors, large arrays of bare keys take the stable sort. */
Test(sort_cpu_bare_methods, threads_sort_bare_keys_by_samplesort)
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

Test(sort_cpu_bare_methods, one_thread_takes_the_samplesort_for_many_clustered_keys)
{
    require_time();
    const int64_t n = 6 * MI + any_size(KI);
    check((test_case){CALL_sort, .recipe = "f64+bell+round:3+nans:9", .n = n, .threads = 1});
    expect_method_if(has_wide_vectors(), "samplesort");
    check((test_case){CALL_sort, .recipe = "u64+uniform:3", .n = n, .threads = 1});
    expect_no_method("samplesort");
}

/* No leaf can deal keys that are nearly in order, so their buckets go to the quicksort. */
Test(sort_cpu_bare_methods, one_thread_distributes_many_smooth_keys)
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
