/* Names for the *_tmpl.c files. Meson compiles each once for every instruction set (PP_ISA), and
 * some also for every kind of element (PP_BITS, PP_FLOAT). */
#ifndef PP_TEMPLATE_H
#define PP_TEMPLATE_H

#include <stdint.h>

#define PP_PASTE_(a, b, c) a##b##c
#define PP_PASTE(a, b, c) PP_PASTE_(a, b, c)
#define PP_UINT(bits) PP_PASTE(uint, bits, _t)
#define PP_INT(bits) PP_PASTE(int, bits, _t)

/* name_avx2 */
#define PP_PER_ISA(name) PP_PASTE(name, _, PP_ISA)

/* name_f32_avx2 */
#ifdef PP_BITS
#if PP_FLOAT
#define PP_PER_ELEMENT(name) PP_PER_ISA(PP_PASTE(name, _f, PP_BITS))
#else
#define PP_PER_ELEMENT(name) PP_PER_ISA(PP_PASTE(name, _u, PP_BITS))
#endif
#endif

/* For a function that is specialised by its constant arguments. */
#define PP_INLINE static inline __attribute__((always_inline))

/* For a function whose large frame would slow its caller's short cases. */
#define PP_NOINLINE static __attribute__((noinline))

/* For a loop over registers or lanes. */
#if defined(__clang__)
/* Given a count, clang would unroll before the loop's bound has become a constant. */
#define PP_UNROLL _Pragma("clang loop unroll(full)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define PP_UNROLL _Pragma("GCC unroll 64")
#endif

/* For a loop that would gain too little for the code it would add. */
#define PP_ROLLED _Pragma("GCC unroll 1")

/* For a loop whose body is as short as its own counting. */
#define PP_UNROLL_4 _Pragma("GCC unroll 4")

#endif
