// What all device code starts from. NVRTC has no standard library, so for it this file also defines
// the few type traits that the folder uses. Its generic lambdas need NVRTC's -default-device.
#pragma once

#include "core/types.h"

#define PP_DEVICE __device__ __forceinline__
#define PP_HOST_DEVICE __host__ __device__ __forceinline__

#ifndef __CUDACC_RTC__
#include <type_traits>
#else
namespace std
{

template <class A, class B>
constexpr bool is_same_v = false;
template <class A>
constexpr bool is_same_v<A, A> = true;

template <class T>
constexpr bool is_floating_point_v = is_same_v<T, float> || is_same_v<T, double>;

template <bool Condition, class Then, class Else>
struct conditional {
    using type = Then;
};
template <class Then, class Else>
struct conditional<false, Then, Else> {
    using type = Else;
};
template <bool Condition, class Then, class Else>
using conditional_t = typename conditional<Condition, Then, Else>::type;

} // namespace std
#endif

namespace pp
{

// The divisor is converted to the dividend's type.
template <class T, class Divisor>
__host__ __device__ constexpr T ceil_div(T a, Divisor b)
{
    return (a + T(b) - 1) / T(b);
}

// Unlike std::bit_cast, it also truncates or extends with zeros.
template <class To, class From>
PP_DEVICE To bit_cast(From from)
{
    To to{};
    memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

PP_DEVICE int bit_length(uint32_t value)
{
    return 32 - __clz(value);
}

PP_DEVICE int bit_length(uint64_t value)
{
    return 64 - __clzll(value);
}

// Hides a value from the optimizer, which would otherwise work out everything that follows from it
// ahead of a loop, and spill the results.
PP_DEVICE int opaque(int value)
{
    asm volatile("" : "+r"(value));
    return value;
}

// Calls visit with a value of the unsigned type of 1, 2, 4 or 8 bytes.
#pragma nv_exec_check_disable
template <class Visit>
PP_HOST_DEVICE auto with_width(size_t bytes, Visit visit)
{
    switch (bytes) {
    case 1: return visit(uint8_t());
    case 2: return visit(uint16_t());
    case 4: return visit(uint32_t());
    default: return visit(uint64_t());
    }
}

// Item i of an array whose items have 1, 2, 4 or 8 bytes.
PP_DEVICE uint64_t load_bits(const void *array, int size, int64_t i)
{
    return with_width(
        size, [&](auto word) -> uint64_t { return static_cast<const decltype(word) *>(array)[i]; });
}

PP_DEVICE void store_bits(void *array, int size, int64_t i, uint64_t bits)
{
    with_width(size, [&](auto word) { static_cast<decltype(word) *>(array)[i] = bits; });
}

} // namespace pp
