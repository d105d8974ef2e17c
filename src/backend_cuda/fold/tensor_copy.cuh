// Loads whole tiles with Hopper's tensor memory accelerator. One instruction copies a tile, in the
// swizzle that device/tile.cuh uses. So the copy starts sooner than one by all threads does, and
// the block's own loads do not queue behind it.
#pragma once

#include "backend_cuda/common/tile_scan.cuh"

namespace pp
{

// An array of items, as a matrix with a run in each row.
struct TileTensor {
    CUtensorMap map;
    bool exists;

    template <class Op>
    TileTensor(const Session &session, const Fold<Op> &fold)
    {
        using T = typename Op::Value;
        const cuuint64_t run_bytes = PP_SCAN_RUN_BYTES;
        const cuuint64_t shape[] = {run_bytes, cuuint64_t(fold.n / Tile<T>::run_items)};
        const cuuint32_t box[] = {run_bytes, tile_threads}, steps[] = {1, 1};
        exists =
            session.gpu->copies_tensors && fold.input.size == sizeof(T) &&
            uintptr_t(fold.in) % vector_bytes == 0 && shape[1] >= tile_threads &&
            shape[1] <= INT32_MAX &&
            !driver()->cuTensorMapEncodeTiled(
                &map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, const_cast<void *>(fold.in), shape,
                &run_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    }
};

#if __CUDA_ARCH__ >= 900

// There must be a barrier between the start of a load and its finish.
template <class Op>
struct TensorFold : Fold<Op> {
    using T = typename Op::Value;
    const TileTensor &tensor;

    PP_DEVICE void start_load(Tile<T> &tile, int64_t index, Extent extent) const
    {
        if (!copies(extent))
            return Fold<Op>::start_load(tile, index, extent);
        if (threadIdx.x)
            return;
        // Items are read once, so they should leave L2 before the offsets and the tiles' states do.
        uint64_t policy;
        asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;"
                     "fence.mbarrier_init.release.cluster;"
                     "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     ".L2::cache_hint [%2], [%3, {0, %4}], [%0], %5;" ::"r"(arrival()),
                     "n"(sizeof(tile)), "r"(unsigned(__cvta_generic_to_shared(&tile))),
                     "l"(&tensor.map), "r"(int(index) * tile_threads), "l"(policy)
                     : "memory");
    }

    PP_DEVICE void finish_load(Extent extent) const
    {
        if (!copies(extent))
            return Fold<Op>::finish_load(extent);
        for (unsigned has_arrived = 0; !has_arrived;)
            asm volatile(
                "{ .reg .pred done; mbarrier.try_wait.parity.shared::cta.b64 done, [%1], 0;"
                "selp.u32 %0, 1, 0, done; }"
                : "=r"(has_arrived)
                : "r"(arrival())
                : "memory");
    }

  private:
    PP_DEVICE bool copies(Extent extent) const
    {
        return tensor.exists && extent.end - extent.begin == Tile<T>::items;
    }

    static PP_DEVICE unsigned arrival()
    {
        __shared__ uint64_t barrier;
        return __cvta_generic_to_shared(&barrier);
    }
};

#else

template <class Op>
struct TensorFold : Fold<Op> {
    const TileTensor &tensor;
};

#endif

} // namespace pp
