// The step before the pass that finds the ranges of a batch of columns.
#pragma once

#include "backend_cuda/columns/columns.cuh"
#include "core/columns/dictionary.h"

namespace pp
{

struct ColumnBatch {
    pp_column columns[PP_COLUMN_BATCH];
    int64_t n;
    pp_fence_source source;
};

// Enqueues the kernel that sets the fences of the first `count` columns, and empties their
// dictionaries. The next kernel may start early.
parprim_status set_fences(const Session &session, const ColumnBatch &batch, int count);

} // namespace pp
