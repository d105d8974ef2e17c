/* Draws, completes and words test cases. */
#include "case.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "settings.h"
#include "text.h"

static _Thread_local uint64_t state;

void vary_cases(uint64_t variation)
{
    state = scramble(scramble(test_seed() + 1) + variation);
}

static uint64_t *case_random(void)
{
    if (!state)
        vary_cases(0);
    return &state;
}

static bool one_in(int odds)
{
    return random_below(case_random(), odds) == 0;
}

int64_t any_size(int64_t limit)
{
    return (int64_t)pow((double)limit, random_fraction(case_random()));
}

bool is_valid_fold(parprim_op op, parprim_type type, parprim_type out_type)
{
    if (out_type == type)
        return !is_float(type) || op < PARPRIM_AND;
    return op == PARPRIM_SUM && is_float(type) == is_float(out_type) && size_of(out_type) >= 4 &&
           size_of(out_type) > size_of(type);
}

static void draw_fold(test_case *c, uint64_t *random)
{
    do {
        c->op = PARPRIM_SUM + (one_in(3) ? 0 : (int)random_below(random, 7));
        c->out_type = one_in(2) ? c->type : PARPRIM_I8 + (int)random_below(random, 10);
    } while (!is_valid_fold(c->op, c->type, c->out_type));
    if (!one_in(4))
        c->data = TELLING;
}

test_case any_case(call_kind call, parprim_type type, int64_t n)
{
    static const size_t value_sizes[] = {1, 2, 3, 4, 4, 4, 4, 8, 8, 8, 12, 16, 40};
    static const int thread_limits[] = {0, 0, 0, 2, 3, 5, 8};
    uint64_t *random = case_random();

    test_case c = {.call = call, .type = type, .n = n};
    if (!type)
        c.type = PARPRIM_I8 + (int)random_below(random, call == COUNTS_TO_OFFSETS ? 8 : 10);
    c.index_type = PICK(random, index_types);
    c.value_size = PICK(random, value_sizes);
    c.flags = one_in(2) ? PARPRIM_DESCENDING : 0;
    c.flags |= one_in(3) ? PARPRIM_ONE_BASED : 0;
    c.in_place = one_in(3);
    c.with_init = one_in(2);
    c.threads = PICK(random, thread_limits);
    c.seed = random_bits(random) >> 32;
    c.data = (distribution)random_below(random, KEY_DISTRIBUTIONS);
    c.shape = (segment_shape)random_below(random, SHAPES_BY_LENGTH);
    c.length = any_size(n + 1);
    c.margins = one_in(3);
    c.misaligned = one_in(2);
    if (call == COUNTS_TO_OFFSETS)
        c.data = SMALL_COUNTS;
    if (is_fold(call))
        draw_fold(&c, random);
    return c;
}

test_case complete_case(test_case c)
{
    c.op = c.op ? c.op : PARPRIM_SUM;
    c.index_type = c.index_type ? c.index_type : PARPRIM_I64;
    c.out_type = c.out_type ? c.out_type : c.type;
    if (c.call == COUNTS_TO_OFFSETS || c.call == ARGSORT)
        c.out_type = c.index_type;
    else if (!is_segmented(c.call))
        c.flags &= ~(uint32_t)PARPRIM_ONE_BASED;
    if (!is_sort(c.call))
        c.flags &= ~(uint32_t)PARPRIM_DESCENDING;

    c.value_size = c.value_size ? c.value_size : 4;
    c.length = c.length ? c.length : 1;
    c.with_init &= c.call == EXCLUSIVE_SCAN;
    c.in_place &= !is_sort(c.call) && c.call != REDUCE;
    c.in_place &= size_of(c.type) == size_of(c.out_type);

    if (!c.memory)
        c.memory = testing_cuda() ? PARPRIM_MEM_DEVICE : PARPRIM_MEM_HOST;
    c.output_memory = c.output_memory ? c.output_memory : c.memory;
    c.offset_memory = c.offset_memory ? c.offset_memory : c.memory;
    return c;
}

/* clang-format off */
static const char *const call_names[] = {
    "reduce", "inclusive_scan", "exclusive_scan", "counts_to_offsets", "sort", "sort_by_key",
    "argsort", "segmented_sort", "segmented_sort_by_key", "segmented_reduce",
    "segmented_inclusive_scan", "segmented_exclusive_scan"};
static const char *const op_names[] = {"SUM", "PRODUCT", "MIN", "MAX", "AND", "OR", "XOR"};
static const char *const distribution_names[] = {
    "UNIFORM", "NORMAL", "SORTED", "REVERSED", "NEARLY_SORTED", "ALL_EQUAL", "FEW_DISTINCT", "ZIPF",
    "ONE_OUTLIER", "CLUSTERS", "NESTED_CLUSTERS", "SPECIALS", "EXTREMES", "TINY", "TELLING",
    "SMALL_COUNTS"};
static const char *const shape_names[] = {
    "EQUAL_LENGTHS", "RANDOM_LENGTHS", "POWER_LAW", "MOSTLY_EMPTY", "GIANTS_AMONG_DWARFS",
    "NEAR_MULTIPLES", "SIZE_CLASSES", "FIXED_COUNT"};
static const char *const memory_names[] = {"", "host", "pinned", "device", "managed"};
/* clang-format on */

void describe_case(const test_case *c, char *text, size_t size)
{
    snprintf(text, size, "%s %s", call_names[c->call], type_name(c->type));
    if (c->out_type != c->type)
        append(text, size, "->%s", type_name(c->out_type));
    if (is_fold(c->call))
        append(text, size, " %s", op_names[c->op - PARPRIM_SUM]);
    if (has_values(c->call))
        append(text, size, " value_size=%zu", c->value_size);
    append(text, size, " n=%" PRId64 " data=%s", c->n,
           c->pattern ? "given" : distribution_names[c->data]);
    if (is_segmented(c->call)) {
        append(text, size, " segments=%" PRId64 " offsets=%s", c->n_segments,
               type_name(c->index_type));
        if (!c->offsets)
            append(text, size, " %s(%" PRId64 ")%s", shape_names[c->shape], c->length,
                   c->margins ? " margins" : "");
    }
    append(text, size, "%s%s%s%s%s", c->flags & PARPRIM_DESCENDING ? " DESCENDING" : "",
           c->flags & PARPRIM_ONE_BASED ? " ONE_BASED" : "", c->in_place ? " in_place" : "",
           c->with_init ? " with_init" : "", c->misaligned ? " misaligned" : "");
    append(text, size, " memory=%s", memory_names[c->memory]);
    if (c->output_memory != c->memory || c->offset_memory != c->memory)
        append(text, size, " (output and values %s, offsets %s)", memory_names[c->output_memory],
               memory_names[c->offset_memory]);
    append(text, size, " threads=%d seed=%" PRIu64, c->threads, c->seed);
}
