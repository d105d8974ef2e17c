/* The coding of a numeric column whose range is much wider than its values need.
 *
 * It is a patched frame of reference (PFOR: Zukowski, Heman, Nes and Boncz, "Super-scalar RAM-CPU
 * cache compression", 2006), made to preserve order. A sample sets two fences. Ranks between them
 * are coded by their distance from the least such rank. The others are exceptions: the pass that
 * finds the range gathers all of them in a dictionary, and each gets one code, just below or above
 * the range. For a column of few distinct values the fences close on one value, which leaves a
 * plain order-preserving dictionary. That pass then notes each row's bucket, so that the column is
 * read and searched only once.
 *
 * The dictionary is a hash table with open addressing. It overflows when it has too many ranks or a
 * search takes too many probes, so no input can make a search slow. An empty bucket holds the low
 * fence. That rank is an entry too, and its home bucket is kept for it.
 */
#ifndef PP_COLUMN_DICTIONARY_H
#define PP_COLUMN_DICTIONARY_H

#include "core/column_kernels.h"
#include "core/columns/sample.h"
#include "core/key_order.h"

enum {
    PP_MAX_DICTIONARY_BITS = 13,
    PP_MAX_PROBES = 32,
    /* This bit of a position says that the bucket is also the home of a rank that lies elsewhere.
     */
    PP_COLLIDED = 1 << 15,
};

/* A dictionary is at most a quarter full, so that few ranks collide. */
PP_PORTABLE int pp_dictionary_capacity(const pp_dictionary *dictionary)
{
    return 1 << dictionary->bits >> 2;
}

/* ---- Hashing ---- */

/* Fibonacci hashing, in the width of the ranks. It is a macro so that it serves a CPU's vectors as
 * well as single integers. */
#define PP_HOME_BUCKET(width, rank, bits) PP_HOME_BUCKET_(width, rank, bits)
#define PP_HOME_BUCKET_(width, rank, bits) ((rank)*PP_GOLDEN_RATIO_##width >> ((width) - (bits)))
#define PP_GOLDEN_RATIO_32 0x9e3779b1U
#define PP_GOLDEN_RATIO_64 0x9e3779b97f4a7c15U

/* `size` is that of the column's type. */
PP_PORTABLE int pp_home_bucket(uint64_t rank, size_t size, int bits)
{
    return size == 8 ? (int)PP_HOME_BUCKET(64, rank, bits)
                     : (int)PP_HOME_BUCKET(32, (uint32_t)rank, bits);
}

/* Threads insert ranks concurrently, and read the results only after they have been joined. */
#ifdef __CUDA_ARCH__
#define PP_LOAD_RELAXED(T, address) (*(const volatile T *)(address))
#define PP_INCREMENT(address) atomicAdd(address, 1)
#define PP_COMPARE_AND_SWAP(address, expected, value)                                              \
    atomicCAS((unsigned long long *)(address), expected, value)
#else
#define PP_LOAD_RELAXED(T, address) __atomic_load_n(address, __ATOMIC_RELAXED)
#define PP_INCREMENT(address) __atomic_fetch_add(address, 1, __ATOMIC_RELAXED)
#define PP_COMPARE_AND_SWAP(address, expected, value)                                              \
    __sync_val_compare_and_swap(address, expected, value)
#endif

typedef enum pp_insertion { PP_PRESENT, PP_INSERTED, PP_OVERFLOWED } pp_insertion;

/* Quadratic probing: the bucket that follows this one, after so many probes. */
PP_PORTABLE int pp_next_bucket(int bucket, int probes, int bits)
{
    return (bucket + probes) & ((1 << bits) - 1);
}

/* Finds or inserts a rank among 2^bits buckets, by probing from *bucket, and leaves its place
 * there. An empty bucket holds `vacant`, which must differ from the rank. The `reserved` bucket is
 * passed over. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the atomic writes to `buckets` */
PP_PORTABLE pp_insertion pp_insert_rank(uint64_t *buckets, int bits, uint64_t vacant, int reserved,
                                        uint64_t rank, int *bucket)
{
    for (int probe = 1; probe <= PP_MAX_PROBES; probe++) {
        if (*bucket != reserved) {
            uint64_t found = PP_LOAD_RELAXED(uint64_t, &buckets[*bucket]);
            if (found == vacant)
                found = PP_COMPARE_AND_SWAP(&buckets[*bucket], vacant, rank);
            if (found == rank || found == vacant)
                return found == rank ? PP_PRESENT : PP_INSERTED;
        }
        *bucket = pp_next_bucket(*bucket, probe, bits);
    }
    return PP_OVERFLOWED;
}

PP_PORTABLE int pp_home_in(const pp_column *column, uint64_t rank)
{
    return pp_home_bucket(rank, pp_type_size(column->type), column->dictionary.bits);
}

/* Every bucket must then be set to the low fence. */
PP_PORTABLE void pp_set_fences(const pp_column *column, pp_fences fences)
{
    const pp_dictionary_header header = {fences, 0, 0, 0};
    *column->dictionary.header = header;
    column->dictionary.entries[0] = (uint16_t)pp_home_in(column, fences.low);
}

/* Returns the bucket of a rank that lies outside the fences, or -1 if there is no room for it. Only
 * a new rank reads the header's counts, since all threads would queue for their cache line. */
PP_PORTABLE int pp_add_exception(const pp_column *column, uint64_t rank)
{
    const pp_dictionary *const dictionary = &column->dictionary;
    pp_dictionary_header *const header = dictionary->header;
    const uint64_t fence = header->fences.low;
    int bucket = pp_home_in(column, rank);
    const pp_insertion outcome = pp_insert_rank(dictionary->ranks, dictionary->bits, fence,
                                                pp_home_in(column, fence), rank, &bucket);
    if (outcome == PP_PRESENT)
        return bucket;
    const unsigned capacity = (unsigned)pp_dictionary_capacity(dictionary);
    const unsigned earlier = outcome == PP_INSERTED ? PP_INCREMENT(&header->count) : capacity;
    if (earlier >= capacity) {
        PP_INCREMENT(&header->overflows);
        return -1;
    }
    dictionary->entries[1 + earlier] = (uint16_t)bucket;
    if (rank < fence)
        PP_INCREMENT(&header->below);
    return bucket;
}

/* How many entries are less than this exception, which must be in the dictionary. `size` is that of
 * the column's type. */
PP_PORTABLE unsigned pp_position_of(const pp_dictionary *dictionary, size_t size, uint64_t rank)
{
    int bucket = pp_home_bucket(rank, size, dictionary->bits);
    /* After a collision the first probe is as likely to fail as not, so it takes no branch. */
    bucket = pp_next_bucket(bucket, dictionary->ranks[bucket] != rank, dictionary->bits);
    for (int probe = 2; dictionary->ranks[bucket] != rank; probe++)
        bucket = pp_next_bucket(bucket, probe, dictionary->bits);
    return dictionary->positions[bucket] % PP_COLLIDED;
}

/* The rank that stands for an exception, so that a column's ranks have no gaps outside its range.
 */
PP_PORTABLE uint64_t pp_compact_rank(const pp_field *field, size_t size, uint64_t rank)
{
    const pp_column_range *const range = &field->range;
    return (rank < range->low ? range->low : range->high) - range->exceptions_below +
           pp_position_of(&field->column.dictionary, size, rank);
}

/* ---- Fences ---- */

enum { PP_QUARTILE_RANKS = 16 };

typedef struct pp_sample_summary {
    /* How many ranks the sample has, and how many of those it has once and twice. */
    int distinct, singles, doubles;
    int in_tails;                      /* how many of the distinct ranks are pp_is_in_tail */
    uint64_t ranks[PP_QUARTILE_RANKS]; /* as many of the distinct ones as fit */
} pp_sample_summary;

PP_PORTABLE int pp_count_lesser(const uint64_t *ranks, int count, int i)
{
    int lesser = 0;
    for (int j = 0; j < count; j++)
        lesser += ranks[j] < ranks[i];
    return lesser;
}

/* A dictionary that has overflowed holds a sample of the very ranks that the first sample missed,
 * such as a long tail, or the few rows that differ from the rest. */
PP_PORTABLE void pp_sample_exceptions(const pp_dictionary *dictionary, pp_sample_summary *sample)
{
    const int inserted = (int)dictionary->header->count;
    const int capacity = pp_dictionary_capacity(dictionary);
    const int entries = inserted < capacity ? inserted : capacity;
    const int count = sample->distinct = entries < PP_QUARTILE_RANKS ? entries : PP_QUARTILE_RANKS;
    for (int i = 0; i < count; i++)
        sample->ranks[i] = dictionary->ranks[dictionary->entries[1 + i * entries / count]];
}

/* Tukey's fences, which lie 2^margin_bits interquartile ranges beyond the quartiles. */
PP_PORTABLE pp_fences pp_tukey_fences(parprim_type type, pp_fences quartiles, int margin_bits)
{
    const uint64_t spread = quartiles.high - quartiles.low, greatest = pp_greatest_rank(type);
    const uint64_t margin = spread > greatest >> margin_bits ? greatest : spread << margin_bits;
    const pp_fences fences = {quartiles.low > margin ? quartiles.low - margin : 0,
                              greatest - quartiles.high > margin ? quartiles.high + margin
                                                                 : greatest};
    return fences;
}

/* Fences lie this many doublings of the interquartile range beyond the quartiles. */
enum { PP_NEAR_MARGIN = 2, PP_MIDDLE_MARGIN = 4, PP_FAR_MARGIN = 8 };

PP_PORTABLE bool pp_is_in_tail(pp_fences quartiles, uint64_t rank)
{
    const uint64_t spread = quartiles.high - quartiles.low;
    const uint64_t distance = rank < quartiles.low    ? quartiles.low - rank
                              : rank > quartiles.high ? rank - quartiles.high
                                                      : 0;
    return distance >> PP_NEAR_MARGIN > spread && distance >> PP_FAR_MARGIN < spread;
}

/* Whether the column seems to have few enough values for a dictionary, with wide gaps between them.
 * The number of values is Chao's estimate, which is rough while many were seen only once. */
PP_PORTABLE bool pp_is_sparse(const pp_sample_summary *sample, uint64_t spread, int capacity)
{
    const int singles = sample->singles, doubles = sample->doubles;
    if (!doubles && singles > 12)
        return false;
    const int values = sample->distinct + singles * singles / (2 * doubles + 1);
    const int doubt = 3 * singles > sample->distinct ? 4 : 1;
    return values <= 2 * capacity && spread > (uint64_t)values * doubt;
}

/* The quartiles are those of the summary's ranks, or 0 if it has none. Those ranks are distinct, so
 * a sentinel cannot move the fences however many rows it has. */
PP_PORTABLE pp_fences pp_choose_fences(const pp_column *column, pp_fence_source source,
                                       const pp_sample_summary *sample, pp_fences quartiles)
{
    if (source == PP_FENCES_FROM_EXCEPTIONS)
        return pp_tukey_fences(column->type, quartiles, PP_FAR_MARGIN);
    const uint64_t spread = quartiles.high - quartiles.low;
    const int capacity = pp_dictionary_capacity(&column->dictionary);
    if (pp_is_sparse(sample, spread, capacity))
        quartiles.high = quartiles.low;
    /* The tails of a wide column could fill the dictionary, and a few more bits cost it little. */
    const int margin = spread < (uint64_t)capacity / 8 ? PP_NEAR_MARGIN : PP_MIDDLE_MARGIN;
    return pp_tukey_fences(column->type, quartiles, sample->in_tails > 1 ? PP_FAR_MARGIN : margin);
}

#endif
