// Opaque values as the widest words that their size and addresses allow. Neighbouring threads take
// neighbouring words, so values of any size are read and written together.
#pragma once

#include "backend_cuda/fold/picks.cuh"

namespace pp
{

// Calls visit with a value of a type of 1, 2, 4, 8 or 16 bytes.
#pragma nv_exec_check_disable
template <class Visit>
__host__ __device__ __forceinline__ auto with_word(size_t bytes, Visit visit)
{
    return bytes == sizeof(uint4) ? visit(uint4()) : with_width(bytes, visit);
}

struct Words {
    // Larger values count as having this many words, since a thread's batch meets one end at most.
    static constexpr int64_t longest_period = 1 << 14;

    int size;
    int64_t per_value;
    unsigned period, reciprocal;

    Words(const void *in, const void *out, size_t value_size)
    {
        const size_t bits = uintptr_t(in) | uintptr_t(out) | value_size | sizeof(uint4);
        size = bits & -bits;
        per_value = value_size / size;
        period = std::min(per_value, longest_period);
        reciprocal = ceil_div(1u << 31, period);
    }

    // Which values a word and those shortly after it belong to, for the price of one division.
    struct Place {
        int64_t value;
        unsigned phase, reciprocal;

        PP_DEVICE unsigned values_passed(unsigned words) const
        {
            return __umulhi(2 * (phase + words), reciprocal);
        }
    };

    // The word may lie up to a warp's words before the array, which aligns a warp's stores.
    PP_DEVICE Place place_of(int64_t word) const
    {
        if (per_value == 1)
            return {word, 0, reciprocal};
        const uint64_t ahead = word + warp_size * per_value, value = ahead / per_value;
        const int64_t left = (value + 1) * per_value - ahead;
        return {int64_t(value) - warp_size, unsigned(max(period - left, int64_t(0))), reciprocal};
    }
};

} // namespace pp
