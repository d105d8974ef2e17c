// Moves values that are no aligned machine word, by an index that was sorted with the keys.
#pragma once

#include "backend_cuda/common/validate_offsets.cuh"

namespace pp
{

struct Permutation {
    void *values, *spare;
    size_t value_size;
    const void *index;
    size_t index_size;
    int64_t n;
};

// values[i] = values[index[i]], by way of the spare. With offsets, only inside good segments.
parprim_status permute(const Session &session, const Permutation &permutation,
                       const ValidatedOffsets &validated);

} // namespace pp
