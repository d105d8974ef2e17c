/* The right answers, worked out plainly from the header and docs/float-order.md. The oracle shares
 * no code and no constant with the library. Ranges are [begin, end) of whole arrays, since the
 * order of float arithmetic depends on the indices. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "case.h"

uint64_t oracle_reduce(const test_case *c, const void *in);

/* Returns the last inclusive value, or the identity of an empty range. `init` and `out` may be
 * null. */
uint64_t oracle_scan(const test_case *c, const void *in, int64_t begin, int64_t end,
                     const uint64_t *init, void *out);

parprim_status oracle_counts_to_offsets(const test_case *c, const void *counts, void *offsets);

/* Returns, for the caller to free, the position that each of the n keys comes from once each
 * segment is sorted. */
int64_t *oracle_order(const test_case *c, const void *keys, const int64_t *offsets,
                      int64_t n_segments);

#endif
