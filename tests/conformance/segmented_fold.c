/* Segmented reduce and scans, and the odd lists of segments that all segmented calls must take. */
#include <sys/mman.h>
#include <unistd.h>

#include "support/check.h"

TestSuite(segmented_fold, .timeout = TEST_TIMEOUT);

/* Float sums show a wrong order, so most cases are those. */
static test_case next_case(int64_t n, segment_shape shape, int64_t length)
{
    static int turn;
    static const parprim_type types[] = {PARPRIM_F32, PARPRIM_F64, PARPRIM_F32, 0, 0};
    const parprim_type type = types[turn % COUNT(types)];
    test_case c = any_case((call_kind)(SEGMENTED_REDUCE + turn++ % 3), type, n);
    if (type) {
        c.op = PARPRIM_SUM;
        c.data = TELLING;
    }
    c.shape = shape;
    c.length = length;
    return c;
}

Test(segmented_fold, segments_that_end_at_the_edges_of_units)
{
    /* Runs, groups, tiles and spans, of F64 and of F32. */
    static const int64_t units[] = {16, 32, 512, 1024, 4096, 8192, 131072, 262144};
    for (int u = 0; u < by_size(7, COUNT(units), COUNT(units)); u++) {
        const bool span = units[u] > 8192;
        const int64_t n = units[u] * (span ? by_size(2, 3, 8) : by_size(4, 12, 40)) + 5000;
        for (int64_t i = 0; i < by_size(2, span ? 5 : 15, 15); i++)
            check(next_case(n, i % 4 == 3 ? EQUAL_LENGTHS : NEAR_MULTIPLES, units[u]));
    }
}

Test(segmented_fold, every_shape)
{
    static const int64_t lengths[] = {7, 20000, 1, 2, 40, 300, 5000};
    for (segment_shape shape = 0; shape < SHAPES_BY_LENGTH; shape++)
        for (int i = 0; i < by_size(2, 3 * COUNT(lengths), 6 * COUNT(lengths)); i++) {
            const int64_t length = lengths[i % COUNT(lengths)];
            check(next_case(2 * length + by_size(9000, 20000, 280000), shape, length));
        }
}

Test(segmented_fold, segments_of_many_spans)
{
    const int64_t n = by_size(300000, 1200000, 9000000);
    for (int64_t i = 0; i < by_size(2, 3, 6); i++)
        check(next_case(n, GIANTS_AMONG_DWARFS, i < 3 ? n - n / 50 : n / 5));
}

Test(segmented_fold, millions_of_empty_segments)
{
    EACH_SEGMENTED_CALL (call) {
        test_case c = any_case(call, 0, call % 2 ? 1000 : 40000);
        c.shape = FIXED_COUNT;
        c.length = by_size(30000, 2000000, 3000000);
        check(c);
    }
}

Test(segmented_fold, items_outside_the_segments_stay)
{
    const int64_t unit = by_size(1000, 10000, 50000);
    const struct {
        int64_t count, offsets[5];
    } lists[] = {
        {2, {18 * unit, 19 * unit, 20 * unit}},
        {4, {7, 7, 9, 9, 9}},
        {3, {20 * unit, 20 * unit, 20 * unit, 20 * unit}},
        {1, {0, 0}},
        {0, {5}},
    };
    EACH_SEGMENTED_CALL (call) {
        for (int i = 0; i < COUNT(lists); i++) {
            test_case c = any_case(call, 0, 20 * unit);
            c.offsets = lists[i].offsets;
            c.n_segments = lists[i].count;
            check(c);
        }
    }
}

/* Protects the whole pages within some items of each array that has n of them. */
static void protect(const trial *t, int64_t begin, int64_t end, int access)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (array_role role = 0; role < ROLES; role++) {
        const test_array *a = &t->arrays[role];
        if (!t->uses[role] || a->layout.count != t->c.n)
            continue;
        char *from = (char *)a->data + (size_t)begin * a->layout.item_size;
        char *to = (char *)a->data + (size_t)end * a->layout.item_size;
        from += -(uintptr_t)from % page;
        to -= (uintptr_t)to % page;
        cr_assert_eq(mprotect(from, (size_t)(to - from), access), 0);
    }
}

Test(segmented_fold, items_outside_the_segments_are_not_read)
{
    enum { MARGIN = 140000 }; /* two pages of any size */
    static trial t;
    const int64_t page = sysconf(_SC_PAGESIZE);
    for (int i = 0; i < by_size(5, 20, 20); i++) {
        test_case c = any_case((call_kind)(SEGMENTED_SORT + i % 5), 0, 3 * MARGIN);
        int64_t offsets[4] = {0};
        c.offsets = offsets;
        c.n_segments = 3;
        c.memory = PARPRIM_MEM_HOST;
        c.seed &= ~UINT64_C(1); /* so the arrays stay where they are */
        trial_generate(&t, c);

        /* The input's closed pages begin right at the segments' ends. */
        const int64_t page_items = page / (int64_t)size_of(c.type);
        const int64_t skew = (int64_t)((uintptr_t)t.arrays[INPUT].data % page / size_of(c.type));
        offsets[0] = (MARGIN / page_items + 1) * page_items - skew;
        offsets[3] = offsets[0] + (i % 2 ? 1 : 65536 / page_items) * page_items;
        offsets[1] = offsets[0] + 3;
        offsets[2] = offsets[3] - 1 - i;
        assert_step(&t, trial_prepare(&t, c));

        protect(&t, 0, offsets[0], PROT_NONE);
        protect(&t, offsets[3], c.n, PROT_NONE);
        const parprim_status status = trial_call(&t, NULL);
        protect(&t, 0, c.n, PROT_READ | PROT_WRITE);
        assert_step(&t, trial_verify(&t, status));
    }
}
