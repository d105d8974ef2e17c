/* The caller's columns, opened one after another. A column is staged only while it is open, so
 * scratch does not grow with their number. */
#ifndef PP_COLUMN_TABLE_H
#define PP_COLUMN_TABLE_H

#include "core/columns/words.h"
#include "core/runtime/job.h"

enum { PP_VALIDITY, PP_OFFSETS, PP_DATA, PP_COLUMN_BUFFERS };

typedef struct pp_table {
    pp_job *job;
    const parprim_column *columns;
    int64_t count, n;
    bool has_maps; /* pp_check_table found a column whose data is one */
    int64_t next;  /* the first column that has not been opened */
    /* Scratch of pp_dictionaries_bytes. The columns take its PP_COLUMN_BATCH dictionaries in turn.
     */
    char *dictionaries;
    /* Scratch of pp_row_buckets_bytes while the first round is packed, and otherwise null. */
    uint16_t *row_buckets;

    /* The open column. */
    pp_column column;
    pp_column_range range;
    void *staged[PP_COLUMN_BUFFERS];

    /* The ranges of the columns from first_ranged up to end_ranged, which one kernel found. */
    int64_t first_ranged, end_ranged;
    pp_column_range ranges[PP_COLUMN_BATCH];
} pp_table;

static inline bool pp_is_mapped_column(const parprim_column *column)
{
    return pp_is_map(column->data) && !pp_is_string(column->type);
}

/* Before pp_run, with the index as the job's first operand. */
parprim_status pp_check_table(pp_table *table);

/* Refuses staging that the policy forbids, even for a column that no round will need. */
parprim_status pp_check_table_staging(pp_table *table);

size_t pp_dictionaries_bytes(const pp_table *table);
size_t pp_row_buckets_bytes(const pp_table *table);

/* Closes the open column and opens the next. Unless the caller `needs_range`, a numeric column may
 * be given the whole range of its type, which spares reading it. */
parprim_status pp_open_next_column(pp_table *table, bool needs_range);

/* Checks the string offsets of the columns that no round has opened. */
parprim_status pp_check_unread_columns(pp_table *table);

static inline bool pp_column_is_staged(const pp_table *table)
{
    return table->staged[PP_VALIDITY] || table->staged[PP_OFFSETS] || table->staged[PP_DATA];
}

/* Whether opening the next column may overwrite the dictionaries of earlier ones. */
static inline bool pp_dictionaries_are_spent(const pp_table *table)
{
    return table->next % PP_COLUMN_BATCH == 0;
}

#endif
