/* One rank's failure is every rank's error, names that rank, and leaves all arrays as they were. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum {
    REDUCE,
    DOT,
    EXACT_DOT,
    INCLUSIVE_SCAN,
    EXCLUSIVE_SCAN,
    SORT,
    SORT_BY_KEY,
    REDISTRIBUTE,
    CALLS
};

static const char *const names[CALLS] = {"reduce",         "dot",  "exact_dot",   "inclusive_scan",
                                         "exclusive_scan", "sort", "sort_by_key", "redistribute"};

enum { N = 9001 };

/* The arguments of any call, on two arrays of N doubles. */
typedef struct trial {
    int call;
    parprim_policy policy;
    parprim_op op;
    parprim_type type;
    size_t value_size;
    uint32_t flags;
    int64_t n, n_out;
    void *first, *second;
    double result;
    const double *original; /* of both arrays, in turn */
    void *placed[2];
} trial;

static trial begin_trial(const char *what, int call, parprim_memory kind)
{
    begin_case("%s in %s", what, names[call]);
    double *const original = host_array(2 * N, sizeof *original);
    for (int i = 0; i < 2 * N; i++)
        original[i] = (double)(scramble((uint64_t)i * ranks + rank) >> 11);
    void *const first = place_share(kind, original, (share){0, N}, sizeof *original);
    void *const second = place_share(kind, original, (share){N, N}, sizeof *original);
    return (trial){call, {PARPRIM_AUTO}, PARPRIM_SUM,    PARPRIM_F64, 8, 0, N, N, first, second,
                   -1,   original,       {first, second}};
}

static parprim_status run(trial *t)
{
    const parprim_policy *const p = &t->policy;
    MPI_Comm world = MPI_COMM_WORLD;
    switch (t->call) {
    case REDUCE:
        return parprim_mpi_reduce_raw(p, world, t->op, t->type, t->first, t->n, t->type,
                                      &t->result);
    case DOT:
        return parprim_mpi_dot_raw(p, world, t->type, t->first, t->second, t->n, t->type,
                                   &t->result);
    case EXACT_DOT:
        return parprim_mpi_exact_dot_raw(p, world, t->type, t->first, t->second, t->n, t->type,
                                         &t->result);
    case INCLUSIVE_SCAN:
        return parprim_mpi_inclusive_scan_raw(p, world, t->op, t->type, t->first, t->n, t->type,
                                              t->second);
    case EXCLUSIVE_SCAN:
        return parprim_mpi_exclusive_scan_raw(p, world, t->op, t->type, t->first, t->n, t->type,
                                              t->second, NULL);
    case SORT: return parprim_mpi_sort_raw(p, world, t->type, t->first, t->n, t->flags);
    case SORT_BY_KEY:
        return parprim_mpi_sort_by_key_raw(p, world, t->type, t->first, t->value_size, t->second,
                                           t->n, t->flags);
    default:
        return parprim_mpi_redistribute_raw(p, world, t->value_size, t->first, t->n, t->second,
                                            t->n_out);
    }
}

/* A culprit of -1 stands for all ranks. */
static void expect_report(const trial *t, int culprit, const char *words)
{
    char start[64];
    const int length =
        snprintf(start, sizeof start, "parprim_mpi_%s: rank %d: ", names[t->call], culprit);
    EXPECT(culprit < 0 || !strncmp(parprim_last_error(), start, length));
    EXPECT(strstr(parprim_last_error(), words));
    EXPECT(holds(t->placed[0], t->original, (share){0, N}, sizeof(double)));
    EXPECT(holds(t->placed[1], t->original, (share){N, N}, sizeof(double)));
    EXPECT(t->result == -1);
}

/* Makes a change on one rank alone, and expects every rank to refuse the call. */
#define EXPECT_REFUSAL(call_, culprit, change, words)                                              \
    do {                                                                                           \
        trial t = begin_trial(#change, call_, PARPRIM_MEM_HOST);                                   \
        if (rank == (culprit))                                                                     \
            (change);                                                                              \
        EXPECT(run(&t) == PARPRIM_ERR_ARGUMENT);                                                   \
        expect_report(&t, culprit, words);                                                         \
    } while (0)

static void test_bad_arguments(int call)
{
    const int culprit = call % ranks;
    const parprim_allocator no_functions = {0};
    EXPECT_REFUSAL(call, culprit, t.n = -1, "is -1");
    EXPECT_REFUSAL(call, culprit, t.n = INT64_MAX, "overflows");
    EXPECT_REFUSAL(call, culprit, t.first = NULL, "is null");
    EXPECT_REFUSAL(call, culprit, t.policy.threads = -1, "policy.threads");
    EXPECT_REFUSAL(call, culprit, t.policy.allocator = &no_functions, "policy.allocator");
    if (call != REDISTRIBUTE)
        EXPECT_REFUSAL(call, culprit, t.type = 99, "type is 99");
    if (call >= INCLUSIVE_SCAN && call != SORT)
        EXPECT_REFUSAL(call, culprit, t.second = (double *)t.first + 1, "overlaps");
    if (call == INCLUSIVE_SCAN || call == EXCLUSIVE_SCAN)
        EXPECT_REFUSAL(call, culprit, t.op = PARPRIM_EXACT_SUM, "op is EXACT_SUM");
    if (call == SORT_BY_KEY || call == REDISTRIBUTE)
        EXPECT_REFUSAL(call, culprit, t.value_size = 0, "value_size is 0");
}

static void test_disagreements(int call)
{
    const int last = ranks - 1;
    EXPECT_REFUSAL(call, last, t.call = (call + 1) % CALLS, "the call is");
    if (call != REDISTRIBUTE)
        EXPECT_REFUSAL(call, last, t.type = PARPRIM_I64, "type is 4, but 10 on rank 0");
    if (call == REDUCE || call == INCLUSIVE_SCAN || call == EXCLUSIVE_SCAN)
        EXPECT_REFUSAL(call, last, t.op = PARPRIM_MAX, "op is");
    if (call == SORT || call == SORT_BY_KEY)
        EXPECT_REFUSAL(call, last, t.flags = PARPRIM_DESCENDING, "flags is");
    if (call == SORT_BY_KEY || call == REDISTRIBUTE)
        EXPECT_REFUSAL(call, last, t.value_size = 4, "value_size is 4");
}

static void test_unequal_totals(void)
{
    trial t = begin_trial("unequal totals", REDISTRIBUTE, PARPRIM_MEM_HOST);
    t.n_out -= rank == 0;
    EXPECT(run(&t) == PARPRIM_ERR_ARGUMENT);
    expect_report(&t, -1, "they must agree");
}

static void test_bad_communicators(void)
{
    begin_case("bad communicators");
    int key = 0;
    EXPECT(parprim_mpi_sort(NULL, MPI_COMM_NULL, &key, 1, 0) == PARPRIM_ERR_ARGUMENT);
    if (ranks == 1)
        return;
    MPI_Comm half, between;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !(rank % 2), 0, &between);
    EXPECT(parprim_mpi_sort(NULL, between, &key, 1, 0) == PARPRIM_ERR_ARGUMENT);
    MPI_Comm_free(&between);
    MPI_Comm_free(&half);
}

/* ---- Scratch ---- */

typedef struct accounts {
    int refuse; /* this request, counting from 1, gets null */
    int requests;
    size_t held, peak;
} accounts;

static void *allocate(void *user, size_t bytes, parprim_memory kind, void *stream)
{
    accounts *const a = user;
    if (++a->requests == a->refuse)
        return NULL;
    a->held += bytes;
    a->peak = a->held > a->peak ? a->held : a->peak;
    return parprim_alloc(&(parprim_policy){PARPRIM_AUTO, .stream = stream}, kind, bytes);
}

static void release(void *user, void *ptr, size_t bytes, parprim_memory kind, void *stream)
{
    (void)kind;
    ((accounts *)user)->held -= bytes;
    parprim_free(&(parprim_policy){PARPRIM_AUTO, .stream = stream}, ptr);
}

/* The ranks that do not fail are on the CPU, where they would write their results soonest. */
static void test_refused_allocations(int call, int culprit, parprim_memory kind)
{
    for (int refuse = 1;; refuse++) {
        trial t = begin_trial("a refusal", call, rank == culprit ? kind : PARPRIM_MEM_HOST);
        accounts a = {.refuse = rank == culprit ? refuse : 0};
        t.policy.allocator = &(parprim_allocator){allocate, release, &a};
        t.n_out -= ranks > 1 && rank == 0;
        t.n -= ranks > 1 && rank == ranks - 1 && call == REDISTRIBUTE;
        const parprim_status status = run(&t);
        EXPECT(a.held == 0);
        if (status == PARPRIM_OK) {
            EXPECT(a.requests < refuse || rank != culprit);
            return;
        }
        EXPECT(status == PARPRIM_ERR_MEMORY);
        expect_report(&t, culprit, "policy.allocator has no");
    }
}

/* Rank 0 has the keys that would flood one bucket of a sample sort, and the others have few. */
static void test_scratch_follows_share(void)
{
    begin_case("the scratch of a small share");
    const int64_t n = rank ? 100 : 1 << 18;
    uint64_t *const keys = memset(host_array(n, sizeof *keys), rank ? 0 : 1, n * sizeof *keys);
    accounts a = {0};
    const parprim_policy policy = {PARPRIM_SERIAL,
                                   .allocator = &(parprim_allocator){allocate, release, &a}};
    EXPECT(!parprim_mpi_sort(&policy, MPI_COMM_WORLD, keys, n, 0));
    EXPECT(a.peak < 3 * n * sizeof *keys / 2 + (64 << 10));
}

static void test_no_staging(int call)
{
    const int culprit = call % ranks;
    trial t = begin_trial("NO_STAGING", call, PARPRIM_MEM_DEVICE);
    t.policy = (parprim_policy){rank == culprit ? PARPRIM_SERIAL : PARPRIM_CUDA,
                                .flags = PARPRIM_NO_STAGING};
    EXPECT(run(&t) == PARPRIM_ERR_UNSUPPORTED);
    expect_report(&t, culprit, "PARPRIM_NO_STAGING");
    /* A fold's ragged ends are exempt. */
    t.policy.backend = PARPRIM_CUDA;
    EXPECT(call >= SORT || run(&t) == PARPRIM_OK);
}

/* As with any call that blocks, the fault of an earlier one is left for parprim_wait. */
static void test_earlier_fault(int call)
{
    trial t = begin_trial("an earlier fault", call, PARPRIM_MEM_DEVICE);
    t.policy = (parprim_policy){PARPRIM_CUDA, .flags = PARPRIM_ASYNC};
    const int64_t outside = N;
    const int64_t *const index = place_share(PARPRIM_MEM_DEVICE, &outside, (share){0, 1}, 8);
    EXPECT(!parprim_gather(&t.policy, (double *)t.first, N, index, 1, (double *)t.second, 0));
    EXPECT(run(&t) == PARPRIM_OK);
    EXPECT(parprim_wait(&t.policy) == PARPRIM_ERR_ARGUMENT);
}

void test_failures(void)
{
    for (int call = 0; call < CALLS; call++) {
        if (has_gpu())
            test_earlier_fault(call);
        test_bad_arguments(call);
        if (ranks > 1)
            test_disagreements(call);
        test_refused_allocations(call, call % 2 ? 0 : ranks - 1, PARPRIM_MEM_HOST);
        if (has_gpu())
            test_refused_allocations(call, call % 2 ? ranks - 1 : 0, PARPRIM_MEM_DEVICE);
        if (has_gpu() && call != REDISTRIBUTE)
            test_no_staging(call);
    }
    test_unequal_totals();
    test_bad_communicators();
    test_scratch_follows_share();
}
