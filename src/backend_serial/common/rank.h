/* A template's keys and their ranks, a vector at a time. Ranks have lanes of at least 32 bits, and
 * `flip` is a pp_kernel_flip. */
#ifndef PP_RANK_H
#define PP_RANK_H

#if PP_BITS == 64
#define LANE_BITS 64
#else
#define LANE_BITS 32
#endif

#include "backend_serial/common/keys.h"
#include "backend_serial/simd/vector.h"

#if PP_FLOAT
#include "backend_serial/simd/real.h"
#endif

typedef PP_UINT(PP_BITS) key __attribute__((may_alias));
typedef PP_UINT(PP_BITS) key_vec __attribute__((vector_size(LANES * sizeof(key))));
typedef uint32_t word_vec __attribute__((vector_size(LANES * sizeof(uint32_t))));

/* It is 0 unless the keys are halves. */
PP_INLINE lane half_infinity(lane flip)
{
    return PP_BITS == 16 ? flip >> 16 & INT16_MAX : 0;
}

PP_INLINE bool are_floats(lane flip)
{
    return PP_FLOAT || half_infinity(flip);
}

PP_INLINE lane rank_of(lane bits, lane flip)
{
#if PP_FLOAT
    bits = PP_PASTE(pp_f, PP_BITS, _rank)(bits);
#elif PP_BITS == 16
    const lane infinity = half_infinity(flip);
    if (infinity)
        bits = pp_half_rank(bits, infinity) ^ infinity << 16;
#endif
    return bits ^ flip;
}

PP_INLINE vec ranks_of(vec bits, lane flip)
{
#if PP_FLOAT
    bits = PP_FLOAT_RANK(vec, signed_vec, PP_BITS, bits);
#elif PP_BITS == 16
    const lane infinity = half_infinity(flip);
    if (infinity)
        bits = PP_HALF_RANK(vec, signed_vec, bits, infinity) ^ infinity << 16;
#endif
    return bits ^ flip;
}

/* The inverse, for every key but -0 and the NaNs. */
PP_INLINE vec keys_of(vec ranks, lane flip)
{
    const vec bits = ranks ^ flip;
#if PP_FLOAT
    return choose((vec)((signed_vec)bits < 0), bits ^ LANE_SIGN, -bits);
#else
    if (half_infinity(flip))
        return choose((vec)((signed_vec)(bits << 16) < 0), bits & INT16_MAX, -bits & UINT16_MAX);
    return bits;
#endif
}

#if PP_BITS < 32
/* GCC would convert these a lane at a time. */
PP_INLINE vec widen_keys(key_vec keys)
{
#if defined(__AVX512F__) && PP_BITS == 16
    return (vec)_mm512_cvtepu16_epi32((__m256i)keys);
#elif defined(__AVX512F__)
    return (vec)_mm512_cvtepu8_epi32((__m128i)keys);
#elif defined(__AVX2__) && PP_BITS == 16
    return (vec)_mm256_cvtepu16_epi32((__m128i)keys);
#elif defined(__AVX2__)
    return (vec)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)keys));
#elif defined(__aarch64__) && PP_BITS == 16
    return vmovl_u16(keys);
#elif defined(__aarch64__)
    return vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8((uint32_t)keys))));
#else
    return __builtin_convertvector(keys, vec);
#endif
}
#endif

/* A vector of keys, or the `left` that there are and then copies of `rest`. */
PP_INLINE vec load_keys(const key *keys, int64_t left, key rest)
{
#if PP_BITS >= 32
    return left >= LANES ? load(keys) : load_first(keys, (int)left, splat(rest));
#else
    key_vec narrow = (key_vec){0} + rest;
    if (left >= LANES)
        memcpy(&narrow, keys, sizeof narrow);
    else
        memcpy(&narrow, keys, left * sizeof *keys);
    return widen_keys(narrow);
#endif
}

PP_INLINE void store_keys(key *keys, int64_t left, vec v)
{
    const key_vec narrow = __builtin_convertvector(v, key_vec);
    if (left >= LANES)
        memcpy(keys, &narrow, sizeof narrow);
    else if (PP_BITS >= 32)
        store_first(keys, (int)left, v);
    else
        memcpy(keys, &narrow, left * sizeof *keys);
}

PP_INLINE word_vec to_words(vec v)
{
    return __builtin_convertvector(v, word_vec);
}

PP_INLINE void store_words(uint32_t *words, word_vec v)
{
    memcpy(words, &v, sizeof v);
}

PP_INLINE pp_bounds bounds_of(lane flip, const key *keys, int64_t n, bool is_cold)
{
    vec low = splat(LANE_MAX), high = splat(0);
    for (int64_t i = 0; i < n; i += LANES) {
        const vec ranks = ranks_of(load_keys(keys + i, n - i, keys[0]), flip);
        low = lesser(low, ranks);
        high = greater(high, ranks);
        if (is_cold)
            pp_prefetch_ahead(keys + i, 1);
    }
    return (pp_bounds){least_lane(low), greatest_lane(high)};
}

#endif
