/* The sorts across ranks, and redistribute. */
#include <inttypes.h>
#include <keygen.h>
#include <string.h>

#include "harness.h"

static const size_t value_sizes[] = {1, 4, 8, 13, 40};

/* A value size of 0 sorts keys alone. A rank sends no more than its share. */
static void check_sort_on(parprim_policy policy, const parprim_memory kinds[2], parprim_type type,
                          void *whole, int64_t n, size_t value_size, uint32_t flags)
{
    const size_t size = pp_type_size(type);
    const share mine = any_share(n, 16);
    void *const keys = place_share(kinds[0], whole, mine, size);
    bytes_sent = 0;
    if (value_size) {
        void *const all_values = random_array(n, value_size);
        void *const values = place_share(kinds[1], all_values, mine, value_size);
        EXPECT(!parprim_sort_by_key_raw(&serial, type, whole, value_size, all_values, n, flags));
        EXPECT(!parprim_mpi_sort_by_key_raw(&policy, MPI_COMM_WORLD, type, keys, value_size, values,
                                            mine.n, flags));
        EXPECT(holds(values, all_values, mine, value_size));
    } else {
        EXPECT(!parprim_sort_raw(&serial, type, whole, n, flags));
        EXPECT(!parprim_mpi_sort_raw(&policy, MPI_COMM_WORLD, type, keys, mine.n, flags));
    }
    EXPECT(holds(keys, whole, mine, size));
    EXPECT(bytes_sent <= mine.n * (int64_t)(size + value_size));
}

static void check_sort(parprim_type type, void *whole, int64_t n, size_t value_size, uint32_t flags)
{
    const parprim_policy policy = any_policy();
    const parprim_memory first = any_memory(), kinds[] = {first, any_memory()};
    check_sort_on(policy, kinds, type, whole, n, value_size, flags);
}

static void test_recipes(void)
{
    for (int i = 0; i < 60; i++) {
        const parprim_type type = PARPRIM_I8 + i % 10;
        const keygen_recipe recipe = keygen_draw(random_bits(&seed), type);
        const int64_t n = any_size(i % 7 ? 5000 : 200000);
        char text[KEYGEN_TEXT_BYTES];
        begin_case("sort %d: %" PRId64 " keys of %s", i, n, keygen_print(&recipe, text));
        void *const whole = host_array(n, pp_type_size(type));
        keygen_fill(&recipe, whole, 0, n, n);
        check_sort(type, whole, n, i % 3 ? PICK(&seed, value_sizes) : 0,
                   i / 10 % 2 ? PARPRIM_DESCENDING : 0);
    }
}

/* Boundaries fall among ties, at each end of a type's range and on both sides of zero. For floats
 * these are zeros, the least subnormals, infinities and NaNs, of both signs. */
static void test_extreme_keys(void)
{
    for (int i = 0; i < 2 * PARPRIM_BF16; i++) {
        const parprim_type type = PARPRIM_I8 + i / 2;
        const size_t size = pp_type_size(type);
        const uint64_t sign = UINT64_C(1) << (8 * size - 1);
        const int exponent_bits = size == 8 ? 11 : type == PARPRIM_F16 ? 5 : 8;
        const uint64_t infinity = sign - (sign >> exponent_bits);
        const uint64_t magnitudes[] = {0, 1, infinity, infinity + 1, sign - 1};
        const int64_t n = 300;
        begin_case("extreme keys of type %d", type);
        char *const whole = host_array(n, size);
        for (int64_t j = 0; j < n; j++) {
            const uint64_t magnitude = PICK(&seed, magnitudes);
            const uint64_t key = magnitude | (random_below(&seed, 2) ? sign : 0);
            memcpy(whole + j * size, &key, size);
        }
        check_sort(type, whole, n, 4, i % 2 ? PARPRIM_DESCENDING : 0);
    }
}

/* One thread merges the runs of a share this long, in slices that end among ties and among runs
 * that are spent. Several threads sort them, in memory that was reserved beforehand. */
static void test_long_shares(void)
{
    static const parprim_memory on_host[] = {PARPRIM_MEM_HOST, PARPRIM_MEM_HOST};
    for (int i = 0; i < 24; i++) {
        const parprim_type type = PARPRIM_I8 + i % 10;
        const keygen_recipe recipe = keygen_draw(random_bits(&seed), type);
        const int64_t n = ranks * (20000 + any_size(i % 4 ? 1000 : 150000));
        char text[KEYGEN_TEXT_BYTES];
        begin_case("long shares %d: %" PRId64 " keys of %s", i, n, keygen_print(&recipe, text));
        void *const whole = host_array(n, pp_type_size(type));
        keygen_fill(&recipe, whole, 0, n, n);
        const parprim_policy policy = {PARPRIM_OMP, .threads = i % 8 ? 1 : 3};
        check_sort_on(policy, on_host, type, whole, n, i % 3 ? PICK(&seed, value_sizes) : 0,
                      i / 10 % 2 ? PARPRIM_DESCENDING : 0);
    }
}

static void test_equal_keys_stay(void)
{
    const int64_t n = 10000;
    begin_case("equal keys");
    check_sort(PARPRIM_U64, memset(host_array(n, 8), 7, n * 8), n, 8, 0);
    EXPECT(bytes_sent == 0);
}

static void test_redistribute(void)
{
    for (int i = 0; i < 30; i++) {
        const int64_t n = any_size(20000);
        const size_t size = PICK(&seed, value_sizes);
        begin_case("redistribute %d: %" PRId64 " values of %zu bytes", i, n, size);
        const share before = any_share(n, 16), after = i % 2 ? even_share(n) : any_share(n, 16);
        const parprim_policy policy = any_policy();
        const void *const whole = random_array(n, size);
        const void *const in = place_share(any_memory(), whole, before, size);
        void *const out = place_share(any_memory(), random_array(n, size), after, size);
        EXPECT(!parprim_mpi_redistribute_raw(&policy, MPI_COMM_WORLD, size, in, before.n, out,
                                             after.n));
        EXPECT(holds(out, whole, after, size) && holds(in, whole, before, size));
    }
}

/* MPI reads pinned memory where it lies, so the work that fills it must have ended. */
static void test_queued_work(void)
{
    begin_case("queued work");
    const int64_t n = 1000, total = n * ranks;
    const parprim_policy enqueuing = {PARPRIM_CUDA, .flags = PARPRIM_ASYNC};
    int64_t *const in = place_share(PARPRIM_MEM_PINNED, random_array(n, 8), (share){0, n}, 8);
    int64_t *const out = host_array(total, sizeof *out);
    EXPECT(!parprim_sequence(&enqueuing, in, n, n * rank));
    EXPECT(!parprim_mpi_redistribute(&serial, MPI_COMM_WORLD, in, n, out, rank ? 0 : total));
    for (int64_t i = 0; i < total && rank == 0; i++)
        EXPECT(out[i] == i);
}

/* The caller's messages in flight, and its other communicators, are undisturbed. */
static void test_communicators(void)
{
    begin_case("communicators");
    MPI_Comm half, twin;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    int half_rank, half_size, received = -1, arrived;
    MPI_Comm_rank(half, &half_rank);
    MPI_Comm_size(half, &half_size);
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);

    int key = half_size - 1 - half_rank;
    double value = key, gathered[256];
    EXPECT(!parprim_mpi_sort_by_key(NULL, half, &key, &value, 1, 0));
    EXPECT(key == half_rank && value == key);
    MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
    EXPECT(!arrived);
    MPI_Send(&key, 1, MPI_INT, half_rank, 0, half);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(received == key);

    MPI_Comm_dup(half, &twin);
    MPI_Comm_free(&half);
    EXPECT(!parprim_mpi_redistribute(NULL, twin, &value, 1, gathered, half_rank ? 0 : half_size));
    EXPECT(half_rank || gathered[half_size - 1] == half_size - 1);
    MPI_Comm_free(&twin);
}

void test_sorts(void)
{
    test_recipes();
    test_extreme_keys();
    test_long_shares();
    test_equal_keys_stay();
    test_redistribute();
    if (has_gpu())
        test_queued_work();
    test_communicators();
}
