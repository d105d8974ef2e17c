/* The 32-bit words that a leaf packs its items into, and what it does with them whatever its type
 * of key. */
#ifndef PP_WORDS_H
#define PP_WORDS_H

#include "backend_serial/simd/cache.h"
#include "backend_serial/simd/template.h"
#include "core/backend.h"

enum {
    /* An array of words has room for this many more. They keep their values. */
    PP_WORD_SLACK = 16,
    /* Every thread has room for the 64-bit words of this many items. */
    PP_MIN_LEAF_ITEMS = 2048,
};

/* A mean number of words at which few overflow the 16 vectors that the network sorts in registers,
 * and little of those is padding. */
static inline int pp_network_goal(int vector_bytes)
{
    return 14 * vector_bytes / (int)sizeof(uint32_t);
}

/* The bytes that n words take, with their slack, in whole cache lines. */
static inline int64_t pp_word_bytes(int64_t n)
{
    return (n / PP_WORD_SLACK + 2) * PP_WORD_SLACK * (int64_t)sizeof(uint32_t);
}

#ifdef PP_ISA
void PP_PER_ISA(pp_sort_words)(const pp_call *call, uint32_t *words, int n);

/* How many words equal the next but for their low bits. */
int PP_PER_ISA(pp_count_ties)(const uint32_t *words, int n, int low_bits);

/* Appends each word to its bin, which ends at to[next[bin]]. */
void PP_PER_ISA(pp_bin_words)(uint32_t *to, int64_t *next, const uint32_t *words,
                              const uint32_t *bins, int n);

/* to[i] = from[words[i] & mask] */
typedef void pp_move_by_words(char *to, const char *from, size_t size, const uint32_t *words,
                              uint32_t mask, int n);

/* For elements of any size. The arrays are apart. */
pp_move_by_words PP_PER_ISA(pp_gather);

/* to[i] = first + (words[i] & mask), for indices of 4 or 8 bytes. */
void PP_PER_ISA(pp_index_words)(void *to, size_t size, int64_t first, const uint32_t *words,
                                uint32_t mask, int n);

/* For one vector of words at most, and elements of 4 or 8 bytes. It works in place. */
pp_move_by_words PP_PER_ISA(pp_permute);
#endif

#endif
