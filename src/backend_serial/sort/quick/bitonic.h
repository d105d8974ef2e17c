/* Sorts up to REGISTERS vectors of words in registers, with Batcher's networks (1968): odd-even
 * merge sort down each column of lanes, and then bitonic merges of the columns. Most steps are thus
 * between whole registers, and need no shuffle.
 *
 * The including file defines LANE_BITS. If it defines WORDS_ARE_DOUBLES, every word must have the
 * bits of a positive double that is not subnormal or a NaN, and padding is infinity.
 */
#ifndef PP_BITONIC_H
#define PP_BITONIC_H

#include "backend_serial/simd/vector.h"

enum { REGISTERS = 16 };

/* ---- Comparisons ---- */

#ifdef WORDS_ARE_DOUBLES
#define PADDING UINT64_C(0x7ff0000000000000)

/* Doubles have a minimum on instruction sets where 64-bit integers have none. */
PP_INLINE void order(vec *a, vec *b, int vectors)
{
    const vec x = *a, y = *b;
#if defined(__AVX2__) && PP_VECTOR_BYTES == 32
    *a = (vec)_mm256_min_pd((__m256d)x, (__m256d)y);
    *b = (vec)_mm256_max_pd((__m256d)x, (__m256d)y);
#elif defined(__SSE2__) && PP_VECTOR_BYTES == 16
    *a = (vec)_mm_min_pd((__m128d)x, (__m128d)y);
    *b = (vec)_mm_max_pd((__m128d)x, (__m128d)y);
#elif defined(__aarch64__)
    *a = (vec)vminq_f64((float64x2_t)x, (float64x2_t)y);
    *b = (vec)vmaxq_f64((float64x2_t)x, (float64x2_t)y);
#else
    *a = lesser(x, y);
    *b = greater(x, y);
#endif
    (void)vectors;
}
#else
#define PADDING LANE_MAX

PP_INLINE void order(vec *a, vec *b, int vectors)
{
    const vec low = lesser(*a, *b);
#if defined(__AVX512F__)
    /* Intel has one port for a 512-bit maximum, and two for a three-way XOR. But that waits for the
     * minimum, which shows in a network of few vectors. Given the intrinsic, GCC 12 would first
     * copy a register. */
    if (vectors > 2)
        __asm__("vpternlogd $0x96, %2, %1, %0" : "+v"(*b) : "v"(*a), "v"(low));
    else
        *b = greater(*a, *b);
#else
    *b = greater(*a, *b);
    (void)vectors;
#endif
    *a = low;
}
#endif

/* The lanes of `yes` whose number has this bit, and the others of `no`. */
PP_INLINE vec blend(int bit, vec yes, vec no)
{
    return shuffle(no, yes, lane_numbers() + second_where(bit));
}

/* Orders each lane that lacks `bit` with lane ^ partner of the same vector. */
PP_INLINE vec order_lanes(vec v, int bit, int partner)
{
    vec other = swap_lanes(v, partner);
    order(&v, &other, 1);
    return blend(bit, other, v);
}

/* The lanes of a that have `bit` change places with those of b that lack it. */
PP_INLINE void exchange(vec *a, vec *b, int bit)
{
    const vec lower = (lane_numbers() & (lane)~bit) + second_where(bit), x = *a, y = *b;
    *a = shuffle(x, y, lower);
    *b = shuffle(x, y, lower + (lane)bit);
}

/* Within each group of `group` lanes, takes a's and b's in turn: first for a, and then for b. */
PP_INLINE void interleave(vec *a, vec *b, int group, bool reverses_b)
{
    const vec x = *a, y = *b, last = splat((lane)group - 1), starts = lane_numbers() & ~last;
    const vec in_a = lane_numbers() & last, in_b = (reverses_b ? in_a ^ last : in_a) + (lane)group;
    *a = shuffle(x, y, starts + (in_a >> 1) + (in_a & 1) * LANES);
    *b = shuffle(x, y, starts + (in_b >> 1) + (in_b & 1) * LANES);
}

/* ---- Merges ---- */

/* The halving steps that end a merge, among groups of 2^steps lanes. Two vectors trade lanes, so
 * that each step is again between whole registers. That leaves the words of even rank in the first,
 * and the others in the second. */
PP_INLINE void clean_lanes(vec *v, int vectors, int steps)
{
    PP_UNROLL
    for (int step = steps - 1; step >= 0; step--) {
        if (vectors == 1)
            v[0] = order_lanes(v[0], 1 << step, 1 << step);
        PP_UNROLL
        for (int i = 1; i < vectors; i += 2) {
            exchange(&v[i - 1], &v[i], 1 << step);
            order(&v[i - 1], &v[i], vectors);
        }
    }
}

/* The halving steps between whole vectors. */
PP_INLINE void clean_vectors(vec *v, int vectors)
{
    PP_UNROLL
    for (int step = __builtin_ctz(vectors) - 1; step >= 0; step--) {
        PP_UNROLL
        for (int i = 0; i < vectors; i++) {
            if (!(i >> step & 1))
                order(&v[i], &v[i + (1 << step)], vectors);
        }
    }
}

PP_INLINE void sort_columns(vec *v, int vectors)
{
    PP_UNROLL
    for (int merge = 0; merge < __builtin_ctz(vectors); merge++) {
        PP_UNROLL
        for (int step = merge; step >= 0; step--) {
            PP_UNROLL
            for (int i = 0; i < vectors; i++) {
                const int j = i + (1 << step);
                const bool leads = (i >> step & 1) == (step < merge);
                if (leads && i >> (merge + 1) == j >> (merge + 1))
                    order(&v[i], &v[j], vectors);
            }
        }
    }
}

/* Each group of lanes holds two sorted runs, side by side. Afterwards it holds the first down the
 * first half of the vectors, and the second backwards down the rest. */
PP_INLINE void stack_runs(vec *v, int vectors, int group)
{
    vec stacked[REGISTERS];
    PP_UNROLL
    for (int i = 0; i < vectors; i += 2) {
        interleave(&v[i], &v[i + 1], group, true);
        stacked[i / 2] = v[i];
        stacked[vectors - 1 - i / 2] = v[i + 1];
    }
    PP_UNROLL
    for (int i = 0; i < vectors; i++)
        v[i] = stacked[i];
}

/* From the order that clean_lanes leaves to the order of memory. */
PP_INLINE void interleave_pairs(vec *v, int vectors)
{
    PP_UNROLL
    for (int i = 1; i < vectors; i += 2)
        interleave(&v[i - 1], &v[i], LANES, false);
}

/* `vectors` is a power of two. As many are prefetched from `ahead`, unless it is null: a few at a
 * time, so that they hold nothing up. */
PP_INLINE void sort_registers(vec *v, int vectors, const char *ahead)
{
    sort_columns(v, vectors);
    PP_UNROLL
    for (int step = 0; step < LANES_LOG2; step++) {
        PP_UNROLL
        for (int i = 0; ahead && i < vectors; i++) {
            if (i * LANES_LOG2 / vectors == step && i * sizeof(vec) % PP_CACHE_LINE == 0)
                pp_prefetch(ahead + i * sizeof(vec), 1);
        }
        if (vectors == 1)
            v[0] = order_lanes(v[0], 1 << step, (2 << step) - 1);
        else
            stack_runs(v, vectors, 2 << step);
        clean_vectors(v, vectors);
        clean_lanes(v, vectors, step + (vectors > 1));
    }
    interleave_pairs(v, vectors);
}

/* The same for words that first rise and then fall, or the reverse. */
PP_INLINE void merge_registers(vec *v, int vectors)
{
    clean_vectors(v, vectors);
    clean_lanes(v, vectors, LANES_LOG2);
    interleave_pairs(v, vectors);
}

#endif
