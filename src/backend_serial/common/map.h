/* Reads an input that may be a map. The user's loop is called a block at a time, into a buffer that
 * stays in the cache, so the kernels that follow need no form of their own for maps. */
#ifndef PP_SERIAL_MAP_H
#define PP_SERIAL_MAP_H

#include "backend_serial/simd/cache.h"
#include "core/map.h"

/* Long enough to hide the call, and short enough for L1 beside the map's own arrays. */
enum { PP_MAP_BLOCK_BYTES = 8 << 10 };

typedef struct pp_map_buffer {
    _Alignas(PP_CACHE_LINE) char bytes[PP_MAP_BLOCK_BYTES];
} pp_map_buffer;

/* In user/streams.c. Runs a kernel or a map on indices begin to end - 1. A map's items go to `out`.
 * The arrays are fetched ahead if `n` of their items would not stay in a cache. */
void pp_run_streaming(const parprim_binding *binding, int64_t n, int64_t begin, int64_t end,
                      char *out);

/* Items begin to end - 1, of `size` bytes each: where they lie, or in `buffer`. */
static inline const void *pp_read_items(void *buffer, const void *array, size_t size, int64_t begin,
                                        int64_t end)
{
    const parprim_binding *const map = pp_map_of(array);
    if (!map)
        return (const char *)array + begin * size;
    pp_run_streaming(map, map->n, begin, end, buffer);
    return buffer;
}

/* The same, but the result is where item 0 would be. */
static inline const void *pp_window_on(void *buffer, const void *array, size_t size, int64_t begin,
                                       int64_t end)
{
    if (!pp_is_map(array))
        return array;
    const uintptr_t first = (uintptr_t)pp_read_items(buffer, array, size, begin, end);
    return (const void *)(first - begin * size); /* NOLINT(*-no-int-to-ptr) */
}

#endif
