/* Thrust's stable sort of pairs, on one thread and on OpenMP. It takes seconds, so it runs on
 * uniform keys alone. */
#include "arena.h"
#include "host.h"

#include <omp.h>
#include <thrust/sort.h>
#include <thrust/system/cpp/execution_policy.h>
#include <thrust/system/omp/execution_policy.h>

#include <memory>

namespace thrust = THRUST_NS_QUALIFIER;

namespace bench
{
namespace
{

template <class Key>
Contender stable_sort_pairs(const Work &w)
{
    const auto arena = std::make_shared<Arena>(host_place(), w.array_bytes());
    return {[=](int64_t k) {
        Key *keys = part<Key>(w, w.items, k);
        auto *values = part<uint32_t>(w, w.values, k);
        if (w.runs_on(PARPRIM_SERIAL)) {
            thrust::stable_sort_by_key(thrust::cpp::par(*arena), keys, keys + w.n, values);
            return;
        }
        const int all_threads = omp_get_max_threads();
        omp_set_num_threads(w.threads);
        thrust::stable_sort_by_key(thrust::omp::par(*arena), keys, keys + w.n, values);
        omp_set_num_threads(all_threads);
    }};
}

const Peer peer("thrust", Output::same, [](const Work &w) {
    if (!on_cpu(w) || w.op != Op::sort || w.distribution != Distribution::uniform)
        return Contender();
    if (w.has_types(PARPRIM_U32, PARPRIM_U32))
        return stable_sort_pairs<uint32_t>(w);
    return w.has_types(PARPRIM_U64, PARPRIM_U32) ? stable_sort_pairs<uint64_t>(w) : Contender();
});

} // namespace
} // namespace bench
