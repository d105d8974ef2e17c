// parprim_segmented_reduce: a result for each segment, with floats in the fixed order. Bad offsets
// leave the output untouched, and items outside the segments are not read.
//
// The method is a merge-based segmented reduction (Merrill and Garland, 2016), so its time depends
// on the numbers of items and segments, and not on the segments' lengths. CUB's
// DeviceSegmentedReduce gives each segment a block instead. A segment that crosses tiles is
// finished by decoupled look-back, and not by a fix-up kernel. So there are two launches, of which
// the first validates.
#include "backend_cuda/fold/segmented.cuh"
#include "backend_cuda/fold/tensor_copy.cuh"
#include "backend_cuda/slots.h"

namespace pp
{
namespace
{

template <class Op>
__global__ void __launch_bounds__(tile_threads, resident_tiles)
    segmented_reduce_kernel(const __grid_constant__ TileTensor tensor, const Fold<Op> fold,
                            const ValidatedOffsets validated, const TileStates states)
{
    reduce_segments(TensorFold<Op>{fold, tensor}, validated, states);
}

} // namespace

parprim_status segmented_reduce(pp_call *call, const pp_fold_args *args)
{
    Session &session = Session::enqueuing(call);
    PP_TRY(session.prefer_polling());
    return with_operator(*args, [&](auto op) {
        ValidatedOffsets validated;
        TileStates states;
        PP_TRY(start_segmented<decltype(op)>(session, *args, validated, states));
        const Grid grid = merge_path_grid(session, validated);
        const auto fold = make_fold(op, *args);
        if (pp_is_map(fold.in))
            return launch_fused(session, "reduce_map_segments", grid, fold, validated, states);
        return launch(session, segmented_reduce_kernel<decltype(op)>, grid,
                      TileTensor(session, fold), fold, validated, states);
    });
}

} // namespace pp
