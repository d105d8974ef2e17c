/* The tables on which argsort_columns changes method. */
#include "support/methods.h"
#include "support/check.h"

TestSuite(columns_methods, .init = watch_methods, .timeout = TEST_TIMEOUT);
TestSuite(columns_cpu_methods, .init = watch_cpu_methods, .timeout = TEST_TIMEOUT);

/* From this many rows on, a first column that tells most rows apart is sorted as 32-bit words. */
enum { NARROW_WORD_ROWS = 1 << 18 };

/* With few ties left, a later column is packed without a look at its range. */
Test(columns_methods, from_few_ties_to_many)
{
    static const double rows_for_a_value[] = {0.03, 0.125, 1, 3, 40, 2000};
    uint64_t random = test_seed();
    for (int i = 0; i < by_size(1, 2, 4) * COUNT(rows_for_a_value); i++) {
        const int64_t n = by_size(1000, i == 3 || i == 10 ? 40000 : 4000, 200000);
        const double share = rows_for_a_value[i % COUNT(rows_for_a_value)];
        column_case columns[10];
        for (int c = 0; c < COUNT(columns); c++) {
            columns[c] = any_number_column(&random);
            if (c < 8) /* the first eight have their ranges found together */
                columns[c] = (column_case){PARPRIM_U8, .distinct = 1};
        }
        columns[0] =
            (column_case){PARPRIM_I64, .distinct = 2 + (int64_t)((double)n / share), .bits = 64};
        columns[8].distinct = 3;
        check(table_case(columns, COUNT(columns), n));
    }
}

Test(columns_methods, a_selective_first_column_among_many_rows)
{
    static const column_case firsts[] = {
        {PARPRIM_I32, PARPRIM_NULLS_FIRST, 3, FEW_NULL, .bits = 32}, /* a bit is left over */
        {PARPRIM_U64, PARPRIM_DESCENDING, .bits = 23},               /* room for the next column */
        {PARPRIM_F32, .data = SPECIALS},
        {PARPRIM_U32, .distinct = 50}, /* wide, and yet nearly all rows tie */
        {PARPRIM_I64, PARPRIM_DESCENDING, 1, HALF_NULL, .bits = 31},
        {PARPRIM_U64, .bits = 34},
    };
    uint64_t random = test_seed();
    if (small_run())
        cr_skip_test("needs many rows");
    for (int i = 0; i < by_size(0, 2, COUNT(firsts)); i++) {
        const column_case columns[] = {firsts[i], any_number_column(&random),
                                       any_column(&random, 0)};
        const int64_t n = i == 2 ? 4 * NARROW_WORD_ROWS + 5 : NARROW_WORD_ROWS + i;
        check(table_case(columns, i == 4 ? 1 : COUNT(columns), n));
        if (i < 2)
            expect_method("32-bit words");
    }
}

static uint32_t any_flags(uint64_t *random)
{
    return (random_below(random, 2) ? PARPRIM_DESCENDING : 0) |
           (random_below(random, 2) ? PARPRIM_NULLS_FIRST : 0);
}

/* Checks a table of several columns like this one, each in any direction and from any row. */
static void check_alike(uint64_t *random, column_case column, int count, int64_t n)
{
    column_case columns[MAX_COLUMNS];
    for (int c = 0; c < count; c++) {
        columns[c] = column;
        columns[c].flags = any_flags(random);
        columns[c].first_row = random_below(random, 70);
    }
    test_case table = table_case(columns, count, n);
    table.threads = 3;
    check(table);
}

static void expect_one_round(void)
{
    expect_no_method("few ties");
    expect_no_method("many ties");
}

Test(columns_methods, few_values_of_any_wide_type_share_one_word)
{
    static const int64_t counts[] = {2, 3, 7, 8, 20};
    static const parprim_type types[] = {PARPRIM_F64, PARPRIM_I32, PARPRIM_U64, PARPRIM_F32};
    uint64_t random = test_seed();
    for (int i = 0; i < COUNT(counts) * COUNT(types); i += (int)by_size(3, 1, 1)) {
        const column_case column = {types[i % COUNT(types)], .nulls = i % 3 ? NO_BITMAP : FEW_NULL,
                                    .distinct = counts[i % COUNT(counts)],
                                    .data = NORMAL * (i % 4 == 0)};
        check_alike(&random, column, 8, by_size(4100, 17000, 70000) + i);
        expect_method("dictionary");
        expect_one_round();
    }
}

/* Zeros of both signs are one value, and so are all NaNs. */
Test(columns_methods, a_dictionary_of_special_values_and_of_narrow_types)
{
    uint64_t random = test_seed();
    EACH_KEY_TYPE (type) {
        const column_case column = {type, .nulls = HALF_NULL, .distinct = 30,
                                    .data = type >= PARPRIM_F32 ? SPECIALS : EXTREMES};
        check_alike(&random, column, 3, 4100);
        expect_one_round();
    }
}

/* The columns take eight dictionaries in turn. Constant columns use up a turn but give no field. */
Test(columns_methods, more_dictionaries_than_are_held_at_once)
{
    uint64_t random = test_seed();
    column_case columns[40];
    for (int period = 1; period <= 4; period++) {
        for (int c = 0; c < COUNT(columns); c++)
            columns[c] = (column_case){c % 2 ? PARPRIM_I64 : PARPRIM_U32, any_flags(&random),
                                       .distinct = c % period ? 1 : 2 + c % 3};
        check(table_case(columns, COUNT(columns), 3000));
        expect_method("dictionary");
    }
}

/* The first word is packed from the rows' buckets. A later one, and the rest of a column that the
 * first has cut, search the dictionary again. */
Test(columns_methods, dictionaries_in_every_round_with_values_that_the_sample_misses)
{
    uint64_t random = test_seed();
    column_case columns[14];
    for (int i = 0; i < 4; i++) {
        for (int c = 0; c < COUNT(columns); c++)
            columns[c] = (column_case){c % 2 ? PARPRIM_F64 : PARPRIM_I32, any_flags(&random),
                                       .nulls = c % 3 ? NO_BITMAP : FEW_NULL,
                                       .distinct = 1 + (c + i) % 2, .outliers = 30 + 40 * (i % 2)};
        if (i >= 2)
            columns[0] = (column_case){PARPRIM_STRING, .distinct = 3, .length = 4};
        test_case table = table_case(columns, COUNT(columns), by_size(9000, 40000, 140000) + i);
        table.threads = 3;
        check(table);
        expect_method("dictionary");
        expect_method("many ties");
    }
}

/* A full dictionary has collisions. One value more overflows it. */
Test(columns_methods, dictionaries_around_their_capacity)
{
    uint64_t random = test_seed();
    const int64_t n = by_size(4096, 70000, 300000), capacity = by_size(256, 256, 512);
    const int64_t counts[] = {capacity / 4, capacity, capacity + 1, capacity + 2, 2 * capacity};
    for (int i = 0; i < 2 * COUNT(counts); i++) {
        const column_case column = {i % 2 ? PARPRIM_U64 : PARPRIM_I32, .distinct = counts[i / 2]};
        check_alike(&random, column, 3, n);
        if (i < 2)
            expect_method("dictionary");
    }
    if (small_run())
        return;
    check_alike(&random, (column_case){PARPRIM_I64, .distinct = 1500}, 1, MI);
    expect_method("dictionary");
}

Test(columns_methods, outliers_and_sentinels_do_not_widen_a_column)
{
    static const parprim_type types[] = {PARPRIM_I32, PARPRIM_U64, PARPRIM_I64};
    static const int outliers[] = {1, 2, 6, 7, 40};
    uint64_t random = test_seed();
    for (int i = 0; i < 30; i += (int)by_size(7, 1, 1)) {
        const column_case column = {types[i % 3], .nulls = i % 4 ? NO_BITMAP : FEW_NULL,
                                    .bits = i % 2 ? 6 : 13, .outliers = outliers[i % 5],
                                    .sentinel_percent = i / 15 * 20};
        check_alike(&random, column, 3, by_size(4100, 20000, 140000) + i);
        expect_method("patched range");
        expect_one_round();
    }
}

Test(columns_methods, a_column_whose_sample_is_all_null)
{
    uint64_t random = test_seed();
    for (int i = 0; i < 8; i++) {
        const column_case column = {i % 2 ? PARPRIM_F64 : PARPRIM_U16, .nulls = MOST_NULL,
                                    .distinct = 3, .data = i < 4 ? EXTREMES : UNIFORM};
        check_alike(&random, column, 8, 256 + 100 * i);
        expect_one_round();
    }
}

Test(columns_methods, columns_with_long_tails)
{
    uint64_t random = test_seed();
    for (int i = 0; i < 4; i++) {
        const column_case column = {i % 2 ? PARPRIM_U32 : PARPRIM_I64, .outliers = 3,
                                    .data = i < 2 ? ZIPF : NESTED_CLUSTERS};
        check_alike(&random, column, 3, by_size(3000, 70000, 300000));
    }
}

Test(columns_methods, fences_widen_until_the_exceptions_fit)
{
    uint64_t random = test_seed();
    const int64_t n = 200000;
    /* Nearly all rows are equal, and the others lie anywhere. */
    check_alike(&random, (column_case){PARPRIM_I64, .distinct = 1, .outliers = 2500}, 2, n);
    expect_method("wider fences");
    expect_no_method("no fences");
    /* Two clusters lie far apart, and each has too many values for a dictionary. */
    const column_case two = {PARPRIM_U64, .bits = 16, .sentinel_percent = 5, .sentinel_bits = 16};
    check_alike(&random, two, 2, n);
    expect_method("no fences");
}

/* Four columns of 8 bits fill 32 bits exactly, and each outlier needs one code more. */
Test(columns_methods, outliers_do_not_widen_a_32_bit_word)
{
    uint64_t random = test_seed();
    require_time();
    check_alike(&random, (column_case){PARPRIM_I32, .bits = 8, .outliers = 2}, 4, NARROW_WORD_ROWS);
    expect_method("patched range");
    expect_no_method("many ties");
}

Test(columns_methods, the_first_word_skips_common_prefixes)
{
    static const int counts[] = {1, 2, 3, 4, 6};
    static const int64_t lengths[] = {9, 56, 130, 250};
    uint64_t random = test_seed();
    for (int i = 0; i < COUNT(counts) * COUNT(lengths); i += (int)by_size(3, 1, 1)) {
        const column_case column = {PARPRIM_STRING + i % 2, .nulls = i % 3 ? NO_BITMAP : FEW_NULL,
                                    .text = SEVERAL_PREFIXES, .length = lengths[i % COUNT(lengths)],
                                    .prefixes = counts[i % COUNT(counts)]};
        check_alike(&random, column, 1, (column.prefixes < 3 ? 4100 : 17000) + i);
        expect_method("prefix trie");
        if (column.length > 50 && column.prefixes <= 4)
            expect_no_method("many ties");
    }
    check_alike(&random, (column_case){PARPRIM_STRING, .length = 30}, 1, 5000);
    expect_no_method("prefix trie");
}

/* Prefixes of 7 bytes all differ in the first, so the trie has few levels. */
static void check_dozens_of_prefixes(int64_t n)
{
    const column_case column = {PARPRIM_STRING, .text = SEVERAL_PREFIXES, .length = 7,
                                .prefixes = 50};
    require_time();
    check(table_case(&column, 1, n));
    expect_method("prefix trie");
    expect_no_method("many ties");
}

Test(columns_cpu_methods, the_largest_sample_finds_dozens_of_prefixes)
{
    check_dozens_of_prefixes(MI / 2);
}

/* A sample of 256 has under four strings for a quarter of these prefixes. */
Test(columns_methods, two_sampled_strings_show_a_prefix_where_most_have_one)
{
    check_dozens_of_prefixes(MI / 4);
}

/* There may be more prefixes than the trie has leaves or levels, and longer ones than a sampled
 * string. A column before the strings leaves only the tied rows to be sampled. */
Test(columns_methods, prefixes_beyond_the_limits_of_the_trie)
{
    static const column_case texts[] = {
        {.text = NESTED_PREFIXES, .length = 60, .prefixes = 4},
        {.text = NESTED_PREFIXES, .length = 300, .prefixes = 30},
        {.text = SEVERAL_PREFIXES, .length = 30, .prefixes = 50},
        {.text = SEVERAL_PREFIXES, .length = 1500, .prefixes = 2},
        {.text = PATHS, .length = 200},
        {.text = ZERO_BYTES, .length = 100},
    };
    uint64_t random = test_seed();
    for (int i = 0; i < by_size(1, 2, 2) * COUNT(texts); i++) {
        column_case columns[] = {
            {PARPRIM_U8, .distinct = 3}, texts[i % COUNT(texts)], any_number_column(&random)};
        columns[1].type = PARPRIM_STRING;
        columns[1].flags = any_flags(&random);
        const int skipped = (i + i / COUNT(texts)) % 2;
        const int64_t n = columns[1].prefixes >= 30 ? by_size(5000, 70000, 270000) : 4100;
        check(table_case(columns + skipped, COUNT(columns) - skipped, n));
        if (columns[1].prefixes && columns[1].prefixes < 30)
            expect_method("prefix trie");
    }
}
