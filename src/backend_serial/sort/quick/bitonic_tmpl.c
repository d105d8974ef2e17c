/* Sorts any number of whole vectors of words with Batcher's bitonic network (1968).
 *
 * Blocks are sorted in registers and merged through memory. Every comparison puts the lesser word
 * first, so a length that is no power of two only leaves comparisons out.
 */
#define LANE_BITS PP_BITS
#if PP_FLOAT
#define WORDS_ARE_DOUBLES
#endif
#include "backend_serial/sort/quick/bitonic.h"

#include "backend_serial/simd/cache.h"
#include "backend_serial/simd/integer.h"
#include "backend_serial/sort/quick/quicksort.h"

/* `count` is more than half of `vectors`. */
PP_INLINE void run_registers(bool is_bitonic, lane *words, int count, int vectors)
{
    vec v[REGISTERS];
    PP_UNROLL
    for (int i = 0; i < vectors; i++)
        v[i] = i <= vectors / 2 || i < count ? load(words + i * LANES) : splat(PADDING);
    if (is_bitonic)
        merge_registers(v, vectors);
    else
        sort_registers(v, vectors, NULL);
    PP_UNROLL
    for (int i = 0; i < vectors; i++) {
        if (i <= vectors / 2 || i < count)
            store(words + i * LANES, v[i]);
    }
}

PP_INLINE const char *advance(const char *ahead, int vectors)
{
    return ahead ? ahead + vectors * sizeof(vec) : NULL;
}

PP_INLINE void run_block(bool is_bitonic, lane *words, int count, const char *ahead)
{
    if (ahead)
        pp_prefetch(ahead, count * sizeof(vec));
    if (count > 8)
        run_registers(is_bitonic, words, count, 16);
    else if (count > 4)
        run_registers(is_bitonic, words, count, 8);
    else if (count > 2)
        run_registers(is_bitonic, words, count, 4);
    else if (count > 1)
        run_registers(is_bitonic, words, count, 2);
    else
        run_registers(is_bitonic, words, count, 1);
}

static void merge(lane *words, int count, const char *ahead)
{
    if (count <= REGISTERS) {
        run_block(true, words, count, ahead);
        return;
    }
    const int half = 1 << pp_floor_log2(count - 1);
    lane *upper = words + half * LANES;
    for (int i = 0; i < (count - half) * LANES; i += LANES) {
        vec a = load(words + i), b = load(upper + i);
        order(&a, &b, REGISTERS);
        store(words + i, a);
        store(upper + i, b);
    }
    merge(words, half, ahead);
    merge(upper, count - half, advance(ahead, half));
}

void PP_PER_ELEMENT(pp_bitonic_sort_ahead)(lane *words, int count, const char *soon,
                                           const char *later)
{
    if (count <= REGISTERS) {
        run_block(false, words, count, soon);
        return;
    }
    const int half = 1 << pp_floor_log2(count - 1);
    lane *upper = words + half * LANES;
    PP_PER_ELEMENT(pp_bitonic_sort_ahead)(words, half, soon, NULL);
    PP_PER_ELEMENT(pp_bitonic_sort_ahead)(upper, count - half, advance(soon, half), NULL);
    /* The upper vectors stay reversed, which no later step minds. */
    for (int i = 0; i < (count - half) * LANES; i += LANES) {
        vec a = load(upper - LANES - i), b = swap_lanes(load(upper + i), LANES - 1);
        order(&a, &b, REGISTERS);
        store(upper - LANES - i, a);
        store(upper + i, b);
    }
    merge(words, half, later);
    merge(upper, count - half, advance(later, half));
}

void PP_PER_ELEMENT(pp_bitonic_sort)(lane *words, int count)
{
    PP_PER_ELEMENT(pp_bitonic_sort_ahead)(words, count, NULL, NULL);
}
