/* Places, fetches and compares the arrays under test. */
#include "array.h"

#include <inttypes.h>
#include <stdlib.h>

#include "settings.h"
#include "text.h"

enum { GUARD_BYTES = 256, GUARD_PATTERN = 0xa5 };

/* Auto gives the real kinds of memory where there is a GPU, so CPU backends meet them too. */
static const parprim_policy *memory_policy(void)
{
    static const parprim_policy automatic = {.backend = PARPRIM_AUTO};
    return testing_cuda() ? NULL : &automatic;
}

static void allocate(test_array *a, parprim_memory memory, size_t capacity)
{
    void *block = NULL;
    if (memory != PARPRIM_MEM_HOST)
        block = parprim_alloc(memory_policy(), memory, capacity);
    else if (posix_memalign(&block, GUARD_BYTES, capacity) != 0)
        block = NULL;
    a->block = block;
    a->capacity = capacity;
    a->copies = malloc(3 * (capacity + 8));
    if (!a->block || !a->copies) {
        fprintf(stderr, "No memory for a test array of %zu bytes: %s\n", capacity,
                parprim_last_error());
        abort();
    }
}

void array_free(test_array *a)
{
    if (a->layout.memory == PARPRIM_MEM_HOST)
        free(a->block);
    else if (a->block)
        parprim_free(memory_policy(), a->block);
    free(a->copies);
    *a = (test_array){0};
}

void array_lay_out(test_array *a, array_layout layout)
{
    const size_t front = GUARD_BYTES + layout.shift;
    const size_t bytes = (size_t)layout.count * layout.item_size;
    const size_t total = front + bytes + (layout.exposed ? 0 : GUARD_BYTES);
    if (layout.memory != a->layout.memory || total > a->capacity || layout.exposed) {
        array_free(a);
        allocate(a, layout.memory, layout.exposed ? total : total + total / 4);
    }
    a->layout = layout;
    a->front = front;
    a->bytes = bytes;
    a->total = total;
    a->data = a->block + front;

    const size_t stride = (total + 7) / 8 * 8;
    a->before = a->copies + front;
    a->expected = a->before + stride;
    a->seen = a->expected + stride;
    memset(a->copies, GUARD_PATTERN, total);
}

void array_expect_unchanged(test_array *a)
{
    memcpy(a->expected - a->front, a->before - a->front, a->total);
}

static parprim_status transfer(const test_array *a, void *dst, const void *src)
{
    if (a->layout.memory == PARPRIM_MEM_DEVICE)
        return parprim_copy(memory_policy(), dst, src, a->total);
    memcpy(dst, src, a->total);
    return PARPRIM_OK;
}

parprim_status array_upload(test_array *a)
{
    return transfer(a, a->block, a->before - a->front);
}

parprim_status array_download(test_array *a)
{
    return transfer(a, a->seen - a->front, a->block);
}

static void append_item(const test_array *a, const unsigned char *items, int64_t i, char *text,
                        size_t size)
{
    const parprim_type type = a->layout.type;
    if (!type) {
        const unsigned char *value = items + (size_t)i * a->layout.item_size;
        append(text, size, " 0x");
        for (size_t byte = a->layout.item_size < 8 ? a->layout.item_size : 8; byte--;)
            append(text, size, "%02x", value[byte]);
        return;
    }
    const uint64_t bits = load(type, items, i);
    append(text, size, " 0x%" PRIx64, bits);
    if (is_float(type))
        append(text, size, "(%.9g)", to_real(type, bits));
}

static void append_wrong_items(const test_array *a, const unsigned char *wanted, int64_t *first,
                               char *text, size_t size)
{
    const size_t item_size = a->layout.item_size;
    int64_t wrong = 0, unwritten = 0, last = 0;
    for (int64_t i = 0; i < a->layout.count; i++) {
        const size_t at = (size_t)i * item_size;
        if (memcmp(a->seen + at, wanted + at, item_size) == 0)
            continue;
        if (!wrong++)
            *first = i;
        last = i;
        unwritten += memcmp(a->seen + at, a->before + at, item_size) == 0;
    }
    append(text, size,
           "%" PRId64 " wrong (%" PRId64 " of them unchanged), from index %" PRId64 " to %" PRId64
           ": got",
           wrong, unwritten, *first, last);
    for (int64_t i = *first; i <= last && i < *first + 3; i++)
        append_item(a, a->seen, i, text, size);
    append(text, size, ", expected");
    for (int64_t i = *first; i <= last && i < *first + 3; i++)
        append_item(a, wanted, i, text, size);
}

bool array_matches(const test_array *a, const unsigned char *wanted, int64_t *first, char *text,
                   size_t size)
{
    if (memcmp(a->seen - a->front, wanted - a->front, a->total) == 0)
        return true;
    if (memcmp(a->seen, wanted, a->bytes) != 0) {
        append_wrong_items(a, wanted, first, text, size);
        return false;
    }
    ptrdiff_t byte = -(ptrdiff_t)a->front;
    while (a->seen[byte] == wanted[byte])
        byte++;
    append(text, size, "a guard was overwritten with 0x%02x, at byte %td of an array of %zu",
           a->seen[byte], byte, a->bytes);
    *first = -1;
    return false;
}
