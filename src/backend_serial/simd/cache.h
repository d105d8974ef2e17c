/* What the CPU backends assume about caches, and their hints to them. */
#ifndef PP_CACHE_H
#define PP_CACHE_H

#include <stddef.h>
#include <stdint.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

enum {
    PP_CACHE_LINE = 64,
    /* Memory takes non-temporal stores fastest as aligned pairs of lines. */
    PP_LINE_PAIR = 2 * PP_CACHE_LINE,
    /* Far enough ahead to cross the page boundaries at which hardware prefetchers stop. */
    PP_PREFETCH_BYTES = 4096,
    /* An output this large would leave the caches before anyone read it, so it gets
     * non-temporal stores, which do not read its old contents. */
    PP_NONTEMPORAL_BYTES = 32 << 20,
    /* What malloc gives, and the least that a non-temporal store needs. */
    PP_NONTEMPORAL_ALIGNMENT = 16,
};

/* Prefetches a range that will be needed soon. It need not be mapped. */
static inline __attribute__((always_inline)) void pp_prefetch(const void *start, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += PP_CACHE_LINE)
        __builtin_prefetch((const char *)start + i, 0, 2);
}

/* For a loop that reads upwards, and is about to read these bytes. */
static inline __attribute__((always_inline)) void pp_prefetch_ahead(const void *start, size_t bytes)
{
    pp_prefetch((const char *)start + PP_PREFETCH_BYTES, bytes);
}

/* The same for a segment of any length. The hardware does not look far enough ahead while short
 * ones are being sorted. */
static inline __attribute__((always_inline)) void pp_prefetch_after(const void *segment,
                                                                    size_t bytes)
{
    pp_prefetch_ahead(segment, bytes < PP_PREFETCH_BYTES ? bytes : PP_PREFETCH_BYTES);
}

/* For a loop that writes to many places in turn, each upwards, and has just written here. Asking
 * for the next line only when it is near keeps it from crowding out the lines in use. */
static inline __attribute__((always_inline)) void pp_prefetch_to_write(const void *place)
{
    __builtin_prefetch((const char *)place + PP_CACHE_LINE / 4, 1);
}

/* Orders non-temporal stores before whatever tells another thread of them. */
static inline void pp_store_fence(void)
{
#if defined(__SSE2__)
    _mm_sfence();
#endif
}

#endif
