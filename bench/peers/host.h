/* What the peers on the CPU share. */
#pragma once

#include "work.h"

#include <algorithm>

namespace bench
{

inline bool on_cpu(const Work &w)
{
    return w.runs_on(PARPRIM_SERIAL) || w.runs_on(PARPRIM_OMP);
}

/* Input k of the batch. */
template <class T>
T *part(const Work &w, const Array &array, int64_t k)
{
    return array.as<T>() + k * w.n;
}

/* The loop that a user would write around a sort of one row, with a chunk of rows for about every
 * 2^14 items. `sort_row(begin, end)` is copied for each thread, so it may own a buffer. */
template <class SortRow>
void for_each_row(const Work &w, SortRow sort_row)
{
    const int32_t *offsets = w.segments.offsets;
    const int64_t rows = w.segments.count;
    const int64_t chunk = std::max<int64_t>(1, (rows << 14) / w.n);
#pragma omp parallel for schedule(dynamic, chunk) firstprivate(sort_row) num_threads(w.threads)
    for (int64_t row = 0; row < rows; row++)
        sort_row(offsets[row], offsets[row + 1]);
}

} // namespace bench
