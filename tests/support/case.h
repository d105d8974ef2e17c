/* A test case: one call, described in full by a few numbers. A test takes a random case and pins
 * the fields that it is about, so that all the others vary too. */
#ifndef TESTS_CASE_H
#define TESTS_CASE_H

#include "element.h"
#include "random.h"

typedef enum call_kind {
    REDUCE,
    INCLUSIVE_SCAN,
    EXCLUSIVE_SCAN,
    COUNTS_TO_OFFSETS,
    SORT,
    SORT_BY_KEY,
    ARGSORT,
    SEGMENTED_SORT,
    SEGMENTED_SORT_BY_KEY,
    SEGMENTED_REDUCE,
    SEGMENTED_INCLUSIVE_SCAN,
    SEGMENTED_EXCLUSIVE_SCAN,
    CALLS
} call_kind;

#define EACH_CALL(call) for (call_kind call = 0; (call) < CALLS; (call)++)

typedef enum distribution {
    UNIFORM, /* random bits */
    NORMAL,
    SORTED,
    REVERSED,
    NEARLY_SORTED,
    ALL_EQUAL,
    FEW_DISTINCT,
    ZIPF,
    ONE_OUTLIER,
    CLUSTERS,        /* a few values of the top bits, with random low bits */
    NESTED_CLUSTERS, /* keys that part from a common one at every bit */
    SPECIALS,        /* NaNs, infinities and zeros of both signs */
    EXTREMES,
    TINY, /* zeros and subnormals */
    KEY_DISTRIBUTIONS,
    TELLING = KEY_DISTRIBUTIONS, /* suited to the operator, so that every item and its turn count */
    SMALL_COUNTS,
} distribution;

typedef enum segment_shape {
    EQUAL_LENGTHS,       /* all of `length` */
    RANDOM_LENGTHS,      /* from 0 to `length` */
    POWER_LAW,           /* most are short, and none is above `length` */
    MOSTLY_EMPTY,        /* one in 30 has up to `length` items */
    GIANTS_AMONG_DWARFS, /* about `length`, with runs of very short ones between */
    NEAR_MULTIPLES,      /* each ends on a multiple of `length`, or next to one */
    SHAPES_BY_LENGTH,
    SIZE_CLASSES = SHAPES_BY_LENGTH, /* each of sort_classes in turn, and its neighbours */
    FIXED_COUNT,                     /* exactly `length` segments, of very uneven lengths */
} segment_shape;

/* The lengths at which a sort may change its method. */
static const int64_t sort_classes[] = {
    2,   4,    8,    16,   24,   32,   48,   64,   96,   128,  192,  256,  288,  384,  512, 640,
    768, 1024, 1152, 1280, 1536, 2048, 2304, 2560, 3072, 4096, 4608, 5120, 6144, 8192, 9216};

/* Items that SIZE_CLASSES needs to reach every class. */
enum { ALL_SIZE_CLASSES = 173000 };

/* A zero in any field but `call` and `type` is a usable default. */
typedef struct test_case {
    call_kind call;
    parprim_op op;
    parprim_type type;       /* of the input or the keys */
    parprim_type out_type;   /* of a reduce or scan; 0: `type` */
    parprim_type index_type; /* of offsets or indices; 0: I64 */
    size_t value_size;       /* 0: 4 */
    int64_t n;
    uint32_t flags;
    bool in_place; /* where the types allow it */
    bool with_init;
    int threads;

    uint64_t seed;
    distribution data;
    const void *pattern; /* instead of `data`: these items, repeated */
    int64_t pattern_length;

    segment_shape shape;
    int64_t length;
    bool margins;           /* the segments leave out both ends of the array */
    const int64_t *offsets; /* instead of `shape`: these, counted from 0, be they good or bad */
    int64_t n_segments;

    parprim_memory memory;        /* 0: what the backend under test reaches best */
    parprim_memory output_memory; /* 0: `memory` */
    parprim_memory offset_memory; /* 0: `memory` */
    bool misaligned; /* arrays are aligned only to their element, and values not at all */
} test_case;

static inline bool is_sort(call_kind call)
{
    return call >= SORT && call <= SEGMENTED_SORT_BY_KEY;
}

static inline bool is_fold(call_kind call)
{
    return !is_sort(call) && call != COUNTS_TO_OFFSETS;
}

static inline bool is_segmented(call_kind call)
{
    return call >= SEGMENTED_SORT;
}

static inline bool has_values(call_kind call)
{
    return call == SORT_BY_KEY || call == SEGMENTED_SORT_BY_KEY;
}

/* Whether the API has this reduce or scan. */
bool is_valid_fold(parprim_op op, parprim_type type, parprim_type out_type);

/* The next of this thread's random cases, which PARPRIM_TEST_SEED varies. Type 0 is any type. */
test_case any_case(call_kind call, parprim_type type, int64_t n);

/* Starts this thread on another sequence of cases. */
void vary_cases(uint64_t variation);

/* From 1 to `limit`, with each order of magnitude as likely as the next. */
int64_t any_size(int64_t limit);

/* Fills in the defaults, and clears what the call does not take. */
test_case complete_case(test_case c);

void describe_case(const test_case *c, char *text, size_t size);

#endif
