/* A program with definitions of its own, in the C that is also C++. kernels.sh builds it with each
 * compiler and set of flags. It exits with 0 if no result has been fused, reordered or flushed. */
#include <assert.h>
#include <parprim_kernel.h>
#include <stdio.h>
#ifdef __cplusplus
#include <algorithm>
#endif

/* clang-format off */
PARPRIM_SHARED(pairs,
    typedef struct { float low, high; } range;
    static inline float least(float a, float b) { return b < a ? b : a; }
    static inline double square_plus(double x, double y) { return x * x + y; }
)

PARPRIM_KERNEL(axpy, (value(double, a), in(double, x, n), inout(double, y, n), inout(int, calls, 1)),
    y[i] += a * x[i];
    if (i == 0)
        parprim_atomic_add(calls, 1);
)

PARPRIM_KERNEL(add_square, (in(double, x, n), inout(double, y, n)), y[i] += x[i] * x[i];)

PARPRIM_MAP(double, absorbed, (value(double, big), in(double, x, n)), return (x[i] + big) - big;)
PARPRIM_MAP(double, squared, (uses(pairs), in(double, x, n), in(double, y, n)),
    return square_plus(x[i], y[i]);
)
PARPRIM_MAP(double, halved, (value(double, x)), return isnan(x * NAN) ? x / 2 : 0;)

PARPRIM_MAP(range, point, (uses(pairs), in(double, x, n)),
    const range own = {(float)x[i], (float)i};
    return own;
)

PARPRIM_OPERATOR(range, enclose, (uses(pairs)),
    a.low = least(a.low, b.low);
    a.high = -least(-a.high, -b.high);
    return a;
)

/* Vectorisers know a product of complex numbers. */
PARPRIM_SHARED(complexes,
    typedef struct { double re, im; } number;
    static inline number times(number a, number b)
    {
        const number product = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
        return product;
    }
)

PARPRIM_KERNEL(multiply, (uses(complexes), in(number, w, n), in(number, z, n), out(number, wz, n)),
    wz[i] = times(w[i], z[i]);
)

/* Each of these stores such a product side by side in another way. */
PARPRIM_KERNEL(interleave, (in(double, w, 2 * n), in(double, z, 2 * n), out(double, wz, 2 * n)),
    wz[2 * i] = w[2 * i] * z[2 * i] - w[2 * i + 1] * z[2 * i + 1];
    wz[2 * i + 1] = w[2 * i] * z[2 * i + 1] + w[2 * i + 1] * z[2 * i];
)

PARPRIM_KERNEL(interleave_half, (in(double, w, n), in(double, z, n), inout(double, wz, n)),
    if (i < n / 2) {
        wz[2 * i] = w[2 * i] * z[2 * i] - w[2 * i + 1] * z[2 * i + 1];
        wz[2 * i + 1] = w[2 * i] * z[2 * i + 1] + w[2 * i + 1] * z[2 * i];
    }
)

PARPRIM_MAP(double, among_products, (uses(complexes), in(number, w, 64), in(number, z, 64)),
    number products[64];
    for (int k = 0; k < 64; k++)
        products[k] = times(w[k], z[k]);
    return products[i % 64].re;
)

/* These two multiply on planes. The second type has both parts in one word. */
PARPRIM_MAP(number, factor, (uses(complexes), value(double, a)),
    const number own = {i < 2 ? a : 1, i < 2 ? a : 0};
    return own;
)
PARPRIM_OPERATOR(number, product, (uses(complexes)), return times(a, b);)

PARPRIM_SHARED(packed, typedef struct { float re, im; } __attribute__((aligned(8))) small;)
PARPRIM_MAP(small, small_factor, (uses(packed), value(float, a)),
    const small own = {i < 2 ? a : 1, i < 2 ? a : 0};
    return own;
)
PARPRIM_OPERATOR(small, small_product, (uses(packed)),
    const small both = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    return both;
)

PARPRIM_MAP(double, remainder_of, (in(double, x, n), in(double, y, n)), return fma(x[i], x[i], y[i]);)

PARPRIM_SHARED(grids, typedef struct { int width, height; } grid;)

PARPRIM_MAP(bool, is_listed,
    (uses(grids), value(const grid, g), value(bool, has_list),
     in(const double, list, has_list ? g.width * g.height : 0)),
    assert(offsetof(grid, height) == sizeof(int));
    return has_list && list != NULL && list[i] > 0;
)

#ifdef __cplusplus
PARPRIM_MAP(double, root, (value(std::size_t, k)), return std::sqrt(std::min(std::abs(-4.0), double(k)));)
#else
PARPRIM_MAP(double, root, (value(size_t, class)), return sqrt((double)class);)
#endif
/* clang-format on */

static int failures;

static void expect(const char *name, parprim_status status, const double *got, uint64_t bits)
{
    if (status == PARPRIM_OK && memcmp(got, &bits, sizeof bits) == 0)
        return;
    fprintf(stderr, "%s gave %a: %s\n", name, *got, status ? parprim_last_error() : "wrong bits");
    failures++;
}

int main(void)
{
    enum { N = 100, MANY = 10000 };
    /* The product needs 61 bits, so only a fused addition would leave a remainder. */
    const double tiny = 1.0 / (1 << 30), a = 1 + tiny;
    double x[N], y[N], result = 0;
    int calls = 0;
    for (int i = 0; i < N; i++)
        x[i] = a, y[i] = -(1 + 2 * tiny);
#ifndef __FAST_MATH__
    expect("squared", parprim_reduce(NULL, PARPRIM_SUM, PARPRIM_OF(squared, N, x, y), N, &result),
           &result, 0);
#endif
    expect("remainder_of",
           parprim_reduce(NULL, PARPRIM_MIN, PARPRIM_OF(remainder_of, N, x, y), N, &result),
           &result, (UINT64_C(1023) - 60) << 52);
    expect("axpy", axpy(NULL, N, a, x, y, &calls), y + N / 2, 0);
    for (int i = 0; i < N; i++)
        y[i] = -(1 + 2 * tiny);
    expect("add_square", add_square(NULL, N, x, y), y + N / 2, 0);
    expect("absorbed",
           parprim_reduce(NULL, PARPRIM_SUM, PARPRIM_OF(absorbed, N, 1e30, x), N, &result), &result,
           0);
    expect("halved", parprim_reduce(NULL, PARPRIM_SUM, PARPRIM_OF(halved, 1, DBL_MIN), 1, &result),
           &result, UINT64_C(1) << 51);

#ifndef __FAST_MATH__
    number z[N], wz[N];
    for (int i = 0; i < N; i++)
        z[i].re = z[i].im = a;
    expect("multiply", multiply(NULL, N, z, z, wz), &wz[N / 2].re, 0);
    expect("among_products",
           parprim_reduce(NULL, PARPRIM_SUM, PARPRIM_OF(among_products, N, z, z), N, &result),
           &result, 0);
    expect("product", parprim_reduce_with(NULL, product, PARPRIM_OF(factor, MANY, a), MANY, wz, z),
           &wz->re, 0);
#endif
    double parts[N];
    expect("interleave", interleave(NULL, N / 2, x, x, parts), parts + N / 2, 0);
    expect("interleave_half", interleave_half(NULL, N, x, x, parts), parts + N / 2, 0);
    small total = {1, 1};
    const parprim_status multiplied = parprim_reduce_with(
        NULL, small_product, PARPRIM_OF(small_factor, MANY, 1 + 1.0F / 8192), MANY, &total, &total);
    result = total.re;
    expect("small_product", multiplied, &result, 0);
    expect("root", parprim_reduce(NULL, PARPRIM_SUM, PARPRIM_OF(root, 1, 4), 1, &result), &result,
           UINT64_C(1) << 62);

    const grid g = {N, 1};
    const bool yes = true;
    int64_t count = 0;
    const parprim_status counted =
        parprim_count_if(NULL, PARPRIM_OF(is_listed, N, g, true, x), N, PARPRIM_EQ, &yes, &count);
    result = (double)(count - N);
    expect("is_listed", counted, &result, 0);

#if defined(__cplusplus) && !defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
    /* The map ends with its statement. */
    const double *const ended = PARPRIM_OF(root, 1, 4);
    failures += parprim_reduce(NULL, PARPRIM_SUM, ended, 1, &result) != PARPRIM_ERR_ARGUMENT;
#endif

    const range none = {0, 0};
    range all = none;
    const parprim_status status =
        parprim_reduce_with(NULL, enclose, PARPRIM_OF(point, N, x), N, &all, &none);
    result = (double)(all.high + all.low) - (int)N + (calls - 1);
    expect("enclose", status, &result, 0);
    return failures;
}
