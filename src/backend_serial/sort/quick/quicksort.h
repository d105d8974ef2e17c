/* The sorts of bare keys: 32 or 64 bits each, without values. Keys that tie then have the same
 * bits, so no order has to be kept among them. Only a float's zeros and NaNs are an exception, and
 * float_ties.h sees to those.
 */
#ifndef PP_QUICKSORT_H
#define PP_QUICKSORT_H

#include "backend_serial/common/keys.h"
#include "backend_serial/simd/template.h"

/* Turns a key into a word: an unsigned number in the order wanted that, unlike a rank, can be
 * turned back. The bits in `flip` are inverted, and those in `magnitude` if the key is negative. */
typedef struct pp_encoding {
    uint64_t flip, magnitude;
} pp_encoding;

static inline pp_encoding pp_encoding_of(parprim_type type, bool descending)
{
    const uint64_t flip = pp_rank_flip(type, descending), magnitude = pp_greatest_rank(type) >> 1;
    return pp_is_float(type) ? (pp_encoding){flip ^ (magnitude + 1), magnitude}
                             : (pp_encoding){flip, 0};
}

static inline uint64_t pp_word_of(pp_encoding e, uint64_t bits)
{
    return bits ^ e.flip ^ (bits > e.magnitude ? e.magnitude : 0);
}

static inline uint64_t pp_key_of(pp_encoding e, uint64_t word)
{
    return pp_word_of((pp_encoding){0, e.magnitude}, word ^ e.flip);
}

static inline bool pp_nans_go_first(pp_encoding e)
{
    return e.flip & 1;
}

/* The floats that were set aside. */
typedef struct pp_float_ties {
    int64_t zeros, nans;
} pp_float_ties;

typedef struct pp_quicksorter {
    const pp_call *call;
    pp_encoding encoding;
    /* If not null, memory that is needed next. Each level of partitions prefetches an eighth as
     * much of it as there are keys, and moves this on. That is slow enough never to hold them up.
     */
    const char *next;
} pp_quicksorter;

enum { PP_FEW_KEYS = 16 };

typedef struct pp_quicksort_kernels {
    /* Sorts any keys. Floats need spare room for as many. */
    void (*sort_keys)(pp_quicksorter *q, void *keys, int64_t n, void *spare);
    /* The same for up to PP_FEW_KEYS, with less to set up. Refuses floats that need spare room. */
    bool (*sort_few)(pp_encoding e, void *keys, int n);
    /* Sorts by words, all of which are within the bounds. */
    void (*sort_words)(pp_quicksorter *q, void *keys, int64_t n, pp_bounds bounds);
    /* Puts the keys whose words are at most `last_low` first, and returns how many they are. */
    int64_t (*partition)(pp_quicksorter *q, uint64_t last_low, void *keys, int64_t n);
    void (*fill)(void *keys, int64_t n, uint64_t bits);
    /* Moves the zeros and NaNs, in order, to `aside`, and closes the other floats up at `others`.
     */
    pp_float_ties (*set_aside)(const void *keys, int64_t n, void *others, void *aside);
    void (*put_back)(const void *aside, pp_float_ties ties, void *zeros, void *nans);
} pp_quicksort_kernels;
PP_DECLARE_PER_ISA(const pp_quicksort_kernels, quicksort_u32)
PP_DECLARE_PER_ISA(const pp_quicksort_kernels, quicksort_u64)

static inline const pp_quicksort_kernels *pp_get_quicksort(size_t key_size)
{
    return key_size == sizeof(uint32_t) ? pp_get_quicksort_u32() : pp_get_quicksort_u64();
}

#ifdef PP_ISA
/* Each sorts `count` whole vectors. The last takes only positive normal doubles and infinity. */
void PP_PER_ISA(pp_bitonic_sort_u32)(uint32_t *words, int count);
void PP_PER_ISA(pp_bitonic_sort_u64)(uint64_t *words, int count);
void PP_PER_ISA(pp_bitonic_sort_f64)(uint64_t *words, int count);

/* The same, while they prefetch as many vectors from each place that is not null. They ask for a
 * block's worth at a time, since more at once would hold up the network. */
typedef void pp_network_u32(uint32_t *words, int count, const char *soon, const char *later);
typedef void pp_network_u64(uint64_t *words, int count, const char *soon, const char *later);
pp_network_u32 PP_PER_ISA(pp_bitonic_sort_ahead_u32);
pp_network_u64 PP_PER_ISA(pp_bitonic_sort_ahead_u64), PP_PER_ISA(pp_bitonic_sort_ahead_f64);
#endif

#endif
