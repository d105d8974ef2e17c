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
            EACH_CALL_THAT (call, is_asynchronous) {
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
        /* For a reduce, only the result is pageable. */
        c.memory = call == CALL_reduce ? PARPRIM_MEM_DEVICE : PARPRIM_MEM_HOST;
        c.in_place &= call != CALL_reduce;
        c.output_memory = PARPRIM_MEM_HOST;
        check_with(&async, c);
        cr_expect_eq(fake.queued, 0);
    }
}

Test(ordering, a_fault_comes_from_the_next_wait_on_its_stream)
{
    const int64_t offsets[] = {0, 7, 3};
    EACH_CALL_THAT (call, is_segmented) {
        assert_step(
            &t, trial_prepare(&t, (test_case){call, .type = PARPRIM_I32, .n = 9, .offsets = offsets,
                                              .n_segments = 2, .memory = PARPRIM_MEM_DEVICE}));
        assert_ok(trial_call(&t, &async));
        assert_ok(parprim_wait(&(parprim_policy){PARPRIM_CUDA, .stream = streams + 1}));
        assert_step(&t, trial_verify(&t, parprim_wait(&(parprim_policy){.stream = streams})));
        expect_message("offsets[2] is 3");
        assert_ok(parprim_wait(&async));
    }
}

Test(ordering, a_bad_index_comes_from_the_next_wait)
{
    EACH_CALL_THAT (call, reads_indices) {
        assert_step(&t,
                    trial_prepare(&t, (test_case){call, .type = PARPRIM_I32, .n = 9,
                                                  .plants = &(plant){INPUT, 4, 9}, .n_plants = 1,
                                                  .memory = PARPRIM_MEM_DEVICE}));
        assert_ok(trial_call(&t, &async));
        assert_step(&t, trial_verify(&t, parprim_wait(&async)));
        expect_message("index[4] is 9");
    }
}

static void check_host_operand(test_case c)
{
    c.memory = PARPRIM_MEM_DEVICE;
    c.operand_memory = PARPRIM_MEM_HOST;
    assert_step(&t, trial_prepare(&t, c));
    const int drains = fake.drains;
    assert_ok(trial_call(&t, &async));
    cr_expect_eq(fake.drains, drains, "%s waited", t.name);
    spoil_operand(&t);
    const parprim_status status = parprim_wait(&async);
    spoil_operand(&t);
    assert_step(&t, trial_verify(&t, status));
}

Test(ordering, a_host_operand_is_read_at_once_and_keeps_a_call_asynchronous)
{
    EACH_CALL_THAT (call, takes_a_value)
        for (int i = 0; i < 4; i++)
            check_host_operand(any_case(call, 0, 500));
}

static bool must_wait(call_kind call)
{
    return returns_a_count(call) || !is_asynchronous(call);
}

Test(ordering, a_count_in_host_memory_and_a_table_are_waited_for)
{
    EACH_CALL_THAT (call, must_wait) {
        test_case c = any_case(call, 0, 500);
        c.memory = PARPRIM_MEM_DEVICE;
        c.count_memory = PARPRIM_MEM_HOST;
        assert_step(&t, trial_prepare(&t, c));
        const parprim_status status = trial_call(&t, &async);
        cr_expect_eq(fake.queued, 0, "%s left work queued", t.name);
        assert_step(&t, trial_verify(&t, status));
    }
}

Test(ordering, a_call_that_must_wait_for_a_captured_stream_queues_nothing)
{
    EACH_CALL (call) {
        for (parprim_memory kind = PARPRIM_MEM_HOST; kind <= PARPRIM_MEM_MANAGED; kind++) {
            test_case c = any_case(call, 0, 500);
            c.memory = kind;
            parprim_policy policy = async;
            policy.flags = kind == PARPRIM_MEM_HOST ? PARPRIM_ASYNC : 0;
            assert_step(&t, trial_prepare(&t, c));
            fake.captured = true;
            assert_status(trial_call(&t, &policy), PARPRIM_ERR_ARGUMENT);
            fake.captured = false;
            cr_assert(!fake.queued && !fake.prefetches && !fake.entered, "%s", t.name);
        }
    }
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

Test(ordering, an_operand_that_queued_work_writes_is_read_after_it)
{
    for (parprim_backend backend = PARPRIM_AUTO; backend <= PARPRIM_CUDA; backend++) {
        int32_t out[2] = {0};
        assert_ok(
            parprim_fill(&((parprim_policy){backend, .stream = streams}), out, 2, queue_a_sort()));
        cr_expect(out[0] == 1 && out[1] == 1, "on backend %d", backend);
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

Test(ordering, resolve_follows_the_data_without_waiting)
{
    const parprim_policy second = {PARPRIM_CUDA, .device = PARPRIM_GPU(1)};
    void *const array = parprim_alloc(&second, PARPRIM_MEM_DEVICE, 64);
    const int drains = fake.drains;
    parprim_policy p;
    parprim_memory kind;
    assert_ok(parprim_policy_resolve(&(parprim_policy){.stream = streams}, array, 8, &p, &kind));
    cr_expect(p.backend == PARPRIM_CUDA && p.device == PARPRIM_GPU(1) && !p.threads);
    cr_expect(p.stream == streams && kind == PARPRIM_MEM_DEVICE);
    assert_ok(parprim_policy_resolve(&(parprim_policy){PARPRIM_SERIAL}, array, 0, &p, &kind));
    cr_expect(p.backend == PARPRIM_SERIAL && !p.device && kind == PARPRIM_MEM_DEVICE);
    cr_expect(fake.drains == drains && !fake.entered);
    assert_ok(parprim_free(&second, array));
}

Test(ordering, wait_all_waits_only_for_memory_that_the_device_knows)
{
    int32_t *keys = queue_a_sort(), *copy = parprim_alloc(&async, PARPRIM_MEM_PINNED, sizeof *copy);
    *copy = 0;
    assert_ok(parprim_copy(&async, copy, keys, sizeof *copy));
    assert_ok(parprim_wait_all(NULL, NULL));
    assert_ok(parprim_wait_all(NULL, &keys));
    cr_expect_eq(*copy, 0);
    assert_ok(parprim_wait_all(NULL, copy));
    cr_expect_eq(*copy, 1);
}

/* Once a sort has gone to the CPU, later ones may skip the job, but only on pageable keys. */
Test(ordering, a_repeated_sort_on_the_cpu_still_waits_for_keys_that_the_device_knows)
{
    const parprim_policy on_cpu = {PARPRIM_SERIAL};
    for (parprim_memory kind = PARPRIM_MEM_HOST; kind <= PARPRIM_MEM_MANAGED; kind++) {
        for (int turn = 0; turn < 2; turn++) {
            const test_case c = {CALL_sort, .type = PARPRIM_I32, .n = 100, .memory = kind};
            assert_step(&t, trial_prepare(&t, c));
            const int drains = fake.drains;
            assert_ok(trial_call(&t, &on_cpu));
            cr_expect_eq(fake.drains > drains, kind != PARPRIM_MEM_HOST, "%s", t.name);
            assert_step(&t, trial_verify(&t, PARPRIM_OK));
        }
    }
}
