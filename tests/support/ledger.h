/* A caller's allocator that keeps accounts, and is as unhelpful as the header allows: its blocks
 * are dirty and aligned to only 16 bytes. For a test's own thread. */
#ifndef TESTS_LEDGER_H
#define TESTS_LEDGER_H

#include <pthread.h>

#include "trial.h"

typedef struct ledger {
    parprim_allocator allocator;
    int refuse; /* this request, counting from 1, gets null */
    int requests;
    size_t held, peak; /* bytes */

    pthread_t owner;
    struct {
        char *memory;
        size_t bytes;
        parprim_memory kind;
    } blocks[16];
} ledger;

void ledger_open(ledger *l);

/* Refuses each of a case's requests in turn, and asserts what ERR_MEMORY promises. Returns how many
 * requests the call makes. */
int refuse_each_allocation(parprim_policy policy, test_case c);

/* Expects a table of many columns, all of which are read, to need the scratch of one of few. */
void expect_table_scratch_is_flat(parprim_policy policy, parprim_memory memory);

#endif
