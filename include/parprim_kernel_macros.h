/* What the macros of parprim_kernel.h expand to. Include that header, not this one.
 *
 * A definition becomes a function for its body, loops over it that the program's compiler can
 * vectorise, and a parprim_definition with its text. Every name that can meet one of the program's
 * has "parprim" in it and ends in an underscore.
 */
#ifndef PARPRIM_KERNEL_MACROS_H
#define PARPRIM_KERNEL_MACROS_H

/* clang-format off */
/* Arguments are types, names and code, and a map's handle is a tagged address. */
/* NOLINTBEGIN(bugprone-macro-parentheses, performance-no-int-to-ptr) */

/* ---- Compilers and languages ---- */

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) ||             \
    defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#define PARPRIM_FAST_MATH_
#endif

/* nvcc passes on a pragma that it does not know, but warns of it. */
#if defined(__NVCC__) && defined(__CUDACC__)
#define PARPRIM_FOR_HOST_(pragma)                                                                  \
    _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 1675") pragma _Pragma("nv_diagnostic pop")
#else
#define PARPRIM_FOR_HOST_(pragma) pragma
#endif

/* Users' code must follow IEEE 754 and fuse nothing. GCC is told so by an attribute of each function,
 * and Clang by pragmas around them. A shared block has the pragmas of either. */
#if !defined(__clang__)
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define PARPRIM_LEVEL_ "O3", /* so that short loops are unrolled, and the outer ones vectorised */
#else
#define PARPRIM_LEVEL_
#endif
#if defined(PARPRIM_FAST_MATH_)
#define PARPRIM_IEEE_ PARPRIM_LEVEL_ "no-fast-math", "fp-contract=off"
#else
#define PARPRIM_IEEE_ PARPRIM_LEVEL_ "fp-contract=off"
#endif
/* Whatever it is told, the vectoriser fuses a complex product, with vfmaddsub in GCC 12 and with
 * FCMLA on Arm. "Vector loops", below, turns it on again where it can meet no such product. */
#if (__GNUC__ == 12 && defined(__x86_64__) && defined(__FP_FAST_FMA)) ||                           \
    defined(__ARM_FEATURE_COMPLEX) || defined(__ARM_FEATURE_SVE)
#define PARPRIM_TARGET_FUSES_ 1
#define PARPRIM_OPTIONS_ PARPRIM_IEEE_, "no-tree-loop-vectorize", "no-tree-slp-vectorize"
#else
#define PARPRIM_TARGET_FUSES_ 0
#define PARPRIM_OPTIONS_ PARPRIM_IEEE_
#endif
#define PARPRIM_STRICT_ __attribute__((optimize(PARPRIM_OPTIONS_)))
#define PARPRIM_BEGIN_
#define PARPRIM_END_
#if defined(PARPRIM_FAST_MATH_) && !defined(__cplusplus)
/* In C, a pragma that ends fast math makes GCC drop the rest of the macro's expansion. */
#define PARPRIM_BEGIN_SHARED_                                                                      \
    _Pragma("GCC warning \"under -ffast-math, a shared block's functions lose their bits across backends\"")
#define PARPRIM_END_SHARED_
#else
#define PARPRIM_PRAGMA_(...) _Pragma(#__VA_ARGS__)
#define PARPRIM_BEGIN_SHARED_                                                                      \
    _Pragma("GCC push_options")                                                                    \
    PARPRIM_FOR_HOST_(PARPRIM_APPLY_(PARPRIM_PRAGMA_, GCC optimize(PARPRIM_OPTIONS_)))
#define PARPRIM_END_SHARED_ _Pragma("GCC pop_options")
#endif
#else
#define PARPRIM_TARGET_FUSES_ 0
#define PARPRIM_STRICT_
#define PARPRIM_BEGIN_SHARED_ PARPRIM_BEGIN_
#define PARPRIM_END_SHARED_ PARPRIM_END_
#if defined(__x86_64__) || __clang_major__ >= 16
#define PARPRIM_BEGIN_ _Pragma("float_control(push)") _Pragma("clang fp contract(off)")
#define PARPRIM_END_ _Pragma("float_control(pop)")
#else
/* There is no way to restore the setting here, so it stays off for the rest of the file. */
#define PARPRIM_BEGIN_ _Pragma("clang fp contract(off)")
#define PARPRIM_END_
#endif
#endif

/* Clang's flags override its pragmas, and C++'s isnan has been compiled with the flags already. */
#if defined(PARPRIM_FAST_MATH_) && (defined(__clang__) || defined(__cplusplus))
#warning "under -ffast-math, kernels, maps and operators lose their bits across backends"
#endif

#define PARPRIM_UNUSED_ __attribute__((unused))
#define PARPRIM_FUNCTION_ static inline PARPRIM_UNUSED_
#define PARPRIM_RUNNER_ static inline PARPRIM_UNUSED_ PARPRIM_STRICT_
#define PARPRIM_BODY_ PARPRIM_RUNNER_ __attribute__((always_inline))

/* The compiler cannot tell that a map's handle leads to its arguments, and might not store them. */
#define PARPRIM_ESCAPE_(pointer) __asm__("" : : "r"(pointer) : "memory")

/* Counts are computed in this type, so that an overflow can be seen. */
__extension__ typedef __int128 parprim_wide_;

#ifdef __cplusplus
extern "C++" {
#include <type_traits>
/* A map's arguments. It spoils the handle as it ends, so that a later use is refused. */
template <class T> struct parprim_temporary_ {
    alignas(T) char parprim_bytes_[sizeof(T)];
    void *parprim_address_() { return parprim_bytes_; }
    ~parprim_temporary_()
    {
        memset(parprim_bytes_, 0, sizeof(parprim_binding));
        PARPRIM_ESCAPE_(parprim_address_());
    }
};
}
#define PARPRIM_IS_CPP_ 1
#define PARPRIM_ASSERT_ static_assert
#define PARPRIM_TEMPORARY_(T) parprim_temporary_<T>().parprim_address_()
#define PARPRIM_IS_PLAIN_(T) (std::is_trivially_copyable<T>::value && !std::is_array<T>::value)
#define PARPRIM_WIDENED_(T) std::conditional<std::is_integral<T>::value, parprim_wide_, T>::type
#define PARPRIM_IN_(op, p) op##_parprim_in_(p)
#define PARPRIM_OUT_(op, p) op##_parprim_out_(p)
#else
#define PARPRIM_IS_CPP_ 0
#define PARPRIM_ASSERT_ _Static_assert
#define PARPRIM_TEMPORARY_(T) (&(T){.parprim_head_.n = 0})
#define PARPRIM_IS_PLAIN_(T) __builtin_types_compatible_p(T, __typeof__((void)0, *(__typeof__(T) *)0))
#define PARPRIM_WIDEN_(T) , T: (parprim_wide_)0, unsigned T: (parprim_wide_)0
#define PARPRIM_WIDENED_(T)                                                                        \
    __typeof__(_Generic(*(T *)0 PARPRIM_WIDEN_(short) PARPRIM_WIDEN_(int) PARPRIM_WIDEN_(long)     \
                        PARPRIM_WIDEN_(long long), default: *(T *)0))
/* A pointer of another type would only be a warning in a function's call. */
#define PARPRIM_IN_(op, p)                                                                         \
    _Generic(PARPRIM_BOTH_(p, (const op##_parprim_item_ *)0), const op##_parprim_item_ *: (p))
#define PARPRIM_OUT_(op, p)                                                                        \
    _Generic(PARPRIM_BOTH_(p, (op##_parprim_item_ *)0), op##_parprim_item_ *: (p))
#endif

#define PARPRIM_CHECK_TYPE_(T)                                                                     \
    PARPRIM_ASSERT_(PARPRIM_IS_PLAIN_(T) && __alignof__(T) <= PARPRIM_MAX_ALIGNMENT,               \
                    #T " must be a number or a plain struct, aligned to at most 128 bytes");

/* The second step lets the program's own macros expand first. */
#define PARPRIM_QUOTE_(...) PARPRIM_QUOTE_NOW_(__VA_ARGS__)
#define PARPRIM_QUOTE_NOW_(...) #__VA_ARGS__
#define PARPRIM_OPEN_(...) __VA_ARGS__

/* ---- Vector loops ----
 *
 * GCC fuses a complex product only in a loop that stores its two parts side by side. So it is safe
 * to vectorise a body that stores one number in each array, unless an inner loop might hold a
 * product. A definition's hazards come from its parameters, its text and that of its shared blocks.
 */

#define PARPRIM_MULTIPLIES_ 1
#define PARPRIM_LOOPS_ 2
#define PARPRIM_UNSAFE_ (PARPRIM_MULTIPLIES_ | PARPRIM_LOOPS_)

#if __GNUC__ == 12 && defined(__x86_64__) && !defined(__clang__) && !defined(__EDG__) &&           \
    !defined(__CUDACC__)
#define PARPRIM_HAS_(text, part) (__builtin_strstr(text, part) != NULL)
#define PARPRIM_TEXT_HAZARDS_(text)                                                                \
    ((PARPRIM_HAS_(text, "*") || PARPRIM_HAS_(text, "/") ? PARPRIM_MULTIPLIES_ : 0) |              \
     (PARPRIM_HAS_(text, "for (") || PARPRIM_HAS_(text, "for(") || PARPRIM_HAS_(text, "while") ||  \
      PARPRIM_HAS_(text, "goto") ? PARPRIM_LOOPS_ : 0))
#define PARPRIM_IS_LIKE_(T, U)                                                                     \
    (__builtin_classify_type(*(__typeof__(T) *)0) == __builtin_classify_type((U)0))
#define PARPRIM_STORE_HAZARDS_(T, count)                                                           \
    ((PARPRIM_IS_LIKE_(T, int) || PARPRIM_IS_LIKE_(T, bool) || PARPRIM_IS_LIKE_(T, double)) &&     \
     __builtin_strcmp(count, "n") == 0 ? 0 : PARPRIM_UNSAFE_)
/* Only `flatten` inlines a shared block's functions, whose options differ. A split loop might store
 * side by side what the whole loop stores on a condition. */
#define PARPRIM_VECTOR_RUNNER_                                                                     \
    PARPRIM_FUNCTION_                                                                              \
    __attribute__((flatten, optimize(PARPRIM_IEEE_, "no-tree-slp-vectorize", "no-split-loops")))
#else
#define PARPRIM_TEXT_HAZARDS_(text) (PARPRIM_TARGET_FUSES_ || __GNUC__ == 12 ? PARPRIM_UNSAFE_ : 0)
#define PARPRIM_STORE_HAZARDS_(T, count) 0
#define PARPRIM_VECTOR_RUNNER_ PARPRIM_RUNNER_
#endif

#define PARPRIM_FIND_HAZARDS_(name, parameters, text)                                              \
    __extension__ enum {                                                                           \
        name##_parprim_hazards_ = PARPRIM_TEXT_HAZARDS_(text) PARPRIM_EACH_(PARPRIM_HAZARDS_, parameters) \
    };
#define PARPRIM_IS_SAFE_(name) (name##_parprim_hazards_ != PARPRIM_UNSAFE_)

/* Loops of narrow vectors run out of cycles before memory does, so they have twins for AVX-512. */
#if !defined(__x86_64__) || !defined(__OPTIMIZE__) || defined(__OPTIMIZE_SIZE__)
#define PARPRIM_HAS_WIDE_ 0
#define PARPRIM_WIDE_RUNNER_ PARPRIM_VECTOR_RUNNER_
#else
#define PARPRIM_HAS_WIDE_ 1
#if __GNUC__ >= 8
#define PARPRIM_WIDTH_ ",prefer-vector-width=512"
#elif defined(__clang__) && __clang_major__ >= 14
#define PARPRIM_WIDTH_ ",tune=x86-64" /* which has no preference for 256 bits */
#else
#define PARPRIM_WIDTH_
#endif
#define PARPRIM_WIDE_RUNNER_                                                                       \
    PARPRIM_VECTOR_RUNNER_ __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq" PARPRIM_WIDTH_)))
#endif

/* Clang would unroll a short loop first, and then vectorise it with gathers. */
#if defined(__clang__)
#define PARPRIM_ROLLED_ PARPRIM_FOR_HOST_(_Pragma("clang loop unroll(disable)"))
#else
#define PARPRIM_ROLLED_
#endif

/* ---- Parameters ----
 *
 * A prefix pasted onto a parameter makes a row of the forms that it takes in different places.
 */

#define PARPRIM_FORMAL_(form, ...) PARPRIM_OPEN_ form
#define PARPRIM_RESTRICTED_(a, form, ...) PARPRIM_OPEN_ form
#define PARPRIM_MEMBER_(a, b, form, ...) PARPRIM_OPEN_ form
#define PARPRIM_PASSED_(a, b, c, form, ...) PARPRIM_OPEN_ form
#define PARPRIM_FETCHED_(a, b, c, d, form, ...) PARPRIM_OPEN_ form
#define PARPRIM_WIDE_COPY_(a, b, c, d, e, form, ...) PARPRIM_OPEN_ form
#define PARPRIM_COUNTED_(a, b, c, d, e, f, form, ...) PARPRIM_OPEN_ form
#define PARPRIM_DESCRIBED_(a, b, c, d, e, f, g, form, ...) PARPRIM_OPEN_ form
#define PARPRIM_HAZARDS_(a, b, c, d, e, f, g, h, hazards, role) | hazards
#define PARPRIM_ROLE_BIT_(a, b, c, d, e, f, g, h, hazards, role) | 1 << role

#define PARPRIM_ROW_ (), (), (), (), (), (), (), (), 0, PARPRIM_USES
#define PARPRIM_ROW_uses(NAME)                                                                     \
    (), (), (), (), (), (), (),                                                                    \
    ({PARPRIM_USES, 0, 0, 0, 0, 0, &NAME##_parprim_shared_, {0}},), (int)NAME##_parprim_hazards_,  \
    PARPRIM_USES
#define PARPRIM_ROW_value(T, name)                                                                 \
    (, T name), (, T name PARPRIM_UNUSED_), (T name;), (, name), (, parprim_arguments_->name),     \
    (PARPRIM_CHECK_TYPE_(T)                                                                        \
     PARPRIM_WIDENED_(T) name PARPRIM_UNUSED_ = parprim_arguments_->name;), (),                    \
    (PARPRIM_PARAMETER_(PARPRIM_VALUE, T, name),), 0, PARPRIM_VALUE
#define PARPRIM_ROW_in(T, name, count) PARPRIM_ARRAY_ROW_(PARPRIM_IN, T, const, name, count)
#define PARPRIM_ROW_out(T, name, count) PARPRIM_ARRAY_ROW_(PARPRIM_OUT, T, , name, count)
#define PARPRIM_ROW_inout(T, name, count) PARPRIM_ARRAY_ROW_(PARPRIM_INOUT, T, , name, count)
/* Through __typeof__, T may be const or an array. The factor 1 widens a product of a struct's
 * members, which have no wide copies. */
#define PARPRIM_ARRAY_ROW_(role, T, qualifier, name, count)                                        \
    (, __typeof__(T) qualifier *name), (, __typeof__(T) qualifier *__restrict name PARPRIM_UNUSED_), \
    (__typeof__(T) qualifier *name;), (, name), (, parprim_arguments_->name), (),                  \
    (*parprim_counts_++ = parprim_limit_((parprim_wide_)((parprim_wide_)1 * count));),             \
    (PARPRIM_PARAMETER_(role, T, name),),                                                          \
    (role != PARPRIM_IN) * PARPRIM_STORE_HAZARDS_(T, #count), role
#define PARPRIM_PARAMETER_(role, T, name)                                                          \
    {role, offsetof(parprim_owner_, name), sizeof(T), __alignof__(T), #T, #name, 0, {0}}

/* One form of every parameter. The list is padded with empty ones, whose forms are empty. */
#define PARPRIM_EACH_(F, parameters)                                                               \
    PARPRIM_APPLY_(PARPRIM_24_, F, PARPRIM_OPEN_ parameters,,,,,,,,,,,,,,,,,,,,,,,,,)
#define PARPRIM_APPLY_(F, ...) F(__VA_ARGS__)
#define PARPRIM_24_(F, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, ...) \
    PARPRIM_4_(F, a, b, c, d) PARPRIM_4_(F, e, f, g, h) PARPRIM_4_(F, i, j, k, l)                  \
    PARPRIM_4_(F, m, n, o, p) PARPRIM_4_(F, q, r, s, t) PARPRIM_4_(F, u, v, w, x)
#define PARPRIM_4_(F, a, b, c, d)                                                                  \
    PARPRIM_PICK_(F, PARPRIM_ROW_##a) PARPRIM_PICK_(F, PARPRIM_ROW_##b)                            \
    PARPRIM_PICK_(F, PARPRIM_ROW_##c) PARPRIM_PICK_(F, PARPRIM_ROW_##d)
#define PARPRIM_PICK_(F, ...) F(__VA_ARGS__)
#define PARPRIM_25TH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, ...) #y

#define PARPRIM_CHECK_LIST_(parameters, roles, message)                                            \
    PARPRIM_ASSERT_(                                                                               \
        sizeof(PARPRIM_APPLY_(PARPRIM_25TH_, PARPRIM_OPEN_ parameters,,,,,,,,,,,,,,,,,,,,,,,,,)) == 1, \
        "a definition has at most 24 parameters");                                                 \
    PARPRIM_ASSERT_(!((0 PARPRIM_EACH_(PARPRIM_ROLE_BIT_, parameters)) &                           \
                      ~(1 << PARPRIM_USES | (roles))), message);

PARPRIM_FUNCTION_ int64_t parprim_limit_(parprim_wide_ parprim_count_)
{
    return parprim_count_ > INT64_MAX   ? INT64_MAX
           : parprim_count_ < INT64_MIN ? INT64_MIN
                                        : (int64_t)parprim_count_;
}

/* ---- Planes ---- */

#define PARPRIM_WORDS_(T) (sizeof(T) / __alignof__(T))
#define PARPRIM_TILE_ITEMS_(T) (int64_t)(PARPRIM_PLANE_BYTES / __alignof__(T))

/* A definition's two loops on planes, if T has from `least` to the most words. */
#define PARPRIM_PLANE_LOOPS_(T, name, least)                                                       \
    {PARPRIM_IS_PLANAR_(T, least) && (PARPRIM_IS_SAFE_(name) || !PARPRIM_TARGET_FUSES_)            \
         ? name##_parprim_planes_ : 0,                                                             \
     PARPRIM_IS_PLANAR_(T, least) && PARPRIM_IS_SAFE_(name) && PARPRIM_HAS_WIDE_                   \
         ? name##_parprim_wide_planes_ : 0}
#define PARPRIM_IS_PLANAR_(T, least)                                                               \
    PARPRIM_WORDS_(T) >= least && PARPRIM_WORDS_(T) <= PARPRIM_MAX_PLANES && __alignof__(T) <= 8

/* Moves an item's words one by one, in code that needs no unrolling. */
#define PARPRIM_MOVE_(Way, T, item, planes, j)                                                     \
    PARPRIM_WORD_(Way, T, item, planes, j, 0) PARPRIM_WORD_(Way, T, item, planes, j, 1)            \
    PARPRIM_WORD_(Way, T, item, planes, j, 2) PARPRIM_WORD_(Way, T, item, planes, j, 3)            \
    PARPRIM_WORD_(Way, T, item, planes, j, 4) PARPRIM_WORD_(Way, T, item, planes, j, 5)            \
    PARPRIM_WORD_(Way, T, item, planes, j, 6) PARPRIM_WORD_(Way, T, item, planes, j, 7)
#define PARPRIM_WORD_(Way, T, item, planes, j, w)                                                  \
    if (w < PARPRIM_WORDS_(T))                                                                     \
        Way((char *)&item + w % PARPRIM_WORDS_(T) * __alignof__(T),                                \
            planes + (size_t)w * PARPRIM_PLANE_BYTES + (size_t)(j) * __alignof__(T), __alignof__(T));
#define PARPRIM_LOAD_(word, place, size) memcpy(word, place, size)
#define PARPRIM_STORE_(word, place, size) memcpy(place, word, size)

/* ---- Definitions ---- */

#define PARPRIM_SOURCE_(name, text) {#name, __FILE__, text, __LINE__, PARPRIM_IS_CPP_, {0}}

#define PARPRIM_SHARED_(name, text, ...)                                                           \
    PARPRIM_BEGIN_SHARED_ __VA_ARGS__ PARPRIM_END_SHARED_                                          \
    PARPRIM_FIND_HAZARDS_(name, (), text)                                                          \
    __extension__ static const parprim_source name##_parprim_shared_ PARPRIM_UNUSED_ =             \
        PARPRIM_SOURCE_(name, text);

/* NAME_parprim_() gives the definition. The last arguments are its functions. */
#define PARPRIM_DEFINE_(kind, T, name, parameters, text, Arguments, ...)                           \
    PARPRIM_FUNCTION_ const parprim_definition *name##_parprim_(void)                              \
    {                                                                                              \
        typedef Arguments parprim_owner_;                                                          \
        static const parprim_parameter parprim_list_[] = {                                         \
            PARPRIM_EACH_(PARPRIM_DESCRIBED_, parameters) {0, 0, 0, 0, 0, 0, 0, {0}}};             \
        static uint64_t parprim_state_[8];                                                         \
        __extension__ static const parprim_definition parprim_definition_ = {                      \
            kind, sizeof(parprim_owner_), PARPRIM_SOURCE_(name, text),                             \
            {0, 0, sizeof(T), __alignof__(T), #T, 0, 0, {0}}, parprim_list_, parprim_state_,       \
            __VA_ARGS__, {0}};                                                                     \
        return &parprim_definition_;                                                               \
    }

/* The function NAME_parprim_RUN_, which loops over the body. `use` makes a statement of T and the
 * body's call. The loop has `count` steps, which is quickest as a constant. */
#define PARPRIM_LOOP_(Runner, run, T, Out, use, count, name, parameters)                           \
    Runner void name##_parprim_##run##_loop_(                                                      \
        int64_t parprim_begin_, int64_t parprim_count_ PARPRIM_UNUSED_,                            \
        Out *__restrict parprim_out_ PARPRIM_UNUSED_,                                              \
        int64_t n PARPRIM_EACH_(PARPRIM_RESTRICTED_, parameters))                                  \
    {                                                                                              \
        for (int64_t parprim_j_ = 0; parprim_j_ < count; parprim_j_++) {                           \
            use(T, name##_parprim_body_(parprim_begin_ + parprim_j_, n                             \
                                        PARPRIM_EACH_(PARPRIM_PASSED_, parameters)))               \
        }                                                                                          \
    }                                                                                              \
    Runner void name##_parprim_##run##_(const parprim_binding *parprim_head_,                      \
        int64_t parprim_begin_, int64_t parprim_end_, void *parprim_out_)                          \
    {                                                                                              \
        PARPRIM_FIND_ARGUMENTS_(name)                                                              \
        name##_parprim_##run##_loop_(parprim_begin_, parprim_end_ - parprim_begin_,                \
            (Out *)parprim_out_, parprim_head_->n PARPRIM_EACH_(PARPRIM_FETCHED_, parameters));    \
    }
#define PARPRIM_FOR_EFFECT_(T, call) call;
#define PARPRIM_TO_ARRAY_(T, call) parprim_out_[parprim_j_] = call;
#define PARPRIM_TO_PLANES_(T, call)                                                                \
    T parprim_item_ = call;                                                                        \
    PARPRIM_MOVE_(PARPRIM_STORE_, T, parprim_item_, parprim_out_, parprim_j_)

/* The forms of `run`, of which only the chosen ones are compiled. */
#define PARPRIM_RUNS_(T, use, name, parameters)                                                    \
    PARPRIM_LOOP_(PARPRIM_RUNNER_, run, T, T, use, parprim_count_, name, parameters)               \
    PARPRIM_LOOP_(PARPRIM_VECTOR_RUNNER_, vector_run, T, T, use, parprim_count_, name, parameters) \
    PARPRIM_LOOP_(PARPRIM_WIDE_RUNNER_, wide_run, T, T, use, parprim_count_, name, parameters)
#define PARPRIM_IS_SAFE_RUN_(T, name) (PARPRIM_IS_SAFE_(name) && !PARPRIM_STORE_HAZARDS_(T, "n"))
#define PARPRIM_CHOSEN_RUN_(T, name)                                                               \
    PARPRIM_TARGET_FUSES_ && PARPRIM_IS_SAFE_RUN_(T, name)                                         \
        ? name##_parprim_vector_run_ : name##_parprim_run_
#define PARPRIM_WIDE_RUN_(T, name)                                                                 \
    PARPRIM_HAS_WIDE_ && PARPRIM_IS_SAFE_RUN_(T, name) ? name##_parprim_wide_run_ : 0

#define PARPRIM_RUN_PLANES_(Runner, run, T, name, parameters)                                      \
    PARPRIM_LOOP_(Runner, run, T, char, PARPRIM_TO_PLANES_, PARPRIM_TILE_ITEMS_(T), name, parameters)

/* What a kernel and a map have in common, before their loops. */
#define PARPRIM_INDEXED_(Returned, name, parameters, text, ...)                                    \
    PARPRIM_FIND_HAZARDS_(name, parameters, text)                                                  \
    typedef struct name##_parprim_arguments_ {                                                     \
        parprim_binding parprim_head_;                                                             \
        PARPRIM_EACH_(PARPRIM_MEMBER_, parameters)                                                 \
    } name##_parprim_arguments_;                                                                   \
    PARPRIM_ASSERT_(sizeof(name##_parprim_arguments_) <= PARPRIM_MAX_ARGUMENT_BYTES,               \
                    "the arguments take more than 4,000 bytes; pass large ones as arrays");        \
    PARPRIM_BEGIN_                                                                                 \
    PARPRIM_BODY_ Returned name##_parprim_body_(                                                   \
        const int64_t i PARPRIM_UNUSED_, const int64_t n PARPRIM_UNUSED_                           \
        PARPRIM_EACH_(PARPRIM_RESTRICTED_, parameters))                                            \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }                                                                                              \
    PARPRIM_END_                                                                                   \
    PARPRIM_FUNCTION_ void name##_parprim_count_(const parprim_binding *parprim_head_,             \
                                                 int64_t *parprim_counts_ PARPRIM_UNUSED_)         \
    {                                                                                              \
        PARPRIM_FIND_ARGUMENTS_(name)                                                              \
        const parprim_wide_ n PARPRIM_UNUSED_ = parprim_head_->n;                                  \
        PARPRIM_EACH_(PARPRIM_WIDE_COPY_, parameters)                                              \
        _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wint-in-bool-context\"") \
        _Pragma("GCC diagnostic ignored \"-Wparentheses\"")                                        \
        PARPRIM_EACH_(PARPRIM_COUNTED_, parameters)                                                \
        _Pragma("GCC diagnostic pop")                                                              \
    }

#define PARPRIM_FIND_ARGUMENTS_(name)                                                              \
    const name##_parprim_arguments_ *const parprim_arguments_ PARPRIM_UNUSED_ =                    \
        (const name##_parprim_arguments_ *)(const void *)parprim_head_;

#define PARPRIM_BIND_(name, parameters, handle)                                                    \
    const name##_parprim_arguments_ parprim_arguments_ = {                                         \
        {name##_parprim_(), n, handle, 0} PARPRIM_EACH_(PARPRIM_PASSED_, parameters)};

#define PARPRIM_KERNEL_(name, parameters, text, ...)                                               \
    PARPRIM_CHECK_LIST_(parameters, ~0, "")                                                        \
    PARPRIM_INDEXED_(void, name, parameters, text, __VA_ARGS__)                                    \
    PARPRIM_RUNS_(char, PARPRIM_FOR_EFFECT_, name, parameters)                                     \
    PARPRIM_DEFINE_(PARPRIM_IS_KERNEL, char, name, parameters, text, name##_parprim_arguments_,    \
                    name##_parprim_count_, PARPRIM_CHOSEN_RUN_(int, name), 0, 0, {0}, {0},         \
                    PARPRIM_WIDE_RUN_(int, name))                                                  \
    PARPRIM_FUNCTION_ parprim_status name(const parprim_policy *parprim_policy_, int64_t n         \
                                          PARPRIM_EACH_(PARPRIM_FORMAL_, parameters))              \
    {                                                                                              \
        PARPRIM_BIND_(name, parameters, 0)                                                         \
        return parprim_kernel_raw(parprim_policy_, &parprim_arguments_.parprim_head_);             \
    }

#define PARPRIM_MAP_(T, name, parameters, text, ...)                                               \
    PARPRIM_CHECK_LIST_(parameters, 1 << PARPRIM_VALUE | 1 << PARPRIM_IN,                          \
                        "a map has no out or inout; use a kernel to write arrays")                 \
    PARPRIM_CHECK_TYPE_(T)                                                                         \
    PARPRIM_INDEXED_(T, name, parameters, text, __VA_ARGS__)                                       \
    PARPRIM_RUNS_(T, PARPRIM_TO_ARRAY_, name, parameters)                                          \
    PARPRIM_RUN_PLANES_(PARPRIM_VECTOR_RUNNER_, planes, T, name, parameters)                       \
    PARPRIM_RUN_PLANES_(PARPRIM_WIDE_RUNNER_, wide_planes, T, name, parameters)                    \
    PARPRIM_DEFINE_(PARPRIM_IS_MAP, T, name, parameters, text, name##_parprim_arguments_,          \
                    name##_parprim_count_, PARPRIM_CHOSEN_RUN_(T, name), 0, 0,                     \
                    PARPRIM_PLANE_LOOPS_(T, name, 2), {0}, PARPRIM_WIDE_RUN_(T, name))             \
    PARPRIM_FUNCTION_ T const *name##_parprim_bind_(                                               \
        void *parprim_storage_, int64_t n PARPRIM_EACH_(PARPRIM_FORMAL_, parameters))              \
    {                                                                                              \
        T const *const parprim_handle_ =                                                           \
            (T const *)((uintptr_t)parprim_storage_ | PARPRIM_MAP_TAG_);                           \
        PARPRIM_BIND_(name, parameters, parprim_handle_)                                           \
        memcpy(parprim_storage_, &parprim_arguments_, sizeof parprim_arguments_);                  \
        PARPRIM_ESCAPE_(parprim_storage_);                                                         \
        return parprim_handle_;                                                                    \
    }

#define PARPRIM_PAIR_PLANES_(Runner, pair, T, name)                                                \
    Runner void name##_parprim_##pair##_(char *__restrict parprim_out_,                            \
                                         const char *__restrict parprim_in_)                       \
    {                                                                                              \
        PARPRIM_ROLLED_                                                                            \
        for (int64_t parprim_j_ = 0; parprim_j_ < PARPRIM_TILE_ITEMS_(T) / 2; parprim_j_++) {      \
            name##_parprim_item_ parprim_a_, parprim_b_;                                           \
            PARPRIM_MOVE_(PARPRIM_LOAD_, T, parprim_a_, parprim_in_, 2 * parprim_j_)               \
            PARPRIM_MOVE_(PARPRIM_LOAD_, T, parprim_b_, parprim_in_, 2 * parprim_j_ + 1)           \
            PARPRIM_TO_PLANES_(T, name##_parprim_body_(parprim_a_, parprim_b_))                    \
        }                                                                                          \
    }

#define PARPRIM_OPERATOR_(T, name, parameters, text, ...)                                          \
    PARPRIM_CHECK_LIST_(parameters, 0, "an operator's only parameters are uses(...)")              \
    PARPRIM_ASSERT_(sizeof(T) <= PARPRIM_MAX_OPERAND_BYTES,                                        \
                    "an operator's type has at most 128 bytes");                                   \
    PARPRIM_CHECK_TYPE_(T)                                                                         \
    PARPRIM_FIND_HAZARDS_(name, parameters, text)                                                  \
    typedef T name##_parprim_item_;                                                                \
    PARPRIM_FUNCTION_ T const *name##_parprim_in_(T const *parprim_p_) { return parprim_p_; }      \
    PARPRIM_FUNCTION_ T *name##_parprim_out_(T *parprim_p_) { return parprim_p_; }                 \
    PARPRIM_BEGIN_                                                                                 \
    PARPRIM_BODY_ T name##_parprim_body_(T a PARPRIM_UNUSED_, T b PARPRIM_UNUSED_)                 \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }                                                                                              \
    PARPRIM_RUNNER_ void name##_parprim_pair_(                                                     \
        void *__restrict parprim_out_, const void *__restrict parprim_in_, int64_t parprim_count_) \
    {                                                                                              \
        T const *const parprim_items_ = (T const *)parprim_in_;                                    \
        for (int64_t parprim_j_ = 0; parprim_j_ < parprim_count_; parprim_j_++)                    \
            ((T *)parprim_out_)[parprim_j_] = name##_parprim_body_(                                \
                parprim_items_[2 * parprim_j_], parprim_items_[2 * parprim_j_ + 1]);               \
    }                                                                                              \
    PARPRIM_PAIR_PLANES_(PARPRIM_VECTOR_RUNNER_, planes, T, name)                                  \
    PARPRIM_PAIR_PLANES_(PARPRIM_WIDE_RUNNER_, wide_planes, T, name)                               \
    PARPRIM_RUNNER_ void name##_parprim_sweep_(void *parprim_in_, const bool *parprim_heads_,      \
                                                 int64_t parprim_distance_, int64_t parprim_count_) \
    {                                                                                              \
        T *const parprim_items_ = (T *)parprim_in_;                                                \
        for (int64_t parprim_j_ = 0; parprim_count_--; parprim_j_ += 2 * parprim_distance_)        \
            if (!parprim_heads_ || !parprim_heads_[parprim_j_])                                    \
                parprim_items_[parprim_j_] = name##_parprim_body_(                                 \
                    parprim_items_[parprim_j_ - parprim_distance_], parprim_items_[parprim_j_]);   \
    }                                                                                              \
    PARPRIM_END_                                                                                   \
    PARPRIM_DEFINE_(PARPRIM_IS_OPERATOR, T, name, parameters, text, parprim_binding, 0, 0,         \
                    name##_parprim_pair_, name##_parprim_sweep_, {0},                              \
                    PARPRIM_PLANE_LOOPS_(T, name, 1), 0)

/* ---- Atomics ----
 *
 * The expansion is part of a body's text, so it is both C and C++, and NVRTC is given a function of
 * the same name. Its first half only refuses a constant array, a float and a narrow integer.
 */

#define PARPRIM_ATOMIC_(op, pointer, value)                                                        \
    ((void)(0 && sizeof(char[sizeof(*(pointer)) >= 4 ? 1 : -1]) && (*(pointer) |= (value))),       \
     parprim_atomic_(op, pointer, sizeof(*(pointer)), (__typeof__(*(pointer)))-1 < 1,              \
                     (uint64_t)(value)))

#define PARPRIM_UPDATE_(T)                                                                         \
    T *const word = (T *)pointer;                                                                  \
    T seen, own = (T)value, flip = (T)((T)is_signed << (8 * sizeof(T) - 1)) ^ (op == 4 ? ~(T)0 : 0); \
    if (op == 0)                                                                                   \
        __atomic_fetch_add(word, own, __ATOMIC_RELAXED);                                           \
    else if (op == 1)                                                                              \
        __atomic_fetch_and(word, own, __ATOMIC_RELAXED);                                           \
    else if (op == 2)                                                                              \
        __atomic_fetch_or(word, own, __ATOMIC_RELAXED);                                            \
    else                                                                                           \
        for (seen = __atomic_load_n(word, __ATOMIC_RELAXED); (own ^ flip) < (seen ^ flip);)        \
            if (__atomic_compare_exchange_n(word, &seen, own, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) \
                break;

PARPRIM_BODY_ void parprim_atomic_(int op, void *pointer, size_t size, bool is_signed, uint64_t value)
{
    if (size == 4) {
        PARPRIM_UPDATE_(uint32_t)
    } else {
        PARPRIM_UPDATE_(uint64_t)
    }
}

/* NOLINTEND(bugprone-macro-parentheses, performance-no-int-to-ptr) */
/* clang-format on */
#endif
