// parprim_segmented_inclusive_scan and parprim_segmented_exclusive_scan. The output may be the
// input. Bad offsets leave it untouched, and items outside the segments are not accessed.
//
// The method is the single-pass scan with decoupled look-back, on items with head flags, as in
// CUB's DeviceScan::InclusiveScanByKey. Each block makes its tile's flags from the offsets. Blocks
// divide the work by merge path, so the time does not depend on the lengths or on where empty
// segments lie.
#include "backend_cuda/fold/segmented.cuh"
#include "backend_cuda/slots.h"

namespace pp
{
namespace
{

template <class Op>
__global__ void __launch_bounds__(tile_threads, resident_tiles)
    segmented_scan_kernel(const Fold<Op> fold, const ValidatedOffsets validated,
                          const TileStates states)
{
    scan_segments(fold, validated, states);
}

} // namespace

parprim_status segmented_scan(pp_call *call, const pp_fold_args *args)
{
    Session &session = Session::enqueuing(call);
    return with_operator(*args, [&](auto op) {
        ValidatedOffsets validated;
        TileStates states;
        PP_TRY(start_segmented<decltype(op)>(session, *args, validated, states));
        return launch_fold(session, segmented_scan_kernel<decltype(op)>, "scan_map_segments",
                           merge_path_grid(session, validated), make_fold(op, *args), validated,
                           states);
    });
}

} // namespace pp
