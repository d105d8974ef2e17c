// The values' half of reduce_by_key. The keys' half leaves it marks, so that no kernel is compiled
// for both a type of key and an operator.
#pragma once

#include "backend_cuda/fold/pieces.cuh"
#include "backend_cuda/fold/tile.cuh"

namespace pp
{

// Where the runs of keys start.
struct Marks {
    unsigned *heads = nullptr; // a bit for each item
    int64_t *heads_before;     // for each tile of values
    int64_t tiles;             // with room for one more head, after the last item
    int tile_bits;
};

struct RunReduction {
    Marks marks;
    Pieces<uint64_t> pieces; // room for those of any type

    void arrange(Layout &layout, const pp_fold_args &args);

    // To follow the kernel that writes the marks.
    parprim_status run(const Session &session, const pp_fold_args &args, int64_t room) const;
};

} // namespace pp
