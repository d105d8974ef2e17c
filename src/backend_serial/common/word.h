/* Reads and writes item i of an array of unsigned words of 1, 2, 4 or 8 bytes. */
#ifndef PP_WORD_H
#define PP_WORD_H

#include <stddef.h>
#include <stdint.h>

#include "backend_serial/simd/template.h"

PP_INLINE uint64_t pp_word_at(const void *array, size_t size, int64_t i)
{
    switch (size) {
    case 1: return ((const uint8_t *)array)[i];
    case 2: return ((const uint16_t *)array)[i];
    case 4: return ((const uint32_t *)array)[i];
    default: return ((const uint64_t *)array)[i];
    }
}

PP_INLINE void pp_set_word(void *array, size_t size, int64_t i, uint64_t word)
{
    switch (size) {
    case 1: ((uint8_t *)array)[i] = (uint8_t)word; break;
    case 2: ((uint16_t *)array)[i] = (uint16_t)word; break;
    case 4: ((uint32_t *)array)[i] = (uint32_t)word; break;
    default: ((uint64_t *)array)[i] = word;
    }
}

/* Returns its argument in a scalar register, with nothing known of it to the compiler. */
PP_INLINE size_t pp_opaque(size_t word)
{
    __asm__("" : "+r"(word));
    return word;
}

#endif
