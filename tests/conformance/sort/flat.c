/* The flat sorts: every key type and distribution, on both sides of each change of method. */
#include "support/check.h"

TestSuite(sort, .timeout = TEST_TIMEOUT);

static call_kind next_sort(void)
{
    static const call_kind calls[] = {CALL_sort, CALL_sort_by_key, CALL_argsort};
    static int turn;
    return calls[turn++ % COUNT(calls)];
}

Test(sort, every_short_length)
{
    for (int64_t n = 1; n <= 300; n += by_size(23, 1, 1))
        for (int64_t i = 0; i < by_size(1, 6, 3); i++)
            check(any_case(next_sort(), 0, n));
}

/* After the first of these, a CPU backend is called without the core's services. */
Test(sort, repeated_short_sorts_of_keys)
{
    static const int64_t lengths[] = {2, 5, 16, 17, 2048, 2049};
    EACH_KEY_TYPE (type) {
        for (int i = 0; i < COUNT(lengths); i++)
            check(any_case(CALL_sort, type, lengths[i]));
    }
}

static void check_around(int64_t edge, int64_t cases)
{
    for (int64_t n = small_run() ? edge : edge - 1; n <= edge + 1; n++)
        for (int64_t i = 0; i < cases; i++)
            check(any_case(next_sort(), 0, n));
}

Test(sort, lengths_around_each_class)
{
    for (int i = 0; i < COUNT(sort_classes); i++)
        check_around(sort_classes[i], by_size(1, 9, 18));
    for (int64_t edge = 16384; edge <= by_size(32768, 131072, 524288); edge *= 2)
        check_around(edge, by_size(1, 3, 3));
}

Test(sort, every_type_and_distribution)
{
    EACH_KEY_TYPE (type) {
        for (distribution data = 0; data < KEY_DISTRIBUTIONS; data++) {
            for (int64_t i = 0; i < by_size((type + data) % 7 == 0, 4, 6); i++) {
                const int64_t n =
                    i % 2 ? any_size(8192) : 8192 + any_size(by_size(9000, 60000, 200000));
                test_case c = any_case(next_sort(), type, n);
                c.data = data;
                check(c);
            }
        }
    }
}

Test(sort, values_of_every_size_and_alignment)
{
    static const size_t value_sizes[] = {1, 2, 3, 4, 8, 12, 16, 24, 32, 40, 300};
    static const int64_t sizes[] = {10000, 7, 200, 3000, 50000};
    for (int v = 0; v < COUNT(value_sizes); v++) {
        for (int i = 0; i < by_size(2, 4 * COUNT(sizes), 4 * COUNT(sizes)); i++) {
            test_case c =
                any_case(i % 2 ? CALL_segmented_sort_by_key : CALL_sort_by_key, 0, sizes[i / 4]);
            c.value_size = value_sizes[v];
            c.misaligned = i % 4 < 2;
            check(c);
        }
    }
}

/* Long enough to be partitioned over several levels, when the keys crowd together. */
static void check_large(call_kind call, parprim_type integer, parprim_type real)
{
    for (distribution data = 0; data < KEY_DISTRIBUTIONS; data++) {
        const bool crowded = data == CLUSTERS || data == NESTED_CLUSTERS || data == ZIPF;
        if (small_run() && data != NESTED_CLUSTERS)
            continue;
        const bool floats = data == NORMAL || data == SPECIALS || data == TINY;
        const int64_t n = crowded ? by_size(60000, 500000, 3000000) : by_size(0, 140000, 700000);
        test_case c = any_case(call, floats ? real : integer, n + any_size(n / 4));
        c.data = data;
        c.value_size = data % 2 ? 4 : 8;
        check(c);
    }
}

Test(sort, large_arrays_of_32_bit_keys)
{
    check_large(CALL_sort, PARPRIM_U32, PARPRIM_F32);
    check_large(CALL_sort_by_key, PARPRIM_I32, PARPRIM_F32);
}

Test(sort, large_arrays_of_64_bit_keys)
{
    check_large(CALL_sort, PARPRIM_I64, PARPRIM_F64);
    check_large(CALL_sort_by_key, PARPRIM_U64, PARPRIM_F64);
}

Test(sort, large_arrays_of_every_type)
{
    EACH_KEY_TYPE (type) {
        for (int64_t i = 0; i < by_size(size_of(type) < 4, 1, 3); i++) {
            const int64_t n = by_size(30000, 300000, 1000000);
            test_case c = any_case(next_sort(), type, n + any_size(n));
            c.data = i < 2 ? UNIFORM : c.data;
            check(c);
        }
    }
}
