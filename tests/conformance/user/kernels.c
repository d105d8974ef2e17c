/* What a kernel's parameters and body may be. interface/kernels.sh tries other compilers. */
#include <assert.h>
#include <stdlib.h>

#include "arrays.h"

TestSuite(kernels, .timeout = TEST_TIMEOUT);

static test_array arrays[2];

PARPRIM_KERNEL(nothing, (), )

Test(kernels, may_have_no_parameters_and_no_indices)
{
    assert_ok(nothing(NULL, 1000));
    assert_ok(nothing(NULL, 0));
}

/* clang-format off */
PARPRIM_KERNEL(weigh,
    (value(char, a), value(double, b), value(short, c), value(float, d), value(bool, e),
     value(int64_t, f), value(int, g), value(int, h), value(int, j), value(int, k), value(int, l),
     value(int, m), value(int, o), value(int, p), value(int, q), value(int, r), value(int, s),
     value(int, t), value(int, u), value(int, v), value(int, w), value(uint8_t, x), value(int, y),
     out(double, sum, n)),
    sum[i] = a + b + c + d + e +
             (double)(f + g + h + j + k + l + m + o + p + q + r + s + t + u + v + w + x * y);
)
/* clang-format on */

Test(kernels, may_have_24_parameters)
{
    double sum;
    assert_ok(weigh(NULL, 1, 1, 0.5, 2, 0.25f, true, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048,
                    4096, 8192, 16384, 32768, 65536, 131072, 200, -3, &sum));
    cr_expect_eq(sum, 262144 - 600 + 0.75);
}

#define LIMIT 50

/* clang-format off */
PARPRIM_SHARED(rules,
    typedef struct { char tag; double scale; int16_t shifts[3]; } rule;
    enum { ODD_FACTOR = 3 };
    static const int bonuses[] = {10, 20, 30};
    static inline int64_t next_of(int64_t x) { return x % 2 ? ODD_FACTOR * x + 1 : x / 2; }
)

PARPRIM_KERNEL(count_steps, (uses(rules), value(rule, by), inout(double, steps, 2 * n)),
    int count = 0;
    for (int64_t x = i + 1; x != 1; x = next_of(x))
        if (++count == LIMIT)
            return;
    steps[2 * i] = count * by.scale + by.shifts[i % 3] + bonuses[i % 3] + by.tag;
)
/* clang-format on */

Test(kernels, may_loop_return_and_share_with_the_host)
{
    /* A GPU gives a thread several indices only in a large grid. */
    const int64_t n = by_size(5000, 100000, 5 * MI) + 1;
    const rule by = {7, 0.5, {-1, 0, 1}};
    double *const steps = place(arrays, NULL, 2 * n, sizeof *steps);
    for (int64_t i = 0; i < n; i++) {
        int count = 0;
        for (int64_t x = i + 1; x != 1 && count < LIMIT; x = next_of(x))
            count++;
        if (count < LIMIT)
            ((double *)arrays->expected)[2 * i] = count * 0.5 + (double)(i % 3 * 11 + 16);
    }
    assert_ok(count_steps(NULL, n, by, steps));
    expect_array(arrays, "steps");
}

/* clang-format off */
PARPRIM_KERNEL(count_visits, (in(uint8_t, marks, 1), value(int, scale), inout(int64_t, visits, n)),
    visits[i] += scale * i + *marks;
)
/* clang-format on */

/* A CPU runs such a loop in short pieces, and prefetches between them. */
Test(kernels, visit_each_index_of_a_long_array_once)
{
    const int64_t n = by_size(MI / 2, 2 * MI, 20 * MI) + any_size(999);
    int64_t *const visits = place(arrays, NULL, n, sizeof *visits);
    assert_ok(parprim_sequence(NULL, visits, n, 0));
    for (int64_t i = 0; i < n; i++)
        ((int64_t *)arrays->expected)[i] = 4 * i + 7;
    assert_ok(count_visits(NULL, n, place(arrays + 1, &(uint8_t){7}, 1, 1), 3, visits));
    expect_array(arrays, "visits");
}

/* ---- C that standard C++ spells otherwise ---- */

/* In C, abs of a float is an int, and the GPU must agree. */
#pragma GCC diagnostic ignored "-Wabsolute-value"

/* clang-format off */
PARPRIM_SHARED(vectors,
    enum { IDIOMS = 11 };
    struct vector { char tag; float x, y; };
    static inline struct vector add(struct vector this, struct vector that)
    {
        return (struct vector){.x = this.x + that.x, .y = this.y + that.y};
    }
)

PARPRIM_KERNEL(use_idioms, (uses(vectors), uses(vectors), value(double, new), out(double, r, n)),
    assert(n == IDIOMS);
    const struct vector sum = add((struct vector){'(', 1, 2}, (struct vector){.y = (float)new});
    const double results[] = {
        sum.x, sum.y, offsetof(struct vector, y), sizeof "(new) {\"", abs((int)new - 9),
        __builtin_popcountll(UINT64_MAX), __builtin_clz(n), __builtin_ctzll((uint64_t)n << 40),
        __builtin_ctz(n + 1), fma(new, new, (double){1}), sizeof(__typeof__((abs)(new)))};
    if (i < n) {
        r[i] = results[i];
    }
)
/* clang-format on */

Test(kernels, may_use_the_idioms_of_c)
{
    double r[IDIOMS];
    assert_ok(use_idioms(NULL, IDIOMS, 3, r));
    cr_expect_arr_eq(r, ((double[]){1, 5, 8, 9, 6, 64, 28, 40, 2, 10, 4}), sizeof r);
}

/* maps.c has another function of this name. */
PARPRIM_SHARED(
    weights, static inline int64_t weight_of(int64_t k) { return k; })
PARPRIM_MAP(int64_t, weight, (uses(weights)), return weight_of(i);)

parprim_status sum_with_weights(const int64_t *x, int64_t n, int64_t *sum)
{
    return parprim_dot(NULL, PARPRIM_OF(weight, n), x, n, sum);
}

/* ---- Atomics ---- */

#define FIVE_ATOMICS(words, value)                                                                 \
    parprim_atomic_add((words) + 0, value);                                                        \
    parprim_atomic_min((words) + 1, value);                                                        \
    parprim_atomic_max((words) + 2, value);                                                        \
    parprim_atomic_and((words) + 3, (value) | 0x50);                                               \
    parprim_atomic_or((words) + 4, (value)&0x7f0);

/* clang-format off */
PARPRIM_KERNEL(tally,
    (inout(int32_t, i32, 5), inout(uint32_t, u32, 5), inout(int64_t, i64, 5),
     inout(uint64_t, u64, 5)),
    FIVE_ATOMICS(i32, (int32_t)(i - 1000))
    FIVE_ATOMICS(u32, (uint32_t)(i - 1000))
    FIVE_ATOMICS(i64, i - 1000)
    FIVE_ATOMICS(u64, (uint64_t)(i - 1000))
)
/* clang-format on */

Test(kernels, atomics_follow_the_type)
{
    enum { N = 100001 };
    const int64_t sum = (int64_t)N * (N - 1) / 2 - INT64_C(1000) * N;
    int32_t i32[] = {0, 9, 9, -1, 0};
    uint32_t u32[] = {0, 9, 9, UINT32_MAX, 0};
    int64_t i64[] = {0, 9, 9, -1, 0};
    uint64_t u64[] = {0, 9, 9, UINT64_MAX, 0};
    assert_ok(tally(NULL, N, i32, u32, i64, u64));
    cr_expect_arr_eq(i32, ((int32_t[]){(int32_t)sum, -1000, 99000, 0x50, 0x7f0}), sizeof i32);
    cr_expect_arr_eq(u32, ((uint32_t[]){(uint32_t)sum, 0, UINT32_MAX, 0x50, 0x7f0}), sizeof u32);
    cr_expect_arr_eq(i64, ((int64_t[]){sum, -1000, 99000, 0x50, 0x7f0}), sizeof i64);
    cr_expect_arr_eq(u64, ((uint64_t[]){sum, 0, UINT64_MAX, 0x50, 0x7f0}), sizeof u64);
}

/* ---- Arithmetic ---- */

enum { RESULTS = 20 };

/* clang-format off */
PARPRIM_SHARED(formulas,
    static inline void evaluate(double x, double y, double *r)
    {
        const float f = (float)x, g = (float)y;
        const double results[] = {
            x * y + x, f * g + f, x / y, f / g, fma(x, y, x), fmaf(f, g, f), sqrt(fabs(x)),
            sqrtf(fabsf(f)), sqrt(fabs(f)), /* NOLINT(*-promotion-in-math-fn): C does promote */
            floor(x), ceilf(f), round(x), rint(x), trunc(x),
            (double)(int64_t)(x * 1e6), f * FLT_MIN, x * DBL_MIN, copysign(INFINITY, x),
            (double)(!!isnan(x * NAN) + 2 * !!isinf(x / 0.0) + 4 * !!signbit(x)), fmod(x, y)};
        memcpy(r, results, sizeof results);
    }
)

PARPRIM_KERNEL(compute, (uses(formulas), value(int, width), in(double, x, n + 1),
    out(double, r, width * n)),
    evaluate(x[i], x[i + 1], r + width * i);
)
/* clang-format on */

Test(kernels, arithmetic_has_the_hosts_bits)
{
    enum { N = 5000 };
    static double x[N + 1];
    uint64_t random = test_seed() + 1;
    for (int i = 0; i <= N; i++)
        x[i] = i % 4 ? ldexp(random_fraction(&random) - 0.5, i % 20 - 10) : i * 0.25 - 600.5;
    double *const r = place(&arrays[0], NULL, (int64_t)N * RESULTS, sizeof *r);
    for (int64_t i = 0; i < N; i++)
        evaluate(x[i], x[i + 1], (double *)arrays[0].expected + RESULTS * i);
    assert_ok(compute(NULL, N, RESULTS, place(&arrays[1], x, N + 1, sizeof *x), r));
    expect_array(&arrays[0], "the results");
}
