/* What a leaf does with its words whatever its type of key. words.h has the contracts. */
#define LANE_BITS 32
#include "backend_serial/common/element.h"
#include "backend_serial/common/word.h"
#include "backend_serial/simd/integer.h"
#include "backend_serial/simd/vector.h"
#include "backend_serial/sort/buckets.h"
#include "backend_serial/sort/quick/lanes.h"
#include "backend_serial/sort/words.h"

/* Places are taken a few at a time, before their stores. A processor that may not let a load pass
 * a store to an unknown address, as in many virtual machines, then waits once for them all. */
enum { BATCH = 4 };

/* Words need no copy for the network, so it pays for longer than it does within the quicksort. */
enum { NETWORK_VECTORS = 64 };

void PP_PER_ISA(pp_bin_words)(uint32_t *restrict to, int64_t *restrict next,
                              const uint32_t *restrict words, const uint32_t *restrict bins, int n)
{
    for (; n >= PP_GROUP; n -= PP_GROUP, words += PP_GROUP, bins += PP_GROUP) {
        if (pp_is_one_bucket(bins)) {
            memcpy(to + next[bins[0]], words, PP_GROUP * sizeof *words);
            next[bins[0]] += PP_GROUP;
            continue;
        }
        PP_UNROLL
        for (int i = 0; i < PP_GROUP; i += BATCH) {
            int64_t places[BATCH];
            PP_UNROLL
            for (int j = 0; j < BATCH; j++)
                places[j] = next[bins[i + j]]++;
            PP_UNROLL
            for (int j = 0; j < BATCH; j++) {
                to[places[j]] = words[i + j];
                pp_prefetch_to_write(to + places[j]);
            }
        }
    }
    for (int i = 0; i < n; i++)
        to[next[bins[i]]++] = words[i];
}

void PP_PER_ISA(pp_sort_words)(const pp_call *call, uint32_t *words, int n)
{
    const int whole = n >> LANES_LOG2;
    if (whole > NETWORK_VECTORS) {
        PP_PER_ISA(pp_quicksort_u32)
            .sort_words(&(pp_quicksorter){.call = call}, words, n, (pp_bounds){0, UINT32_MAX});
    } else if (n == whole * LANES) {
        PP_PER_ISA(pp_bitonic_sort_u32)(words, whole);
    } else {
        uint32_t *last = words + whole * LANES;
        const vec is_word = first_lanes(n - whole * LANES), before = load(last);
        store(last, before | ~is_word);
        PP_PER_ISA(pp_bitonic_sort_u32)(words, whole + 1);
        store(last, choose(is_word, load(last), before));
    }
}

int PP_PER_ISA(pp_count_ties)(const uint32_t *words, int n, int low_bits)
{
    int64_t ties = 0;
    for (int i = 0; i < n - 1; i += LANES) {
        const vec leading = (load(words + i) ^ load(words + i + 1)) >> low_bits;
        const lane_set pairs = ALL_LANES >> pp_max(i + LANES - (n - 1), 0);
        ties += lane_count(lanes_equal(leading, splat(0)) & pairs);
    }
    return (int)ties;
}

PP_INLINE void gather(size_t size, char *restrict to, const char *restrict from,
                      const uint32_t *restrict words, uint32_t mask, int n)
{
    PP_UNROLL_4
    for (int i = 0; i < n; i++) {
        if (size > sizeof(uint64_t))
            pp_prefetch_ahead(to + i * size, 1);
        /* Keeps the compiler from taking vectors apart and putting them together lane by lane. */
        const size_t index = pp_opaque(words[i] & mask);
        pp_copy_element(to + i * size, from + index * size, size);
    }
}

void PP_PER_ISA(pp_gather)(char *to, const char *from, size_t size, const uint32_t *words,
                           uint32_t mask, int n)
{
    PP_FOR_SIZE(size, gather, to, from, words, mask, n);
}

void PP_PER_ISA(pp_index_words)(void *to, size_t size, int64_t first, const uint32_t *words,
                                uint32_t mask, int n)
{
    for (int i = 0; size == sizeof(lane) && i < n; i += LANES)
        store_first((lane *)to + i, (int)pp_min(n - i, LANES),
                    (load(words + i) & mask) + (lane)first);
    for (int i = 0; size == sizeof first && i < n; i++)
        ((int64_t *)to)[i] = first + (words[i] & mask);
}

void PP_PER_ISA(pp_permute)(char *to, const char *from, size_t size, const uint32_t *words,
                            uint32_t mask, int n)
{
    const vec indices = load(words) & mask;
    if (size == sizeof(lane)) {
        const vec v = load_first(from, n, indices);
        store_first(to, n, shuffle(v, v, indices));
        return;
    }
    const int low = (int)pp_min(2 * (int64_t)n, LANES), high = 2 * n - low;
    const vec a = load_first(from, low, indices);
    const vec b = high ? load_first(from + sizeof a, high, indices) : a;
    const vec pairs = lane_numbers() >> 1, halves = lane_numbers() & 1;
    store_first(to, low, shuffle(a, b, shuffle(indices, indices, pairs) << 1 | halves));
    if (high)
        store_first(to + sizeof a, high,
                    shuffle(a, b, shuffle(indices, indices, pairs + LANES / 2) << 1 | halves));
}
