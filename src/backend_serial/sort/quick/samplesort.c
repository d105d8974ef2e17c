/* A samplesort of bare keys with equality buckets, which reads and writes memory only twice.
 *
 * It departs from the usual one in having no pass that counts and no scatter. Each chunk of the
 * array is partitioned by all the splitters while it is in a cache, with the quicksort's vector
 * partition, and copied to the spare room. Each bucket then collects its piece of every chunk, and
 * the quicksort finishes it. Equality buckets are only counted, and written afresh.
 *
 * So the comparisons are those of the quicksort, whatever the keys. If the sample misleads, a large
 * bucket is left to one thread, and the worst case is the quicksort's.
 */
#include "backend_serial/sort/quick/samplesort.h"

#include "backend_serial/common/output.h"
#include "backend_serial/common/word.h"

enum {
    /* A chunk or a bucket fits a second-level cache. */
    CHUNK_BYTES = 1 << 20,
    BUCKET_BYTES = 512 << 10,
    /* More would cut a chunk into pieces too short to be read from memory at full speed. */
    MAX_WAYS = 512,
    /* Shorter pieces would spend their time in starting partitions. */
    MIN_PIECE = 64,
    /* So that the threads finish together. */
    BUCKETS_PER_THREAD = 8,
    SAMPLES_PER_BUCKET = 16,
    /* A bucket asks for its pieces this many chunks ahead, and for at most this much of each. */
    LEAD = 2,
    LEAD_BYTES = 4096,
};

typedef struct chunk {
    pp_float_ties ties, ties_before; /* they lie first in the chunk's spare room */
    uint32_t starts[];               /* of each bucket's piece after them, and then the end */
} chunk;

typedef struct samplesort {
    const pp_call *call;
    const pp_quicksort_kernels *kernels;
    pp_bare_keys bare;
    int ways;
    int64_t chunks, chunk_keys;
    uint64_t *lasts; /* each bucket's greatest word */
    int64_t *starts; /* each bucket's place among the keys that were not set aside */
    char *chunk_tables;
    pp_float_ties ties;
    int first_after_zeros; /* bucket */
} samplesort;

/* ---- Sizes ---- */

static int useful_threads(int64_t n, int threads)
{
    return (int)pp_clamp(n / PP_SORT_GRAIN, 1, threads);
}

static void choose_sizes(samplesort *s, int64_t n, size_t size, int threads)
{
    const int64_t bytes = n * (int64_t)size;
    s->chunks = pp_divide_up(bytes, (int64_t)CHUNK_BYTES * threads) * threads;
    s->chunk_keys = pp_divide_up(n, s->chunks);
    s->chunks = pp_divide_up(n, s->chunk_keys);
    const int64_t ways = pp_max(bytes / BUCKET_BYTES, (int64_t)threads * BUCKETS_PER_THREAD);
    s->ways = 1 << pp_floor_log2(pp_clamp(pp_min(ways, s->chunk_keys / MIN_PIECE), 4, MAX_WAYS));
}

static size_t chunk_bytes(int ways)
{
    return sizeof(chunk) + (ways + 2) * sizeof(uint32_t);
}

static size_t bucket_table_bytes(int ways)
{
    return ways * sizeof(uint64_t) + (ways + 1) * sizeof(int64_t);
}

size_t pp_samplesort_bytes(int64_t n, size_t key_size, int threads)
{
    threads = useful_threads(n, threads);
    const int64_t chunks =
        pp_divide_up(n * (int64_t)key_size, (int64_t)CHUNK_BYTES * threads) * threads;
    const int ways = (int)pp_clamp(pp_divide_up(n, threads) / MIN_PIECE, 4, MAX_WAYS);
    return bucket_table_bytes(ways) + chunks * chunk_bytes(ways);
}

static chunk *chunk_at(const samplesort *s, int64_t c)
{
    return (chunk *)(s->chunk_tables + c * chunk_bytes(s->ways));
}

static char *spare_of(const samplesort *s, int64_t c)
{
    return s->bare.spare + c * s->chunk_keys * s->bare.size;
}

static char *piece_of(const samplesort *s, int64_t c, int bucket)
{
    const chunk *own = chunk_at(s, c);
    return spare_of(s, c) + (own->ties.zeros + own->ties.nans + own->starts[bucket]) * s->bare.size;
}

/* ---- Buckets ---- */

static pp_bounds bounds_of(const samplesort *s, int bucket)
{
    return (pp_bounds){bucket ? s->lasts[bucket - 1] + 1 : 0, s->lasts[bucket]};
}

/* A float's zeros belong between two buckets, so one splitter is put there. */
static void split_at_zero(samplesort *s)
{
    const uint64_t last_before = s->bare.encoding.magnitude;
    int b = s->ways - 2;
    for (; b > 0 && s->lasts[b - 1] > last_before; b--)
        s->lasts[b] = s->lasts[b - 1];
    s->lasts[b] = last_before;
    s->first_after_zeros = b + 1;
}

static void choose_buckets(samplesort *s)
{
    const pp_bare_keys *bare = &s->bare;
    const int count = (int)pp_min((int64_t)s->ways * SAMPLES_PER_BUCKET, bare->n / 64);
    uint64_t *sample = (uint64_t *)(bare->spare + -(uintptr_t)bare->spare % sizeof *sample);
    char *keys = (char *)(sample + count);
    pp_draw_sample(bare->keys, bare->size, bare->n, keys, count);
    for (int i = 0; i < count; i++)
        sample[i] = pp_word_of(bare->encoding, pp_word_at(keys, bare->size, i));
    const bool is_float = bare->encoding.magnitude;
    pp_choose_splitters(s->call, sample, count, s->lasts, s->ways - is_float);
    s->lasts[s->ways - 1] = UINT64_MAX >> (64 - 8 * bare->size);
    if (is_float)
        split_at_zero(s);
}

/* With many equal keys, the quicksort alone is done after a few passes. */
static bool has_mostly_distinct_splitters(const samplesort *s)
{
    int repeats = 0;
    for (int b = 1; b < s->ways; b++)
        repeats += s->lasts[b] - s->lasts[b - 1] <= 1;
    return repeats <= s->ways / 2;
}

/* ---- The first pass, over chunks ---- */

static void distribute_chunk(const samplesort *s, int64_t c)
{
    const size_t size = s->bare.size;
    const int64_t n = pp_min(s->chunk_keys, s->bare.n - c * s->chunk_keys);
    char *keys = s->bare.keys + c * s->chunk_keys * size;
    chunk *own = chunk_at(s, c);
    own->ties = s->bare.encoding.magnitude ? s->kernels->set_aside(keys, n, spare_of(s, c))
                                           : (pp_float_ties){0};
    uint32_t *starts = own->starts;
    starts[0] = 0;
    starts[s->ways] = (uint32_t)(n - own->ties.zeros - own->ties.nans);
    pp_quicksorter q = {s->call, s->bare.encoding, keys + n * size};
    pp_partition_among(&(pp_partitioning){&q, keys, size, s->lasts, starts}, 0, s->ways);
    for (int first = 0, end = 0; first < s->ways; first = ++end) {
        while (end < s->ways && !pp_is_equality_bucket(s->lasts, end))
            end++;
        if (starts[end] > starts[first])
            pp_copy_part(piece_of(s, c, first), keys + starts[first] * size,
                         (starts[end] - starts[first]) * size, s->bare.n * size);
    }
}

static void distribute_part(void *ctx, pp_part part)
{
    const samplesort *s = ctx;
    for (int64_t c = pp_divide_up(part.begin, s->chunk_keys); c * s->chunk_keys < part.end; c++)
        distribute_chunk(s, c);
}

static void place_buckets(samplesort *s)
{
    memset(s->starts, 0, (s->ways + 1) * sizeof *s->starts);
    for (int64_t c = 0; c < s->chunks; c++) {
        chunk *own = chunk_at(s, c);
        own->ties_before = s->ties;
        s->ties.zeros += own->ties.zeros;
        s->ties.nans += own->ties.nans;
        for (int b = 0; b <= s->ways; b++)
            s->starts[b] += own->starts[b];
    }
}

/* ---- The second pass, over buckets ---- */

/* The index at which a bucket belongs. */
static int64_t place_of(const samplesort *s, int bucket)
{
    return s->starts[bucket] + (pp_nans_go_first(s->bare.encoding) ? s->ties.nans : 0) +
           (bucket >= s->first_after_zeros ? s->ties.zeros : 0);
}

static size_t piece_bytes(const samplesort *s, int64_t c, int bucket)
{
    const uint32_t *starts = chunk_at(s, c)->starts;
    return (starts[bucket + 1] - starts[bucket]) * s->bare.size;
}

static void sort_bucket(const samplesort *s, int bucket, int64_t n)
{
    char *keys = s->bare.keys + place_of(s, bucket) * s->bare.size, *to = keys;
    for (int64_t c = 0; c < s->chunks; c++) {
        if (c + 2 * LEAD < s->chunks) {
            pp_prefetch(chunk_at(s, c + 2 * LEAD), 1);
            pp_prefetch(chunk_at(s, c + 2 * LEAD)->starts + bucket, 1);
        }
        if (c + LEAD < s->chunks)
            pp_prefetch(piece_of(s, c + LEAD, bucket),
                        pp_min((int64_t)piece_bytes(s, c + LEAD, bucket), LEAD_BYTES));
        pp_prefetch_ahead(to, pp_min((int64_t)piece_bytes(s, c, bucket), LEAD_BYTES));
        memcpy(to, piece_of(s, c, bucket), piece_bytes(s, c, bucket));
        to += piece_bytes(s, c, bucket);
    }
    pp_quicksorter q = {s->call, s->bare.encoding, to};
    s->kernels->sort_words(&q, keys, n, bounds_of(s, bucket));
}

static void put_ties_back(const samplesort *s, int64_t c)
{
    const chunk *own = chunk_at(s, c);
    const int64_t zeros = place_of(s, s->first_after_zeros) - s->ties.zeros;
    const int64_t nans = pp_nans_go_first(s->bare.encoding) ? 0 : s->bare.n - s->ties.nans;
    s->kernels->put_back(spare_of(s, c), own->ties,
                         s->bare.keys + (zeros + own->ties_before.zeros) * s->bare.size,
                         s->bare.keys + (nans + own->ties_before.nans) * s->bare.size);
}

/* A part sorts the buckets that start in it, and fills what it covers of equality buckets. */
static void finish_part(void *ctx, pp_part part)
{
    const samplesort *s = ctx;
    for (int b = 0; b < s->ways; b++) {
        const int64_t place = place_of(s, b), n = s->starts[b + 1] - s->starts[b];
        const int64_t begin = pp_max(place, part.begin), end = pp_min(place + n, part.end);
        if (begin >= end)
            continue;
        if (pp_is_equality_bucket(s->lasts, b))
            s->kernels->fill(s->bare.keys + begin * s->bare.size, end - begin,
                             pp_key_of(s->bare.encoding, s->lasts[b]));
        else if (begin == place)
            sort_bucket(s, b, n);
    }
    if (!s->ties.zeros && !s->ties.nans)
        return;
    pp_note_method(s->call, "float ties");
    for (int64_t c = pp_divide_up(part.begin, s->chunk_keys); c * s->chunk_keys < part.end; c++)
        put_ties_back(s, c);
}

static void run_pass(samplesort *s, int threads, pp_part_task *task)
{
    if (threads == 1)
        task(s, (pp_part){.end = s->bare.n});
    else
        s->call->parallel_for(s->call, s->bare.n, PP_SORT_GRAIN, task, s);
}

void pp_samplesort(const pp_call *call, int threads, const pp_bare_keys *bare, void *tables)
{
    threads = useful_threads(bare->n, threads);
    samplesort s = {.call = call, .kernels = pp_get_quicksort(bare->size), .bare = *bare};
    choose_sizes(&s, bare->n, bare->size, threads);
    s.lasts = tables;
    s.starts = (int64_t *)(s.lasts + s.ways);
    s.chunk_tables = (char *)tables + bucket_table_bytes(s.ways);
    choose_buckets(&s);
    if (threads == 1 && !has_mostly_distinct_splitters(&s)) {
        s.kernels->sort_keys(&(pp_quicksorter){call, bare->encoding, NULL}, bare->keys, bare->n,
                             bare->spare);
        return;
    }
    pp_note_method(call, "samplesort");
    run_pass(&s, threads, distribute_part);
    place_buckets(&s);
    run_pass(&s, threads, finish_part);
}
