/* Thrust on the GPU, as its users call it: its sum, and its vector in managed memory. */
#include "thrust_cuda.h"
#include "work.h"

#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/universal_vector.h>

#include <numeric>

namespace bench
{
namespace
{

const Peer peer("thrust", Output::same, [](const Work &w) {
    if (w.place().kind != PARPRIM_MEM_DEVICE || w.op != Op::sum || !w.has_types(PARPRIM_F32))
        return Contender();
    return Contender([w](int64_t) {
        const float *in = w.items.as<float>();
        *w.out.as<float>() = thrust::reduce(thrust::device, in, in + w.n);
    });
});

} // namespace

int32_t sum_new_universal_vector(int32_t n)
{
    thrust::universal_vector<int32_t> vector(n);
    int32_t *items = thrust::raw_pointer_cast(vector.data());
    std::iota(items, items + n, 0);
    return thrust::reduce(vector.begin(), vector.end());
}

} // namespace bench
