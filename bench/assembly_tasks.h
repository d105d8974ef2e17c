/* Tasks that check an assembled matrix whose values are whole numbers. Each value is multiplied by
 * a random weight for its row and column, and the triples and the matrix must give one total. */
#pragma once

#include "array.h"
#include "assembly_work.h"

#include <cmath>

namespace bench
{

ANYWHERE inline uint64_t weighed(int64_t row, int32_t column, double value)
{
    return (mix(row << 32 | uint32_t(column)) | 1) * uint64_t(int64_t(value));
}

struct WeighTriples {
    triples in;

    ANYWHERE uint64_t operator()(int64_t i) const
    {
        return weighed(in.rows[i], in.columns[i], in.values[i]);
    }
};

/* A row that is malformed spoils the total. */
struct WeighRows {
    matrix out;

    ANYWHERE uint64_t operator()(int64_t row) const
    {
        const int64_t begin = out.offsets[row], end = out.offsets[row + 1];
        if (begin < 0 || begin > end || end > out.n_entries ||
            (row == out.n_rows - 1 && end != out.n_entries))
            return mix(row);
        uint64_t total = 0;
        for (int64_t i = begin; i < end; i++) {
            if ((i > begin && out.columns[i - 1] >= out.columns[i]) || !(fabs(out.values[i]) < 1e9))
                return mix(row);
            total += weighed(row, out.columns[i], out.values[i]);
        }
        return total;
    }
};

} // namespace bench
