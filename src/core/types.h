/* Facts about element types, and the sizes that fix the order of float arithmetic. Shared by the
 * core and every backend. */
#ifndef PP_TYPES_H
#define PP_TYPES_H

#ifndef __CUDACC_RTC__
#include <stdbool.h>

#include "parprim.h"
#else
/* NVRTC has no system headers, which parprim.h includes. The ABI fixes these values, and a test
 * compares them with that header's. */
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t, parprim_type, parprim_compare;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t, uintptr_t;
#define UINT64_MAX (~0UL)
enum { PARPRIM_I8 = 1, PARPRIM_I16, PARPRIM_I32, PARPRIM_I64 };
enum { PARPRIM_U8 = 5, PARPRIM_U16, PARPRIM_U32, PARPRIM_U64, PARPRIM_F32, PARPRIM_F64 };
enum { PARPRIM_F16 = 11, PARPRIM_BF16 };
enum { PARPRIM_EQ = 128, PARPRIM_NE, PARPRIM_LT, PARPRIM_LE, PARPRIM_GT, PARPRIM_GE };
#endif

/* For functions that a GPU's kernels share with the CPU's. */
#ifdef __CUDACC__
#define PP_PORTABLE __host__ __device__ __forceinline__
#else
#define PP_PORTABLE static inline
#endif

/* The units of the float order (docs/guarantees.md). They decide results, so they are fixed. */
enum {
    PP_REDUCE_ROW_BYTES = 512,
    PP_REDUCE_TILE_ROWS = 16,
    PP_SCAN_RUN_BYTES = 128,
    PP_SCAN_GROUP_RUNS = 32,
    PP_SCAN_TILE_GROUPS = 8,
    PP_SCAN_SPAN_TILES = 32,
};

PP_PORTABLE bool pp_is_float(parprim_type type)
{
    return type >= PARPRIM_F32;
}

PP_PORTABLE bool pp_is_half(parprim_type type)
{
    return type == PARPRIM_F16 || type == PARPRIM_BF16;
}

PP_PORTABLE bool pp_is_signed_integer(parprim_type type)
{
    return type <= PARPRIM_I64;
}

PP_PORTABLE size_t pp_type_size(parprim_type type)
{
    if (pp_is_float(type))
        return type == PARPRIM_F32 ? 4 : pp_is_half(type) ? 2 : 8;
    return (size_t)1 << ((type - PARPRIM_I8) % 4);
}

PP_PORTABLE bool pp_is_index_type(parprim_type type)
{
    return type == PARPRIM_I32 || type == PARPRIM_I64 || type == PARPRIM_U32 || type == PARPRIM_U64;
}

PP_PORTABLE uint64_t pp_integer_max(parprim_type type)
{
    return UINT64_MAX >> (64 - 8 * pp_type_size(type) + pp_is_signed_integer(type));
}

#endif
