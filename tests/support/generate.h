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

#endif
