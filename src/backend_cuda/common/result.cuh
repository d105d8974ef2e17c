// The host's side of a call's single result.
#pragma once

#include "backend_cuda/common/kernel.cuh"

namespace pp
{

// If the result is wanted in pageable memory, points it at the workspace's pinned memory.
inline parprim_status prepare_result(Session &session, Result &result)
{
    if (!session.call->result_on_host)
        return PARPRIM_OK;
    PP_TRY(session.check(session.take_workspace()));
    Workspace &workspace = *session.workspace;
    result.polled = workspace.pinned->result;
    result.tag = workspace.next_tag();
    return PARPRIM_OK;
}

// For a call whose work ends with its result.
inline parprim_status deliver_last(Session &session, const Result &result)
{
    return result.polled ? session.await_result(result.out, result.size) : PARPRIM_OK;
}

// For a call that may still write arrays, or report a fault, after its result.
inline parprim_status deliver_early(Session &session, const Result &result)
{
    PP_TRY(deliver_last(session, result));
    session.drained = false;
    return PARPRIM_OK;
}

} // namespace pp
