// The reduces and scans with a user's operator, in the order of docs/guarantees.md. Bad offsets
// leave the output untouched, and items outside the segments are not accessed.
//
// A flat reduce has a kernel of its own. The others are a single-pass scan with a block for each
// tile, as CUB's DeviceScan is, but on a fixed binary tree. Segments are divided by merge path.
// device/user/reduce_with.cuh and fold_with.cuh have the code.
#include <cstring>

#include "backend_cuda/common/grid_reduce.cuh"
#include "backend_cuda/common/merge_path.cuh"
#include "backend_cuda/common/result.cuh"
#include "backend_cuda/device/user/reduce_with.cuh"
#include "backend_cuda/runtime/compiled.h"
#include "backend_cuda/slots.h"

namespace pp
{
namespace
{

static_assert(UserFold::most_item_bytes == PARPRIM_MAX_OPERAND_BYTES);
static_assert(sizeof(Workspace::Pinned::result) / sizeof(TaggedValue) * 8 >=
              UserFold::most_item_bytes);

size_t bytes_of(const TreeStates &states, size_t item_size)
{
    return states.states_before(TreeStates::most_levels) * TreeStates::words_of(item_size) *
           sizeof(TaggedValue);
}

void add_states(Layout &layout, TreeStates &states, int64_t tiles, size_t item_size)
{
    states.tiles = tiles;
    states.first = layout.add<TaggedValue>(bytes_of(states, item_size) / sizeof(TaggedValue));
}

// A thread holds a few items in its registers.
DeviceFunction function_for(const char *name, size_t item_size)
{
    return {"fold_with", name, item_size <= 32 ? 4 : item_size <= 64 ? 2 : 1};
}

parprim_status run_reduce(Session &session, const pp_fold_with_args &args, const UserFold &fold)
{
    // Blocks are few, as each ends in a chain of barriers, but enough to share the work evenly.
    constexpr int block_warps = tile_threads / warp_size, most_blocks = 2048;
    const size_t size = args.op->item.size;
    UserReduce reduce = {{args.out, int(size)},
                         UserReduce::batch_bits_of(size) + __builtin_ctz(block_warps)};
    while (args.n >> reduce.block_bits > most_blocks)
        reduce.block_bits++;
    const int64_t blocks = std::max<int64_t>(1, ceil_div(args.n, int64_t(1) << reduce.block_bits));
    pp_note_method(session.call, blocks > 1 ? "last-block reduce" : "single-block reduce");
    if (blocks > 1)
        PP_TRY(prepare_last_block(session, reduce.finished_blocks, [&](Layout &layout) {
            reduce.partials = layout.add<char>((blocks + reduce.block_bits) * size);
        }));
    PP_TRY(prepare_result(session, reduce.result));
    PP_TRY(launch_compiled(session, {"reduce_with", "reduce_with", size <= 8 ? 4 : 2},
                           {blocks, tile_threads}, {fold, reduce, args.op, source(args.in)}));
    return deliver_last(session, reduce.result);
}

parprim_status run_scan(const Session &session, const pp_fold_with_args &args, UserFold &fold)
{
    const size_t size = args.op->item.size;
    const int64_t tiles = ceil_div(args.n, tile_threads * run_items_of(size));
    pp_note_method(session.call, tiles > 1 ? "tree look-back" : "single-tile scan");
    if (tiles > 1) {
        PP_TRY(take_scratch(session,
                            [&](Layout &layout) { add_states(layout, fold.states, tiles, size); }));
        PP_TRY(session.check(
            cudaMemsetAsync(fold.states.first, 0, bytes_of(fold.states, size), session.stream)));
    }
    return launch_compiled(session, function_for("scan_with", size), {tiles, tile_threads},
                           {fold, args.op, source(args.in)});
}

parprim_status run_segmented(Session &session, const pp_fold_with_args &args, UserFold &fold)
{
    const size_t size = args.op->item.size;
    OffsetValidation validation(args.segments, args.n);
    validation.index_tiles(tile_threads * run_items_of(size));
    PP_TRY(take_scratch(session, [&](Layout &layout) {
        validation.arrange(layout);
        add_states(layout, fold.states, validation.tiles, size);
    }));
    PP_TRY(validation.run(session, fold.states.first, bytes_of(fold.states, size)));
    const ValidatedOffsets &validated = validation;
    const char *const name = args.form == PP_REDUCE ? "reduce_segments_with" : "scan_segments_with";
    return launch_compiled(session, function_for(name, size), merge_path_grid(session, validated),
                           {fold, args.op, source(args.in), validated});
}

} // namespace

parprim_status fold_with(pp_call *call, const pp_fold_with_args *args)
{
    Session &session = Session::enqueuing(call);
    UserFold fold = {args->out, args->n, args->form == PP_EXCLUSIVE};
    if (args->value.value && args->value.on_host)
        std::memcpy(fold.value_bytes, args->value.value, args->op->item.size);
    else
        fold.value_address = args->value.value;
    return args->is_segmented        ? run_segmented(session, *args, fold)
           : args->form == PP_REDUCE ? run_reduce(session, *args, fold)
                                     : run_scan(session, *args, fold);
}

} // namespace pp
