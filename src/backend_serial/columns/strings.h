/* Reads and compares the strings of a column. */
#ifndef PP_COLUMN_STRINGS_H
#define PP_COLUMN_STRINGS_H

#include "backend_serial/columns/rows.h"

enum {
    /* Prefetching this many rows ahead hides a cache miss. */
    LEAD = 32,
    /* As many strings as a vector has bytes search for their prefixes together. */
    PREFIXED_LEAD = 64,
    /* A common prefix that has lasted this long is left to memcmp, in stretches as long. */
    STRETCH = 256,
    HEAD_BYTES = 64,
};

/* The start of a prefix, and a mask for as many bytes as it has. */
typedef struct prefix_head {
    _Alignas(HEAD_BYTES) uint8_t bytes[HEAD_BYTES], mask[HEAD_BYTES];
} prefix_head;

/* A round's prefixes, as the vector loops search them. */
typedef struct prefix_search {
    prefix_head heads[PP_MAX_PREFIXES];
    uint16_t tests[PP_MAX_PREFIXES]; /* the trie's inner nodes, by their depths */
    int test_count;
    int64_t reach; /* covers the longest prefix or a head, and 8 bytes more */
} prefix_search;

typedef struct pack_context {
    const pp_round *round;
    const pp_column *column;
    int64_t last_offset;
    prefix_search *search;
} pack_context;

/* What is left of a string, as offsets into the column's bytes. */
typedef struct span {
    int64_t begin, end;
} span;

static inline size_t offset_size(const pp_column *column)
{
    return column->type == PARPRIM_STRING ? sizeof(int32_t) : sizeof(int64_t);
}

/* Offset 0 may lie outside the bytes that are there, so the address is made from integers. */
static inline const uint8_t *byte_at(const pack_context *ctx, int64_t offset)
{
    /* NOLINTNEXTLINE(*-no-int-to-ptr) */
    return (const uint8_t *)((uintptr_t)ctx->column->data + offset);
}

static inline span string_of(const pack_context *ctx, int64_t row, int64_t depth)
{
    const size_t size = offset_size(ctx->column);
    return (span){pp_index_at(ctx->column->offsets, size, row) + depth,
                  pp_index_at(ctx->column->offsets, size, row + 1)};
}

/* Eight bytes, the first of them highest. None is read past the column's last offset. */
static inline uint64_t bytes_at(const pack_context *ctx, int64_t offset)
{
    uint64_t bytes = 0;
    if (offset + 8 <= ctx->last_offset) {
        memcpy(&bytes, byte_at(ctx, offset), 8);
        return __builtin_bswap64(bytes);
    }
    for (int i = 0; offset + i < ctx->last_offset; i++)
        bytes |= (uint64_t)*byte_at(ctx, offset + i) << (56 - 8 * i);
    return bytes;
}

static inline int64_t common_prefix(const pack_context *ctx, int64_t a, int64_t b, int64_t most)
{
    for (int64_t lcp = 0; a != b && lcp < most;) {
        const uint64_t difference = bytes_at(ctx, a + lcp) ^ bytes_at(ctx, b + lcp);
        if (difference)
            return pp_min(lcp + __builtin_clzll(difference) / 8, most);
        lcp += 8;
        while (lcp % STRETCH == 0 && lcp + STRETCH <= most &&
               memcmp(byte_at(ctx, a + lcp), byte_at(ctx, b + lcp), STRETCH) == 0)
            lcp += STRETCH;
    }
    return most;
}

/* Prefetches up to `most` bytes, and the 8 that a load from the last of them may touch. */
static inline void prefetch_string(const pack_context *ctx, span string, int64_t most)
{
    __builtin_prefetch(byte_at(ctx, string.begin), 0, 2); /* null if all strings are empty */
    pp_prefetch(byte_at(ctx, pp_min(string.begin + most, string.end) + 7), 1);
}

/* Sets the round's prefixes, and their search, from a sample of the tied rows. */
void pp_find_prefixes(const pack_context *ctx);

/* Makes the words of n strings, which PREFIXED_LEAD more follow. */
typedef void pp_pack_prefixed_starts(const pack_context *ctx, int64_t n, const span *strings,
                                     uint64_t *words);
PP_DECLARE_PER_ISA(pp_pack_prefixed_starts, pack_prefixed_starts)

#endif
