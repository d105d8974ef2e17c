/* Finds the ranks at many places, on all threads: a samplesort that leaves out what no place needs.
 *
 * Each chunk's ranks are copied, and partitioned by all the splitters while they are in a cache.
 * Only a bucket that holds a place then collects its pieces, for a quickselect, and an equality
 * bucket need not. So it makes a part of the samplesort's comparisons, whatever the keys. If the
 * sample misleads, the worst case is a quickselect of all ranks on one thread. */
#include <stdatomic.h>

#include "backend_serial/common/word.h"
#include "backend_serial/select/select.h"

enum {
    CHUNK_BYTES = 512 << 10,
    /* Shorter pieces would spend their time in starting partitions. */
    MIN_PIECE = 128,
    MAX_WAYS = 512,
    BUCKETS_PER_PLACE = 8,
    SAMPLES_PER_BUCKET = 16,
    /* A bucket asks for its pieces this many chunks ahead, and for at most this much of each. */
    LEAD = 2,
    LEAD_BYTES = 4096,
};

typedef struct multiselect {
    const pp_call *call;
    const pp_ranked *keys;
    const int64_t *places;
    uint64_t *ranks;
    int count, ways;
    int64_t chunks, chunk_keys;
    char *words;
    uint64_t *lasts;        /* each bucket's greatest rank */
    int64_t *starts;        /* each bucket's place, and then the end */
    uint32_t *piece_starts; /* the same within each chunk */
    /* For the buckets that threads collect. */
    char *rooms;
    int64_t room;
    atomic_int next_bucket;
} multiselect;

/* Returns the bytes that it needs. `memory` may be null. */
static size_t lay_out(multiselect *m, char *memory)
{
    pp_carver carver = {.memory = memory};
    m->words = pp_carve(&carver, (m->keys->n + PP_SELECT_SLACK) * m->keys->word_size);
    m->lasts = pp_carve(&carver, m->ways * sizeof *m->lasts);
    m->starts = pp_carve(&carver, (m->ways + 1) * sizeof *m->starts);
    m->piece_starts = pp_carve(&carver, m->chunks * (m->ways + 1) * sizeof *m->piece_starts);
    return carver.used;
}

/* The sample lies where the chunks will. */
static void choose_buckets(const multiselect *m)
{
    const pp_ranked *r = m->keys;
    const int count = m->ways * SAMPLES_PER_BUCKET;
    uint64_t *const sample = (uint64_t *)m->words, *const keys = sample + count,
                    *const ranks = keys + count;
    pp_draw_sample(r->keys.data, r->keys.size, r->n, (char *)keys, count);
    r->kernels->find_minima(r->keys.flip, keys, count, 1, ranks);
    for (int i = 0; i < count; i++)
        sample[i] = pp_word_at(ranks, r->word_size, i);
    pp_choose_splitters(m->call, sample, count, m->lasts, m->ways);
    m->lasts[m->ways - 1] = pp_greatest_rank(r->order.key_type);
}

static uint32_t *piece_starts_of(const multiselect *m, int64_t chunk)
{
    return m->piece_starts + chunk * (m->ways + 1);
}

static char *words_of(const multiselect *m, int64_t chunk)
{
    return m->words + chunk * m->chunk_keys * m->keys->word_size;
}

static void distribute_chunks(void *argument, pp_part part)
{
    const multiselect *m = argument;
    for (int64_t c = part.begin; c < part.end; c++) {
        const pp_ranked r = pp_ranked_part(*m->keys, c * m->chunk_keys,
                                           pp_min((c + 1) * m->chunk_keys, m->keys->n));
        uint32_t *const starts = piece_starts_of(m, c);
        r.kernels->find_minima(r.keys.flip, r.keys.data, r.n, 1, words_of(m, c));
        starts[0] = 0;
        starts[m->ways] = (uint32_t)r.n;
        pp_quicksorter q = {.call = m->call, .next = r.keys.data + r.n * r.keys.size};
        pp_partition_among(&(pp_partitioning){&q, words_of(m, c), r.word_size, m->lasts, starts}, 0,
                           m->ways);
    }
}

/* ---- Buckets ---- */

static int first_place_in(const multiselect *m, int bucket)
{
    return pp_places_below(m->places, m->count, m->starts[bucket]);
}

/* Also gives each place its bucket's last rank, which is right in an equality bucket. Returns the
 * length of the longest other bucket with a place. */
static int64_t place_buckets(const multiselect *m)
{
    memset(m->starts, 0, (m->ways + 1) * sizeof *m->starts);
    for (int64_t c = 0; c < m->chunks; c++)
        for (int b = 0; b <= m->ways; b++)
            m->starts[b] += piece_starts_of(m, c)[b];
    int64_t longest = 0;
    for (int j = 0, b = 0; j < m->count; j++) {
        while (m->starts[b + 1] <= m->places[j])
            b++;
        m->ranks[j] = m->lasts[b];
        if (!pp_is_equality_bucket(m->lasts, b))
            longest = pp_max(longest, m->starts[b + 1] - m->starts[b]);
    }
    return longest;
}

static void collect(const multiselect *m, int bucket, char *to)
{
    const size_t size = m->keys->word_size;
    for (int64_t c = 0; c < m->chunks; c++) {
        if (c + LEAD < m->chunks) {
            const uint32_t *const later = piece_starts_of(m, c + LEAD) + bucket;
            pp_prefetch(later + (ptrdiff_t)LEAD * (m->ways + 1), 1);
            pp_prefetch(words_of(m, c + LEAD) + later[0] * size,
                        pp_min((later[1] - later[0]) * (int64_t)size, LEAD_BYTES));
        }
        const uint32_t *const piece = piece_starts_of(m, c) + bucket;
        memcpy(to, words_of(m, c) + piece[0] * size, (piece[1] - piece[0]) * size);
        to += (piece[1] - piece[0]) * size;
    }
}

static void search_buckets(void *argument, pp_part part)
{
    multiselect *m = argument;
    const size_t size = m->keys->word_size;
    char *const words = m->rooms + part.begin * m->room * size;
    for (int b; (b = atomic_fetch_add(&m->next_bucket, 1)) < m->ways;) {
        const int first = first_place_in(m, b), count = first_place_in(m, b + 1) - first;
        if (!count || pp_is_equality_bucket(m->lasts, b))
            continue;
        /* Each rank takes the room of its place within the bucket. */
        int64_t *const places = (int64_t *)m->ranks + first;
        for (int j = 0; j < count; j++)
            places[j] = m->places[first + j] - m->starts[b];
        collect(m, b, words);
        pp_quickselect(m->call, words, size, m->starts[b + 1] - m->starts[b], places, count);
        for (int j = 0; j < count; j++)
            m->ranks[first + j] = pp_word_at(words, size, places[j]);
    }
}

parprim_status pp_multiselect(pp_call *call, int workers, const pp_ranked *keys,
                              const int64_t *places, int count, uint64_t *ranks)
{
    multiselect m = {call, keys, places, .count = count};
    m.ranks = ranks;
    /* Chunks are whole vectors, so that one's ranks never run over into the next. */
    const int64_t rounds =
        pp_divide_up(keys->n * (int64_t)keys->word_size, (int64_t)CHUNK_BYTES * workers);
    m.chunk_keys = pp_divide_up(keys->n, rounds * workers * PP_SELECT_SLACK) * PP_SELECT_SLACK;
    m.chunks = pp_divide_up(keys->n, m.chunk_keys);
    m.ways = 1 << pp_floor_log2(pp_min(pp_max(count, workers) * BUCKETS_PER_PLACE,
                                       pp_min(m.chunk_keys / MIN_PIECE, MAX_WAYS)));
    char *const memory = call->services->scratch(call, lay_out(&m, NULL), PARPRIM_MEM_HOST);
    if (!memory)
        return PARPRIM_ERR_MEMORY;
    lay_out(&m, memory);

    pp_note_method(call, "multiselect");
    choose_buckets(&m);
    call->parallel_for(call, m.chunks, 1, distribute_chunks, &m);
    m.room = place_buckets(&m);
    if (!m.room)
        return PARPRIM_OK;
    const int64_t rooms = pp_min(pp_min(workers, count), keys->n / m.room);
    m.rooms = call->services->scratch(call, rooms * m.room * keys->word_size, PARPRIM_MEM_HOST);
    if (!m.rooms)
        return PARPRIM_ERR_MEMORY;
    call->parallel_for(call, rooms, 1, search_buckets, &m);
    return PARPRIM_OK;
}
