/* Makes a case's input from its seed. */
#ifndef TESTS_GENERATE_H
#define TESTS_GENERATE_H

#include "case.h"

void generate_items(const test_case *c, void *items);

/* Where they are wide enough, values start with their index, which makes a failure readable. */
void generate_values(const test_case *c, unsigned char *values);

/* Bits of the output's type. */
uint64_t generate_init(const test_case *c);

/* Returns offsets that count from 0, for the caller to free, and sets c->n_segments. */
int64_t *generate_offsets(test_case *c);

/* ---- Companions ---- */

/* Good ones, which differ from each other for a scatter. */
void generate_indices(const test_case *c, void *index);

/* Runs of keys that tie, though their bits may differ. */
void generate_runs(const test_case *c, void *keys);

/* What a search looks in, and what it looks for. */
void generate_sorted(const test_case *c, void *sorted);
void generate_needles(const test_case *c, const void *sorted, void *needles);

/* A fill's value, or what a stencil is compared with. */
void generate_operand(const test_case *c, const void *stencil, void *operand);

#endif
