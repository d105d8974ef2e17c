// Launching a kernel on a session's stream, and sizing its grid.
#pragma once

#include <algorithm>

#include "backend_cuda/runtime/session.h"

namespace pp
{

// Each source file that can launch has its own copy of the rest, which loads the file's family
// before any of its kernels is touched.
namespace
{

__global__ void unit_marker() {}
const CodeUnit this_unit(__BASE_FILE__, reinterpret_cast<const void *>(unit_marker));

template <class... Parameters, class... Arguments>
parprim_status launch(const Session &session, void (*kernel)(Parameters...), Grid grid,
                      Arguments... arguments)
{
    PP_TRY(session.load(this_unit));
    CUfunction function;
    PP_TRY(session.check(
        session.gpu->find_function(reinterpret_cast<const void *>(kernel), function)));
    // The driver copies bytes, so each argument must first have its parameter's type.
    return [&](Parameters... converted) {
        void *addresses[] = {&converted...};
        return session.launch(function, grid, addresses);
    }(arguments...);
}

template <class Kernel>
parprim_status allow_shared_bytes(const Session &session, Kernel kernel, size_t bytes)
{
    PP_TRY(session.load(this_unit));
    // The attribute is shared by all threads, so it is always given the same value.
    if (bytes <= shared_bytes_without_asking)
        return PARPRIM_OK;
    return session.check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                              session.gpu->max_dynamic_shared_bytes));
}

// Sets grid.blocks to as many as the GPU holds at once, but no more than it was.
template <class Kernel>
parprim_status fit_to_gpu(const Session &session, Kernel kernel, Grid &grid)
{
    PP_TRY(allow_shared_bytes(session, kernel, grid.shared_bytes));
    int per_multiprocessor = 1;
    if (grid.blocks > session.gpu->multiprocessors)
        PP_TRY(session.check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &per_multiprocessor, kernel, grid.threads, grid.shared_bytes)));
    grid.blocks = std::min<int64_t>(grid.blocks, per_multiprocessor * session.gpu->multiprocessors);
    return PARPRIM_OK;
}

} // namespace
} // namespace pp
