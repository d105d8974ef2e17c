/* Fetches an input's arrays ahead of a user's loop. The hardware alone stops at each page, and
 * while the library works on what the loop gave. */
#ifndef PP_SERIAL_STREAMS_H
#define PP_SERIAL_STREAMS_H

#include "backend_serial/common/map.h"
#include "backend_serial/simd/isa.h"
#include "backend_serial/simd/template.h"

/* The arrays of an input that are likely to be read in order and from memory, an item of each for
 * one of the input's. */
typedef struct pp_streams {
    int count;
    size_t item_bytes; /* of them all */
    struct {
        const char *data;
        size_t size;
    } each[PARPRIM_MAX_PARAMETERS];
} pp_streams;

typedef void pp_user_loop(const parprim_binding *binding, int64_t begin, int64_t end, void *out);

/* The loop of a kernel or a map that suits this processor. */
static inline pp_user_loop *pp_loop_of(const parprim_definition *definition)
{
    return pp_chosen_isa == PP_AVX512 && definition->wide_run ? definition->wide_run
                                                              : definition->run;
}

/* For an array of n items of `size` bytes, or a map. */
void pp_find_streams(pp_streams *streams, const void *array, size_t size, int64_t n);

/* For a loop that is about to read n items from `first` on. They are fetched into the first cache,
 * since each line that had to wait in the second would hold a fill buffer twice. */
PP_INLINE void pp_fetch_ahead(const pp_streams *streams, int64_t first, int64_t n)
{
    enum { LEAD_BYTES = 2048 };
    for (int i = 0; i < streams->count; i++) {
        const size_t size = streams->each[i].size;
        const char *const start = streams->each[i].data + first * size + LEAD_BYTES;
        for (size_t at = 0; at < n * size; at += PP_CACHE_LINE)
            __builtin_prefetch(start + at);
    }
}

#endif
