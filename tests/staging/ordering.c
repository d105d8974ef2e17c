/* When the core waits for a device's stream, and when it must not. */
#include <stdlib.h>

#include "fake_device.h"
#include "support/check.h"

static void clear_backend(void)
{
    unsetenv("PARPRIM_BACKEND");
}

TestSuite(ordering, .init = clear_backend, .timeout = TEST_TIMEOUT);

static char streams[2];
static const parprim_policy async = {PARPRIM_CUDA, .flags = PARPRIM_ASYNC, .stream = streams};
static trial t;

Test(ordering, async_only_enqueues)
{
    for (parprim_memory kind = PARPRIM_MEM_PINNED; kind <= PARPRIM_MEM_MANAGED; kind++) {
        for (int64_t n = 0; n <= 500; n += 500) {
            EACH_CALL (call) {
                test_case c = any_case(call, 0, n);
                c.memory = kind;
                assert_step(&t, trial_prepare(&t, c));
                const int drains = fake.drains;
                assert_ok(trial_call(&t, &async));
                cr_expect_eq(fake.drains, drains, "%s waited", t.name);
                assert_step(&t, trial_verify_untouched(&t));
                assert_step(&t, trial_verify(&t, parprim_wait(&async)));
            }
        }
    }
}

Test(ordering, async_blocks_for_pageable_memory)
{
    EACH_CALL (call) {
        test_case c = any_case(call, 0, 500);
        c.memory = call == REDUCE ? PARPRIM_MEM_DEVICE : PARPRIM_MEM_HOST;
        c.output_memory = PARPRIM_MEM_HOST;
        check_with(&async, c);
        cr_expect_eq(fake.queued, 0);
    }
}

Test(ordering, a_fault_comes_from_the_next_wait_on_its_stream)
{
    const int64_t offsets[] = {0, 7, 3};
    assert_step(&t, trial_prepare(&t, (test_case){SEGMENTED_SORT, .type = PARPRIM_I32, .n = 9,
                                                  .offsets = offsets, .n_segments = 2,
                                                  .memory = PARPRIM_MEM_DEVICE}));
    assert_ok(trial_call(&t, &async));
    assert_ok(parprim_wait(&(parprim_policy){PARPRIM_CUDA, .stream = streams + 1}));
    assert_step(&t, trial_verify(&t, parprim_wait(&(parprim_policy){.stream = streams})));
    expect_message("offsets[2] is 3");
    assert_ok(parprim_wait(&async));
}

/* Pinned memory that will hold 1, 2, 3 once the stream has drained. */
static int32_t *queue_a_sort(void)
{
    int32_t *keys = parprim_alloc(&async, PARPRIM_MEM_PINNED, 3 * sizeof *keys);
    memcpy(keys, (int32_t[]){3, 1, 2}, 3 * sizeof *keys);
    assert_ok(parprim_sort(&async, keys, 3, 0));
    cr_assert_eq(keys[0], 3);
    return keys;
}

Test(ordering, cpu_backends_wait_for_their_stream)
{
    for (parprim_backend backend = PARPRIM_AUTO; backend <= PARPRIM_OMP; backend++) {
        const parprim_policy cpu = {backend, .stream = streams};
        int32_t first = 0, plain[] = {4, 5};
        assert_ok(parprim_reduce(&cpu, PARPRIM_SUM, queue_a_sort(), 1, &first));
        cr_expect_eq(first, 1);
        assert_ok(parprim_copy(&cpu, &first, queue_a_sort() + 1, sizeof first));
        cr_expect_eq(first, 2);

        queue_a_sort();
        assert_ok(parprim_reduce(&cpu, PARPRIM_SUM, plain, 2, &first));
        cr_expect_eq(fake.queued, 0);
        queue_a_sort();
        assert_ok(parprim_wait(&cpu));
        cr_expect_eq(fake.queued, 0);
    }
}

Test(ordering, copy_is_queued_and_free_waits)
{
    int32_t *keys = queue_a_sort(), *copy = parprim_alloc(&async, PARPRIM_MEM_PINNED, sizeof *copy);
    *copy = 0;
    assert_ok(parprim_copy(&async, copy, keys, sizeof *copy));
    cr_expect_eq(*copy, 0);
    assert_ok(parprim_free(&async, keys));
    cr_expect_eq(*copy, 1);
}
