// Writes that others read while the kernel runs: tagged values, a call's single result, and faults.
#pragma once

#include "backend_cuda/device/prelude.cuh"
#include "backend_cuda/device/records.h"

namespace pp
{

// The tag is not 0.
PP_DEVICE void publish(TaggedValue *to, uint64_t value, unsigned tag)
{
    const uint64_t high_tag = uint64_t(tag) << 32;
    asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};" ::"l"(to),
                 "l"(high_tag | uint32_t(value)), "l"(high_tag | value >> 32)
                 : "memory");
}

// Returns the tag, or 0 if the value has not been published in full.
PP_DEVICE unsigned peek(const TaggedValue *from, uint64_t &value)
{
    uint64_t low, high;
    asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(low), "=l"(high)
                 : "l"(from)
                 : "memory");
    value = high << 32 | uint32_t(low);
    return low >> 32 == high >> 32 ? low >> 32 : 0;
}

// A call's single result, such as a sum or a count. A kernel cannot write to pageable memory, so a
// result that is wanted there is published to pinned memory, which the host polls.
struct Result {
    void *out;
    int size;
    TaggedValue *polled = nullptr;
    unsigned tag = 0;

    // For one thread of a call.
    PP_DEVICE void store(uint64_t bits) const
    {
        if (polled)
            publish(polled, bits, tag);
        else
            store_bits(out, size, 0, bits);
    }
};

// For one thread of a call. A stream's box keeps the first fault of each kind.
PP_DEVICE void report(const FaultSink &sink, const pp_fault &fault)
{
    FaultBox::Record &record = sink.box->records[fault.kind];
    if (!record.function)
        record = {sink.function, fault};
}

} // namespace pp
