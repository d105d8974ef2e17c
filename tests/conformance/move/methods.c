/* The sizes and indices at which moves change method. */
#include "support/methods.h"
#include "support/check.h"

TestSuite(move_cpu_methods, .init = watch_cpu_methods, .timeout = TEST_TIMEOUT);
TestSuite(move_cuda_methods, .init = watch_cuda_methods, .timeout = TEST_TIMEOUT);

static void check_histogram(int64_t n, int64_t bins, const char *method)
{
    test_case c = any_case(CALL_histogram, 0, n);
    c.n_other = bins;
    c.threads = 2;
    check(c);
    expect_method(method);
}

Test(move_cuda_methods, a_histogram_has_private_bins_unless_they_outnumber_the_indices)
{
    check_histogram(20000, 5000, "private bins");
    check_histogram(10, 4096, "private bins");
    check_histogram(20000, 20001, "cached additions");
}

Test(move_cpu_methods, a_histogram_has_private_tables_unless_its_bins_outnumber_the_indices)
{
    check_histogram(20000, 5000, "private tables");
    test_case c = {CALL_histogram, .type = PARPRIM_U32, .n = 60000, .n_other = 60001};
    check_method_of_threads(c, "locked pages");
}

Test(move_cpu_methods, consecutive_indices_become_copies)
{
    for (int i = 0; i < 8; i++) {
        test_case c = any_case(i % 2 ? CALL_scatter : CALL_gather, 0, 20000 + i);
        c.n_other = c.n;
        c.data = i / 2 % 2 ? SORTED : REVERSED;
        c.flags &= PARPRIM_ONE_BASED;
        check(c);
        expect_method_if(c.data == SORTED, "consecutive indices");
    }
}

Test(move_cpu_methods, large_outputs_use_non_temporal_stores)
{
    require_time();
    static const call_kind calls[] = {CALL_fill, CALL_sequence, CALL_gather, CALL_scatter};
    for (int i = 0; i < COUNT(calls); i++) {
        test_case c = {calls[i],       .type = PARPRIM_F64,        .value_size = 12,
                       .data = SORTED, .n = 4 * MI + any_size(KI), .misaligned = true};
        check(c);
        expect_method("non-temporal stores");
        c.n = KI;
        check(c);
        expect_no_method("non-temporal stores");
    }
}

Test(move_cuda_methods, few_indices_are_validated_by_every_block)
{
    for (int i = 0; i < 4; i++) {
        const bool few = i / 2;
        test_case c = any_case(i % 2 ? CALL_scatter : CALL_gather, 0, few ? 1000 : 100 * KI);
        c.flags &= PARPRIM_ONE_BASED;
        check(c);
        expect_method(few ? "validation in each block" : "validation kernel");
    }
}

Test(move_cuda_methods, a_host_value_that_divides_a_vector_is_passed_as_one)
{
    for (size_t size = 1; size <= 16; size++) {
        test_case c = any_case(CALL_fill, 0, 10000);
        c.value_size = size;
        c.operand_memory = PARPRIM_MEM_HOST;
        check(c);
        expect_method(16 % size ? "fill by a period of vectors" : "fill by one vector");
    }
}

/* These numbers of bins have the same method with any GPU's shared memory. */
Test(move_cuda_methods, bins_beyond_shared_memory_are_sliced_and_then_cached)
{
    check_histogram(100000, 60000, "sliced private bins");
    check_histogram(300000, 300000, "cached additions");
}
