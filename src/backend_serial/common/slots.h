/* The serial backend's slots: pp_serial_reduce and so on, one for each in core/operations.h.
 *
 * The OpenMP backend takes them over, and replaces only a few. So a slot that is written as passes
 * of call->parallel_for serves both.
 */
#ifndef PP_SERIAL_SLOTS_H
#define PP_SERIAL_SLOTS_H

#include "core/backend.h"

/* Bytes, read or written in order, that keep a thread busy for several times what it costs to wake
 * it. */
enum { PP_PASS_GRAIN = 256 << 10 };

#define PP_DECLARE_SERIAL_SLOT(slot, args_type)                                                    \
    parprim_status pp_serial_##slot(pp_call *call, const args_type *args);
PP_EACH_SLOT(PP_DECLARE_SERIAL_SLOT)

extern const pp_at_once pp_serial_at_once;
bool pp_sort_at_once(const pp_call *call, parprim_type type, void *keys, int64_t n,
                     bool descending);
bool pp_partial_sort_at_once(const pp_call *call, const pp_partial_sort_args *args);
bool pp_nth_elements_at_once(const pp_call *call, const pp_nth_args *args);

#endif
