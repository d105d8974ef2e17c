/* An array under test, in any kind of memory and between two guard zones, with host copies of what
 * it held before the call, should hold after it, and does hold. */
#ifndef TESTS_ARRAY_H
#define TESTS_ARRAY_H

#include "element.h"

typedef struct array_layout {
    parprim_type type; /* 0 for opaque values */
    size_t item_size;
    int64_t count;
    parprim_memory memory;
    size_t shift; /* bytes past an aligned address */
    bool exposed; /* ends with its allocation, so that a sanitizer sees a read beyond it */
} array_layout;

/* Zeroed at first. Its memory is kept from one layout to the next, as a GPU's is slow to get. */
typedef struct test_array {
    array_layout layout;
    void *data; /* what the call is given */
    unsigned char *before, *expected, *seen;

    unsigned char *block, *copies;
    size_t capacity, front, bytes, total;
} test_array;

/* Fills `before` and its guards with a pattern. Aborts if there is no memory. */
void array_lay_out(test_array *a, array_layout layout);

/* Sets `expected` to `before`. */
void array_expect_unchanged(test_array *a);

/* From `before` to `data`, and from `data` to `seen`, guards included. */
parprim_status array_upload(test_array *a);
parprim_status array_download(test_array *a);

/* Whether `seen` is as `wanted`, which is `before` or `expected`. If not, appends how they differ
 * to the text and gives the first wrong item's index, which is out of range for a guard. */
bool array_matches(const test_array *a, const unsigned char *wanted, int64_t *first, char *text,
                   size_t size);

void array_free(test_array *a);

#endif
