#include "backend_serial/user/streams.h"

#include "backend_serial/simd/integer.h"

enum {
    /* Less is likely to be in a cache. */
    LEAST_STREAMED_BYTES = 4 << 20,
    /* A core can wait for about this much at a time. */
    PIECE_BYTES = 16 * PP_CACHE_LINE,
    LEAST_PIECE_ITEMS = 32,
};

/* Of a larger item, a loop may read only a part. */
static void add_stream(pp_streams *streams, const void *data, size_t size)
{
    if (size > PP_CACHE_LINE)
        return;
    streams->each[streams->count].data = data;
    streams->each[streams->count++].size = size;
    streams->item_bytes += size;
}

/* An array that is as long as the map is most likely read at its index. */
static void add_streams_of(pp_streams *streams, const parprim_binding *map)
{
    int64_t counts[PARPRIM_MAX_PARAMETERS];
    const int64_t *count = counts;
    map->definition->count(map, counts);
    for (const parprim_parameter *p = map->definition->parameters; p->role; p++) {
        if (p->role == PARPRIM_VALUE || p->role == PARPRIM_USES || *count++ != map->n)
            continue;
        const void *data;
        memcpy((void *)&data, (const char *)map + p->offset, sizeof data);
        add_stream(streams, data, p->size);
    }
}

void pp_find_streams(pp_streams *streams, const void *array, size_t size, int64_t n)
{
    streams->count = 0;
    streams->item_bytes = 0;
    if (n < LEAST_STREAMED_BYTES / PP_CACHE_LINE)
        return;
    if (pp_is_map(array))
        add_streams_of(streams, pp_map_of(array));
    else
        add_stream(streams, array, size);
    if (pp_min(n, LEAST_STREAMED_BYTES) * streams->item_bytes < LEAST_STREAMED_BYTES)
        streams->count = 0;
}

void pp_run_streaming(const parprim_binding *binding, int64_t n, int64_t begin, int64_t end,
                      char *out)
{
    pp_user_loop *const run = pp_loop_of(binding->definition);
    const size_t size = binding->definition->item.size;
    pp_streams streams;
    pp_find_streams(&streams, pp_handle_of(binding), size, end - begin > LEAST_PIECE_ITEMS ? n : 0);
    if (!streams.count) {
        run(binding, begin, end, out);
        return;
    }
    const int64_t items = pp_max(PIECE_BYTES / (int64_t)streams.item_bytes, LEAST_PIECE_ITEMS);
    const int64_t piece = INT64_C(1) << pp_floor_log2(items);
    for (int64_t at = begin, next; at < end; at = next) {
        next = at + pp_min(piece, end - at);
        pp_fetch_ahead(&streams, at, next - at);
        run(binding, at, next, out ? out + (at - begin) * size : NULL);
    }
}
