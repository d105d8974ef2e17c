/* The bad arguments that only the selections can be given. */
#include "refusal.h"

TestSuite(select_arguments, .timeout = TEST_TIMEOUT);

Test(select_arguments, k)
{
    const int32_t offsets[] = {0, 1, 3};
    expect_refused(parprim_partial_sort(&serial, in, 3, 4, out, NULL, 0), "k is 4", "n only 3");
    expect_refused(parprim_partial_sort(&serial, in, 0, 1, NULL, NULL, 0), "k is 1");
    expect_refused(parprim_partial_sort(&serial, in, 3, -1, NULL, out, 0), "k is -1");
    expect_refused(
        parprim_segmented_partial_sort(&serial, in, 3, offsets, 2, INT64_MAX, out, NULL, 0),
        "n_segments times k overflows");
}

Test(select_arguments, an_index_type_matters_only_with_an_index)
{
    const int64_t many = INT64_C(1) << 32;
    assert_status(parprim_partial_sort(&serial, in, many, 1, NULL, out, 0), PARPRIM_ERR_OVERFLOW);
    int32_t least = 0;
    assert_ok(parprim_partial_sort_raw(&serial, PARPRIM_I32, in, 3, 1, &least, 0, NULL, 0));
    cr_expect_eq(least, 1);
}

Test(select_arguments, offsets_are_checked_with_nothing_to_write)
{
    const int32_t offsets[] = {0, 2, 1};
    expect_refused(parprim_segmented_partial_sort(&serial, in, 3, offsets, 2, 0, out, NULL, 0),
                   "offsets[2] is 1");
    expect_refused(parprim_segmented_partial_sort(&serial, in, 3, offsets, 2, 1, NULL, NULL, 0),
                   "offsets[2] is 1");
}

Test(select_arguments, ranks)
{
    const int64_t ranks[] = {1, 3, 0, INT64_MIN};
    expect_refused(parprim_nth_elements(&serial, in, 3, ranks, 2, out, 0), "ranks[1] is 3",
                   "below n");
    expect_refused(parprim_nth_elements(&serial, in, 3, ranks, 3, out, PARPRIM_ONE_BASED),
                   "ranks[2] is 0", "at least 1");
    expect_refused(parprim_nth_elements(&serial, in, 3, ranks + 3, 1, out, PARPRIM_ONE_BASED),
                   "ranks[0] is -9223372036854775808");
    expect_refused(parprim_nth_elements(&serial, in, 0, ranks + 2, 1, out, 0), "n is 0");
}

/* After its first call with work, a process takes short arrays without a job. */
Test(select_arguments, a_later_call_is_refused_like_the_first)
{
    const int64_t ranks[] = {0, 3};
    int32_t least, *const odd = (void *)((char *)out + 2);
    assert_ok(parprim_partial_sort(&serial, in, 3, 1, &least, NULL, 0));

    expect_refused(parprim_partial_sort(&serial, in, 3, 4, out, NULL, 0), "k is 4");
    expect_refused(parprim_partial_sort(&serial, in, 3, -1, out, NULL, 0), "k is -1");
    expect_refused(parprim_partial_sort(&serial, in, 3, 1, out, NULL, 1), "flags is 0x1");
    expect_refused(parprim_partial_sort(&serial, in, 3, 1, odd, NULL, 0), "aligned");
    expect_refused(parprim_partial_sort(&serial, in, 3, 1, NULL, odd, 0), "aligned");
    expect_refused(parprim_partial_sort(&serial, in, 3, 1, in + 2, NULL, 0), "overlaps keys");
    expect_refused(parprim_partial_sort(&serial, in + 1, 3, 2, out, in, 0), "overlaps keys");
    expect_refused(parprim_partial_sort(&serial, in, 3, 2, out, out + 1, 0), "overlaps out_keys");
    expect_refused(
        parprim_partial_sort_raw(&serial, PARPRIM_I32, in, 3, 1, NULL, PARPRIM_F32, out, 0),
        "index_type is F32");
    expect_refused(parprim_partial_sort_raw(&serial, PARPRIM_I32, NULL, 3, 1, out, 0, NULL, 0),
                   "keys is null");

    expect_refused(parprim_nth_elements(&serial, in, 3, ranks, 2, out, 0), "ranks[1] is 3");
    expect_refused(parprim_nth_elements(&serial, in, 3, ranks, 2, out, PARPRIM_ONE_BASED),
                   "ranks[0] is 0");
    expect_refused(parprim_nth_elements(&serial, in, 3, NULL, 1, out, 0), "ranks is null");
    expect_refused(parprim_nth_elements(&serial, in, 3, ranks, 1, in + 2, 0), "overlaps keys");
    expect_refused(parprim_nth_elements(&serial, in, 3, ranks, -1, out, 0), "n_ranks is -1");
    int64_t keys[] = {5}, both[] = {0};
    expect_refused(parprim_nth_elements(&serial, keys, 1, both, 1, both, 0), "overlaps out");
}
