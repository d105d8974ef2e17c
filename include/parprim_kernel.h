/* A program's own loops, computed arrays and operators, on every backend. They are written once, in
 * the C that is also C++, and built with GCC or Clang for a 64-bit target. A CPU runs what that
 * compiler made of them. For a GPU, NVRTC compiles their text at its first use.
 *
 * docs/kernels.md says what a body may hold, and when its results have the same bits everywhere.
 */
#ifndef PARPRIM_KERNEL_H
#define PARPRIM_KERNEL_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "parprim.h"

/* ---- Definitions ----
 *
 * Each stands at file scope, with no semicolon after it, and may be in a header. `parameters` is a
 * list in parentheses of up to 24 of these, which may be empty:
 *
 *     value(T, name)         passed by value
 *     in(T, name, count)     an array that is only read
 *     out(T, name, count)    an array of which every item is written, and none is read first
 *     inout(T, name, count)  any other array
 *     uses(NAME)             no argument: the body or the types need that shared block
 *
 * A count is an expression in `n` and the values. One that is negative or overflows is
 * ERR_ARGUMENT, and so is an overlap of a kernel's `out` or `inout` with another of its arrays.
 */

/* PARPRIM_KERNEL(name, parameters, body) defines
 *
 *     static parprim_status name(const parprim_policy *policy, int64_t n, arguments...);
 *
 * which runs the body once for each int64_t `i` below `n`, in any order. */
#define PARPRIM_KERNEL(name, parameters, ...)                                                      \
    PARPRIM_KERNEL_(name, parameters, PARPRIM_QUOTE_(__VA_ARGS__), __VA_ARGS__)

/* PARPRIM_SHARED(name, code) holds types, constants and functions for the host and for the
 * definitions that list it. One that needs another block is listed after it. */
#define PARPRIM_SHARED(name, ...) PARPRIM_SHARED_(name, PARPRIM_QUOTE_(__VA_ARGS__), __VA_ARGS__)

/* PARPRIM_MAP(T, name, parameters, body) defines an array whose item `i` is what the body returns.
 * It has no `out` or `inout`. */
#define PARPRIM_MAP(T, name, parameters, ...)                                                      \
    PARPRIM_MAP_(T, name, parameters, PARPRIM_QUOTE_(__VA_ARGS__), __VA_ARGS__)

/* PARPRIM_OF(map, n, arguments...) is that array with n items. It stands for a `const T *` wherever
 * a call only reads an array, other than offsets, and lasts for that call. The result has the bits
 * of writing the map to an array first. It is no address: do not read through it or add to it. */
#define PARPRIM_OF(map, ...)                                                                       \
    map##_parprim_bind_(PARPRIM_TEMPORARY_(map##_parprim_arguments_), __VA_ARGS__)

/* PARPRIM_OPERATOR(T, name, parameters, body) returns the combination of `a`, the left operand, and
 * `b`. It must be associative, but needs no identity and need not commute. T is a plain type of up
 * to 128 bytes, and the only parameters are `uses`. */
#define PARPRIM_OPERATOR(T, name, parameters, ...)                                                 \
    PARPRIM_OPERATOR_(T, name, parameters, PARPRIM_QUOTE_(__VA_ARGS__), __VA_ARGS__)

/* ---- Reduces and scans with an operator ----
 *
 * These are parprim.h's calls of the same names without `_with`, on arrays of the operator's type.
 * Items combine in one fixed order (docs/guarantees.md). `*if_empty` is the result for no items,
 * and is never combined. It and `*init` may lie in any kind of memory, as parprim_fill's value may.
 */

#define parprim_reduce_with(policy, op, in, n, out, /* if_empty */...)                             \
    parprim_reduce_with_raw(policy, op##_parprim_(), PARPRIM_IN_(op, in), n,                       \
                            PARPRIM_OUT_(op, out), PARPRIM_IN_(op, (__VA_ARGS__)))
#define parprim_inclusive_scan_with(policy, op, in, n, out)                                        \
    parprim_inclusive_scan_with_raw(policy, op##_parprim_(), PARPRIM_IN_(op, in), n,               \
                                    PARPRIM_OUT_(op, out))
#define parprim_exclusive_scan_with(policy, op, in, n, out, /* init */...)                         \
    parprim_exclusive_scan_with_raw(policy, op##_parprim_(), PARPRIM_IN_(op, in), n,               \
                                    PARPRIM_OUT_(op, out), PARPRIM_IN_(op, (__VA_ARGS__)))
#define parprim_segmented_reduce_with(policy, op, in, n, offsets, m, out, if_empty, flags)         \
    parprim_segmented_reduce_with_raw(policy, op##_parprim_(), PARPRIM_IN_(op, in), n,             \
                                      PARPRIM_TYPE_(offsets), offsets, m, PARPRIM_OUT_(op, out),   \
                                      PARPRIM_IN_(op, if_empty), flags)
#define parprim_segmented_inclusive_scan_with(policy, op, in, n, offsets, m, out, flags)           \
    parprim_segmented_inclusive_scan_with_raw(policy, op##_parprim_(), PARPRIM_IN_(op, in), n,     \
                                              PARPRIM_TYPE_(offsets), offsets, m,                  \
                                              PARPRIM_OUT_(op, out), flags)

/* ---- Atomics ----
 *
 * For a kernel's body, on an integer of 32 or 64 bits in an `inout` array. They return nothing, so
 * their order cannot show. A sum wraps.
 */

#define parprim_atomic_add(pointer, value) PARPRIM_ATOMIC_(0, pointer, value)
#define parprim_atomic_and(pointer, value) PARPRIM_ATOMIC_(1, pointer, value)
#define parprim_atomic_or(pointer, value) PARPRIM_ATOMIC_(2, pointer, value)
#define parprim_atomic_min(pointer, value) PARPRIM_ATOMIC_(3, pointer, value)
#define parprim_atomic_max(pointer, value) PARPRIM_ATOMIC_(4, pointer, value)

/* ---- What the macros pass to the library. Programs have no need to name the rest. ---- */

#ifdef __cplusplus
extern "C" {
#endif

enum {
    PARPRIM_MAX_PARAMETERS = 24,
    PARPRIM_MAX_ARGUMENT_BYTES = 4000, /* of a kernel or a map, which travel with a launch */
    PARPRIM_MAX_OPERAND_BYTES = 128,   /* of an operator */
    PARPRIM_MAX_ALIGNMENT = 128
};

/* Structs vectorise best as a struct of arrays. An item's words have the size of its alignment, and
 * plane w of a tile holds word w of as many items as fill it. */
enum { PARPRIM_MAX_PLANES = 8, PARPRIM_PLANE_BYTES = 256 };

typedef struct parprim_source {
    const char *name, *file, *text;
    int32_t line;
    int32_t is_cpp; /* the two languages give sqrt and its kin different types */
    void *reserved[2];
} parprim_source;

/* A parameter's role. */
enum { PARPRIM_VALUE = 1, PARPRIM_IN, PARPRIM_OUT, PARPRIM_INOUT, PARPRIM_USES };

typedef struct parprim_parameter {
    int32_t role;
    uint32_t offset;          /* of the argument, from the start of its binding */
    uint64_t size, alignment; /* of the type */
    const char *type, *name;
    const parprim_source *shared;
    void *reserved[2];
} parprim_parameter;

typedef struct parprim_binding parprim_binding;

/* A definition's kind. */
enum { PARPRIM_IS_KERNEL = 1, PARPRIM_IS_MAP, PARPRIM_IS_OPERATOR };

typedef struct parprim_definition {
    int32_t kind;
    uint32_t binding_size; /* with the arguments that follow it */
    parprim_source source;
    parprim_parameter item;              /* the type of a map or an operator */
    const parprim_parameter *parameters; /* up to the first with role 0 */
    uint64_t *state;                     /* 8 words for the library, which start as zeros */

    /* A kernel or a map. The first gives a count for each parameter that is an array, limited to
     * the range of its type. The second runs the body, and a map's items go to out[0] onward. */
    void (*count)(const parprim_binding *binding, int64_t *counts);
    void (*run)(const parprim_binding *binding, int64_t begin, int64_t end, void *out);

    /* An operator. The first sets out[j] = in[2j] op in[2j + 1] for j below `count`. The second
     * sets items[j] = items[j - distance] op items[j] for that many j, from 0 in steps of 2 *
     * distance, except where `heads` is not null and heads[j] is true. */
    void (*pair)(void *out, const void *in, int64_t count);
    void (*sweep)(void *items, const bool *heads, int64_t distance, int64_t count);

    /* `run` and `pair` on one whole tile, or null where they would not help. The second of each
     * needs AVX-512. */
    void (*run_planes[2])(const parprim_binding *binding, int64_t begin, int64_t end, void *out);
    void (*pair_planes[2])(char *out, const char *in);

    /* `run` for a processor with AVX-512, or null. */
    void (*wide_run)(const parprim_binding *binding, int64_t begin, int64_t end, void *out);

    void *reserved[7];
} parprim_definition;

/* A kernel or a map with its arguments, which follow this struct. */
struct parprim_binding {
    const parprim_definition *definition;
    int64_t n;
    const void *handle; /* of a map: this struct's address with PARPRIM_MAP_TAG_ */
    void *reserved;
};

/* No address has these top 16 bits. */
#define PARPRIM_MAP_TAG_ (UINT64_C(0x7061) << 48)

PARPRIM_API parprim_status parprim_kernel_raw(const parprim_policy *policy,
                                              const parprim_binding *binding);

PARPRIM_API parprim_status parprim_reduce_with_raw(const parprim_policy *policy,
                                                   const parprim_definition *op, const void *in,
                                                   int64_t n, void *out, const void *if_empty);

PARPRIM_API parprim_status parprim_inclusive_scan_with_raw(const parprim_policy *policy,
                                                           const parprim_definition *op,
                                                           const void *in, int64_t n, void *out);

PARPRIM_API parprim_status parprim_exclusive_scan_with_raw(const parprim_policy *policy,
                                                           const parprim_definition *op,
                                                           const void *in, int64_t n, void *out,
                                                           const void *init);

PARPRIM_API parprim_status parprim_segmented_reduce_with_raw(
    const parprim_policy *policy, const parprim_definition *op, const void *in, int64_t n,
    parprim_type offset_type, const void *offsets, int64_t n_segments, void *out,
    const void *if_empty, uint32_t flags);

PARPRIM_API parprim_status parprim_segmented_inclusive_scan_with_raw(
    const parprim_policy *policy, const parprim_definition *op, const void *in, int64_t n,
    parprim_type offset_type, const void *offsets, int64_t n_segments, void *out, uint32_t flags);

#ifdef __cplusplus
}
#endif

#include "parprim_kernel_macros.h"

#endif
