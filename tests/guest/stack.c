/* How much of its thread's stack a call takes. Sanitizers widen every frame, so their builds leave
 * this out. */
#include <pthread.h>
#include <string.h>

#include "support/check.h"

TestSuite(stack, .init = require_cpu, .timeout = TEST_TIMEOUT);

enum { STACK_BYTES = 512 << 10, MOST_BYTES = 96 << 10, PAINT = 0xa5 };

typedef struct probe {
    const trial *trial;
    parprim_status status;
    const char *start;
} probe;

static void *make_call(void *argument)
{
    probe *p = argument;
    p->start = __builtin_frame_address(0);
    p->status = trial_call(p->trial, &(parprim_policy){PARPRIM_SERIAL});
    return NULL;
}

static size_t stack_taken(trial *t, test_case c)
{
    static _Alignas(4096) char stack[STACK_BYTES];
    probe p = {t};
    pthread_attr_t attributes;
    pthread_t thread;
    assert_step(t, trial_prepare(t, c));
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, memset(stack, PAINT, sizeof stack), sizeof stack);
    cr_assert_eq(pthread_create(&thread, &attributes, make_call, &p), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_step(t, trial_verify(t, p.status));

    const char *deepest = stack;
    while (*deepest == (char)PAINT)
        deepest++;
    return (size_t)(p.start - deepest);
}

Test(stack, no_call_takes_much)
{
    static trial t;
#ifndef __OPTIMIZE__
    cr_skip_test("the bound is for an optimised library");
#endif
    EACH_CALL (call) {
        for (int i = 0; i < by_size(4, 12, 12); i++) {
            test_case c = any_case(call, 0, any_size(by_size(20000, 200000, 200000)));
            c.mapped = i % 2 && takes_maps(call);
            const size_t taken = stack_taken(&t, c);
            cr_expect_leq(taken, MOST_BYTES, "%s took %zu bytes", t.name, taken);
        }
    }
}
