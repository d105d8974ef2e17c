/* Vectors of bare keys, LANE_BITS wide: their words, and the few primitives for which the
 * quicksort needs an instruction set's own intrinsics. */
#ifndef PP_LANES_H
#define PP_LANES_H

#include "backend_serial/simd/vector.h"
#include "backend_serial/sort/quick/quicksort.h"

/* The caller's keys may be floats. */
typedef lane bare_key __attribute__((may_alias));

#define INFINITE PP_PASTE(PP_INFINITY_BITS_, LANE_BITS, )

PP_INLINE vec words_of(pp_encoding e, vec keys)
{
    return keys ^ (lane)e.flip ^ ((vec)((signed_vec)keys >> (LANE_BITS - 1)) & (lane)e.magnitude);
}

PP_INLINE vec keys_of_words(pp_encoding e, vec words)
{
    return words_of((pp_encoding){0, e.magnitude}, words ^ (lane)e.flip);
}

/* Gives each of LANES 32-bit words a lane. */
PP_INLINE vec load_words(const void *words)
{
#if defined(__AVX512F__) && LANE_BITS == 64
    /* GCC would convert each half by itself. */
    return (vec)_mm512_cvtepu32_epi64(_mm256_loadu_si256(words));
#else
    uint32_t __attribute__((vector_size(LANES * sizeof(uint32_t)))) v;
    memcpy(&v, words, sizeof v);
    return __builtin_convertvector(v, vec);
#endif
}

/* ---- Sets of lanes, as a bit for each ---- */

#if defined(__AVX512F__) && LANE_BITS == 32
typedef __mmask16 lane_set;
#elif defined(__AVX512F__)
typedef __mmask8 lane_set;
#else
typedef unsigned lane_set;
#endif

enum { ALL_LANES = (1 << LANES) - 1 };

PP_INLINE uint64_t bits_of(lane_set set)
{
#if defined(__AVX512F__)
    /* Left to widen a mask itself, GCC 12 may spill only its low bits and reload all 64. */
    uint64_t bits;
    if (LANES == 8)
        __asm__("kmovb %1, %k0" : "=r"(bits) : "k"(set));
    else
        __asm__("kmovw %1, %k0" : "=r"(bits) : "k"(set));
    return bits;
#else
    return set;
#endif
}

PP_INLINE int64_t lane_count(lane_set set)
{
#if !defined(__POPCNT__) && PP_VECTOR_BYTES == 16
    /* Spares a call to the compiler's library. */
    return (int64_t)(UINT64_C(0x4332322132212110) >> 4 * set & 7);
#else
    return __builtin_popcountll(bits_of(set));
#endif
}

PP_INLINE lane_set either(lane_set a, lane_set b)
{
#if defined(__AVX512F__)
    /* GCC would move both to general registers first. */
    return LANES == 8 ? _kor_mask8((__mmask8)a, (__mmask8)b) : (lane_set)_kor_mask16(a, b);
#else
    return a | b;
#endif
}

PP_INLINE lane_set lanes_greater(signed_vec a, signed_vec b)
{
#if defined(__AVX512F__)
    return PP_PASTE(_mm512_cmpgt_epi, LANE_BITS, _mask)((__m512i)a, (__m512i)b);
#else
    return (lane_set)lane_bits((vec)(a > b));
#endif
}

PP_INLINE lane_set lanes_equal(vec a, vec b)
{
#if defined(__AVX512F__)
    return PP_PASTE(_mm512_cmpeq_epi, LANE_BITS, _mask)((__m512i)a, (__m512i)b);
#else
    return (lane_set)lane_bits((vec)(a == b));
#endif
}

/* Those of a set in which a and b differ. */
PP_INLINE lane_set lanes_unequal(lane_set among, vec a, vec b)
{
#if defined(__AVX512F__)
    return PP_PASTE(_mm512_mask_cmpneq_epi, LANE_BITS, _mask)(among, (__m512i)a, (__m512i)b);
#else
    return among & ~lanes_equal(a, b);
#endif
}

PP_INLINE lane_set zero_lanes(vec floats)
{
#if defined(__AVX512F__)
    return PP_PASTE(_mm512_testn_epi, LANE_BITS, _mask)((__m512i)floats,
                                                        (__m512i)splat(~LANE_SIGN));
#else
    return lanes_equal(floats & ~LANE_SIGN, splat(0));
#endif
}

PP_INLINE lane_set nan_lanes(vec v)
{
#if defined(__AVX512F__)
    enum { QUIET_NAN = 1, SIGNALLING_NAN = 128, ANY_NAN = QUIET_NAN | SIGNALLING_NAN };
    return LANES == 8 ? _mm512_fpclass_pd_mask((__m512d)v, ANY_NAN)
                      : (lane_set)_mm512_fpclass_ps_mask((__m512)v, ANY_NAN);
#else
    return lanes_greater((signed_vec)(v & ~LANE_SIGN), (signed_vec)splat(INFINITE));
#endif
}

/* The floats' NaNs and negative zeros, without which floats that tie have the same bits. A float
 * mode may add the negative subnormals. */
PP_INLINE lane_set odd_lanes(vec v)
{
#if defined(__AVX512F__)
    enum { QUIET_NAN = 1, NEGATIVE_ZERO = 4, SIGNALLING_NAN = 128 };
    enum { ODD = QUIET_NAN | NEGATIVE_ZERO | SIGNALLING_NAN };
    return LANES == 8 ? _mm512_fpclass_pd_mask((__m512d)v, ODD)
                      : (lane_set)_mm512_fpclass_ps_mask((__m512)v, ODD);
#else
    /* Only a NaN's magnitude carries into the sign bit. */
    const vec marks = ((v + (LANE_SIGN - 1 - INFINITE)) ^ v) | (v & ~(v - 1));
    return lanes_greater((signed_vec){0}, (signed_vec)marks);
#endif
}

PP_INLINE vec choose_lanes(lane_set set, vec yes, vec no)
{
#if defined(__AVX512F__)
    return (vec)PP_PASTE(_mm512_mask_mov, _epi, LANE_BITS)((__m512i)no, set, (__m512i)yes);
#else
    return choose(lanes_of_bits(set), yes, no);
#endif
}

/* Adds one to a set of lanes. */
PP_INLINE vec tally(vec counts, lane_set set)
{
#if defined(__AVX512F__)
    return (vec)PP_PASTE(_mm512_mask_sub, _epi, LANE_BITS)((__m512i)counts, set, (__m512i)counts,
                                                           (__m512i)splat(LANE_MAX));
#else
    return counts - lanes_of_bits(set);
#endif
}

PP_INLINE lane sum_lanes(vec v)
{
    PP_UNROLL
    for (int step = 0; step < LANES_LOG2; step++)
        v += swap_lanes(v, 1 << step);
    return v[0];
}

/* For each set of 8 lanes, a nibble for each place: the lane that moves there. */
#define BELOW(set, i) __builtin_popcount((set) & ((1 << (i)) - 1))
#define PLACE(set, i) ((set) >> (i)&1 ? 8 - BELOW(set, 8) + BELOW(set, i) : BELOW(~(set), i))
#define NIBBLE(set, i) ((uint32_t)(i) << 4 * PLACE(set, i))
#define MOVES_1(s)                                                                                 \
    (NIBBLE(s, 1) | NIBBLE(s, 2) | NIBBLE(s, 3) | NIBBLE(s, 4) | NIBBLE(s, 5) | NIBBLE(s, 6) |     \
     NIBBLE(s, 7))
#define MOVES_4(s) MOVES_1(s), MOVES_1((s) + 1), MOVES_1((s) + 2), MOVES_1((s) + 3)
#define MOVES_16(s) MOVES_4(s), MOVES_4((s) + 4), MOVES_4((s) + 8), MOVES_4((s) + 12)
#define MOVES_64(s) MOVES_16(s), MOVES_16((s) + 16), MOVES_16((s) + 32), MOVES_16((s) + 48)
/* For lanes that are moved as two halves. */
#define MOVES_PAIRED(s) MOVES_1(s), MOVES_1((s) + 3), MOVES_1((s) + 12), MOVES_1((s) + 15)

/* Whether one or two instructions do what follows. Otherwise lanes are quicker one by one. */
#if defined(__AVX2__) && (defined(__AVX512F__) || PP_VECTOR_BYTES == 32)
#define PERMUTES_LANES 1
#else
#define PERMUTES_LANES 0
#endif

/* Moves a set of lanes to the end. The others keep their order. */
PP_INLINE vec move_last(vec v, lane_set set)
{
#if defined(__AVX512F__) && LANE_BITS == 32
    const vec last = (vec)_mm512_maskz_compress_epi32(set, (__m512i)v);
    return (vec)_mm512_mask_compress_epi32((__m512i)swap_lanes(last, LANES - 1), _knot_mask16(set),
                                           (__m512i)v);
#elif PERMUTES_LANES
#if PP_VECTOR_BYTES == LANE_BITS
    static const uint32_t moves[] = {MOVES_64(0), MOVES_64(64), MOVES_64(128), MOVES_64(192)};
#else
    static const uint32_t moves[] = {MOVES_PAIRED(0), MOVES_PAIRED(48), MOVES_PAIRED(192),
                                     MOVES_PAIRED(240)};
#endif
#if defined(__AVX512F__)
    const vec from = (vec)_mm512_set1_epi32((int)moves[bits_of(set)]) >> 4 * lane_numbers();
    return (vec)_mm512_permutexvar_epi64((__m512i)from, (__m512i)v);
#else
    const __m256i shifts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    const __m256i from = _mm256_srlv_epi32(_mm256_set1_epi32((int)moves[bits_of(set)]), shifts);
    return (vec)_mm256_permutevar8x32_epi32((__m256i)v, from);
#endif
#else
    lane moved[LANES];
    for (int i = 0, first = 0, last = LANES - 1; i < LANES; i++) {
        moved[first] = moved[last] = v[i];
        first += !(set >> i & 1);
        last -= set >> i & 1;
    }
    return load(moved);
#endif
}

/* Moves a set of lanes to the start, in their order. The others may be anything. */
PP_INLINE vec keep_lanes(vec v, lane_set set)
{
#if defined(__AVX512F__) && LANE_BITS == 32
    return (vec)_mm512_maskz_compress_epi32(set, (__m512i)v);
#else
    return move_last(v, set ^ ALL_LANES);
#endif
}

/* Returns how many the lanes are. Unless `has_room` for a whole vector, only they are written. */
PP_INLINE int64_t append_lanes(bare_key *to, vec v, lane_set set, bool has_room)
{
    if (has_room)
        store(to, keep_lanes(v, set));
    else
        store_first(to, (int)lane_count(set), keep_lanes(v, set));
    return lane_count(set);
}

/* Unlike memcpy, it takes the same branches for any number of keys up to a vector. */
PP_INLINE void copy_keys(bare_key *to, const bare_key *from, int64_t n)
{
    for (; n > LANES; n -= LANES, to += LANES, from += LANES) {
        /* Keeps the compiler from a string instruction, which is slow to start. */
        __asm__("" : "+r"(to));
        store(to, load(from));
    }
    store_first(to, (int)n, load_first(from, (int)n, splat(0)));
}

#endif
