// Which places of a sort's flat output will be read. The sort may leave anything at the others.
#pragma once

#include "backend_cuda/device/prelude.cuh"

namespace pp
{

// A bit for each stretch of 2^shift places. Without bits, all will be read.
struct ReadPlaces {
    const uint32_t *bits;
    int shift;

    // Whether any of these places may be read. The length is not 0.
    PP_DEVICE bool meet(int64_t start, int64_t length) const
    {
        if (!bits)
            return true;
        const unsigned first = start >> shift, last = (start + length - 1) >> shift;
        uint32_t found = bits[first / 32] & ~0u << first % 32;
        for (unsigned word = first / 32; word < last / 32; found = bits[++word])
            if (found)
                return true;
        return found & ~0u >> (31 - last % 32);
    }
};

// A few places, which travel in a kernel's arguments, and an array for the keys at them.
struct Picks {
    static constexpr int most = 128;
    uint32_t places[most];
    int count;
    void *out;
};

} // namespace pp
