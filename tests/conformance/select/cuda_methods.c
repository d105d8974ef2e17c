/* Each method of the GPU's selections, and keys that defeat their samples. */
#include <string.h>

#include "methods.h"

static void watch_cuda_with_seed_zero(void)
{
    setenv("PARPRIM_SEED", "0", true);
    watch_cuda_methods();
}

TestSuite(select_cuda_methods, .init = watch_cuda_with_seed_zero, .timeout = TEST_TIMEOUT);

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
