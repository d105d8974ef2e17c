// The state of one call, from enter to leave: its context, stream, errors and faults.
#pragma once

#include "backend_cuda/runtime/gpu.h"
#include "backend_cuda/runtime/grid.h"
#include "backend_cuda/runtime/locate.h"

namespace pp
{

enum class Capture {
    none,
    active,
    // The stream is the legacy default one, and any use of it would end a blocking stream's
    // capture.
    elsewhere,
};

cudaError_t read_capture(cudaStream_t stream, Capture &capture);

inline bool is_default(cudaStream_t stream)
{
    return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

struct Session {
    pp_call *call;
    Gpu *gpu;
    cudaStream_t stream;
    Capture capture;
    bool drained; // nothing was enqueued since the last wait
    // Only a wait lets the pool hand a freed block to other streams, or back to the system.
    bool owes_pool_a_wait;
    mutable bool may_have_written; // the caller's arrays
    mutable bool has_failed;       // a call of CUDA's
    bool polls_for_end;
    bool was_given_device; // by the policy or the data

    RelaxedCapture relaxed;
    ContextSwitch contexts;
    Workspace *workspace;
    size_t workspace_used;

    static Session &of(pp_call *call) { return *static_cast<Session *>(call->session); }

    // The session of a call that is about to enqueue work.
    static Session &enqueuing(pp_call *call);

    // A status for a CUDA error, with its message set.
    parprim_status check(cudaError_t error) const;

    // The same for a copy or a wait, which may come after outputs have been written.
    parprim_status check_late(cudaError_t error) const;

    parprim_status load(const CodeUnit &unit) const
    {
        return gpu->loaded_families & unit.family ? PARPRIM_OK : load_now(unit);
    }
    parprim_status load_now(const CodeUnit &unit) const;

    parprim_status launch(CUfunction function, Grid grid, void **arguments) const;

    // Borrows a workspace until the call ends, unless it has one. For blocking calls only.
    cudaError_t take_workspace();

    // A blocking call's faults go to its workspace, and an asynchronous one's to its stream's box.
    parprim_status fault_sink(FaultSink &sink);

    // Waits for the kernel that writes the workspace's result with the workspace's current tag.
    parprim_status await_result(void *out, size_t size);

    // For a call that is often short. If it blocks, it then polls for the end of its work, which
    // shows about 0.5 us before a synchronise would return.
    parprim_status prefer_polling();

    // Device memory until the call ends, or null with the message set.
    char *scratch(size_t bytes) const
    {
        return static_cast<char *>(call->services->scratch(call, bytes, PARPRIM_MEM_DEVICE));
    }
};

parprim_status enter(pp_call *call, bool computes);
void leave(pp_call *call);
parprim_status admit(pp_call *call);
parprim_status finish(pp_call *call);
parprim_status wait(pp_call *call);
parprim_status wait_all(pp_call *call);

} // namespace pp
