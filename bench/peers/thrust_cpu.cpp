/* Thrust's stable sort of pairs, on one thread and on OpenMP. It takes seconds, so it runs on
 * uniform keys alone. */
#include "host.h"

#include <omp.h>
#include <thrust/sort.h>
#include <thrust/system/cpp/execution_policy.h>
#include <thrust/system/omp/execution_policy.h>

#include <memory>
#include <mutex>

namespace thrust = THRUST_NS_QUALIFIER;

namespace bench
{
namespace
{

/* Hands Thrust scratch whose pages are already there. Thrust frees all its blocks between the
 * rounds of a sort, so the arena needs only to start again whenever it is empty. */
class Arena
{
  public:
    using value_type = char;

    explicit Arena(size_t bytes) : capacity(bytes)
    {
        const auto words = int64_t(bytes / sizeof(uint64_t)) + 1;
        const Array memory = host_place().array(Slot::peer_scratch, PARPRIM_U64, words);
        host_place().run(words, Poison{memory});
        base = memory.as<char>();
    }

    char *allocate(std::ptrdiff_t bytes)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        char *block = base + used;
        used += (bytes + 63) / 64 * 64;
        if (used > capacity)
            throw std::bad_alloc();
        blocks++;
        return block;
    }

    void deallocate(char *, size_t)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        if (--blocks == 0)
            used = 0;
    }

  private:
    std::mutex mutex;
    char *base = nullptr;
    size_t capacity, used = 0, blocks = 0;
};

template <class Key>
Contender stable_sort_pairs(const Work &w)
{
    const size_t padding = 1 << 20;
    const auto arena = std::make_shared<Arena>(w.array_bytes() + padding);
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
