/* Bad arguments to the companions. */
#include "refusal.h"

TestSuite(companion_arguments, .timeout = TEST_TIMEOUT);

static const int32_t places[] = {2, 0, 1}, two = 2;
static int32_t out_keys[3], *const none = NULL;
static int64_t count = -1;

Test(companion_arguments, counts_and_sizes)
{
    expect_refused(parprim_fill(&serial, out, -1, &two), "parprim_fill", "n is -1");
    expect_refused(parprim_sequence(&serial, out, -2, 0), "parprim_sequence", "n is -2");
    expect_refused(parprim_gather(&serial, in, -3, places, 3, out, 0), "n_in is -3");
    expect_refused(parprim_gather(&serial, in, 3, places, -3, out, 0), "parprim_gather", "n is -3");
    expect_refused(parprim_scatter(&serial, in, places, 3, out, -4, 0), "n_out is -4");
    expect_refused(parprim_count_if(&serial, in, -5, PARPRIM_EQ, &two, &count), "n is -5");
    expect_refused(parprim_unique(&serial, in, -6, out, &count), "parprim_unique", "n is -6");
    expect_refused(parprim_reduce_by_key(&serial, PARPRIM_SUM, in, in, -7, out_keys, out, &count),
                   "parprim_reduce_by_key", "n is -7");
    expect_refused(parprim_lower_bound(&serial, in, -8, in, 3, out, 0), "n_sorted is -8");
    expect_refused(parprim_upper_bound(&serial, in, 3, in, -9, out, 0), "upper_bound", "n is -9");
    expect_refused(parprim_argmin(&serial, in, 0, &count, 0), "parprim_argmin", "n is 0");
    expect_refused(parprim_argmax(&serial, in, -1, &count, 0), "parprim_argmax", "n is -1");
    expect_refused(parprim_dot(&serial, in, in, -2, out), "parprim_dot", "n is -2");

    expect_refused(parprim_fill_raw(&serial, 0, out, 3, &two), "value_size is 0");
    expect_refused(parprim_scatter_raw(&serial, 0, in, PARPRIM_I32, places, 3, out, 3, 0),
                   "value_size is 0");
    expect_refused(
        parprim_copy_if_raw(&serial, 0, in, PARPRIM_I32, in, 3, PARPRIM_EQ, &two, out, &count),
        "parprim_copy_if", "value_size is 0");
    expect_refused(parprim_sequence(&serial, out, INT64_C(1) << 62, 0), "out", "overflows");
    expect_refused(parprim_gather(&serial, in, INT64_MAX, places, 3, out, 0), "in", "overflows");
    cr_expect_eq(count, -1);
}

Test(companion_arguments, null_and_misaligned_pointers)
{
    expect_refused(parprim_fill(&serial, out, 3, none), "value is null");
    expect_refused(parprim_gather(&serial, in, 3, none, 3, out, 0), "index is null");
    expect_refused(parprim_scatter(&serial, in, places, 3, none, 3, 0), "out is null");
    expect_refused(parprim_count_if(&serial, in, 3, PARPRIM_EQ, none, &count), "operand is null");
    expect_refused(parprim_count_if(&serial, in, 0, PARPRIM_EQ, &two, NULL), "count is null");
    expect_refused(parprim_copy_if(&serial, none, in, 3, PARPRIM_EQ, &two, out, &count),
                   "in is null");
    expect_refused(parprim_unique(&serial, in, 3, none, &count), "out_keys is null");
    expect_refused(parprim_reduce_by_key(&serial, PARPRIM_SUM, in, none, 3, out_keys, out, &count),
                   "in is null");
    expect_refused(parprim_lower_bound(&serial, none, 3, in, 3, out, 0), "sorted is null");
    expect_refused(parprim_argmin(&serial, in, 3, NULL, 0), "index is null");
    expect_refused(parprim_dot(&serial, in, none, 3, out), "y is null");

    const char *odd = (const char *)places + 1;
    expect_refused(parprim_gather_raw(&serial, 4, in, 3, PARPRIM_I32, odd, 1, out, 0), "index",
                   "aligned");
    expect_refused(parprim_count_if_raw(&serial, PARPRIM_I32, in, 3, PARPRIM_EQ, odd, &count),
                   "operand", "aligned");
}

Test(companion_arguments, empty_arrays_may_be_null)
{
    int64_t counts[] = {9, 9, 9, 9}, product = 9;
    assert_ok(parprim_fill(NULL, none, 0, none));
    assert_ok(parprim_sequence(NULL, none, 0, 5));
    assert_ok(parprim_gather(NULL, none, 0, none, 0, none, 0));
    assert_ok(parprim_scatter(NULL, none, none, 0, none, 0, 0));
    assert_ok(parprim_count_if(NULL, none, 0, PARPRIM_NE, none, &counts[0]));
    assert_ok(parprim_copy_if(NULL, none, none, 0, PARPRIM_NE, none, none, &counts[1]));
    assert_ok(parprim_unique(NULL, none, 0, none, &counts[2]));
    assert_ok(parprim_reduce_by_key(NULL, PARPRIM_MIN, none, none, 0, none, none, &counts[3]));
    assert_ok(parprim_upper_bound(NULL, none, 0, none, 0, none, 0));
    assert_ok(parprim_lower_bound(NULL, none, 0, in, 1, out, PARPRIM_ONE_BASED));
    assert_ok(parprim_dot(NULL, none, none, 0, &product));
    cr_expect(!counts[0] && !counts[1] && !counts[2] && !counts[3] && !product && out[0] == 1);
}

Test(companion_arguments, types_operators_and_flags)
{
    float real = 0;
    expect_refused(parprim_sequence_raw(&serial, PARPRIM_STRING, out, 3, 0), "type is 32");
    expect_refused(parprim_gather(&serial, in, 3, &real, 1, out, 0), "index_type is F32");
    expect_refused(parprim_lower_bound(&serial, in, 3, in, 1, (int16_t *)out, 0),
                   "index_type is I16");
    expect_refused(parprim_count_if_raw(&serial, 0, in, 3, PARPRIM_EQ, &two, &count),
                   "stencil_type is 0");
    expect_refused(parprim_count_if(&serial, in, 3, PARPRIM_SUM, &two, &count), "compare is 64");
    expect_refused(parprim_count_if(&serial, in, 3, PARPRIM_GE + 1, &two, &count),
                   "compare is 134");
    expect_refused(parprim_unique_raw(&serial, 11, in, 3, out, &count), "key_type is 11");
    expect_refused(parprim_reduce_by_key(&serial, PARPRIM_EQ, in, in, 3, out_keys, out, &count),
                   "op is 128");
    expect_refused(parprim_reduce_by_key(&serial, PARPRIM_SUM, in, in, 1, out, &real, &count),
                   "out_type is F32");
    expect_refused(parprim_argmax_raw(&serial, -1, in, 3, &count, 0), "in_type is -1");
    expect_refused(parprim_dot(&serial, in, in, 3, (int16_t *)out), "out_type is I16");

    expect_refused(parprim_gather(&serial, in, 3, places, 3, out, PARPRIM_DESCENDING),
                   "flags is 0x100");
    expect_refused(parprim_upper_bound(&serial, in, 3, in, 3, out, PARPRIM_NULLS_FIRST),
                   "flags is 0x400");
    expect_refused(parprim_argmin(&serial, in, 3, &count, PARPRIM_DESCENDING), "flags is 0x100");
}

Test(companion_arguments, overlap)
{
    expect_refused(parprim_fill(&serial, in, 3, in), "out", "overlaps value");
    expect_refused(parprim_gather(&serial, in, 3, places, 3, in + 2, 0), "out", "overlaps in");
    expect_refused(parprim_scatter(&serial, in + 1, places, 3, in, 3, 0), "overlaps in");
    expect_refused(parprim_gather_raw(&serial, 2, in, 3, PARPRIM_I32, out, 3, out, 0),
                   "overlaps index", "one size");
    expect_refused(parprim_copy_if(&serial, in, in, 3, PARPRIM_NE, &two, in + 1, &count),
                   "overlaps");
    expect_refused(parprim_copy_if(&serial, in, in, 3, PARPRIM_NE, out, out, &count),
                   "overlaps operand");
    expect_refused(parprim_reduce_by_key(&serial, PARPRIM_SUM, in, in, 3, out, out, &count),
                   "out_keys", "overlaps out");
    expect_refused(parprim_lower_bound(&serial, in, 3, places, 3, in + 1, 0), "overlaps sorted");
    expect_refused(parprim_dot(&serial, places, in, 3, in), "overlaps");

    int64_t wide[] = {5, 6};
    expect_refused(parprim_unique(&serial, wide, 1, wide + 1, wide + 1), "overlaps count");
    expect_refused(parprim_count_if(&serial, wide, 2, PARPRIM_EQ, &count, wide),
                   "overlaps stencil");
    expect_refused(parprim_argmin(&serial, wide, 2, wide, 0), "index", "overlaps in");
    cr_expect(wide[0] == 5 && wide[1] == 6);
}

Test(companion_arguments, counted_outputs_stop_short_of_each_other_and_of_the_count)
{
    const int64_t keys[] = {1, 2, 3};
    int64_t block[6];
    assert_status(
        parprim_reduce_by_key(&serial, PARPRIM_SUM, keys, keys, 3, block, block + 2, &count),
        PARPRIM_ERR_ARGUMENT);
    expect_message("parprim_reduce_by_key", "3 items", "after 2");
    assert_status(parprim_unique(&serial, keys, 3, block, block + 2), PARPRIM_ERR_ARGUMENT);
    assert_ok(parprim_reduce_by_key(&serial, PARPRIM_SUM, keys, keys, 3, block, block + 3, &count));
    cr_expect(count == 3 && block[2] == 3 && block[5] == 3);
}

/* `sorted` is far smaller than n_sorted, so these pass only if nothing is touched. */
Test(companion_arguments, indices_too_narrow_for_n_sorted)
{
    assert_status(parprim_lower_bound(&serial, in, INT64_C(1) << 31, in, 1, out, 0),
                  PARPRIM_ERR_OVERFLOW);
    expect_message("parprim_lower_bound", "n_sorted is 2147483648", "I32");
    assert_status(parprim_upper_bound(&serial, in, INT32_MAX, in, 1, out, PARPRIM_ONE_BASED),
                  PARPRIM_ERR_OVERFLOW);
    assert_ok(parprim_upper_bound(&serial, in, INT32_MAX, in, 0, out, 0));
}
