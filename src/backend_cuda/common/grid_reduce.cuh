// The host's side of a reduction across a grid.
#pragma once

#include "backend_cuda/common/kernel.cuh"
#include "backend_cuda/device/grid_reduce.cuh"

namespace pp
{

// Takes the scratch that `arrange` lays out, and finds a counter for is_last_block that is zero.
template <class Arrange>
parprim_status prepare_last_block(Session &session, unsigned *&finished_blocks, Arrange arrange)
{
    PP_TRY(take_scratch(session, [&](Layout &layout) {
        arrange(layout);
        finished_blocks = layout.add<unsigned>(1);
    }));
    if (session.call->async)
        return session.check(cudaMemsetAsync(finished_blocks, 0, sizeof(unsigned), session.stream));
    PP_TRY(session.check(session.take_workspace()));
    finished_blocks = session.workspace->finished_blocks;
    return PARPRIM_OK;
}

// The same with room for the blocks' partial results. `more` lays out the caller's other scratch.
template <class Op, class More>
parprim_status prepare_grid_reduce(Session &session, GridReduce<Op> &reduce, int64_t blocks,
                                   More more)
{
    return prepare_last_block(session, reduce.finished_blocks, [&](Layout &layout) {
        reduce.partials = layout.add<typename Op::Carry>(blocks);
        more(layout);
    });
}

template <class Op>
parprim_status prepare_grid_reduce(Session &session, GridReduce<Op> &reduce, int64_t blocks)
{
    pp_note_method(session.call, blocks > 1 ? "last-block reduce" : "single-block reduce");
    return blocks > 1 ? prepare_grid_reduce(session, reduce, blocks, [](Layout &) {}) : PARPRIM_OK;
}

} // namespace pp
