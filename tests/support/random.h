/* Seeded random numbers (SplitMix64), so that every run of a test meets the same cases. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdint.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define PICK(state, array) ((array)[random_below(state, COUNT(array))])

static inline uint64_t scramble(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static inline uint64_t random_bits(uint64_t *state)
{
    return scramble(*state += 0x9e3779b97f4a7c15);
}

static inline int64_t random_below(uint64_t *state, int64_t limit)
{
    return (int64_t)(random_bits(state) % (uint64_t)limit);
}

/* Above 0, and at most 1. */
static inline double random_fraction(uint64_t *state)
{
    return (double)(int64_t)((random_bits(state) >> 11) + 1) * 0x1p-53;
}

#endif
