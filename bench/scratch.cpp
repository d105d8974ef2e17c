/* An allocator for parprim that counts. */
#include "scratch.h"

#include <algorithm>
#include <exception>

namespace bench
{
namespace
{

struct Tally {
    size_t held = 0, peak = 0;
};

Place &source_of([[maybe_unused]] parprim_memory kind)
{
#ifdef BENCH_CUDA
    switch (kind) {
    case PARPRIM_MEM_DEVICE: return device_place();
    case PARPRIM_MEM_PINNED: return pinned_place();
    case PARPRIM_MEM_MANAGED: return managed_on_device();
    default: break;
    }
#endif
    return host_place();
}

void *allocate(void *user, size_t bytes, parprim_memory kind, void * /*stream*/)
{
    try {
        void *block = source_of(kind).allocate(bytes);
        auto &tally = *static_cast<Tally *>(user);
        tally.held += bytes;
        tally.peak = std::max(tally.peak, tally.held);
        return block;
    } catch (const std::exception &) {
        return nullptr;
    }
}

void release(void *user, void *block, size_t bytes, parprim_memory kind, void * /*stream*/)
{
    source_of(kind).release(block);
    static_cast<Tally *>(user)->held -= bytes;
}

} // namespace

size_t peak_scratch(parprim_policy policy, const std::function<void(const parprim_policy &)> &call)
{
    Tally tally;
    const parprim_allocator allocator = {allocate, release, &tally};
    policy.allocator = &allocator;
    call(policy);
    return tally.peak;
}

} // namespace bench
