/* The companions that CUB has. It writes a count or a position straight to pinned memory, which is
 * its quickest way to the host. */
#include "companion_types.h"
#include "cub_scratch.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>

namespace bench
{
namespace
{

/* `call(scratch, scratch_bytes, result)` is one of CUB's two-phase calls. */
template <class Result, class CubCall>
Contender to_host(const CompanionWork &w, CubCall call)
{
    auto *pinned = static_cast<Result *>(pinned_place().buffer(Slot::out, sizeof(Result)));
    *pinned = -1;
    const auto enqueue =
        with_scratch([=](void *scratch, size_t &bytes) { return call(scratch, bytes, pinned); });
    return {[=](int64_t) {
        finish(enqueue());
        *w.count() = *pinned;
    }};
}

template <class T>
struct OneIfBelow {
    T limit;

    ANYWHERE int operator()(T item) const { return item < limit; }
};

/* For the least or greatest item itself, which CUB insists on giving. */
template <class T>
T *unwanted(const CompanionWork &w)
{
    return device_place().array(Slot::peer_values, w.keys.type, 1).as<T>();
}

struct Cub {
    template <class T>
    Contender count_if(const CompanionWork &w, T) const
    {
        return to_host<int>(w, [w](void *scratch, size_t &bytes, int *count) {
            return cub::DeviceReduce::TransformReduce(scratch, bytes, w.keys.as<T>(), count,
                                                      int(w.n), cuda::std::plus<>(),
                                                      OneIfBelow<T>{T(w.limit)}, 0);
        });
    }

    template <class T>
    Contender copy_if(const CompanionWork &w, T) const
    {
        return to_host<int64_t>(w, [w](void *scratch, size_t &bytes, int64_t *count) {
            return cub::DeviceSelect::FlaggedIf(scratch, bytes, w.values.as<T>(),
                                                w.keys.as<int32_t>(), w.out.as<T>(), count, w.n,
                                                Below<int32_t>{w.limit});
        });
    }

    template <class Key>
    Contender unique(const CompanionWork &w, Key) const
    {
        return to_host<int64_t>(w, [w](void *scratch, size_t &bytes, int64_t *count) {
            return cub::DeviceSelect::Unique(scratch, bytes, w.keys.as<Key>(), w.out_keys.as<Key>(),
                                             count, w.n);
        });
    }

    template <class Key, class T>
    Contender reduce_by_key(const CompanionWork &w, Key, T) const
    {
        return to_host<int>(w, [w](void *scratch, size_t &bytes, int *count) {
            return cub::DeviceReduce::ReduceByKey(
                scratch, bytes, w.keys.as<Key>(), w.out_keys.as<Key>(), w.values.as<T>(),
                w.out.as<T>(), count, cuda::std::plus<>(), int(w.n));
        });
    }

    template <class T>
    Contender argmin(const CompanionWork &w, T) const
    {
        T *least = unwanted<T>(w);
        return to_host<int64_t>(w, [w, least](void *scratch, size_t &bytes, int64_t *index) {
            return cub::DeviceReduce::ArgMin(scratch, bytes, w.keys.as<T>(), least, index, w.n);
        });
    }

    template <class T>
    Contender argmax(const CompanionWork &w, T) const
    {
        T *greatest = unwanted<T>(w);
        return to_host<int64_t>(w, [w, greatest](void *scratch, size_t &bytes, int64_t *index) {
            return cub::DeviceReduce::ArgMax(scratch, bytes, w.keys.as<T>(), greatest, index, w.n);
        });
    }
};

const PeerFor<CompanionWork> peer("cub", Output::same, [](const CompanionWork &w) {
    return w.runs_on(PARPRIM_CUDA) ? single_result(w, Cub()) : Contender();
});

} // namespace
} // namespace bench
