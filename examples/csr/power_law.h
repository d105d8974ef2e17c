/* A generated graph, the same on every machine and backend. */
#ifndef POWER_LAW_H
#define POWER_LAW_H

#include "random.h"

/* clang-format off */
/* n edges in no order. Cubing a uniform number gives node k a degree that falls as k^(-2/3). */
PARPRIM_KERNEL(generate_power_law,
    (uses(random_numbers), value(int32_t, n_nodes), out(int32_t, rows, n), out(int32_t, columns, n)),
    const double u = random_fraction(2 * i), v = random_fraction(2 * i + 1);
    rows[i] = (int32_t)(u * u * u * n_nodes);
    columns[i] = (int32_t)(v * v * v * n_nodes);
)
/* clang-format on */

#endif
