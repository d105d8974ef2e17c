/* Copies an element whose size is known only at run time, at any alignment, without a call for the
 * sizes that are common. */
#ifndef PP_ELEMENT_H
#define PP_ELEMENT_H

#include <string.h>

#include "backend_serial/simd/template.h"

/* `size` is `part` to twice that: the two copies may overlap. */
PP_INLINE void pp_copy_ends(char *to, const char *from, size_t size, size_t part)
{
    memcpy(to, from, part);
    if (size > part)
        memcpy(to + size - part, from + size - part, part);
}

PP_INLINE void pp_copy_element(char *to, const char *from, size_t size)
{
    if (size > 64)
        memcpy(to, from, size);
    else if (size > 32)
        pp_copy_ends(to, from, size, 32);
    else if (size >= 16)
        pp_copy_ends(to, from, size, 16);
    else if (size >= 8)
        pp_copy_ends(to, from, size, 8);
    else if (size >= 4)
        pp_copy_ends(to, from, size, 4);
    else if (size >= 2)
        pp_copy_ends(to, from, size, 2);
    else
        *to = *from;
}

/* Calls function(size, arguments) where the compiler knows enough of a common size for a loop of
 * pp_copy_element to have no branch on it. */
#define PP_FOR_SIZE(size, function, ...)                                                           \
    ((size) == 4                  ? function(4, __VA_ARGS__)                                       \
     : (size) == 8                ? function(8, __VA_ARGS__)                                       \
     : (size) == 16               ? function(16, __VA_ARGS__)                                      \
     : (size) > 8 && (size) < 16  ? function(size, __VA_ARGS__)                                    \
     : (size) > 16 && (size) < 32 ? function(size, __VA_ARGS__)                                    \
     : (size) == 32               ? function(32, __VA_ARGS__)                                      \
                                  : function(size, __VA_ARGS__))

#endif
