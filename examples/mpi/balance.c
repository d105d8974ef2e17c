/* Keeps the particles of a simulation in order and in balance across MPI ranks. They are sorted by
 * Morton code, so that each rank has a compact part of space. A wall then absorbs some, which
 * leaves the ranks unequal shares, and the rest are spread evenly again.
 *
 *     PARPRIM_BACKEND=cuda:local mpirun -n 4 balance
 *
 * The output is the same for any number of ranks and any backend.
 */
#include <parprim_kernel.h>
#include <parprim_mpi.h>

#include <inttypes.h>
#include <stdio.h>

enum { PARTICLES = 300000 };

/* clang-format off */
PARPRIM_SHARED(space,
    enum { AXIS_BITS = 10 };

    typedef struct {
        uint32_t cell[3];
        float mass;
    } particle;

    static inline uint32_t morton_code(particle p)
    {
        uint32_t code = 0;
        for (int bit = 0; bit < 3 * AXIS_BITS; bit++)
            code |= (p.cell[bit % 3] >> bit / 3 & 1) << bit;
        return code;
    }
)

/* Stands for the application. A particle depends on its number alone. */
PARPRIM_KERNEL(make_particles, (uses(space), value(int64_t, first), out(particle, particles, n)),
    const uint64_t mixed = (uint64_t)(first + i) * 0x9e3779b97f4a7c15;
    const uint64_t bits = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9;
    for (int axis = 0; axis < 3; axis++)
        particles[i].cell[axis] = bits >> (64 - (axis + 1) * AXIS_BITS) & ((1 << AXIS_BITS) - 1);
    particles[i].mass = (float)(1 + (bits >> 18 & 0xffff)) / 3;
)

PARPRIM_KERNEL(encode, (uses(space), in(particle, particles, n), out(uint32_t, codes, n)),
    codes[i] = morton_code(particles[i]);
)

PARPRIM_MAP(uint32_t, height_of, (uses(space), in(particle, particles, n)),
    return particles[i].cell[2];
)

PARPRIM_MAP(float, mass_of, (uses(space), in(particle, particles, n)), return particles[i].mass;)

PARPRIM_MAP(uint64_t, code_by_place, (uses(space), value(int64_t, first), in(particle, particles, n)),
    return morton_code(particles[i]) * (uint64_t)(first + i);
)
/* clang-format on */

static int rank, ranks;

static void require(int succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "%s\n", parprim_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* Under a CPU backend, device memory is heap memory. */
static void *allocate(int64_t n, size_t item_size)
{
    void *const memory = parprim_alloc(NULL, PARPRIM_MEM_DEVICE, (size_t)n * item_size);
    require(memory != NULL);
    return memory;
}

/* Where a rank's even share of n items begins. */
static int64_t first_of(int of_rank, int64_t n)
{
    return n * of_rank / ranks;
}

static void sort_by_place(particle *particles, int64_t n)
{
    uint32_t *const codes = allocate(n, sizeof *codes);
    require(!encode(NULL, n, particles, codes));
    require(!parprim_mpi_sort_by_key(NULL, MPI_COMM_WORLD, codes, particles, n, 0));
    parprim_free(NULL, codes);
}

/* Returns how many particles this rank still has. */
static int64_t absorb(particle *particles, int64_t n)
{
    const uint32_t wall = 300;
    int64_t kept;
    require(!parprim_copy_if(NULL, particles, PARPRIM_OF(height_of, n, particles), n, PARPRIM_GE,
                             &wall, particles, &kept));
    return kept;
}

/* Both the rounded mass and the checksum depend on the order of the particles. */
static void report(const particle *particles, int64_t n, int64_t total)
{
    const int64_t first = first_of(rank, total);
    float mass;
    uint64_t checksum;
    require(!parprim_mpi_reduce(NULL, MPI_COMM_WORLD, PARPRIM_SUM,
                                PARPRIM_OF(mass_of, n, particles), n, &mass));
    require(!parprim_mpi_reduce(NULL, MPI_COMM_WORLD, PARPRIM_SUM,
                                PARPRIM_OF(code_by_place, n, first, particles), n, &checksum));
    if (rank == 0)
        printf("%" PRId64 " particles of mass %.0f, checksum %" PRIu64 "\n", total, mass, checksum);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    const int64_t first = first_of(rank, PARTICLES), n = first_of(rank + 1, PARTICLES) - first;
    particle *const particles = allocate(n, sizeof *particles);
    require(!make_particles(NULL, n, first, particles));
    sort_by_place(particles, n);

    const int64_t kept = absorb(particles, n);
    int64_t total;
    require(!parprim_mpi_reduce(NULL, MPI_COMM_WORLD, PARPRIM_SUM, &kept, 1, &total));
    const int64_t share = first_of(rank + 1, total) - first_of(rank, total);
    particle *const balanced = allocate(share, sizeof *balanced);
    require(!parprim_mpi_redistribute(NULL, MPI_COMM_WORLD, particles, kept, balanced, share));

    report(balanced, share, total);
    parprim_free(NULL, particles);
    parprim_free(NULL, balanced);
    MPI_Finalize();
    return 0;
}
