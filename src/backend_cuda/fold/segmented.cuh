// The host's side of the segmented reduce and scan, which differ only in their kernels.
#pragma once

#include "backend_cuda/common/merge_path.cuh"
#include "backend_cuda/common/tile_scan.cuh"
#include "backend_cuda/device/segmented_fold.cuh"

namespace pp
{

template <class Op, class Kernel>
parprim_status run_segmented(Session &session, const pp_fold_args &args, Op op, Kernel kernel,
                             const char *fused)
{
    OffsetValidation validation(args.segments, args.n);
    validation.index_tiles(Tile<typename Op::Value>::items);
    TileStates states;
    PP_TRY(take_scratch(session, [&](Layout &layout) {
        validation.arrange(layout);
        states = add_tile_states(layout, validation.tiles);
    }));
    PP_TRY(validation.run(session, states.tiles, TileStates::bytes(validation.tiles)));
    return launch_fold(session, kernel, fused, merge_path_grid(session, validation),
                       make_fold(op, args), static_cast<const ValidatedOffsets &>(validation),
                       states);
}

} // namespace pp
