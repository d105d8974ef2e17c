/* A selection on arrays that are ready, as its peers are given it. */
#pragma once

#include "work.h"

namespace bench
{

/* It has a type of its own, so that the peers of other work need not know of it. `items` are the
 * keys, and `out_keys` and `out` get k keys and indices for each segment. `out` may be empty. */
struct Selection : Work {
    bool is_flat = false;
    std::vector<int64_t> ranks; /* of Op::nth, whose keys go to `out_keys` */
};

} // namespace bench
