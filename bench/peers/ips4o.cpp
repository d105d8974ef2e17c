/* IPS4o, a parallel sample sort of keys. Its sorter, which owns its buffers, is made beforehand. */
#include "host.h"

#include <ips4o.hpp>

#include <memory>

namespace bench
{
namespace
{

template <class Key>
Contender sample_sort(const Work &w)
{
    /* IPS4o's own rule for when threads are worth having. */
    Key *keys = w.items.as<Key>();
    if (ips4o::Config<>::numThreadsFor(keys, keys + w.n, w.threads) < 2)
        return {[keys, n = w.n](int64_t k) { ips4o::sort(keys + k * n, keys + (k + 1) * n); }};

    using Sorter = decltype(ips4o::parallel::make_sorter<Key *>(w.threads));
    const std::shared_ptr<Sorter> sorter(
        new Sorter(ips4o::parallel::make_sorter<Key *>(w.threads)));
    return {[sorter, keys, n = w.n](int64_t k) { (*sorter)(keys + k * n, keys + (k + 1) * n); }};
}

const Peer peer("ips4o", Output::same, [](const Work &w) {
    /* NaNs break the order that a comparison sort relies on. */
    if (!w.runs_on(PARPRIM_OMP) || w.op != Op::sort || w.values.data ||
        w.distribution == Distribution::nans)
        return Contender();
    switch (w.items.type) {
    case PARPRIM_U32: return sample_sort<uint32_t>(w);
    case PARPRIM_U64: return sample_sort<uint64_t>(w);
    case PARPRIM_F64: return sample_sort<double>(w);
    default: return Contender();
    }
});

} // namespace
} // namespace bench
