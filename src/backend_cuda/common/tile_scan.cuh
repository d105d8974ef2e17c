// The host's side of the kernels that fold by tiles, or that use decoupled look-back.
#pragma once

#include "backend_cuda/common/dispatch.cuh"
#include "backend_cuda/common/kernel.cuh"
#include "backend_cuda/device/tile_scan.cuh"
#include "backend_cuda/runtime/compiled.h"

namespace pp
{

template <class Op>
Fold<Op> make_fold(Op op, const pp_fold_args &args)
{
    return {op,
            args.in,
            args.out,
            args.n,
            args.seed,
            args.empty,
            input_storage(args),
            uint8_t(pp_type_size(args.out_type)),
            args.exclusive,
            args.resumes,
            args.carry,
            args.tile_prefix};
}

namespace
{

// Launches the function `fused` of device/user/folds.cuh, for a fold whose input is a map.
template <class Op, class... Rest>
parprim_status launch_fused(const Session &session, const char *fused, Grid grid, Fold<Op> fold,
                            const Rest &...rest)
{
    return with_input_type<Op>(fold.input, [&](auto item) {
        // There is nothing to prefetch.
        fold.input.size = 0;
        return launch_compiled(session, {"folds", fused}, grid,
                               {fold, item, pp_map_of(fold.in), rest...});
    });
}

// Launches the kernel with the fold and the other arguments. For a map, `fused` takes its place.
template <class Op, class Kernel, class... Rest>
parprim_status launch_fold(const Session &session, Kernel kernel, const char *fused, Grid grid,
                           const Fold<Op> &fold, const Rest &...rest)
{
    return pp_is_map(fold.in) ? launch_fused(session, fused, grid, fold, rest...)
                              : launch(session, kernel, grid, fold, rest...);
}

} // namespace

// The caller must clear TileStates::bytes(tile_count) from the first state on.
inline TileStates add_tile_states(Layout &layout, int64_t tile_count)
{
    TaggedValue *const first =
        layout.add<TaggedValue>(TileStates::bytes(tile_count) / sizeof(TaggedValue));
    return {first, first + tile_count};
}

} // namespace pp
