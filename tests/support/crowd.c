/* Threads for trials. They leave the reporting to the test's own thread, as Criterion needs. */
#include "crowd.h"

#include <pthread.h>

#include "check.h"

typedef struct member {
    pthread_t thread;
    int index;
    crowd_work *work;
    trial trial;
    bool right;
} member;

static pthread_barrier_t start;

static void *run_member(void *argument)
{
    member *m = argument;
    vary_cases((uint64_t)m->index + 1);
    pthread_barrier_wait(&start);
    m->right = m->work(&m->trial, m->index);
    trial_free(&m->trial);
    return NULL;
}

void run_crowd(crowd_work *work)
{
    static member members[CROWD];
    pthread_barrier_init(&start, NULL, CROWD);
    for (int i = 0; i < CROWD; i++) {
        members[i] = (member){.index = i, .work = work};
        cr_assert_eq(pthread_create(&members[i].thread, NULL, run_member, &members[i]), 0);
    }
    for (int i = 0; i < CROWD; i++)
        pthread_join(members[i].thread, NULL);
    pthread_barrier_destroy(&start);
    for (int i = 0; i < CROWD; i++)
        cr_expect(members[i].right, "thread %d: %s", i, members[i].trial.problem);
}

bool trial_repeat(trial *t, const parprim_policy *policy, int64_t times)
{
    bool right = true;
    for (int64_t i = 0; i < times && right; i++)
        right = trial_reset(t) && trial_verify(t, trial_call(t, policy));
    return right;
}
