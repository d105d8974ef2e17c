/* csr [FILE]: builds a CSR matrix from a file's edges, or from a generated graph's, on each
 * backend that can run or on the one that PARPRIM_BACKEND names. csr.c is the part to copy. */
#include "csr.h"
#include "edges.h"
#include "power_law.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { GENERATED_NODES = 500000, GENERATED_EDGES = 8000000 };

/* The first build also pays for starting threads or a GPU, so a quick one is repeated. */
enum { MAX_BUILDS = 5 };
static const double repeat_seconds = 1;

struct demo {
    struct edge_list edges; /* a generated graph has only the sizes */
    bool is_generated;
    int backends_run;
    uint64_t checksum; /* the first backend's */
};

/* In one backend's memory. */
struct arrays {
    int32_t *edge_rows, *edge_columns;
    int64_t *shuffle;
    int32_t *rows; /* a copy for each build to sort */
    struct csr matrix;
};

/* clang-format off */
PARPRIM_MAP(uint64_t, random_key, (uses(random_numbers)), return random_bits(~i);)

/* The checksum is the sum of these, modulo 2^64. */
PARPRIM_MAP(uint64_t, position_times_column, (in(int32_t, columns, n)),
    return (uint64_t)i * (uint64_t)columns[i];
)
/* clang-format on */

static bool fail(const char *message)
{
    fflush(stdout);
    fprintf(stderr, "csr: %s\n", message);
    return false;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* One item more, so that even an empty matrix has arrays. */
static void *allocate(const parprim_policy *policy, int64_t n, size_t item_size)
{
    return parprim_alloc(policy, PARPRIM_MEM_DEVICE, ((size_t)n + 1) * item_size);
}

static bool allocate_arrays(const parprim_policy *policy, struct arrays *a)
{
    struct csr *matrix = &a->matrix;
    const int64_t n = matrix->n_entries;
    return (a->edge_rows = allocate(policy, n, sizeof *a->edge_rows)) &&
           (a->edge_columns = allocate(policy, n, sizeof *a->edge_columns)) &&
           (a->shuffle = allocate(policy, n, sizeof *a->shuffle)) &&
           (a->rows = allocate(policy, n, sizeof *a->rows)) &&
           (matrix->columns = allocate(policy, n, sizeof *matrix->columns)) &&
           (matrix->offsets = allocate(policy, matrix->n_rows, sizeof *matrix->offsets)) &&
           (matrix->lengths = allocate(policy, matrix->n_rows, sizeof *matrix->lengths));
}

static void free_arrays(const parprim_policy *policy, const struct arrays *a)
{
    void *const all[] = {a->edge_rows,      a->edge_columns,   a->shuffle,       a->rows,
                         a->matrix.columns, a->matrix.offsets, a->matrix.lengths};
    for (size_t k = 0; k < sizeof all / sizeof *all; k++)
        parprim_free(policy, all[k]);
}

static bool load(const struct demo *demo, const parprim_policy *policy, const struct arrays *a)
{
    const struct edge_list *edges = &demo->edges;
    const int64_t n = edges->count;
    const size_t bytes = (size_t)n * sizeof(int32_t);
    if (demo->is_generated
            ? generate_power_law(policy, n, (int32_t)edges->n_rows, a->edge_rows, a->edge_columns)
            : parprim_copy(policy, a->edge_rows, edges->rows, bytes) ||
                  parprim_copy(policy, a->edge_columns, edges->columns, bytes))
        return false;
    /* Files often list their entries in order, which would leave the sorts nothing to do. */
    return !parprim_argsort(policy, PARPRIM_OF(random_key, n), n, a->shuffle, 0);
}

static bool time_builds(const parprim_policy *policy, struct arrays *a, double *best)
{
    const int64_t n = a->matrix.n_entries;
    const double start = now();
    for (int build = 0; build < MAX_BUILDS && now() - start < repeat_seconds; build++) {
        if (parprim_gather(policy, a->edge_rows, n, a->shuffle, n, a->rows, 0) ||
            parprim_gather(policy, a->edge_columns, n, a->shuffle, n, a->matrix.columns, 0))
            return false;
        const double before = now();
        if (build_csr(policy, a->rows, &a->matrix))
            return false;
        const double seconds = now() - before;
        if (build == 0 || seconds < *best)
            *best = seconds;
    }
    return true;
}

static bool run_backend(struct demo *demo, const parprim_policy *policy)
{
    const char *name = parprim_backend_name(policy->backend);
    char description[256];
    if (parprim_policy_describe(policy, description, sizeof description) != PARPRIM_OK) {
        /* The message starts with the function's name, which is of no use here. */
        printf("%-8s%s\n", name, strchr(parprim_last_error(), ' '));
        return true;
    }
    const int64_t n = demo->edges.count;
    struct arrays a = {.matrix = {.n_rows = demo->edges.n_rows, .n_entries = n}};
    const struct csr *matrix = &a.matrix;
    double seconds = 0;
    uint64_t checksum = 0;
    const bool has_run =
        allocate_arrays(policy, &a) && load(demo, policy, &a) &&
        time_builds(policy, &a, &seconds) &&
        !parprim_reduce(policy, PARPRIM_SUM, PARPRIM_OF(position_times_column, n, matrix->columns),
                        n, &checksum);
    if (!has_run)
        fail(parprim_last_error());
    free_arrays(policy, &a);
    if (!has_run)
        return false;

    if (demo->backends_run++ == 0) {
        demo->checksum = checksum;
        printf("rows         %" PRId64 "\n", matrix->n_rows);
        printf("entries      %" PRId64 "\n", matrix->n_entries);
        printf("longest row  %" PRIu32 "\n", matrix->longest_row);
        printf("checksum     %" PRIu64 "\n\n", checksum);
    }
    printf("%-8s %9.3f ms   %s\n", name, 1e3 * seconds, description);
    return checksum == demo->checksum || fail("this backend's checksum differs from the first");
}

static bool run(struct demo *demo, const char *path)
{
    parprim_policy policy = {0};
    const char *named = getenv("PARPRIM_BACKEND");
    if (parprim_policy_check(NULL) != PARPRIM_OK ||
        parprim_policy_parse(&policy, named ? named : "") != PARPRIM_OK)
        return fail(parprim_last_error());
    char error[EDGES_ERROR_SIZE];
    if (path && !read_edges(path, &demo->edges, error))
        return fail(error);
    if (!path) {
        puts("A generated power-law graph");
        demo->edges = (struct edge_list){.count = GENERATED_EDGES, .n_rows = GENERATED_NODES};
        demo->is_generated = true;
    }

    if (policy.backend != PARPRIM_DEFAULT)
        return run_backend(demo, &policy);
    for (policy.backend = PARPRIM_SERIAL; parprim_backend_name(policy.backend); policy.backend++)
        if (!run_backend(demo, &policy))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    const bool help = argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);
    if (argc > 2 || help) {
        fputs("Usage: csr [FILE]\n"
              "Builds a CSR matrix from a Matrix Market coordinate file, a DIMACS graph, an edge\n"
              "list or, without FILE, a generated graph. PARPRIM_BACKEND picks one backend.\n",
              help ? stdout : stderr);
        return help ? 0 : 2;
    }

    struct demo demo = {0};
    const bool ok = run(&demo, argc == 2 ? argv[1] : NULL);
    free_edges(&demo.edges);
    return !ok;
}
