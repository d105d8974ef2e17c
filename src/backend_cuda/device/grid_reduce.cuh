// Reduces one value from each thread of a grid within one launch, as CUDA's threadFenceReduction
// sample does: each block writes its partial result, and the last block to finish combines them.
//
// Values combine as a binary tree of neighbours, so the result does not depend on the timing. The
// operator must be commutative, since the lanes of a butterfly see its operands in both orders.
#pragma once

#include "backend_cuda/device/grid.cuh"
#include "backend_cuda/device/warp.cuh"

namespace pp
{

constexpr int reduce_threads = 256, reduce_warps = reduce_threads / warp_size;

template <class T>
PP_DEVICE T exchange_lanes(T value, int distance)
{
    return __shfl_xor_sync(all_lanes, value, distance);
}

PP_DEVICE ulonglong2 exchange_lanes(ulonglong2 value, int distance)
{
    return {exchange_lanes(value.x, distance), exchange_lanes(value.y, distance)};
}

// A butterfly reduction within each aligned set of `Count` lanes.
template <class Op, int Count, class Carry>
PP_DEVICE Carry warp_reduce(Carry value)
{
#pragma unroll
    for (int distance = 1; distance < Count; distance *= 2)
        value = Op::combine(value, exchange_lanes(value, distance));
    return value;
}

// For all threads of the block, each with a value. All get the total.
template <class Op, class Carry>
PP_DEVICE Carry block_reduce(Carry value)
{
    __shared__ Carry warp_totals[reduce_warps];
    value = warp_reduce<Op, warp_size>(value);
    if (lane_id() == 0)
        warp_totals[warp_id()] = value;
    __syncthreads();
    value = warp_totals[lane_id() % reduce_warps];
    __syncthreads();
    return warp_reduce<Op, reduce_warps>(value);
}

template <class Op>
struct GridReduce {
    using Carry = typename Op::Carry;
    // The last block combines this many partials in one step, with all their loads in flight
    // together.
    static constexpr int partials_per_thread = sizeof(Carry) > 8 ? 8 : 16;
    static constexpr int partials_per_step = reduce_threads * partials_per_thread;

    Carry *partials; // one for each block
    unsigned *finished_blocks;

    // For all threads of the grid, each with a value. True in the one block that ends up with the
    // total.
    PP_DEVICE bool operator()(Carry &value) const
    {
        value = block_reduce<Op>(value);
        if (gridDim.x == 1)
            return true;
        if (!is_last_block(finished_blocks, gridDim.x, [&] { partials[blockIdx.x] = value; }))
            return false;
        value = reduce_partials();
        return true;
    }

  private:
    static PP_DEVICE Carry reduce_step(const Carry *first, int count)
    {
        Carry values[partials_per_thread];
#pragma unroll
        for (int i = 0; i < partials_per_thread; i++) {
            const int at = threadIdx.x * partials_per_thread + i;
            values[i] = at < count ? __ldcg(first + at) : Carry(Op::neutral());
        }
#pragma unroll
        for (int distance = 1; distance < partials_per_thread; distance *= 2)
#pragma unroll
            for (int i = 0; i < partials_per_thread; i += 2 * distance)
                values[i] = Op::combine(values[i], values[i + distance]);
        return block_reduce<Op>(values[0]);
    }

    PP_DEVICE Carry reduce_partials() const
    {
        for (int count = gridDim.x;; count = ceil_div(count, partials_per_step)) {
            for (int first = 0; first < count; first += partials_per_step) {
                const Carry total = reduce_step(partials + first, count - first);
                if (count <= partials_per_step)
                    return total;
                if (threadIdx.x == 0)
                    partials[first / partials_per_step] = total;
            }
            __syncthreads();
        }
    }
};

} // namespace pp
