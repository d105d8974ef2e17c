/* Operators on types of many sizes, each of which gives the backends another shape of tile. */
#include <stdlib.h>

#include "arrays.h"
#include "support/generate/generate.h"
#include "support/oracle/oracle.h"

TestSuite(operators, .timeout = TEST_TIMEOUT);

/* Every word of both operands bears on the result, and so does the order of combining. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define MIXER(name, Word, count)                                                                   \
    PARPRIM_SHARED(name##_block,                                                                   \
        typedef struct { Word words[count]; } name##_item;                                         \
        static inline name##_item name##_mixed(name##_item a, name##_item b)                       \
        {                                                                                          \
            for (int w = 0; w < count; w++)                                                        \
                a.words[w] = (Word)(a.words[w] * 157u + (b.words[count - 1 - w] ^ a.words[0] >> 3)); \
            return a;                                                                              \
        }                                                                                          \
    )                                                                                              \
    PARPRIM_OPERATOR(name##_item, name, (uses(name##_block)), return name##_mixed(a, b);)          \
    PARPRIM_MAP(name##_item, name##_copy, (uses(name##_block), in(name##_item, x, n)), return x[i];) \
    static const void *name##_as_map(void *binding, int64_t n, const void *items)                  \
    {                                                                                              \
        return name##_copy_parprim_bind_(binding, n, items);                                       \
    }                                                                                              \
    static void name##_into(void *left, const void *right)                                         \
    {                                                                                              \
        *(name##_item *)left = name##_mixed(*(name##_item *)left, *(const name##_item *)right);    \
    }                                                                                              \
    Test(operators, name)                                                                          \
    {                                                                                              \
        check_operator(name##_parprim_(), (user_operator){sizeof(name##_item), name##_into},       \
                       name##_as_map);                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

static parprim_status call(const parprim_definition *op, const test_case *c, const void *in,
                           const void *offsets, void *out, const void *value)
{
    const parprim_policy p = {.threads = c->threads};
    switch (c->call) {
    case CALL_reduce_with: return parprim_reduce_with_raw(&p, op, in, c->n, out, value);
    case CALL_inclusive_scan_with: return parprim_inclusive_scan_with_raw(&p, op, in, c->n, out);
    case CALL_exclusive_scan_with:
        return parprim_exclusive_scan_with_raw(&p, op, in, c->n, out, value);
    case CALL_segmented_reduce_with:
        return parprim_segmented_reduce_with_raw(&p, op, in, c->n, PARPRIM_I64, offsets,
                                                 c->n_segments, out, value, 0);
    default:
        return parprim_segmented_inclusive_scan_with_raw(&p, op, in, c->n, PARPRIM_I64, offsets,
                                                         c->n_segments, out, 0);
    }
}

/* PARPRIM_OF, with storage that outlasts the function. */
typedef const void *bind_map(void *binding, int64_t n, const void *items);

static void check_case(const parprim_definition *op, user_operator plain, bind_map *as_map,
                       test_case c)
{
    static test_array in, offsets, out;
    c = complete_case(c);
    int64_t *const starts = is_segmented(c.call) ? generate_offsets(&c) : NULL;
    char name[1000];
    describe_case(&c, name, sizeof name);
    c.offsets = starts;

    /* The item after the last is `init` or `if_empty`. */
    unsigned char *const items = malloc((c.n + 1) * plain.size);
    for (size_t i = 0; i < (c.n + 1) * plain.size; i++)
        items[i] = (unsigned char)scramble(c.seed + i);
    const void *const value = items + c.n * plain.size;
    const int64_t results = operand_length(&c, find_operand(c.call, OUTPUT));
    const bool in_place = c.in_place && results <= c.n;
    test_array *const written = in_place ? &in : &out;
    place(&in, items, c.n, plain.size);
    place(&offsets, starts, starts ? c.n_segments + 1 : 0, sizeof *starts);
    place(&out, NULL, results, plain.size);

    oracle_fold_with(plain, &c, items, value, written->expected);
    parprim_binding binding[2];
    assert_ok(call(op, &c, as_map ? as_map(binding, c.n, in.data) : in.data, offsets.data,
                   written->data, value));
    expect_array(written, name);
    free(items);
    free(starts);
}

static void check_operator(const parprim_definition *op, user_operator plain, bind_map *as_map)
{
    static const call_kind calls[] = {CALL_reduce_with, CALL_inclusive_scan_with,
                                      CALL_exclusive_scan_with, CALL_segmented_reduce_with,
                                      CALL_segmented_inclusive_scan_with};
    const int64_t most = by_size(200 * KI, 2 * MI, 8 * MI) / (int64_t)plain.size;
    vary_cases(plain.size);
    for (int k = 0; k < COUNT(calls); k++)
        for (int64_t i = 0; i < by_size(6, 16, 16); i++)
            check_case(op, plain, i % 2 ? as_map : NULL,
                       any_case(calls[k], 0, i > 1 ? any_size(most) - 1 : most - i));
}

MIXER(of_1_byte, uint8_t, 1)
MIXER(of_3_bytes, uint8_t, 3)
MIXER(of_4_bytes, uint32_t, 1)
MIXER(of_16_bytes, uint64_t, 2)
MIXER(of_24_bytes, uint32_t, 6)
MIXER(of_40_bytes, uint16_t, 20)
MIXER(of_64_bytes, uint64_t, 8)
MIXER(of_128_bytes, uint64_t, 16)

/* ---- Floats, from a map ---- */

/* clang-format off */
PARPRIM_SHARED(lines, typedef struct { double slope, offset; } line;)

PARPRIM_OPERATOR(line, compose, (uses(lines)),
    const line both = {a.slope * b.slope, a.offset * b.slope + b.offset};
    return both;
)

PARPRIM_MAP(line, step, (uses(lines), value(double, decay)),
    const line own = {1 - decay / (double)(i % 7 + 1), sqrt((double)i)};
    return own;
)
/* clang-format on */

static void compose_into(void *left, const void *right)
{
    const line a = *(line *)left, b = *(const line *)right;
    *(line *)left = (line){a.slope * b.slope, a.offset * b.slope + b.offset};
}

Test(operators, a_linear_recurrence_has_the_same_bits_everywhere)
{
    enum { N = 70001 };
    static line steps[N];
    static test_array out;
    for (int i = 0; i < N; i++)
        steps[i] = (line){1 - 0.001 / (i % 7 + 1), sqrt(i)};
    line *const scanned = place(&out, NULL, N, sizeof(line)), total;
    oracle_fold_with((user_operator){sizeof(line), compose_into},
                     &(test_case){CALL_inclusive_scan_with, .n = N}, steps, NULL, out.expected);
    assert_ok(parprim_inclusive_scan_with(NULL, compose, PARPRIM_OF(step, N, 0.001), N, scanned));
    expect_array(&out, "the scan");
    assert_ok(parprim_reduce_with(NULL, compose, PARPRIM_OF(step, N, 0.001), N, &total, NULL));
    cr_expect_arr_eq(&total, (line *)out.expected + N - 1, sizeof total);
}
