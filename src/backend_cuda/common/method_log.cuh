// Which methods the kernels chose for themselves, for the log.
#pragma once

#include "backend_cuda/runtime/session.h"

namespace pp
{

// Kernels' choices are read only by a call that will wait anyway.
inline bool logs_device_methods(const Session &session)
{
    return session.call->logs_methods && !session.call->async;
}

// Waits for the kernels that write the word.
inline parprim_status read_log(const Session &session, const unsigned *on_device, unsigned &word)
{
    PP_TRY(session.check(
        cudaMemcpyAsync(&word, on_device, sizeof(word), cudaMemcpyDeviceToHost, session.stream)));
    return session.check(cudaStreamSynchronize(session.stream));
}

} // namespace pp
