/* Turns the CUDA runtime's errors into exceptions, which fail one case and not the run. */
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace bench
{

inline void check(cudaError_t error)
{
    if (error == cudaSuccess)
        return;
    cudaGetLastError(); /* or the next case would meet it again */
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

/* Waits for work that was enqueued on the default stream with this status. */
inline void finish(cudaError_t enqueued)
{
    check(enqueued);
    check(cudaStreamSynchronize(nullptr));
}

} // namespace bench
