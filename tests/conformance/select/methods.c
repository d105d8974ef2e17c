/* Each method of the selections, and keys that defeat their samples. */
#include <stdlib.h>
#include <string.h>

#include "support/check.h"
#include "support/methods.h"

static void watch_cuda_with_seed_zero(void)
{
    setenv("PARPRIM_SEED", "0", true);
    watch_cuda_methods();
}

TestSuite(select_cpu_methods, .init = watch_cpu_methods, .timeout = TEST_TIMEOUT);
TestSuite(select_cuda_methods, .init = watch_cuda_with_seed_zero, .timeout = TEST_TIMEOUT);

static test_case selection(call_kind call, parprim_type type, int64_t n, int64_t k)
{
    test_case c = any_case(call, type, n);
    c.n_other = k;
    c.data = UNIFORM;
    c.flags &= ~(uint32_t)PARPRIM_DESCENDING;
    return c;
}

/* Distinct keys, none of which is small or large. */
static uint32_t *middling_keys(int64_t n)
{
    uint32_t *keys = malloc((size_t)n * sizeof *keys);
    for (int64_t i = 0; i < n; i++)
        keys[i] = (1U << 30) + ((uint32_t)i * 0x9e3779b1 >> 1);
    return keys;
}

static test_case with_keys(test_case c, const void *keys)
{
    c.pattern = keys;
    c.pattern_length = c.n;
    return c;
}

/* ---- The CPU ---- */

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

/* ---- The GPU ---- */

Test(select_cuda_methods, each_has_its_sizes)
{
    static const struct {
        call_kind call;
        int64_t n, k;
        const char *method;
    } rows[] = {
        {CALL_partial_sort, 200, 100, "enumeration"},
        {CALL_partial_sort, 20000, 128, "tournament"},
        {CALL_partial_sort, 5 * MI, 32, "tournament"},
        {CALL_partial_sort, 20000, 1251, "sorted copy"},
        {CALL_partial_sort, 3 * MI, MI, "sorted copy"},
        {CALL_partial_sort, MI, 65, "partial sample sort"},
        {CALL_partial_sort, MI, KI, "partial sample sort"},
        {CALL_partial_sort, 3 * MI, 96 * KI, "partial sample sort"},
        {CALL_partial_sort, 3 * MI, 96 * KI + 1, "sampled filter"},
        {CALL_partial_sort, 5 * MI, 3 * MI / 4, "sampled filter"},
        {CALL_nth_elements, 200, 256, "enumeration"},
        {CALL_nth_elements, 20000, 1, "radix select"},
        {CALL_nth_elements, 4 * MI + 1, 6, "radix select"},
        {CALL_nth_elements, 20000, 7, "sorted copy"},
    };
    static const parprim_type types[] = {PARPRIM_F32, PARPRIM_I64, PARPRIM_BF16, PARPRIM_I8};
    for (int i = 0; i < by_size(1, COUNT(types), COUNT(types)) * COUNT(rows); i++) {
        const int r = i % COUNT(rows);
        check(selection(rows[r].call, types[(r + i / COUNT(rows)) % COUNT(types)], rows[r].n,
                        rows[r].k));
        expect_method(rows[r].method);
    }
}

/* The list is padded with a key that no key of the array need have, and that must go last. */
Test(select_cuda_methods, every_distribution_passes_the_filter)
{
    static const parprim_type types[] = {PARPRIM_F32, PARPRIM_F16, PARPRIM_F64, PARPRIM_I32};
    for (int i = 0; i < by_size(4, KEY_DISTRIBUTIONS, 4 * KEY_DISTRIBUTIONS); i++) {
        const int64_t n = 3 * MI + any_size(9000);
        test_case c =
            any_case(CALL_partial_sort, types[(i + i / KEY_DISTRIBUTIONS) % COUNT(types)], n);
        c.n_other = 97 * KI + any_size(MI / 9);
        c.data = i % KEY_DISTRIBUTIONS;
        check(c);
        expect_method("sampled filter");
    }
}

/* Sorted and equal keys fill a warp's queue at once, and others leave it nearly empty. */
Test(select_cuda_methods, every_distribution_fills_the_first_buckets)
{
    static const struct {
        parprim_type type;
        int64_t n, most_k;
        array_role omitted;
    } rows[] = {
        {PARPRIM_F32, 10 * KI, 640},
        {PARPRIM_F64, 256 * KI, 16 * KI, OUTPUT},
        {PARPRIM_U32, 256 * KI, 16 * KI, SECOND_OUTPUT},
        {PARPRIM_BF16, MI, KI},
        {PARPRIM_I8, 3 * MI, 96 * KI},
        {PARPRIM_I64, 3 * MI, 96 * KI, SECOND_OUTPUT},
        {PARPRIM_I16, MI, KI, SECOND_OUTPUT},
    };
    for (int i = 0; i < by_size(1, 2, COUNT(rows)) * KEY_DISTRIBUTIONS; i++) {
        const int r = (i % KEY_DISTRIBUTIONS + i / KEY_DISTRIBUTIONS) % COUNT(rows);
        test_case c = any_case(CALL_partial_sort, rows[r].type, rows[r].n + any_size(9000));
        c.n_other = rows[r].most_k - any_size(rows[r].most_k - 257);
        c.data = i % KEY_DISTRIBUTIONS;
        c.omitted = rows[r].omitted;
        check(c);
        expect_method("partial sample sort");
        expect_no_method("single bucket");
    }
}

/* The probes show a small range, and the places lie in it, at its ends and far beyond them. */
Test(select_cuda_methods, a_few_keys_lie_outside_the_probed_range)
{
    static const uint64_t middles[] = {0, 700, 1 << 20, UINT64_MAX - 2000};
    static const int64_t lengths[] = {30000, 200000};
    for (int i = 0; i < 2 * COUNT(lengths) * COUNT(middles); i++) {
        const int64_t n = lengths[i / 2 % COUNT(lengths)];
        const uint64_t middle = middles[i / 2 / COUNT(lengths)], span = i % 2 ? 2001 : 1;
        uint64_t *const keys = malloc((size_t)n * sizeof *keys);
        for (int64_t j = 0; j < n; j++)
            keys[j] = middle + (uint64_t)j * 7919 % span;
        for (uint64_t j = 1; j <= 12; j++)
            keys[j] = middle + (j % 2 ? j << j : -(j << j));
        const plant places[] = {{VALUES, 0, 0},     {VALUES, 1, 4},     {VALUES, 2, n / 3},
                                {VALUES, 3, n - 1}, {VALUES, 4, n - 3}, {VALUES, 5, n - 8}};
        test_case c = with_keys(selection(CALL_nth_elements, PARPRIM_U64, n, COUNT(places)), keys);
        c.flags = i % 3 ? 0 : PARPRIM_DESCENDING;
        c.plants = places;
        c.n_plants = COUNT(places);
        check(c);
        expect_method("radix select");
        free(keys);
    }
}

/* The plan moves these keys in each number of passes, only counts them, or finds them equal. */
Test(select_cuda_methods, the_last_pass_picks_the_ranks)
{
    static const char *const recipes[] = {"u32+uniform:32",
                                          "f32+ulps:1,6",
                                          "u32+uniform:20",
                                          "i32+uniform:7+signs",
                                          "u16+uniform:16",
                                          "u16+uniform:7",
                                          "u8+uniform:8",
                                          "f32+uniform:7+nans:2",
                                          NULL,
                                          NULL,
                                          NULL};
    static const parprim_type equal_types[] = {PARPRIM_U32, PARPRIM_F32, PARPRIM_I8};
    for (int i = 0; i < by_size(1, 2, 4) * COUNT(recipes); i++) {
        const int turn = i / COUNT(recipes);
        test_case c = any_case(CALL_nth_elements, equal_types[i % COUNT(equal_types)],
                               (turn % 2 ? 2 * MI : 10000) + any_size(90000));
        c.recipe = recipes[i % COUNT(recipes)];
        c.data = ALL_EQUAL;
        c.n_other = (i + turn) % 3 ? 7 + any_size(120) : 128 + turn % 2;
        check(c);
        expect_method("onesweep");
    }
}

/* Places share a bucket for some passes and part in another, and some are found before others. */
Test(select_cuda_methods, places_share_their_passes)
{
    static const char *const recipes[] = {
        "i32+uniform:7+signs",        "u16+uniform:7",  "f32+uniform:7+nans:2", "f64+uniform:20",
        "u64+clusters:4,3,5,0",       "i64+log:63",     "f32+ulps:3,9",         "u8+uniform:2",
        "u32+uniform:11+extremes:12", "f64+bell+nans:2"};
    for (int i = 0; i < by_size(1, 3, 6) * COUNT(recipes); i++) {
        test_case c = any_case(CALL_nth_elements, 0, i % 3 ? 32769 + any_size(3 * MI) : 32768);
        c.recipe = recipes[i % COUNT(recipes)];
        c.n_other = 6 - i / 3 % 5;
        /* Fewer bytes are only counted. */
        if (c.n > 32768 && !strncmp(c.recipe, "u8", 2))
            c.n += 4 * MI;
        check(c);
        expect_method("radix select");
    }
}

/* The lengths and the values of k lie on either side of each limit. A key with the greatest rank,
 * as these distributions have, must not be taken for an empty cell. */
Test(select_cuda_methods, a_few_keys_of_short_segments_are_selected)
{
    enum { SEGMENTS = 1500 };
    static const int64_t ks[] = {1, 2, 3, 4, 5, 8, 9, 16, 17, 24, 25, 32, 33, 64, 65, 7, 12};
    static const int64_t lengths[] = {65, 128, 287, 288, 289, 300, 512, 1025, 1151, 1152, 1153};
    static const parprim_type types[] = {PARPRIM_F32, PARPRIM_U64, PARPRIM_BF16,
                                         PARPRIM_U32, PARPRIM_F64, PARPRIM_I8};
    static const distribution data[] = {UNIFORM, SPECIALS, FEW_DISTINCT, ALL_EQUAL, REVERSED};
    static const array_role omitted[] = {0, SECOND_OUTPUT, 0, OUTPUT, 0, 0, SECOND_OUTPUT};
    static int64_t offsets[SEGMENTS + 1];
    for (int s = 0; s < SEGMENTS; s++)
        offsets[s + 1] = offsets[s] + (s % 10   ? s % 71
                                       : s % 20 ? s % 293
                                                : lengths[s % COUNT(lengths)]);
    for (int i = 0; i < by_size(1, 6, 12) * COUNT(ks); i++) {
        test_case c =
            any_case(CALL_segmented_partial_sort, types[i % COUNT(types)], offsets[SEGMENTS]);
        c.offsets = offsets;
        c.n_segments = SEGMENTS;
        c.n_other = ks[i % COUNT(ks)];
        c.data = data[i % COUNT(data)];
        c.omitted = omitted[i % COUNT(omitted)];
        check(c);
        if (c.n_other <= 24)
            expect_method("quadratic selection");
    }
}

/* One other key, first, last or at the edge of a block's share, sends them through the levels. The
 * k-th place then cuts a bucket of equal keys. Zeros tie, and each keeps its sign. */
Test(select_cuda_methods, equal_keys_are_only_read)
{
    enum { N = MI + 77 };
    static const int64_t others[] = {-1, 0, N - 1, 2047, 2048, N / 2};
    double *const keys = malloc(N * sizeof *keys);
    for (int i = 0; i < by_size(3, 2 * COUNT(others), 2 * COUNT(others)); i++) {
        for (int64_t j = 0; j < N; j++)
            keys[j] = j == others[i % COUNT(others)] ? -1
                      : i >= COUNT(others)           ? 5
                      : j % 3                        ? 0.0
                                                     : -0.0;
        test_case c = with_keys(selection(CALL_partial_sort, PARPRIM_F64, N, N / 3 + i), keys);
        c.omitted = i % 2 ? SECOND_OUTPUT : 0;
        check(c);
        expect_method("equality bucket");
        check(with_keys(any_case(CALL_argsort, PARPRIM_F64, N), keys));
    }
    test_case wide = with_keys(any_case(CALL_sort_by_key, PARPRIM_F64, N), keys);
    wide.value_size = 12;
    for (int64_t j = 0; j < N; j++)
        keys[j] = j % 3 ? 0.0 : -0.0;
    check(wide);
    free(keys);
}

/* Keys of 16 MiB or more are sorted only where they are read. */
Test(select_cuda_methods, many_ranks_take_a_part_of_a_sort)
{
    static const struct {
        parprim_type type;
        distribution data;
        int64_t n, ranks;
    } rows[] = {
        {PARPRIM_F64, UNIFORM, 2 * MI + 5, 99},       {PARPRIM_U64, ALL_EQUAL, 2 * MI, 7},
        {PARPRIM_I64, FEW_DISTINCT, 8 * MI + 1, 999}, {PARPRIM_F64, SPECIALS, 8 * MI + 9, 4096},
        {PARPRIM_F32, ALL_EQUAL, 4 * MI + 3, 199},    {PARPRIM_I8, UNIFORM, 16 * MI + 1, 199},
    };
    require_time();
    for (int i = 0; i < COUNT(rows); i++) {
        test_case c = selection(CALL_nth_elements, rows[i].type, rows[i].n, rows[i].ranks);
        c.data = rows[i].data;
        check(c);
        expect_method("sorted copy");
    }
}

/* The first keys all belong to a few threads, and each is less than the one before. So those
 * threads read their keys again, and the block fills time after time. */
Test(select_cuda_methods, a_few_threads_hold_all_the_first_keys)
{
    enum { N = 300000 };
    static const int64_t ks[] = {8, 50, 256, 512};
    uint32_t *keys = middling_keys(N);
    for (uint32_t i = 0; i < N; i++)
        keys[i] = i % 32 < 8 ? i % 32 + 32 * (N - i) : keys[i];
    for (int i = 0; i < 2 * COUNT(ks); i++) {
        test_case c =
            with_keys(selection(CALL_segmented_partial_sort, PARPRIM_U32, N, ks[i / 2]), keys);
        c.shape = EQUAL_LENGTHS;
        c.length = i % 2 ? N : 128 * ks[i / 2];
        check(c);
        expect_method("tournament");
    }
    free(keys);
}

/* Draw number s under seed 0, as SamplePlaces makes it, from 0 to 1. */
static double drawn_fraction(uint64_t s)
{
    for (int round = 0; round < 3; round++)
        s = (s ^ s >> 31) * 0x9e3779b97f4a7c15;
    return (double)s * 0x1p-64;
}

/* The neighbours of a place get the key too, which spares this exact arithmetic. */
static void plant_around(uint32_t *keys, int64_t n, double fraction, uint32_t key)
{
    const int64_t place = (int64_t)(fraction * (double)n);
    for (int64_t i = place ? place - 1 : 0; i <= place + 1 && i < n; i++)
        keys[i] = key;
}

/* With the least keys at the sampled places too few pass the filter, and with the greatest too
 * many. */
Test(select_cuda_methods, a_defeated_sample_still_filters)
{
    enum { N = 4 * MI, SAMPLES = 16384 };
    const uint32_t stretch = UINT32_MAX / SAMPLES;
    for (int turn = 0; turn < 2; turn++) {
        uint32_t *keys = middling_keys(N);
        for (uint32_t s = 0; s < SAMPLES; s++)
            plant_around(keys, N, (s + drawn_fraction(s)) * stretch * 0x1p-32, turn ? ~s : s);
        check(with_keys(selection(CALL_partial_sort, PARPRIM_U32, N, 100 * KI), keys));
        expect_method("sampled filter");
        free(keys);
    }
}

/* Likewise, the buckets hold too few keys, or the first overflows. The other keys may all tie. */
Test(select_cuda_methods, defeated_splitters_still_select)
{
    for (int turn = 0; turn < 8; turn++) {
        const int64_t n = turn / 4 ? MI : 20000;
        uint32_t *keys = middling_keys(n);
        for (int64_t i = 0; turn / 2 % 2 && i < n; i++)
            keys[i] = 1U << 30;
        for (uint32_t s = (uint32_t)n / 32; s--;)
            plant_around(keys, n, drawn_fraction(s), turn % 2 ? ~s : s);
        check(with_keys(selection(CALL_partial_sort, PARPRIM_U32, n, KI), keys));
        expect_method("single bucket");
        free(keys);
    }
}
