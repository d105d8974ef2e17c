// The host's side of what the segmented reduce and scan share: their scratch and first launch.
#pragma once

#include "backend_cuda/common/merge_path.cuh"
#include "backend_cuda/common/tile_scan.cuh"
#include "backend_cuda/device/segmented_fold.cuh"

namespace pp
{

template <class Op>
parprim_status start_segmented(Session &session, const pp_fold_args &args,
                               ValidatedOffsets &validated, TileStates &states)
{
    OffsetValidation validation(args.segments, args.n);
    validation.index_tiles(Tile<typename Op::Value>::items);
    if (!pp_is_map(args.in))
        validation.prefetched = {static_cast<const char *>(args.in), input_storage(args).size};
    PP_TRY(take_scratch(session, [&](Layout &layout) {
        validation.arrange(layout);
        states = add_tile_states(layout, validation.tiles);
    }));
    PP_TRY(validation.run(session, states.tiles, TileStates::bytes(validation.tiles)));
    validated = validation;
    return PARPRIM_OK;
}

} // namespace pp
