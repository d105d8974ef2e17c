/* CUB's top-k, which leaves its results unsorted and breaks ties in any way. The CUB of CUDA 13.0
 * lacks it. */
#if __has_include(<cub/device/device_topk.cuh>)
#include "cub_scratch.h"
#include "select.h"

#include <cub/device/device_topk.cuh>
#include <cuda/iterator>

namespace bench
{
namespace
{

template <class Key>
Contender top_k(const Work &w)
{
    const auto enqueue = with_scratch([w](void *scratch, size_t &bytes) {
        const auto any_order =
            cuda::execution::require(cuda::execution::determinism::not_guaranteed,
                                     cuda::execution::output_ordering::unsorted);
        return cub::DeviceTopK::MaxPairs(scratch, bytes, w.items.as<const Key>(),
                                         w.out_keys.as<Key>(), cuda::counting_iterator<int32_t>(0),
                                         w.out.as<int32_t>(), int32_t(w.n), int32_t(w.k),
                                         any_order);
    });
    return {[=](int64_t) { finish(enqueue()); }};
}

const PeerFor<Selection> peer("cub", Output::same_keys, [](const Selection &w) {
    if (!w.runs_on(PARPRIM_CUDA) || !w.out.data || !w.is_flat || !w.descending)
        return Contender();
    return w.has_types(PARPRIM_F32)   ? top_k<float>(w)
           : w.has_types(PARPRIM_U64) ? top_k<uint64_t>(w)
                                      : Contender();
});

} // namespace
} // namespace bench
#endif
