#include "core/columns/table.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/columns/dictionary.h"
#include "core/columns/words.h"
#include "core/runtime/check.h"
#include "core/runtime/report.h"
#include "core/runtime/scratch.h"
#include "core/runtime/select.h"
#include "core/runtime/stage.h"

enum {
    /* Below this many rows, a device finds a column's range in vain sooner than the host can wait
     * for one more kernel. */
    BATCH_ALL_BELOW_ROWS = 1 << 20,
    /* Below this many, that is still so for a column that will probably be needed. */
    BATCH_LIKELY_BELOW_ROWS = 1 << 23,
};

/* The part of a buffer that the rows cover. */
typedef struct buffer {
    pp_operand operand;
    char name[48];
} buffer;

static parprim_type offset_type(const parprim_column *column)
{
    return column->type == PARPRIM_STRING ? PARPRIM_I32 : PARPRIM_I64;
}

static void cover(buffer *part, const void *start, int64_t first, int64_t count, size_t item_size)
{
    /* NOLINTNEXTLINE(*-no-int-to-ptr): the sum is not checked yet */
    void *const ptr = start ? (void *)((uintptr_t)start + (size_t)first * item_size) : NULL;
    part->operand = (pp_operand){part->name,
                                 ptr,
                                 ptr,
                                 count,
                                 item_size,
                                 PP_READ | PP_REVISITED,
                                 .place = {PARPRIM_MEM_HOST, -1, 0}};
}

static void name_buffer(buffer *part, int64_t c, int which)
{
    static const char *const names[] = {"validity", "offsets", "data"};
    snprintf(part->name, sizeof(part->name), "columns[%" PRId64 "].%s", c, names[which]);
}

/* Until their offsets are read, the bytes of strings count as one. */
static void find_buffer(const pp_table *table, int64_t c, int which, buffer *part)
{
    const parprim_column *const column = &table->columns[c];
    const int64_t first = column->first_row, n = table->n;
    const bool is_string = pp_is_string(column->type);
    if (which == PP_VALIDITY)
        cover(part, column->validity, first / 8,
              column->validity && n ? (first % 8 + n + 7) / 8 : 0, 1);
    else if (which == PP_OFFSETS)
        cover(part, column->offsets, first, is_string && n ? n + 1 : 0,
              pp_type_size(offset_type(column)));
    else if (is_string)
        cover(part, column->data, 0, column->data && n, 1);
    else
        cover(part, column->data, first, n, pp_type_size(column->type));
    if (part->operand.count)
        name_buffer(part, c, which);
}

static parprim_status check_fields(const pp_table *table, int64_t c)
{
    const pp_call *const call = &table->job->call;
    const parprim_column *const column = &table->columns[c];
    const parprim_type type = column->type;
    if ((type < PARPRIM_I8 || type > PARPRIM_BF16) && type != PARPRIM_STRING &&
        type != PARPRIM_LARGE_STRING)
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "columns[%" PRId64
                       "].type is %d; use a type from PARPRIM_I8 to PARPRIM_BF16, "
                       "PARPRIM_STRING or PARPRIM_LARGE_STRING",
                       c, type);
    if (column->flags & ~(uint32_t)(PARPRIM_DESCENDING | PARPRIM_NULLS_FIRST))
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "columns[%" PRId64 "].flags is %#x; a column takes only PARPRIM_DESCENDING "
                       "and PARPRIM_NULLS_FIRST",
                       c, column->flags);
    if (column->first_row < 0 || column->first_row >= PTRDIFF_MAX / 8 - table->n)
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "columns[%" PRId64 "].first_row is %" PRId64
                       "; it must not be negative, nor "
                       "so great that a size overflows",
                       c, column->first_row);
    if (column->offsets && !pp_is_string(type))
        return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                       "columns[%" PRId64 "].offsets is %p, and its type is %s; only strings have "
                       "offsets",
                       c, column->offsets, pp_type_name(type));
    for (size_t i = 0; i < sizeof(column->reserved) / sizeof(*column->reserved); i++)
        if (column->reserved[i])
            return pp_fail(call, PARPRIM_ERR_ARGUMENT,
                           "columns[%" PRId64 "].reserved[%zu] is %p; start from a zeroed column",
                           c, i, column->reserved[i]);
    return PARPRIM_OK;
}

parprim_status pp_check_table(pp_table *table)
{
    pp_job *const job = table->job;
    const pp_operand list = {"columns", (void *)table->columns, .count = table->count,
                             sizeof(parprim_column), PP_READ | PP_OPAQUE};
    PP_TRY(pp_check_pointer(job, &job->operands[0]));
    PP_TRY(pp_check_host_list(job, &list));

    for (int64_t c = 0; c < table->count; c++) {
        PP_TRY(check_fields(table, c));
        for (int which = 0; which < PP_COLUMN_BUFFERS; which++) {
            buffer part;
            find_buffer(table, c, which, &part);
            if (!part.operand.count)
                continue;
            if (which == PP_DATA && pp_is_mapped_column(&table->columns[c])) {
                table->has_maps = true;
                continue;
            }
            if (which != PP_DATA || !pp_is_string(table->columns[c].type))
                PP_TRY(pp_check_listed_array(table->job, &part.operand));
            PP_TRY(pp_note_array(job, &part.operand));
        }
    }
    return PARPRIM_OK;
}

static parprim_status plan_buffer(pp_table *table, buffer *part)
{
    if (!table->job->accelerator || !part->operand.count)
        return PARPRIM_OK;
    PP_TRY(pp_locate(table->job, table->job->accelerator->device, &part->operand));
    return pp_plan_staging(table->job, &part->operand);
}

static parprim_status plan_column(pp_table *table, int64_t c, bool *needs_staging)
{
    *needs_staging = false;
    for (int which = 0; table->job->accelerator && which < PP_COLUMN_BUFFERS; which++) {
        buffer part;
        find_buffer(table, c, which, &part);
        PP_TRY(plan_buffer(table, &part));
        *needs_staging |= part.operand.staged;
    }
    return PARPRIM_OK;
}

parprim_status pp_check_table_staging(pp_table *table)
{
    bool needs_staging;
    for (int64_t c = 0; (table->job->policy_flags & PARPRIM_NO_STAGING) && c < table->count; c++)
        PP_TRY(plan_column(table, c, &needs_staging));
    return PARPRIM_OK;
}

/* Brings a buffer within the backend's reach, until the column is closed. */
static parprim_status reach(pp_table *table, int which, buffer *part, const void **ptr)
{
    PP_TRY(plan_buffer(table, part));
    PP_TRY(pp_stage_input(table->job, &part->operand));
    if (part->operand.staged)
        table->staged[which] = part->operand.data;
    *ptr = part->operand.data;
    return PARPRIM_OK;
}

static void close_column(pp_table *table)
{
    for (int which = 0; which < PP_COLUMN_BUFFERS; which++) {
        if (table->staged[which])
            pp_return_block(table->job, table->staged[which]);
        table->staged[which] = NULL;
    }
}

/* ---- Dictionaries ---- */

/* A dictionary has a bucket for every 128 rows, so that all of them together take well under a byte
 * for each row. A small table gets up to 1,024 buckets, and a tiny one none. */
static int dictionary_bits(const pp_table *table)
{
    enum { SMALL_BITS = 10 };
    if (table->n < PP_SAMPLE_FROM_ROWS)
        return 0;
    const int row_bits = 63 - __builtin_clzll((uint64_t)table->n);
    if (row_bits - 7 < SMALL_BITS)
        return row_bits <= SMALL_BITS ? row_bits - 1 : SMALL_BITS;
    return row_bits - 7 < PP_MAX_DICTIONARY_BITS ? row_bits - 7 : PP_MAX_DICTIONARY_BITS;
}

/* The header has a cache line to itself, because insertions write to it. */
enum { LINE_BYTES = 128 };

static size_t dictionary_bytes(int bits)
{
    const size_t buckets = (size_t)1 << bits, entries = buckets / 4 + LINE_BYTES / sizeof(uint16_t);
    return LINE_BYTES + buckets * sizeof(uint64_t) + (buckets + entries) * sizeof(uint16_t);
}

size_t pp_dictionaries_bytes(const pp_table *table)
{
    const int bits = dictionary_bits(table);
    return bits ? PP_COLUMN_BATCH * dictionary_bytes(bits) : 0;
}

/* Each dictionary has this many, which start on a cache line. */
static size_t row_buckets_for_each(const pp_table *table)
{
    return ((size_t)table->n + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

size_t pp_row_buckets_bytes(const pp_table *table)
{
    const size_t count = table->count < PP_COLUMN_BATCH ? (size_t)table->count : PP_COLUMN_BATCH;
    return dictionary_bits(table) ? count * row_buckets_for_each(table) * sizeof(uint16_t) : 0;
}

static pp_dictionary dictionary_of(const pp_table *table, int64_t c)
{
    const int bits = dictionary_bits(table);
    if (!bits)
        return (pp_dictionary){0};
    const size_t turn = (size_t)c % PP_COLUMN_BATCH;
    char *const memory = table->dictionaries + turn * dictionary_bytes(bits);
    pp_dictionary dictionary = {bits, (pp_dictionary_header *)memory,
                                .ranks = (uint64_t *)(memory + LINE_BYTES)};
    dictionary.positions = (uint16_t *)(dictionary.ranks + (1 << bits));
    dictionary.entries = dictionary.positions + (1 << bits);
    if (table->row_buckets)
        dictionary.row_buckets = table->row_buckets + turn * row_buckets_for_each(table);
    return dictionary;
}

/* ---- Opening ---- */

/* Brings within reach the buffers that find_ranges reads. */
static parprim_status reach_column(pp_table *table, int64_t c, pp_column *column)
{
    const parprim_column *const given = &table->columns[c];
    *column = (pp_column){given->type, given->flags & PARPRIM_DESCENDING,
                          given->flags & PARPRIM_NULLS_FIRST, .first_bit = given->first_row % 8,
                          .dictionary = dictionary_of(table, c)};
    buffer part;
    const void *validity;
    find_buffer(table, c, PP_VALIDITY, &part);
    PP_TRY(reach(table, PP_VALIDITY, &part, &validity));
    column->validity = validity;

    const int which = pp_is_string(given->type) ? PP_OFFSETS : PP_DATA;
    find_buffer(table, c, which, &part);
    return reach(table, which, &part, which == PP_DATA ? &column->data : &column->offsets);
}

/* How many columns from c on should have their ranges found by one kernel. */
static int64_t batch_size(const pp_table *table, int64_t c)
{
    int64_t wanted = 1;
    if (table->job->backend->device && table->n < BATCH_ALL_BELOW_ROWS) {
        wanted = PP_COLUMN_BATCH;
    } else if (table->job->backend->device && table->n < BATCH_LIKELY_BELOW_ROWS && c) {
        /* If they are like the column before, this many more will fit its word. */
        const uint64_t span = table->range.high - table->range.low + table->range.exceptions;
        wanted = 63 / (64 - __builtin_clzll(span | 1));
    }
    const int64_t dictionaries = PP_COLUMN_BATCH - c % PP_COLUMN_BATCH;
    return wanted < dictionaries ? wanted : dictionaries;
}

/* Finds the range of the open column, c, and perhaps of the next ones that need no staging. */
static parprim_status find_ranges_from(pp_table *table, int64_t c)
{
    pp_column batch[PP_COLUMN_BATCH] = {table->column};
    int count = 1;
    for (const int64_t most = batch_size(table, c); count < most && c + count < table->count;) {
        bool needs_staging;
        PP_TRY(plan_column(table, c + count, &needs_staging));
        if (needs_staging)
            break;
        PP_TRY(reach_column(table, c + count, &batch[count]));
        count++;
    }
    table->first_ranged = c;
    table->end_ranged = c + count;
    pp_job *const job = table->job;
    return job->backend->columns.find_ranges(
        &job->call, batch, count, table->n,
        dictionary_bits(table) ? PP_FENCES_FROM_SAMPLE : PP_NO_FENCES, table->ranges);
}

/* Widens the open column's fences until its exceptions fit, which takes at most two more passes. */
static parprim_status settle_range(pp_table *table)
{
    pp_call *const call = &table->job->call;
    pp_column_range *const range = &table->range;
    for (int source = PP_FENCES_FROM_EXCEPTIONS; range->overflowed; source++) {
        pp_note_method(call, source == PP_NO_FENCES ? "no fences" : "wider fences");
        PP_TRY(table->job->backend->columns.find_ranges(call, &table->column, 1, table->n,
                                                        (pp_fence_source)source, range));
    }
    if (range->exceptions)
        pp_note_method(call, range->is_dictionary ? "dictionary" : "patched range");
    return PARPRIM_OK;
}

static parprim_status report_bad_offset(pp_table *table, int64_t c)
{
    const parprim_column *const column = &table->columns[c];
    const int64_t at = column->first_row + table->range.first_bad;
    int64_t offset;
    PP_TRY(pp_read_integer(table->job, offset_type(column), column->offsets, at, &offset));
    return pp_fail(&table->job->call, PARPRIM_ERR_ARGUMENT,
                   "columns[%" PRId64 "].offsets[%" PRId64 "] is %" PRId64 "; offsets must not %s",
                   c, at, offset, offset < 0 ? "be negative" : "decrease");
}

static parprim_status open_with_range(pp_table *table, int64_t c, bool needs_range)
{
    close_column(table);
    PP_TRY(reach_column(table, c, &table->column));
    if (c >= table->end_ranged && !needs_range) {
        const uint64_t greatest = UINT64_MAX >> (64 - 8 * pp_type_size(table->column.type));
        table->range = (pp_column_range){0, greatest, .first_bad = -1};
        return PARPRIM_OK;
    }
    if (c >= table->end_ranged)
        PP_TRY(find_ranges_from(table, c));
    table->range = table->ranges[c - table->first_ranged];
    return settle_range(table);
}

static parprim_status check_strings(pp_table *table, int64_t c, buffer *bytes)
{
    PP_TRY(open_with_range(table, c, true));
    const pp_column_range *const range = &table->range;
    if (range->first_bad >= 0)
        return report_bad_offset(table, c);
    name_buffer(bytes, c, PP_DATA);
    cover(bytes, table->columns[c].data, (int64_t)range->low, (int64_t)(range->high - range->low),
          1);
    return pp_check_listed_array(table->job, &bytes->operand);
}

parprim_status pp_open_next_column(pp_table *table, bool needs_range)
{
    const int64_t c = table->next++;
    if (!pp_is_string(table->columns[c].type))
        return open_with_range(table, c, needs_range);
    buffer bytes = {0};
    const void *first_byte;
    PP_TRY(check_strings(table, c, &bytes));
    PP_TRY(reach(table, PP_DATA, &bytes, &first_byte));
    /* NOLINTNEXTLINE(*-no-int-to-ptr): offset 0 may lie before a staged copy */
    table->column.data = (const void *)((uintptr_t)first_byte - table->range.low);
    return PARPRIM_OK;
}

parprim_status pp_check_unread_columns(pp_table *table)
{
    buffer bytes;
    for (int64_t c = table->next; c < table->count; c++)
        if (pp_is_string(table->columns[c].type))
            PP_TRY(check_strings(table, c, &bytes));
    return PARPRIM_OK;
}
