// For sorts that move indices: argsort, and values that are no aligned machine word.
#pragma once

#include "backend_cuda/segments.cuh"

namespace pp
{

// index[i] = first + i.
parprim_status write_sequence(const Session &session, void *index, size_t index_size, int64_t n,
                              int64_t first);

struct Permutation {
    void *values, *spare;
    size_t value_size;
    const void *index;
    size_t index_size;
    int64_t n;
};

// values[i] = values[index[i]], by way of the spare. With a survey, only inside good segments.
parprim_status permute(const Session &session, const Permutation &permutation,
                       const Survey *survey);

} // namespace pp
