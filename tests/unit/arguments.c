/* Bad arguments to the primitives, and bad policies. */
#include "refusal.h"

TestSuite(arguments, .timeout = TEST_TIMEOUT);

static const int32_t offsets[] = {0, 1, 3};

Test(arguments, counts)
{
    expect_refused(parprim_reduce(&serial, PARPRIM_SUM, in, -1, out), "parprim_reduce", "n is -1");
    expect_refused(parprim_sort(&serial, in, INT64_MIN, 0), "parprim_sort", "-9223372036854775808");
    expect_refused(parprim_counts_to_offsets(&serial, in, -2, out, 0), "n is -2");
    expect_refused(parprim_segmented_sort(&serial, in, 3, offsets, -5, 0), "n_segments is -5");
    expect_refused(parprim_sort_by_key_raw(&serial, PARPRIM_I32, in, 0, out, 3, 0),
                   "parprim_sort_by_key", "value_size is 0");
}

Test(arguments, byte_sizes_that_overflow)
{
    expect_refused(parprim_sort(&serial, in, INT64_C(1) << 62, 0), "keys", "overflows");
    expect_refused(parprim_sort_by_key_raw(&serial, PARPRIM_I32, in, SIZE_MAX / 2, out, 3, 0),
                   "values", "overflows");
    expect_refused(parprim_segmented_sort(&serial, in, 3, offsets, INT64_MAX, 0), "overflows");
    expect_refused(parprim_counts_to_offsets(&serial, in, INT64_MAX, out, 0), "overflows");
    expect_refused(parprim_copy(&serial, out, in, SIZE_MAX), "parprim_copy", "overflows");
}

Test(arguments, null_and_misaligned_pointers)
{
    int32_t *none = NULL;
    expect_refused(parprim_reduce(&serial, PARPRIM_SUM, none, 3, out), "in is null");
    expect_refused(parprim_reduce(&serial, PARPRIM_SUM, in, 0, none), "out is null");
    expect_refused(parprim_sort_by_key(&serial, in, none, 3, 0), "values is null");
    expect_refused(parprim_argsort(&serial, in, 3, none, 0), "parprim_argsort", "index is null");
    expect_refused(parprim_counts_to_offsets(&serial, in, 0, none, 0), "offsets is null");
    expect_refused(parprim_segmented_sort(&serial, in, 3, none, 2, 0), "offsets is null");
    expect_refused(parprim_copy(&serial, none, in, 4), "dst is null");
    expect_refused(parprim_sort_raw(&serial, PARPRIM_I32, (char *)in + 2, 3, 0), "keys", "aligned");
}

Test(arguments, empty_arrays_may_be_null)
{
    int32_t *none = NULL, result = 9;
    assert_ok(parprim_reduce(NULL, PARPRIM_PRODUCT, none, 0, &result));
    cr_expect_eq(result, 1);
    assert_ok(parprim_counts_to_offsets(NULL, none, 0, &result, 0));
    cr_expect_eq(result, 0);
    assert_ok(parprim_inclusive_scan(NULL, PARPRIM_SUM, none, 0, none));
    assert_ok(parprim_exclusive_scan(NULL, PARPRIM_SUM, none, 0, none, &result));
    assert_ok(parprim_sort(NULL, none, 0, 0));
    assert_ok(parprim_sort_by_key(NULL, none, none, 0, 0));
    assert_ok(parprim_argsort(NULL, none, 0, none, 0));
    assert_ok(parprim_segmented_sort(NULL, none, 0, none, 0, 0));
    assert_ok(parprim_segmented_sort_by_key(NULL, none, none, 0, none, 0, 0));
    assert_ok(parprim_segmented_reduce(NULL, PARPRIM_SUM, none, 0, none, 0, none, 0));
    assert_ok(parprim_segmented_inclusive_scan(NULL, PARPRIM_SUM, none, 0, none, 0, none, 0));
    assert_ok(parprim_copy(NULL, none, none, 0));
    assert_ok(parprim_free(NULL, none));

    const int32_t one_empty_segment[] = {0, 0};
    assert_ok(
        parprim_segmented_reduce(NULL, PARPRIM_AND, none, 0, one_empty_segment, 1, &result, 0));
    cr_expect_eq(result, -1);
}

Test(arguments, types_and_operators)
{
    expect_refused(parprim_sort_raw(&serial, 0, in, 3, 0), "key_type is 0");
    expect_refused(parprim_sort_raw(&serial, PARPRIM_F64 + 1, in, 3, 0), "key_type is 11");
    expect_refused(parprim_reduce_raw(&serial, PARPRIM_I32, PARPRIM_SUM, in, 3, PARPRIM_I32, out),
                   "in_type is 64");
    expect_refused(parprim_reduce(&serial, PARPRIM_XOR + 1, in, 3, out), "op is 71");
    expect_refused(parprim_reduce_raw(&serial, PARPRIM_OR, PARPRIM_F32, in, 3, PARPRIM_F32, out),
                   "OR", "F32");
    expect_refused(parprim_argsort_raw(&serial, PARPRIM_I32, in, 3, PARPRIM_I16, out, 0),
                   "index_type is I16");
    expect_refused(parprim_segmented_sort_raw(&serial, PARPRIM_I32, in, 3, PARPRIM_F32, out, 1, 0),
                   "offset_type is F32");
    expect_refused(parprim_counts_to_offsets_raw(&serial, PARPRIM_F32, in, 3, PARPRIM_I32, out, 0),
                   "count_type is F32");
}

Test(arguments, only_the_listed_pairs_of_types_are_taken)
{
    for (parprim_op op = PARPRIM_SUM; op <= PARPRIM_XOR; op++) {
        EACH_TYPE (type) {
            EACH_TYPE (out_type) {
                uint64_t item = 0, result = 0;
                cr_expect_eq(parprim_reduce_raw(&serial, op, type, &item, 1, out_type, &result),
                             is_valid_fold(op, type, out_type) ? PARPRIM_OK : PARPRIM_ERR_ARGUMENT,
                             "op %d from %s to %s", op, type_name(type), type_name(out_type));
            }
        }
    }
}

Test(arguments, flags_out_of_place)
{
    expect_refused(parprim_sort(&serial, in, 3, PARPRIM_ASYNC), "flags is 0x1");
    expect_refused(parprim_sort(&serial, in, 3, PARPRIM_ONE_BASED), "flags is 0x200");
    expect_refused(parprim_argsort(&serial, in, 3, out, 1U << 31), "flags is 0x80000000");
    expect_refused(parprim_counts_to_offsets(&serial, in, 3, out, PARPRIM_DESCENDING),
                   "flags is 0x100", "PARPRIM_ONE_BASED");
    expect_refused(
        parprim_segmented_reduce(&serial, PARPRIM_SUM, in, 3, offsets, 2, out, PARPRIM_DESCENDING),
        "parprim_segmented_reduce", "flags is 0x100");
}

Test(arguments, overlap)
{
    expect_refused(parprim_inclusive_scan(&serial, PARPRIM_SUM, in, 3, in + 2), "out", "overlaps");
    expect_refused(parprim_inclusive_scan(&serial, PARPRIM_SUM, in + 1, 3, in), "overlaps");
    expect_refused(
        parprim_inclusive_scan_raw(&serial, PARPRIM_SUM, PARPRIM_I16, in, 3, PARPRIM_I32, in),
        "overlaps", "one size");
    expect_refused(parprim_reduce(&serial, PARPRIM_SUM, in, 3, in + 1), "overlaps");
    expect_refused(parprim_counts_to_offsets(&serial, in + 3, 3, in, 0), "offsets", "overlaps");
    expect_refused(parprim_sort_by_key(&serial, in, in, 3, 0), "values", "overlaps keys");
    expect_refused(parprim_argsort(&serial, in, 3, in, 0), "index", "overlaps keys");
    expect_refused(parprim_segmented_sort(&serial, out, 3, out + 2, 1, 0), "offsets", "overlaps");
    expect_refused(parprim_copy(&serial, in + 1, in, 8), "overlaps");

    assert_ok(parprim_copy(&serial, in, in, 8));
    assert_ok(parprim_inclusive_scan(&serial, PARPRIM_SUM, in, 3, in + 3));
    assert_ok(parprim_reduce(&serial, PARPRIM_SUM, in, 6, in));
    cr_expect(memcmp(in, (int32_t[8]){19, 1, 2, 3, 4, 6}, sizeof in) == 0);
}

/* The arrays are far smaller than n, so these pass only if nothing is touched. */
Test(arguments, indices_too_narrow_for_n)
{
    const int64_t limit = INT64_C(1) << 31;
    assert_status(parprim_argsort(&serial, in, limit + 1, out, 0), PARPRIM_ERR_OVERFLOW);
    expect_message("parprim_argsort", "2147483649", "I32", "I64");
    assert_status(parprim_argsort(&serial, in, limit, out, PARPRIM_ONE_BASED),
                  PARPRIM_ERR_OVERFLOW);
    assert_status(parprim_argsort(&serial, in, 2 * limit + 1, (uint32_t *)out, 0),
                  PARPRIM_ERR_OVERFLOW);
}

Test(arguments, bad_offsets_are_named)
{
    const int32_t falling[] = {0, 2, 1, 3}, beyond[] = {0, 4};
    expect_refused(parprim_segmented_sort(&serial, in, 3, falling, 3, 0), "offsets[2] is 1");
    expect_refused(parprim_segmented_sort(&serial, in, 3, beyond, 1, 0), "offsets[1] is 4");
    expect_refused(parprim_segmented_sort(&serial, in, 3, offsets, 2, PARPRIM_ONE_BASED),
                   "offsets[0] is 0", "from 1 to 4");
    const uint64_t huge[] = {0, UINT64_MAX};
    expect_refused(parprim_segmented_sort(&serial, in, 3, huge, 1, 0), "18446744073709551615");
}

Test(arguments, policy_fields)
{
    const parprim_allocator no_functions = {0};
    const struct {
        parprim_policy policy;
        const char *says;
    } rows[] = {
        {{.backend = 5}, "policy.backend is 5"},
        {{.backend = -1}, "policy.backend is -1"},
        {{.threads = -2}, "policy.threads is -2"},
        {{.device = 1}, "PARPRIM_GPU(k)"},
        {{.flags = PARPRIM_DESCENDING}, "policy.flags is 0x100"},
        {{.allocator = &no_functions}, "policy.allocator"},
        {{.reserved[11] = in}, "policy.reserved[11]"},
    };
    for (int i = 0; i < COUNT(rows); i++) {
        expect_refused(parprim_sort(&rows[i].policy, in, 3, 0), "parprim_sort", rows[i].says);
        expect_refused(parprim_policy_check(&rows[i].policy), "policy_check", rows[i].says);
        expect_refused(parprim_wait(&rows[i].policy), "parprim_wait", rows[i].says);
        expect_refused(parprim_trim(&rows[i].policy), "parprim_trim", rows[i].says);
        cr_expect_null(parprim_alloc(&rows[i].policy, PARPRIM_MEM_HOST, 1));
    }
}

Test(arguments, alloc)
{
    cr_expect_null(parprim_alloc(&serial, 0, 8));
    expect_message("parprim_alloc", "kind is 0");
    cr_expect_null(parprim_alloc(&serial, PARPRIM_MEM_HOST, SIZE_MAX));
    expect_message("parprim_alloc", "18446744073709551615 bytes");
    void *empty = parprim_alloc(&serial, PARPRIM_MEM_DEVICE, 0);
    cr_expect_not_null(empty);
    assert_ok(parprim_free(&serial, empty));
}
