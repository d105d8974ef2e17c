/* Sizes past 2^31 and 2^32. The data is bytes that repeat with a prime period, so that the right
 * answer follows from one period and an index that wraps lands on other data. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/check.h"

enum { PERIOD = 1000003, WINDOW = 64 << 20 };
#define PAST_31 ((INT64_C(1) << 31) + 1)
#define PAST_32 ((INT64_C(1) << 32) + 1)

static uint8_t key_period[PERIOD], value_period[PERIOD], scan_period[PERIOD], *window;
static uint64_t period_sum;

static void make_periods(void)
{
    uint64_t random = 1;
    for (int i = 0; i < PERIOD; i++) {
        /* A period sums to 0 modulo 256, so a scan of bytes repeats too. */
        key_period[i] = (uint8_t)(i < PERIOD - 1 ? random_bits(&random) : -period_sum);
        value_period[i] = (uint8_t)random_bits(&random);
        period_sum += key_period[i];
        scan_period[i] = (uint8_t)period_sum;
    }
    window = parprim_alloc(NULL, PARPRIM_MEM_PINNED, WINDOW);
    cr_assert(window, "%s", parprim_last_error());
}

TestSuite(huge, .init = make_periods, .timeout = TEST_TIMEOUT);

static void require_gib(long gib)
{
    if (!testing_cuda() && sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < gib << 30)
        cr_skip_test("needs %ld GiB of memory", gib);
}

static void *allocate(int64_t bytes)
{
    void *array = parprim_alloc(NULL, PARPRIM_MEM_DEVICE, (size_t)bytes);
    cr_assert(array, "%s", parprim_last_error());
    return array;
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static uint8_t *repeated(const uint8_t *unit, int64_t unit_length, int64_t n)
{
    uint8_t *array = allocate(n);
    assert_ok(parprim_copy(NULL, array, unit, (size_t)unit_length));
    for (int64_t done = unit_length; done < n; done *= 2)
        assert_ok(parprim_copy(NULL, array + done, array, (size_t)least(done, n - done)));
    return array;
}

static void assert_repeats(const uint8_t *array, int64_t begin, int64_t end, const uint8_t *unit,
                           int64_t unit_length)
{
    const int64_t step = WINDOW / unit_length * unit_length;
    for (int64_t start = begin; start < end; start += step) {
        const int64_t length = least(step, end - start);
        assert_ok(parprim_copy(NULL, window, array + start, (size_t)length));
        int64_t i = 0;
        while (i < length && !memcmp(window + i, unit, (size_t)least(unit_length, length - i)))
            i += unit_length;
        while (i < length && window[i] == unit[i % unit_length])
            i++;
        cr_assert_geq(i, length, "item %" PRId64 " of %" PRId64 " to %" PRId64 " is %d, not %d",
                      start + i, begin, end, window[i], unit[i % unit_length]);
    }
}

static int64_t item_at(const uint32_t *array, int64_t i)
{
    uint32_t item = 0;
    assert_ok(parprim_copy(NULL, &item, array + i, sizeof item));
    return item;
}

/* Lists where a key is within a period. Returns how often it is in the first n items. */
static int64_t find_key(int key, int64_t n, int32_t *places, int64_t *per_period)
{
    int64_t in_last_period = 0;
    *per_period = 0;
    for (uint8_t *p = key_period; (p = memchr(p, key, (size_t)(key_period + PERIOD - p))); p++) {
        places[(*per_period)++] = (int32_t)(p - key_period);
        in_last_period += p - key_period < n % PERIOD;
    }
    return n / PERIOD * *per_period + in_last_period;
}

/* `begin` is at the start of a period. `values` may be null. */
static void assert_sorted(const uint8_t *keys, const uint8_t *values, int64_t begin, int64_t n)
{
    static int32_t places[PERIOD];
    static uint8_t unit[PERIOD];
    for (int key = 0; key < 256; key++) {
        int64_t per_period;
        const int64_t end = begin + find_key(key, n, places, &per_period);
        assert_repeats(keys, begin, end, memset(unit, key, (size_t)per_period), per_period);
        for (int64_t i = 0; i < per_period; i++)
            unit[i] = value_period[places[i]];
        if (values)
            assert_repeats(values, begin, end, unit, per_period);
        begin = end;
    }
}

Test(huge, reduce)
{
    require_gib(6);
    const int64_t sizes[] = {PAST_31 - 2, PAST_31, PAST_32};
    uint8_t *ones = repeated((uint8_t[]){1}, 1, PAST_32), largest = 0;
    for (int i = 0; i < COUNT(sizes); i++) {
        uint64_t sum = 0;
        assert_ok(parprim_reduce(NULL, PARPRIM_SUM, ones, sizes[i], &sum));
        cr_expect_eq(sum, (uint64_t)sizes[i], "%" PRId64 " ones gave %" PRIu64, sizes[i], sum);
    }
    assert_ok(parprim_copy(NULL, ones + PAST_32 - 1, &(uint8_t){9}, 1));
    assert_ok(parprim_reduce(NULL, PARPRIM_MAX, ones, PAST_32, &largest));
    cr_expect_eq(largest, 9);
}

Test(huge, scan)
{
    require_gib(6);
    const int64_t n = PAST_32 + PERIOD;
    uint8_t *items = repeated(key_period, PERIOD, n);
    assert_ok(parprim_exclusive_scan(NULL, PARPRIM_SUM, items, n, items, NULL));
    assert_repeats(items, 1, n, scan_period, PERIOD);
}

Test(huge, counts_to_offsets)
{
    require_gib(12);
    const uint8_t *ones = repeated((uint8_t[]){1}, 1, PAST_31);
    uint32_t *offsets = allocate(4 * (PAST_31 + 1));
    assert_ok(parprim_counts_to_offsets(NULL, ones, PAST_31, offsets, 0));
    for (int64_t back = 0; back <= PAST_31; back += back / 4 + 1)
        cr_assert_eq(item_at(offsets, PAST_31 - back), PAST_31 - back, "%" PRId64 " back", back);
    assert_status(parprim_counts_to_offsets(NULL, ones, PAST_31, (int32_t *)offsets, 0),
                  PARPRIM_ERR_OVERFLOW);
}

Test(huge, sort)
{
    require_gib(12);
    uint8_t *keys = repeated(key_period, PERIOD, PAST_32);
    assert_ok(parprim_sort(NULL, keys, PAST_32, 0));
    assert_sorted(keys, NULL, 0, PAST_32);
}

static void check_pairs(int64_t n)
{
    uint8_t *keys = repeated(key_period, PERIOD, n), *values = repeated(value_period, PERIOD, n);
    assert_ok(parprim_sort_by_key(NULL, keys, values, n, 0));
    assert_sorted(keys, values, 0, n);
}

Test(huge, sort_by_key_past_2_31)
{
    require_gib(12);
    check_pairs(PAST_31);
}

Test(huge, sort_by_key_past_2_32)
{
    require_gib(32);
    check_pairs(PAST_32);
}

/* Samples the order of n repeating keys. */
static void assert_order(const uint32_t *index, int64_t n)
{
    static int32_t places[PERIOD];
    int64_t begin = 0, per_period;
    for (int key = 0; key < 256; key++) {
        const int64_t count = find_key(key, n, places, &per_period);
        for (int64_t i = count - 1; i >= 0; i -= count / 7)
            cr_assert_eq(item_at(index, begin + i),
                         i / per_period * PERIOD + places[i % per_period], "at %" PRId64,
                         begin + i);
        begin += count;
    }
}

Test(huge, argsort)
{
    require_gib(32);
    const int64_t n = PAST_31 + PERIOD;
    const uint8_t *keys = repeated(key_period, PERIOD, n);
    uint32_t *index = allocate(4 * n);
    assert_ok(parprim_argsort(NULL, keys, n, index, 0));
    assert_order(index, n);
}

/* The last two keys are the only ones that are not 1. */
Test(huge, selections)
{
    require_gib(12);
    const int64_t n = PAST_32 + 1, ranks[] = {n - 1, n - 2, 0};
    const uint8_t one = 1, last[] = {0, 2};
    uint8_t *keys = repeated(&one, 1, n), found[3];
    int64_t index[2];
    assert_ok(parprim_copy(NULL, keys + n - 2, last, sizeof last));
    assert_ok(parprim_partial_sort(NULL, keys, n, 2, found, index, 0));
    cr_expect(found[0] == 0 && index[0] == n - 2 && found[1] == 1 && index[1] == 0);
    assert_ok(parprim_partial_sort(NULL, keys, PAST_31, 2, NULL, index, PARPRIM_DESCENDING));
    cr_expect(index[0] == 0 && index[1] == 1);
    assert_ok(parprim_nth_elements(NULL, keys, n, ranks, 3, found, 0));
    cr_expect(found[0] == 2 && found[1] == 1 && found[2] == 0);

    /* As many keys as a position of 32 bits can count. */
    uint32_t many[1000];
    assert_ok(
        parprim_partial_sort(NULL, keys + n - UINT32_MAX, UINT32_MAX, COUNT(many), NULL, many, 0));
    for (uint32_t j = 0; j < COUNT(many); j++)
        cr_assert_eq(many[j], j ? j - 1 : UINT32_MAX - 2);
    assert_ok(
        parprim_partial_sort(NULL, keys + n - PAST_31, PAST_31, 2, found, (int64_t *)NULL, 0));
    cr_expect(found[0] == 0 && found[1] == 1);
}

/* A GPU's sample sort takes three levels for so many, and the k-th place cuts a bucket of equal
 * keys at the first. */
Test(huge, selections_among_two_values)
{
    enum { PERIODS = 40 << 20, N = 3 * PERIODS, K = 2 * PERIODS + 1, RANKS = 9 };
    require_gib(12);
    const uint64_t period[] = {5, 1, 5};
    uint64_t *keys = (uint64_t *)repeated((const uint8_t *)period, sizeof period, N * sizeof *keys);
    uint32_t *index = allocate(K * sizeof *index);
    assert_ok(parprim_partial_sort(NULL, keys, N, K, NULL, index, 0));
    for (int64_t place = K - 1; place >= 0; place -= PERIOD / 7) {
        const int64_t tie = place - PERIODS;
        cr_assert_eq(item_at(index, place), tie < 0 ? 3 * place + 1 : tie / 2 * 3 + tie % 2 * 2);
    }

    const int64_t ranks[RANKS] = {0, 7,          PERIODS / 2, PERIODS - 1, PERIODS,
                                  K, N - PERIOD, N - 2,       N - 1};
    uint64_t found[RANKS];
    assert_ok(parprim_nth_elements(NULL, keys, N, ranks, RANKS, found, 0));
    for (int j = 0; j < RANKS; j++)
        cr_expect_eq(found[j], ranks[j] < PERIODS ? 1 : 5);
}

/* One large segment among smaller ones, with a period left out at each end. */
static void check_segments(int64_t large_periods, parprim_type offset_type)
{
    enum { SEGMENTS = 5 };
    const int64_t period = PERIOD, after = (large_periods + 2) * period, n = after + 3 * period;
    const int64_t offsets[] = {period, 2 * period,     2 * period,
                               after,  after + period, after + period + 99};
    uint64_t typed[SEGMENTS + 1], sums[SEGMENTS], tail_sum = 0;
    for (int s = 0; s <= SEGMENTS; s++)
        store(offset_type, typed, s, (uint64_t)offsets[s]);
    for (int i = 0; i < 99; i++)
        tail_sum += key_period[i];

    uint8_t *items = repeated(key_period, PERIOD, n);
    assert_ok(parprim_segmented_reduce_raw(NULL, PARPRIM_SUM, PARPRIM_U8, items, n, offset_type,
                                           typed, SEGMENTS, PARPRIM_U64, sums, 0));
    const uint64_t right[] = {period_sum, 0, (uint64_t)large_periods * period_sum, period_sum,
                              tail_sum};
    for (int s = 0; s < SEGMENTS; s++)
        cr_expect_eq(sums[s], right[s], "segment %d: %" PRIu64 ", not %" PRIu64, s, sums[s],
                     right[s]);

    assert_ok(
        parprim_segmented_sort_raw(NULL, PARPRIM_U8, items, n, offset_type, typed, SEGMENTS, 0));
    for (int s = 0; s < SEGMENTS; s++)
        assert_sorted(items, NULL, offsets[s], offsets[s + 1] - offsets[s]);
    assert_repeats(items, 0, period, key_period, PERIOD);
    assert_repeats(items, n - period, n, key_period, PERIOD);
    assert_ok(parprim_free(NULL, items));

    items = repeated(key_period, PERIOD, n);
    assert_ok(parprim_segmented_inclusive_scan_raw(NULL, PARPRIM_SUM, PARPRIM_U8, items, n,
                                                   offset_type, typed, SEGMENTS, PARPRIM_U8, items,
                                                   0));
    assert_repeats(items, period, offsets[SEGMENTS], scan_period, PERIOD);
    assert_repeats(items, n - period, n, key_period, PERIOD);
}

Test(huge, segments_past_2_31)
{
    require_gib(6);
    check_segments(PAST_31 / PERIOD + 1, PARPRIM_U32);
}

Test(huge, segments_past_2_32)
{
    require_gib(12);
    check_segments(PAST_32 / PERIOD + 1, PARPRIM_I64);
}

/* ---- The other families ---- */

Test(huge, fill_sequence_and_extremes)
{
    require_gib(6);
    uint8_t *items = allocate(PAST_32), counting[256];
    for (int i = 0; i < COUNT(counting); i++)
        counting[i] = (uint8_t)(i + 3);
    assert_ok(parprim_sequence(NULL, items, PAST_32, 3));
    assert_repeats(items, 0, PAST_32, counting, COUNT(counting));

    int64_t least_at = 0, greatest_at = 0;
    uint64_t squares = 0;
    assert_ok(parprim_fill(NULL, items, PAST_32, &(uint8_t){2}));
    assert_ok(parprim_copy(NULL, items + PAST_31, &(uint8_t){1}, 1));
    assert_ok(parprim_copy(NULL, items + PAST_32 - 1, &(uint8_t){3}, 1));
    assert_ok(parprim_argmin(NULL, items, PAST_32, &least_at, 0));
    assert_ok(parprim_argmax(NULL, items, PAST_32, &greatest_at, 0));
    assert_ok(parprim_dot(NULL, items, items, PAST_32, &squares));
    cr_expect_eq(least_at, PAST_31);
    cr_expect_eq(greatest_at, PAST_32 - 1);
    cr_expect_eq(squares, 4 * ((uint64_t)PAST_32 - 2) + 1 + 9);
}

/* So few items are dropped that the count too is past 2^32. */
Test(huge, copy_if_and_unique)
{
    require_gib(12);
    static uint8_t unit[PERIOD];
    const int64_t periods = PAST_32 / PERIOD * 101 / 100, n = periods * PERIOD;
    const uint8_t *keys = repeated(key_period, PERIOD, n), dropped = key_period[PERIOD - 1];
    uint8_t *out = allocate(n);
    int64_t kept = 0, count = 0;
    for (int i = 0; i < PERIOD; i++)
        if (key_period[i] != dropped)
            unit[kept++] = key_period[i];
    assert_ok(parprim_count_if(NULL, keys, n, PARPRIM_NE, &dropped, &count));
    cr_expect_eq(count, periods * kept);
    assert_ok(parprim_copy_if(NULL, keys, keys, n, PARPRIM_NE, &dropped, out, &count));
    cr_assert(count == periods * kept && count > PAST_32);
    assert_repeats(out, 0, count, unit, kept);

    cr_assert_neq(key_period[0], key_period[PERIOD - 1], "a run would join two periods");
    kept = 0;
    for (int i = 0; i < PERIOD; i++)
        if (!i || key_period[i] != key_period[i - 1])
            unit[kept++] = key_period[i];
    assert_ok(parprim_unique(NULL, keys, n, out, &count));
    cr_assert_eq(count, periods * kept);
    assert_repeats(out, 0, count, unit, kept);
}

/* Three runs, the first of which has more than 2^32 items. */
Test(huge, reduce_by_key_and_bounds)
{
    require_gib(12);
    const int64_t n = PAST_32 + 30;
    const uint8_t needles[] = {1, 2, 3};
    uint8_t *keys = repeated(needles, 1, n), out_keys[3];
    assert_ok(parprim_fill(NULL, keys + PAST_32, 20, &needles[1]));
    assert_ok(parprim_fill(NULL, keys + PAST_32 + 20, 10, &needles[2]));

    int64_t lower[3], upper[3];
    assert_ok(parprim_lower_bound(NULL, keys, n, needles, 3, lower, 0));
    assert_ok(parprim_upper_bound(NULL, keys, n, needles, 3, upper, 0));
    cr_expect(lower[0] == 0 && lower[1] == PAST_32 && lower[2] == PAST_32 + 20);
    cr_expect(upper[0] == PAST_32 && upper[1] == PAST_32 + 20 && upper[2] == n);

    int64_t *sums = allocate(4 * sizeof *sums), got[4];
    uint8_t *keys_there = allocate(sizeof out_keys);
    assert_ok(parprim_reduce_by_key(NULL, PARPRIM_SUM, keys, keys, n, keys_there, sums, sums + 3));
    assert_ok(parprim_copy(NULL, got, sums, sizeof got));
    assert_ok(parprim_copy(NULL, out_keys, keys_there, sizeof out_keys));
    cr_expect(got[0] == PAST_32 && got[1] == 40 && got[2] == 30 && got[3] == 3);
    cr_expect(memcmp(out_keys, needles, sizeof needles) == 0);
}

Test(huge, gather_and_scatter_far_apart)
{
    require_gib(6);
    const int64_t n = PAST_32 + PERIOD, index[] = {n - 1, 5, PAST_31, PAST_32};
    uint8_t *items = repeated(key_period, PERIOD, n), got[COUNT(index)];
    assert_ok(parprim_gather(NULL, items, n, index, COUNT(index), got, 0));
    for (int i = 0; i < COUNT(index); i++)
        cr_expect_eq(got[i], key_period[index[i] % PERIOD]);

    assert_ok(parprim_scatter(NULL, value_period, index, COUNT(index), items, n, 0));
    for (int i = 0; i < COUNT(index); i++)
        assert_repeats(items, index[i], index[i] + 1, &value_period[i], 1);

    /* Negative as an I32, though the array has an item at its bits as a U32. */
    const int32_t negative = INT32_MIN + 7;
    assert_status(parprim_gather(NULL, items, n, &negative, 1, got, 0), PARPRIM_ERR_ARGUMENT);
    assert_ok(parprim_gather(NULL, items, n, (const uint32_t *)&negative, 1, got, 0));
    cr_expect_eq(got[0], key_period[(uint32_t)negative % PERIOD]);
}

Test(huge, gather_and_scatter_of_many)
{
    require_gib(16);
    const int64_t n = PAST_31 + PERIOD;
    const uint8_t *items = repeated(key_period, PERIOD, n + PERIOD);
    uint8_t *out = allocate(n + PERIOD);
    uint32_t *index = allocate(4 * n);
    assert_ok(parprim_sequence(NULL, index, n, PERIOD));
    assert_ok(parprim_gather(NULL, items, n + PERIOD, index, n, out, 0));
    assert_repeats(out, 0, n, key_period, PERIOD);
    assert_ok(parprim_fill(NULL, out, n + PERIOD, &(uint8_t){0}));
    assert_ok(parprim_scatter(NULL, items, index, n, out, n + PERIOD, 0));
    assert_repeats(out, PERIOD, n + PERIOD, key_period, PERIOD);
}

Test(huge, strings_past_2_32_bytes)
{
    require_gib(6);
    const int64_t start = (PAST_32 / PERIOD + 1) * PERIOD;
    const int64_t offsets[] = {start - PERIOD, start, start + PERIOD, start + PERIOD + 900};
    const parprim_column column = {PARPRIM_LARGE_STRING, .offsets = offsets,
                                   .data = repeated(key_period, PERIOD, offsets[3])};
    int32_t index[3];
    assert_ok(parprim_argsort_columns(NULL, &column, 1, 3, index, 0));
    cr_expect(index[0] == 2 && index[1] == 0 && index[2] == 1);
}

Test(huge, argsort_columns)
{
    require_gib(64);
    const int64_t n = PAST_31 + PERIOD;
    const parprim_column column = {PARPRIM_U8, .data = repeated(key_period, PERIOD, n)};
    uint32_t *index = allocate(4 * n);
    assert_ok(parprim_argsort_columns(NULL, &column, 1, n, index, 0));
    assert_order(index, n);
}
