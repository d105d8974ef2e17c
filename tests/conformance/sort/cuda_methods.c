/* The sizes and keys at which the CUDA sorts change method. The other backends get them too. */
#include <stdlib.h>

#include "support/check.h"
#include "support/methods.h"

TestSuite(sort_cuda_methods, .init = watch_methods, .timeout = TEST_TIMEOUT);

static call_kind next_sort(void)
{
    static const call_kind calls[] = {CALL_sort, CALL_sort_by_key, CALL_argsort};
    static int turn;
    return calls[turn++ % COUNT(calls)];
}

static void expect_on_gpu(const char *method)
{
    if (testing_cuda())
        expect_method(method);
}

/* Keys of `least` plus random bits under a mask, in every flat sort. */
static void check_masked(parprim_type type, uint32_t least, uint32_t mask, int64_t n)
{
    enum { PERIOD = 1009 };
    uint32_t pattern[PERIOD];
    for (uint32_t i = 0; i < PERIOD; i++)
        store(type, pattern, i, least + (i * 0x9e3779b1 & mask));
    for (int call = 0; call < by_size(1, 3, 3); call++) {
        test_case c = any_case(next_sort(), type, n);
        c.pattern = pattern;
        c.pattern_length = PERIOD;
        c.value_size = (size_t)1 << c.seed % 4;
        c.misaligned = false;
        check(c);
        expect_on_gpu("onesweep");
    }
}

Test(sort_cuda_methods, any_bytes_may_be_constant)
{
    static const parprim_type types[] = {PARPRIM_U32, PARPRIM_I32, PARPRIM_F32, PARPRIM_I16};
    for (uint32_t bytes = 0; bytes < 16; bytes++) {
        const uint32_t mask = (bytes * 0x204081 & 0x01010101) * 0xff;
        for (int t = 0; t < by_size(1, COUNT(types), COUNT(types)); t++)
            check_masked(types[t], 0x41424344 & ~mask, mask, 10000 + any_size(10000));
    }
}

Test(sort_cuda_methods, narrow_ranges_that_cross_a_byte)
{
    for (int shift = 0; shift < 24; shift += 8) {
        const uint32_t low = (1u << shift) - 1;
        for (uint32_t span = 0x7f; span <= 0x1ff; span = 2 * span + 1) {
            check_masked(PARPRIM_I32, (uint32_t)-50 << shift, span << shift, 12000);
            check_masked(PARPRIM_U32, 0xc8u << shift, span << shift | low, 12000);
        }
    }
}

Test(sort_cuda_methods, narrow_keys_in_several_waves_of_tiles)
{
    static const parprim_type types[] = {PARPRIM_I32, PARPRIM_F32, PARPRIM_U16, PARPRIM_I8};
    for (int i = 0; i < by_size(1, 3, 3 * COUNT(types)); i++) {
        test_case c =
            any_case(next_sort(), types[i % COUNT(types)],
                     by_size(20000, 300000, i % 4 ? 1400000 * (i % 4) : 13400000) + any_size(999));
        c.data = i < 2 * COUNT(types) ? UNIFORM : c.data;
        c.value_size = (size_t)8 >> i / 3;
        c.misaligned = false;
        check(c);
        expect_on_gpu("onesweep");
    }
}

/* ---- On chip ---- */

/* Keys of a recipe in every flat sort. */
static void check_flat(const char *recipe, int64_t n, const char *method)
{
    for (int call = 0; call < 3; call++) {
        test_case c = any_case(next_sort(), PARPRIM_U64, n);
        c.recipe = recipe;
        check(c);
        if (c.call != CALL_argsort || !method_ran("enumeration"))
            expect_on_gpu(method);
    }
}

/* Keys of a recipe in segments of one length, with values or without. */
static void check_segments(const char *recipe, int64_t length, call_kind call, const char *method)
{
    test_case c = any_case(call, PARPRIM_U32, 3 * length);
    c.recipe = recipe;
    c.shape = EQUAL_LENGTHS;
    c.length = length;
    check(c);
    expect_on_gpu(method);
}

/* Each count of items for a thread, with threads to spare and without, and the least and the
 * greatest ranks, which a search must tell from its padding. */
Test(sort_cuda_methods, a_small_array_is_merged_by_ranking)
{
    static const int64_t sizes[] = {2, 33, 1000, 1024, 1025, 2048, 2049, 2560};
    for (int i = 0; i < COUNT(sizes); i++) {
        check_flat("u64+log:64+extremes:4", sizes[i], "merge sort by ranking");
        check_flat("f64+tanh:9+nans:3", sizes[i], "merge sort by ranking");
        check(any_case(CALL_sort_by_key, i % 2 ? PARPRIM_I32 : PARPRIM_F32, sizes[i]));
        expect_on_gpu("merge sort by ranking");
    }
}

/* Ties within a block's keys, before them and after them, and the rank of the padding. */
Test(sort_cuda_methods, a_short_argsort_is_an_enumeration)
{
    static const char *const recipes[] = {"u64+log:64+extremes:4", "f32+tanh:9+nans:2",
                                          "i16+uniform:2", "u32+uniform:1+extremes:4"};
    static const int64_t sizes[] = {1, 31, 32, 33, 200, 1025, 4224};
    for (int i = 0; i < COUNT(recipes) * COUNT(sizes); i++) {
        test_case c = any_case(CALL_argsort, 0, sizes[i % COUNT(sizes)]);
        c.recipe = recipes[i % COUNT(recipes)];
        check(c);
        /* The limit depends on the size of the GPU. */
        if (c.n <= 200)
            expect_on_gpu("enumeration");
    }
}

Test(sort_cuda_methods, evenly_spread_keys_are_interpolated)
{
    check_flat("u64+uniform:64", 4100 + any_size(500), "block interpolation sort");
    check_flat("i64+uniform:6", 4100 + any_size(500), "block interpolation sort");
    check_segments("u32+uniform:32", 1153, CALL_segmented_sort, "block interpolation sort");
    check_segments("f32+unit", 2304, CALL_segmented_sort, "block interpolation sort");
    check_segments("u16+uniform:16", 289, CALL_segmented_sort_by_key, "block interpolation sort");
}

Test(sort_cuda_methods, crowded_keys_of_few_digits_get_a_radix_sort)
{
    check_flat("u64+log:30", 4100 + any_size(500), "block radix sort");
    check_segments("u32+log:32", 2304, CALL_segmented_sort, "block radix sort");
    check_segments("i32+log:30+signs", 1153, CALL_segmented_sort_by_key, "block radix sort");
}

Test(sort_cuda_methods, crowded_keys_of_many_digits_are_merged)
{
    check_flat("u64+log:62", 4100 + any_size(500), "block merge sort");
    check_flat("f64+tanh:9+nans:4", 4100 + any_size(500), "block merge sort");
}

/* The clusters are small enough for their bins, and a prefix cannot tell their keys apart. */
Test(sort_cuda_methods, keys_that_differ_only_beyond_their_prefixes)
{
    enum { N = 4608 };
    static uint64_t keys[N];
    for (uint64_t cluster = 2; cluster <= 32; cluster *= 16) {
        for (uint64_t i = 0; i < N; i++)
            keys[i] = i % (N / cluster) * 0x9e3779b97f4a7c15 ^ i * 37 % 251;
        test_case c = any_case(next_sort(), PARPRIM_U64, N);
        c.pattern = keys;
        c.pattern_length = N;
        check(c);
        expect_on_gpu(cluster == 2 ? "block interpolation sort" : "block merge sort");
    }
}

Test(sort_cuda_methods, short_long_and_lone_segments_of_words_go_through_a_network)
{
    check_segments("f32+bell+nans:3", 1152, CALL_segmented_sort, "block network");
    check_segments("i32+log:30+signs", 4609, CALL_segmented_sort, "block network");
    check(any_case(CALL_sort, PARPRIM_I32, 4608));
    expect_on_gpu("block network");
}

/* ---- The sample sort ---- */

Test(sort_cuda_methods, one_level_and_two)
{
    check_flat("u64+sparse:3", 9217, "sample sort");
    check_flat("f64+bell+runs:10+nans:6", by_size(20000, 524288, 524288), "sample sort");
    check_flat("i64+text:26,8,1,0+sorted", by_size(30000, 524289, 524289), "sample sort");
    check_segments("u8+uniform:8", 9217, CALL_segmented_sort, "sample sort");
    check_segments("f32+tanh:5", by_size(9300, 9300, 530000), CALL_segmented_sort_by_key,
                   "sample sort");
}

Test(sort_cuda_methods, frequent_keys_get_a_bucket_of_their_own)
{
    check_flat("i64+uniform:64+dups:1", 40000, "equality bucket");
    check_flat("u64+uniform:64+dups:2", by_size(60000, 600000, 600000), "sample sort");
    /* Zeros and NaNs tie without being the same, so theirs cannot be filled with one key. */
    check_flat("f64+unit+nans:2", 60000, "equality bucket");
}

static void watch_with_seed_zero(void)
{
    setenv("PARPRIM_SEED", "0", true);
    watch_cuda_methods();
}

TestSuite(sort_cuda_unlucky, .init = watch_with_seed_zero, .timeout = TEST_TIMEOUT);

/* Gives the least keys to the places that one level samples under seed 0 (splitters.cu), and to
 * their neighbours, which spares it exact arithmetic. Almost all others then share a bucket. */
static void defeat_the_sample(parprim_type type, void *keys, int64_t n, int64_t bucket_length)
{
    const int64_t samples = 8 * ((n + bucket_length - 1) / bucket_length);
    for (int64_t s = 0; s < samples; s++) {
        uint64_t noise = (uint64_t)s;
        for (int round = 0; round < 3; round++)
            noise = (noise ^ noise >> 31) * 0x9e3779b97f4a7c15;
        const double fraction = ((double)s + (double)noise * 0x1p-64) / (double)samples;
        const int64_t place = (int64_t)(fraction * (double)n);
        for (int64_t i = place - 1; i <= place + 1; i++)
            if (i >= 0 && i < n)
                store(type, keys, i, (uint64_t)s);
    }
}

Test(sort_cuda_unlucky, a_defeated_sample_still_sorts)
{
    enum { N = 30000 };
    static uint64_t keys[N];
    for (int turn = 0; turn < 12; turn++) {
        /* Narrow keys come here only in a segment. */
        const bool is_narrow = turn >= 10, is_partial = turn >= 6 && !is_narrow;
        const parprim_type type = is_narrow ? PARPRIM_U16 : turn % 2 ? PARPRIM_F64 : PARPRIM_U64;
        for (uint64_t i = 0; i < N; i++)
            store(type, keys, (int64_t)i, 0x8000 + i * 0x9e3779b1 % 0x7fff);
        /* A segment's buckets are shorter, and so are all on a GPU with little shared memory. */
        defeat_the_sample(type, keys, N, is_narrow ? 1536 : 2048);
        defeat_the_sample(type, keys, N, is_narrow ? 768 : 1024);
        test_case c = any_case(is_narrow    ? CALL_segmented_sort_by_key
                               : is_partial ? CALL_partial_sort
                                            : next_sort(),
                               type, N);
        if (is_partial)
            c.n_other = N - 1 - 7000 * (turn - 6);
        if (is_narrow)
            c.shape = EQUAL_LENGTHS, c.length = N, c.margins = false;
        c.pattern = keys;
        c.pattern_length = N;
        check(c);
        expect_method("oversized bucket");
        /* Ranks must not be picked before that bucket is sorted. */
        if (is_partial) {
            test_case ranks = any_case(CALL_nth_elements, type, N);
            ranks.n_other = 100;
            ranks.pattern = keys;
            ranks.pattern_length = N;
            check(ranks);
            expect_method("oversized bucket");
        }
    }
}
