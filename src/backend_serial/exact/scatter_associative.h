/* The arithmetic of scatter_reduce with the operators that never round: all of the integers', and a
 * float MIN or MAX.
 *
 * An item enters a form of 32 or 64 bits in which five unsigned operators serve for all: a mask
 * turns AND into OR, and every MIN and MAX into a minimum.
 */
#ifndef PP_SCATTER_ASSOCIATIVE_H
#define PP_SCATTER_ASSOCIATIVE_H

#include "backend_serial/common/word.h"
#include "backend_serial/exact/scatter.h"

typedef enum combiner { ADD, MULTIPLY, LEAST, OR, XOR } combiner;

typedef struct arithmetic {
    combiner combiner;
    size_t size, cell_size;
    uint64_t mask, neutral;
    uint64_t infinity; /* 0 for integers */
} arithmetic;

static inline arithmetic arithmetic_for(parprim_op op, parprim_type type)
{
    const size_t size = pp_type_size(type);
    const uint64_t ones = pp_greatest_rank(type);
    arithmetic a = {ADD, size, size < 4 ? 4 : size, 0, 0, 0};
    if (op == PARPRIM_PRODUCT) {
        a.combiner = MULTIPLY, a.neutral = 1;
    } else if (op == PARPRIM_MIN || op == PARPRIM_MAX) {
        a.combiner = LEAST, a.neutral = ones, a.mask = pp_rank_flip(type, op == PARPRIM_MAX);
    } else if (op != PARPRIM_SUM) {
        a.combiner = op == PARPRIM_XOR ? XOR : OR, a.mask = op == PARPRIM_AND ? ones : 0;
    }
    if (pp_is_float(type))
        a.infinity = type == PARPRIM_F32 ? PP_INFINITY_BITS_32 : PP_INFINITY_BITS_64;
    return a;
}

/* Whether an item is its own entered form. */
static inline bool is_plain(const arithmetic *a)
{
    return a->size == a->cell_size && !a->mask && !a->infinity;
}

/* A float enters in an order that tells -0 from +0. Every NaN is 0, which no number is, and so
 * wins; nor is any number the neutral value. */
PP_INLINE uint64_t enter(const arithmetic *a, size_t size, uint64_t bits)
{
    if (!a->infinity)
        return bits ^ a->mask;
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    const uint64_t ordered = bits ^ (sign | ((sign - 1) & -(bits >> (8 * size - 1))));
    return (ordered ^ a->mask) & -(uint64_t)((bits & ~sign) <= a->infinity);
}

PP_INLINE uint64_t leave(const arithmetic *a, size_t size, uint64_t entered)
{
    const uint64_t ordered = entered ^ a->mask, sign = UINT64_C(1) << (8 * size - 1);
    if (!a->infinity)
        return ordered;
    return !entered ? a->infinity | a->infinity >> 1 : ordered & sign ? ordered ^ sign : ~ordered;
}

PP_INLINE uint64_t combine(combiner how, uint64_t a, uint64_t b)
{
    switch (how) {
    case ADD: return a + b;
    case MULTIPLY: return a * b;
    case LEAST: return a < b ? a : b;
    case OR: return a | b;
    default: return a ^ b;
    }
}

PP_INLINE uint64_t updated(const arithmetic *a, size_t size, uint64_t output, uint64_t entered)
{
    return leave(a, size, combine(a->combiner, enter(a, size, output), entered));
}

/* Combines the first n items of a block, which starts at `items`, into their places' cells. */
void pp_combine_block(const arithmetic *a, const pp_tables *tables, void *cells,
                      const pp_places *places, const void *items, int64_t n);

/* A histogram has no items, and its sums start at zero. */
static inline parprim_status clear_counts(pp_call *call, const pp_scatter_reduce_args *args)
{
    static const uint64_t zero;
    const pp_fill_args fill = {
        args->fold.out, pp_type_size(args->fold.in_type), args->index.limit, {&zero, true}};
    return args->fold.in ? PARPRIM_OK : pp_serial_fill(call, &fill);
}

/* Item i of some deposits, or null if they are a histogram's. */
static inline const void *item_at(const pp_deposits *d, size_t size, int64_t i)
{
    return d->in ? (const char *)d->in + i * size : NULL;
}

/* The method for too many outputs. */
parprim_status pp_scatter_in_place(pp_call *call, const pp_scatter_reduce_args *args, int workers);

#endif
