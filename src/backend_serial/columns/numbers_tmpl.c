/* Appends a numeric column to words, in a plain loop for each kind of element, which the compiler
 * vectorises. */
#define LANE_BITS 16
#include "backend_serial/columns/rows.h"
#include "backend_serial/simd/vector.h"
#include "core/columns/dictionary.h"

PP_INLINE void append_as(uint64_t *restrict words, pp_field field, parprim_type type,
                         const void *restrict numbers, int n)
{
    for (int i = 0; i < n; i++) {
        const size_t size = pp_type_size(type);
        const uint64_t bits = size == 1   ? ((const uint8_t *)numbers)[i]
                              : size == 2 ? ((const uint16_t *)numbers)[i]
                              : size == 4 ? ((const uint32_t *)numbers)[i]
                                          : ((const uint64_t *)numbers)[i];
        words[i] = pp_append_field(words[i], &field, pp_rank(type, bits), true);
    }
}

void PP_PER_ISA(pp_append_numbers)(uint64_t *words, const pp_field *field, parprim_type type,
                                   const void *numbers, int n)
{
    /* Signed integers are read as unsigned ones whose sign is flipped. */
    pp_field f = *field;
    f.flip ^= pp_rank_flip(type, false);
    switch (pp_element_of(type)) {
    case PP_U8: append_as(words, f, PARPRIM_U8, numbers, n); break;
    case PP_U16:
        if (type == PARPRIM_F16)
            append_as(words, f, PARPRIM_F16, numbers, n);
        else if (type == PARPRIM_BF16)
            append_as(words, f, PARPRIM_BF16, numbers, n);
        else
            append_as(words, f, PARPRIM_U16, numbers, n);
        break;
    case PP_U32: append_as(words, f, PARPRIM_U32, numbers, n); break;
    case PP_U64: append_as(words, f, PARPRIM_U64, numbers, n); break;
    case PP_F32: append_as(words, f, PARPRIM_F32, numbers, n); break;
    default: append_as(words, f, PARPRIM_F64, numbers, n); break;
    }
}

/* ---- From a dictionary's buckets ---- */

/* The entries are in order, so an entry's number is its position. */
PP_INLINE vec compare_with_entries(vec buckets, const uint16_t *entries, int count)
{
    vec positions = splat(0);
    for (int k = 1; k < count; k++)
        positions = choose((vec)(buckets == entries[k]), splat((lane)k), positions);
    return positions;
}

PP_INLINE void read_positions(uint16_t *to, const uint16_t *buckets, const uint16_t *positions)
{
#if defined(__AVX512F__)
    PP_UNROLL
    for (int i = 0; i < LANES; i += LANES / 2) {
        const __m512i at = _mm512_cvtepu16_epi32(_mm256_loadu_epi16(buckets + i));
        const __m512i found = _mm512_i32gather_epi32(at, positions, sizeof *positions);
        _mm256_storeu_epi16(to + i, _mm512_cvtepi32_epi16(found));
    }
#else
    PP_UNROLL
    for (int i = 0; i < LANES; i++)
        to[i] = positions[buckets[i]];
#endif
}

void PP_PER_ISA(pp_append_buckets)(uint64_t *words, const pp_field *field, int64_t begin, int n)
{
    const pp_dictionary dictionary = field->column.dictionary;
    const uint16_t *const buckets = dictionary.row_buckets + begin;
    const int entries = 1 + field->range.exceptions;
    _Alignas(vec) uint16_t positions[PP_ROW_BLOCK];
    int i = 0;
    for (; i + LANES <= n; i += LANES) {
        pp_prefetch(buckets + i + PP_ROW_BLOCK, 1);
        if (entries <= LANES / 2)
            store(positions + i,
                  compare_with_entries(load(buckets + i), dictionary.entries, entries));
        else
            read_positions(positions + i, buckets + i, dictionary.positions);
    }
    for (; i < n; i++)
        positions[i] = dictionary.positions[buckets[i]];
    for (i = 0; i < n; i++)
        positions[i] %= PP_COLLIDED;

    /* A position differs from its pp_compact_rank by a constant, which the field takes in. */
    const uint64_t first = field->range.low - field->range.exceptions_below;
    pp_field shifted = *field;
    shifted.low += field->flip ? first : -first;
    append_as(words, shifted, PARPRIM_U16, positions, n);
}
