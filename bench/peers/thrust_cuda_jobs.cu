/* The assembly, and the companions that CUB lacks, by Thrust on the GPU in its fastest form: with
 * scratch that is ready, and no synchronisation that it can do without. */
#include "arena.h"
#include "cuda_check.h"
#include "thrust_jobs.h"

#include <thrust/system/cuda/execution_policy.h>

#include <memory>

namespace bench
{
namespace
{

struct Gpu {
    std::shared_ptr<Arena> arena;

    explicit Gpu(size_t scratch) : arena(std::make_shared<Arena>(device_place(), scratch)) {}

    auto policy() const { return thrust::cuda::par_nosync(*arena); }
    void wait() const { finish(cudaSuccess); }
};

const PeerFor<CompanionWork> companions("thrust", Output::same, [](const CompanionWork &w) {
    return w.runs_on(PARPRIM_CUDA) ? independent_outputs(w, Gpu(0)) : Contender();
});

const PeerFor<AssemblyWork> assembly("thrust", Output::same, [](const AssemblyWork &w) {
    if (w.target->backend != PARPRIM_CUDA)
        return Contender();
    return assemble_with_thrust(w, Gpu(w.in.count * scratch_per_item));
});

} // namespace
} // namespace bench
