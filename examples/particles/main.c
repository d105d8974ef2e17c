/* particles [SIZE]: bins a cloud of particles in a cube of cells, without leaving the backend's
 * memory. bin.c is the part to copy. */
#include "bin.h"
#include "program.h"

#include <inttypes.h>
#include <stdio.h>

enum { USUAL_COUNT = 1000000, PARTICLES_PER_CELL = 16, LONGEST_LIFE = 9 };

static struct particles new_particles(int64_t n, void *(*new_array)(int64_t, size_t))
{
    return (struct particles){
        .count = n,
        .cells = new_array(n, sizeof(int32_t)),
        .positions = new_array(n, sizeof(struct vector)),
        .velocities = new_array(n, sizeof(struct vector)),
        .masses = new_array(n, sizeof(float)),
        .lives = new_array(n, sizeof(uint8_t)),
    };
}

/* From 0 up to 1, and most often near a half. */
static float random_fraction(void)
{
    const uint32_t first = random_bits();
    return (float)((first + random_bits()) >> 1) * 0x1p-24F;
}

static struct vector random_vector(void)
{
    const float x = random_fraction(), y = random_fraction(), z = random_fraction();
    return (struct vector){x, y, z};
}

static int32_t cell_at(struct vector position, int32_t side)
{
    const double scale = side;
    const int32_t x = (int32_t)(position.x * scale), y = (int32_t)(position.y * scale),
                  z = (int32_t)(position.z * scale);
    return (z * side + y) * side + x;
}

/* A cloud that is dense in the middle of the unit cube, and of which a tenth is dead. */
static struct particles upload_cloud(int64_t n, int32_t side)
{
    const struct particles host = new_particles(n, host_array);
    for (int64_t i = 0; i < n; i++) {
        host.positions[i] = random_vector();
        host.velocities[i] = random_vector();
        host.masses[i] = random_fraction();
        host.lives[i] = random_bits() % (LONGEST_LIFE + 1);
        host.cells[i] = cell_at(host.positions[i], side);
    }
    return (struct particles){
        .count = n,
        .cells = upload(host.cells, n, sizeof *host.cells),
        .positions = upload(host.positions, n, sizeof *host.positions),
        .velocities = upload(host.velocities, n, sizeof *host.velocities),
        .masses = upload(host.masses, n, sizeof *host.masses),
        .lives = upload(host.lives, n, sizeof *host.lives),
    };
}

static uint64_t checksum_of(const struct particles *particles, const struct grid *grid)
{
    const int64_t n = particles->count;
    uint64_t sum = add_to_checksum(0, particles->cells, n, sizeof *particles->cells);
    sum = add_to_checksum(sum, particles->positions, n, sizeof *particles->positions);
    sum = add_to_checksum(sum, particles->velocities, n, sizeof *particles->velocities);
    sum = add_to_checksum(sum, particles->masses, n, sizeof *particles->masses);
    sum = add_to_checksum(sum, particles->lives, n, sizeof *particles->lives);
    sum = add_to_checksum(sum, grid->starts, grid->n_cells + 1, sizeof *grid->starts);
    return add_to_checksum(sum, grid->masses, grid->n_cells, sizeof *grid->masses);
}

static void report(const struct particles *living, const struct grid *grid)
{
    const float zero = 0;
    double mass = 0;
    int64_t empty = 0, heaviest = 0;
    require(!parprim_count_if(&resident, grid->masses, grid->n_cells, PARPRIM_EQ, &zero, &empty));
    require(!parprim_argmax(&resident, grid->masses, grid->n_cells, &heaviest, 0));
    require(!parprim_reduce(&resident, PARPRIM_SUM, grid->masses, grid->n_cells, &mass));

    printf("living         %" PRId64 "\n", living->count);
    printf("cells          %" PRId64 "\n", grid->n_cells);
    printf("empty cells    %" PRId64 "\n", empty);
    printf("heaviest cell  %" PRId64 "\n", heaviest);
    printf("total mass     %.10g\n", mass);
    printf("checksum       %016" PRIx64 "\n", checksum_of(living, grid));
}

int main(int argc, char **argv)
{
    const int64_t n = start_program(argc, argv, "particles [SIZE], for a cloud of SIZE particles",
                                    USUAL_COUNT, INT32_MAX);
    int64_t side = 1;
    while (side * side * side * PARTICLES_PER_CELL < n)
        side++;
    const int64_t n_cells = side * side * side;

    const struct particles cloud = upload_cloud(n, (int32_t)side);
    struct particles living = new_particles(n, backend_array);
    const struct grid grid = {
        .n_cells = n_cells,
        .starts = backend_array(n_cells + 1, sizeof *grid.starts),
        .masses = backend_array(n_cells, sizeof *grid.masses),
    };
    const struct workspace work = {
        .numbers = backend_array(n + 1, sizeof *work.numbers), /* cells never outnumber particles */
        .order = backend_array(n, sizeof *work.order),
    };
    require(bin_particles(&resident, &cloud, &work, &living, &grid));

    report(&living, &grid);
    finish_program();
    return 0;
}
