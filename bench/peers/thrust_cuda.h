/* Thrust's side of the case that times an allocation, and so has no arrays to be given. */
#pragma once

#include <cstdint>

namespace bench
{

/* Makes a universal_vector of n ints, fills it on the host with 0, 1, 2 and so on, and sums it. */
int32_t sum_new_universal_vector(int32_t n);

} // namespace bench
