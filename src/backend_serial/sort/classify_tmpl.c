/* Finds the bucket of each key, which is all that a distribution needs to know about a type of key.
 * A tree of splitters is searched without branches and for several keys at once, as in super scalar
 * sample sort (Sanders and Winkel, 2004). */
#include "backend_serial/sort/descents.h"
#include "backend_serial/sort/sort.h"

/* Equal keys are read sooner without their ranks. */
static bool are_equal(const key *keys, int64_t n)
{
    enum { BLOCK = 2048 / sizeof(key) };
    key differences = keys[0] ^ keys[n - 1];
    int64_t at = 0;
    for (; !differences && at + BLOCK <= n; at += BLOCK) {
        pp_prefetch_ahead(keys + at, 1);
        PP_UNROLL_4
        for (int i = 0; i < BLOCK; i++)
            differences |= keys[at + i] ^ keys[0];
    }
    if (differences)
        return false;
    for (; at < n; at++)
        differences |= keys[at] ^ keys[0];
    return !differences;
}

static bool in_order(uint64_t flip, const void *keys, int64_t n)
{
    return (n > STEP && are_equal(keys, n)) || keys_in_order((lane)flip, keys, n);
}

static void classify_by_digit(lane flip, const pp_classifier *shared, const key *keys, int n,
                              uint32_t *buckets)
{
    const pp_classifier c = *shared; /* a copy that no store can alias */
    const vec low = splat((lane)c.bounds.low), high = splat((lane)c.bounds.high);
    for (int i = 0; i < n; i += LANES) {
        const vec ranks = lesser(greater(ranks_of(load_keys(keys + i, n - i, 0), flip), low), high);
        store_words(buckets + i, to_words((ranks - low) >> c.down) * c.scale >> c.scale_bits);
        pp_prefetch_ahead(keys + i, 1);
    }
}

/* With this many searches under way, none waits for its load. */
enum { SEARCHES = 8 };

PP_INLINE size_t descend(const uint64_t *tree, size_t node, const uint64_t *rank)
{
#if defined(__x86_64__)
    /* GCC would take twice as many instructions, or make slow vectors of them. */
    __asm__("cmp %2, %1\n\tadc %0, %0" : "+r"(node) : "r"(tree[node]), "m"(*rank) : "cc");
    return node;
#else
    return 2 * node + (tree[node] < *rank);
#endif
}

/* The first levels of the tree, each of which two vectors can hold. */
enum { VECTOR_LEVELS = PP_VECTOR_BYTES == 64 ? LANES_LOG2 + 2 : 0 };

/* Writes each key's rank, and its node after those levels. Returns how many levels are left. */
PP_INLINE int start_searches(lane flip, const pp_classifier *c, const key *keys, int n,
                             uint64_t *ranks, uint32_t *nodes)
{
    typedef uint64_t wide_vec __attribute__((vector_size(LANES * sizeof(uint64_t))));
    const int levels = pp_floor_log2(c->ways), done = (int)pp_min(levels, VECTOR_LEVELS);
    lane top[4 * LANES] = {0};
    for (int i = 1; i < 1 << done; i++)
        top[i] = (lane)c->tree[i];
    for (int at = 0; at < n || at % SEARCHES; at += LANES) {
        const vec own = at < n ? ranks_of(load_keys(keys + at, n - at, 0), flip) : splat(0);
        vec node = splat(1);
        PP_UNROLL
        for (int level = 0; level < VECTOR_LEVELS; level++) {
            const lane *pair = level + 1 < VECTOR_LEVELS ? top : top + 2 * LANES;
            if (level < done)
                node +=
                    node - (vec)(shuffle(load(pair), load(pair + LANES), node % (2 * LANES)) < own);
        }
        const wide_vec wide = __builtin_convertvector(own, wide_vec);
        memcpy(ranks + at, &wide, sizeof wide);
        store_words(nodes + at, to_words(node));
        pp_prefetch_ahead(keys + at, 1);
    }
    return levels - done;
}

static void classify_by_tree(lane flip, const pp_classifier *c, const key *keys, int n,
                             uint32_t *buckets)
{
    _Alignas(vec) uint64_t ranks[PP_CLASSIFIED_KEYS];
    const uint64_t *tree = c->tree;
    const size_t ways = c->ways;
    const int levels = start_searches(flip, c, keys, n, ranks, buckets);
    for (int at = 0; at < n; at += SEARCHES) {
        size_t nodes[SEARCHES];
        PP_UNROLL
        for (int i = 0; i < SEARCHES; i++)
            nodes[i] = buckets[at + i];
        for (int level = 0; level < levels; level++) {
            PP_UNROLL
            for (int i = 0; i < SEARCHES; i++)
                nodes[i] = descend(tree, nodes[i], &ranks[at + i]);
        }
        PP_UNROLL
        for (int i = 0; i < SEARCHES; i++)
            buckets[at + i] = (uint32_t)(nodes[i] - ways);
    }
}

static void classify(uint64_t flip, const pp_classifier *c, const void *keys, int n,
                     uint32_t *buckets)
{
    if (c->tree)
        classify_by_tree((lane)flip, c, keys, n, buckets);
    else
        classify_by_digit((lane)flip, c, keys, n, buckets);
}

const pp_classify_kernels PP_PER_ELEMENT(pp_classify_kernels) = {
    .in_order = in_order,
    .classify = classify,
};
