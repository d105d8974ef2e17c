/* A samplesort of bare keys with equality buckets, which reads and writes memory only twice.
 *
 * It departs from the usual one in having no pass that counts and no scatter. Each chunk of the
 * array is partitioned by all the splitters while it is in a cache, with the quicksort's vector
 * partition, and copied to the spare room. Each bucket then collects its piece of every chunk, and
 * the quicksort finishes it. Equality buckets are only counted, and written afresh.
 *
 * Keys that may only be read are partitioned in a thread's own room, and a bucket of which nothing
 * is wanted is not collected. If only the first keys are wanted, all splitters lie among those, and
 * each chunk first drops the keys beyond them. Should that leave too few, the sort starts again and
 * drops none.
 *
 * So the comparisons are those of the quicksort, whatever the keys. If the sample misleads, a large
 * bucket is left to one thread, and the worst case is the quicksort's.
 */
#include "backend_serial/sort/quick/samplesort.h"

#include <stdatomic.h>

#include "backend_serial/common/output.h"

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
    /* So that few keys lie in a bucket with a wanted place. */
    BUCKETS_PER_PLACE = 8,
    SAMPLES_PER_BUCKET = 16,
    /* The last splitter lies this many standard deviations beyond the last wanted key. */
    MARGIN = 4,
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
    int threads, ways;
    int64_t kept; /* the buckets should hold the first so many keys */
    int64_t chunks, chunk_keys;
    uint64_t *lasts; /* each bucket's greatest word; greater keys are dropped */
    int64_t *starts; /* each bucket's place among the keys that were not set aside */
    char *chunk_tables;
    pp_float_ties ties;
    int first_after_zeros; /* bucket */
} samplesort;

static bool is_in_place(const samplesort *s)
{
    return s->bare.wanted.out == s->bare.keys;
}

/* ---- Sizes ---- */

static int useful_threads(int64_t n, int threads)
{
    return (int)pp_clamp(n / PP_SORT_GRAIN, 1, threads);
}

static void choose_sizes(samplesort *s)
{
    const int64_t n = s->bare.n, kept = s->kept, size = (int64_t)s->bare.size, threads = s->threads;
    s->chunks = pp_divide_up(n * size, CHUNK_BYTES * threads) * threads;
    s->chunk_keys = pp_divide_up(n, s->chunks);
    s->chunks = pp_divide_up(n, s->chunk_keys);
    int64_t ways = kept * size / BUCKET_BYTES;
    if (s->bare.wanted.places)
        ways = pp_min(ways, s->bare.wanted.count * BUCKETS_PER_PLACE);
    ways = pp_max(ways, threads * BUCKETS_PER_THREAD);
    ways = pp_min(ways, pp_divide_up(kept, s->chunks) / MIN_PIECE);
    s->ways = 1 << pp_floor_log2(pp_clamp(ways, 4, MAX_WAYS));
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

static uint64_t greatest_word(const samplesort *s)
{
    return UINT64_MAX >> (64 - 8 * s->bare.size);
}

static bool is_equality_bucket(const samplesort *s, int bucket)
{
    return bounds_of(s, bucket).low == s->lasts[bucket];
}

static bool drops_before_zeros(const samplesort *s)
{
    return s->lasts[s->ways - 1] < s->bare.encoding.magnitude;
}

/* A float's zeros belong between two buckets, so one splitter is put there. */
static void split_at_zero(samplesort *s)
{
    const uint64_t last_before =
        drops_before_zeros(s) ? s->lasts[s->ways - 1] : s->bare.encoding.magnitude;
    int b = s->ways - 2;
    for (; b > 0 && s->lasts[b - 1] > last_before; b--)
        s->lasts[b] = s->lasts[b - 1];
    s->lasts[b] = last_before;
    s->first_after_zeros = b + 1;
}

/* How many of a sorted sample reach beyond the first `kept` of all keys, but for bad luck. */
static int sampled_up_to(int64_t kept, int64_t n, int count)
{
    const int64_t mean = pp_divide_up(kept, n / count);
    return (int)pp_min(mean + MARGIN * (INT64_C(2) << pp_floor_log2(mean) / 2), count);
}

/* All NaNs count as positive. */
static uint64_t sampled_word(const pp_bare_keys *bare, uint64_t key)
{
    const uint64_t magnitude = bare->encoding.magnitude;
    const uint64_t infinity =
        bare->size == sizeof(uint32_t) ? PP_INFINITY_BITS_32 : PP_INFINITY_BITS_64;
    return pp_word_of(bare->encoding, (key & magnitude) > infinity ? magnitude : key);
}

static void choose_buckets(samplesort *s)
{
    const pp_bare_keys *bare = &s->bare;
    const int64_t enough = pp_min(s->ways * (bare->n / s->kept), MAX_WAYS) * SAMPLES_PER_BUCKET;
    const int count = (int)pp_min(enough, bare->n / 64);
    uint64_t *sample = (uint64_t *)(bare->spare + -(uintptr_t)bare->spare % sizeof *sample);
    char *keys = (char *)(sample + count);
    pp_draw_sample(bare->keys, bare->size, bare->n, keys, count);
    for (int i = 0; i < count; i++)
        sample[i] = sampled_word(bare, pp_word_at(keys, bare->size, i));
    pp_sort_sample(s->call, sample, count);
    const int used = sampled_up_to(s->kept, bare->n, count);
    const bool is_float = bare->encoding.magnitude;
    pp_choose_splitters(sample, used, s->lasts, s->ways - is_float);
    s->lasts[s->ways - 1] = used < count ? sample[used - 1] : greatest_word(s);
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

/* Partitions the keys from starts[first] to starts[end] - 1 among those buckets, and sets the
 * starts between. */
static void partition_among(const samplesort *s, pp_quicksorter *q, char *keys, uint32_t *starts,
                            int first, int end)
{
    if (end - first == 1)
        return;
    const int middle = (first + end) / 2;
    const uint64_t last_low = s->lasts[middle - 1];
    const uint32_t n = starts[end] - starts[first];
    starts[middle] = starts[first];
    if (last_low == s->lasts[end - 1])
        starts[middle] += n;
    else if (n && (!first || last_low != s->lasts[first - 1]))
        starts[middle] +=
            (uint32_t)s->kernels->partition(q, last_low, keys + starts[first] * s->bare.size, n);
    partition_among(s, q, keys, starts, first, middle);
    partition_among(s, q, keys, starts, middle, end);
}

static void distribute_chunk(const samplesort *s, int64_t c, char *room)
{
    const size_t size = s->bare.size;
    int64_t n = pp_min(s->chunk_keys, s->bare.n - c * s->chunk_keys);
    char *const from = s->bare.keys + c * s->chunk_keys * size, *const keys = room ? room : from;
    pp_quicksorter q = {s->call, s->bare.encoding, from + n * size};
    chunk *own = chunk_at(s, c);
    own->ties = (pp_float_ties){0};
    if (s->bare.encoding.magnitude)
        own->ties = s->kernels->set_aside(from, n, keys, spare_of(s, c));
    else if (room)
        memcpy(room, from, n * size);
    n -= own->ties.zeros + own->ties.nans;
    if (s->lasts[s->ways - 1] < greatest_word(s))
        n = s->kernels->partition(&q, s->lasts[s->ways - 1], keys, n);
    uint32_t *starts = own->starts;
    starts[0] = 0;
    starts[s->ways] = (uint32_t)n;
    partition_among(s, &q, keys, starts, 0, s->ways);
    for (int first = 0, end = 0; first < s->ways; first = ++end) {
        while (end < s->ways && !is_equality_bucket(s, end))
            end++;
        if (starts[end] > starts[first])
            pp_copy_part(piece_of(s, c, first), keys + starts[first] * size,
                         (starts[end] - starts[first]) * size, s->kept * size);
    }
}

static void distribute_part(const samplesort *s, pp_part part, char *room)
{
    for (int64_t c = pp_divide_up(part.begin, s->chunk_keys); c * s->chunk_keys < part.end; c++)
        distribute_chunk(s, c, room);
}

static void place_buckets(samplesort *s)
{
    memset(s->starts, 0, (s->ways + 1) * sizeof *s->starts);
    s->ties = (pp_float_ties){0};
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

static int64_t length_of(const samplesort *s, int bucket)
{
    return s->starts[bucket + 1] - s->starts[bucket];
}

/* What is wanted of n places. */
static pp_wanted wanted_from(const samplesort *s, int64_t place, int64_t n)
{
    pp_wanted all = s->bare.wanted;
    pp_take_wanted(&all, s->bare.size, place);
    return pp_take_wanted(&all, s->bare.size, n);
}

static bool has_dropped_wanted_keys(const samplesort *s)
{
    const int64_t numbers = s->bare.n - s->ties.zeros - s->ties.nans;
    return s->starts[s->ways] < numbers &&
           place_of(s, s->ways) - (drops_before_zeros(s) ? s->ties.zeros : 0) < s->kept;
}

static void sort_bucket(const samplesort *s, int bucket, char *room)
{
    const int64_t n = length_of(s, bucket);
    const pp_wanted wanted = wanted_from(s, place_of(s, bucket), n);
    if (!wanted.count)
        return;
    char *const keys = pp_wants_all(&wanted, n) ? wanted.out : room, *to = keys;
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
    if (keys == room)
        pp_get_partial(s->bare.size)
            ->select_words(&q, room, n, bounds_of(s, bucket), &wanted, room);
    else
        s->kernels->sort_words(&q, keys, n, bounds_of(s, bucket));
}

/* A part sorts the buckets that start in it, and fills what it covers of equality buckets. */
static void finish_part(const samplesort *s, pp_part part, char *room)
{
    for (int b = 0; b < s->ways; b++) {
        const int64_t place = place_of(s, b);
        const int64_t begin = pp_max(place, part.begin),
                      end = pp_min(place + length_of(s, b), part.end);
        if (begin >= end)
            continue;
        if (is_equality_bucket(s, b)) {
            const pp_wanted wanted = wanted_from(s, begin, end - begin);
            s->kernels->fill(wanted.out, wanted.count, pp_key_of(s->bare.encoding, s->lasts[b]));
        } else if (begin == place) {
            sort_bucket(s, b, room);
        }
    }
}

/* The room that each thread needs for that. Of the first keys, only one bucket is wanted in part,
 * so they can all have the same. */
static int64_t room_for_buckets(const samplesort *s)
{
    int64_t longest = 0;
    for (int b = 0; s->bare.wanted.places && b < s->ways; b++) {
        if (!is_equality_bucket(s, b) && wanted_from(s, place_of(s, b), length_of(s, b)).count)
            longest = pp_max(longest, length_of(s, b));
    }
    return longest;
}

/* ---- A third pass, if there are ties ---- */

static void put_ties_back(const samplesort *s, int64_t c, char *room)
{
    const chunk *own = chunk_at(s, c);
    const size_t size = s->bare.size;
    const int64_t first_zero = place_of(s, s->first_after_zeros) - s->ties.zeros;
    const int64_t first_nan = pp_nans_go_first(s->bare.encoding) ? 0 : s->bare.n - s->ties.nans;
    const pp_wanted zeros = wanted_from(s, first_zero + own->ties_before.zeros, own->ties.zeros);
    const pp_wanted nans = wanted_from(s, first_nan + own->ties_before.nans, own->ties.nans);
    if (pp_wants_all(&zeros, own->ties.zeros) && pp_wants_all(&nans, own->ties.nans)) {
        s->kernels->put_back(spare_of(s, c), own->ties, zeros.out, nans.out);
    } else if (zeros.count || nans.count) {
        s->kernels->put_back(spare_of(s, c), own->ties, room, room + own->ties.zeros * size);
        pp_write_wanted(zeros, size, room);
        pp_write_wanted(nans, size, room + own->ties.zeros * size);
    }
}

static void put_part_back(const samplesort *s, pp_part part, char *room)
{
    for (int64_t c = pp_divide_up(part.begin, s->chunk_keys); c * s->chunk_keys < part.end; c++)
        put_ties_back(s, c, room);
}

/* ---- Passes ---- */

/* A sort in place has no room. */
typedef void pass_task(const samplesort *s, pp_part part, char *room);

typedef struct pass {
    const samplesort *sort;
    pass_task *task;
    int64_t n, rooms, room_keys;
    atomic_bool is_taken[PP_MAX_PARTS];
} pass;

/* A thread's parts are neighbours, so it mostly gets the room that its cache holds. */
static void run_part(void *ctx, pp_part part)
{
    pass *p = ctx;
    const samplesort *s = p->sort;
    if (is_in_place(s)) {
        p->task(s, part, NULL);
        return;
    }
    int64_t room = (part.begin + part.end - 1) / 2 / pp_divide_up(p->n, p->rooms);
    while (atomic_exchange(&p->is_taken[room], true))
        room = (room + 1) % p->rooms;
    p->task(s, part, s->bare.room + room * p->room_keys * s->bare.size);
    p->is_taken[room] = false;
}

/* Over n places, on no more threads than there is room for. */
static void run_pass(const samplesort *s, pass_task *task, int64_t n, int64_t room_keys)
{
    const int64_t most = (s->bare.n + s->threads) / pp_max(room_keys, 1);
    pass p = {s, task, n, pp_min(pp_min(most, s->threads), PP_MAX_PARTS), .room_keys = room_keys};
    if (s->threads == 1)
        run_part(&p, (pp_part){.end = n});
    else
        s->call->parallel_for(s->call, n, most < s->threads ? pp_divide_up(n, most) : PP_SORT_GRAIN,
                              run_part, &p);
}

static void plan_buckets(samplesort *s, int64_t kept)
{
    s->kept = kept;
    choose_sizes(s);
    s->starts = (int64_t *)(s->lasts + s->ways);
    s->chunk_tables = (char *)s->lasts + bucket_table_bytes(s->ways);
    choose_buckets(s);
}

static void distribute(samplesort *s)
{
    run_pass(s, distribute_part, s->bare.n, s->chunk_keys);
    place_buckets(s);
}

void pp_samplesort(const pp_call *call, int threads, const pp_bare_keys *bare, void *tables)
{
    const int64_t extent = bare->wanted.places ? bare->n : bare->wanted.count;
    samplesort s = {call, pp_get_quicksort(bare->size), *bare, useful_threads(bare->n, threads),
                    .lasts = tables};
    plan_buckets(&s, extent);
    if (s.threads == 1 && !has_mostly_distinct_splitters(&s)) {
        pp_quicksort(&(pp_quicksorter){call, bare->encoding, NULL}, bare);
        return;
    }
    pp_note_method(call, "samplesort");
    distribute(&s);
    if (has_dropped_wanted_keys(&s)) {
        pp_note_method(call, "second sample");
        plan_buckets(&s, bare->n);
        distribute(&s);
    }
    run_pass(&s, finish_part, extent, room_for_buckets(&s));
    if (s.ties.zeros || s.ties.nans) {
        pp_note_method(call, "float ties");
        run_pass(&s, put_part_back, bare->n, s.chunk_keys);
    }
}
