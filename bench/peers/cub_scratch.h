/* CUB's calls have two phases: the first asks how much scratch the second needs. */
#pragma once

#include "cuda_check.h"
#include "place.h"

namespace bench
{

/* Gives one of CUB's two-phase calls its scratch. The result enqueues the work. */
template <class Enqueue>
auto with_scratch(Enqueue enqueue)
{
    size_t bytes = 0;
    check(enqueue(nullptr, bytes));
    void *scratch = device_place().buffer(Slot::peer_scratch, bytes);
    return [=] {
        size_t available = bytes;
        return enqueue(scratch, available);
    };
}

} // namespace bench
