/* The kernels that a backend supplies for argsort_columns. columns/plan.c calls them, and
 * columns/words.h defines the words that they make.
 *
 * Each round gives every row that is still tied a word, sorts each run of tied rows by its words,
 * and collects the runs that remain tied. Only the last place_rows writes to the caller's arrays.
 */
#ifndef PP_COLUMN_KERNELS_H
#define PP_COLUMN_KERNELS_H

#include "core/arguments.h"

enum { PP_COLUMN_BATCH = 8 }; /* the most columns that one kernel reads */

/* The ranks from low to high. Those outside are a column's exceptions. */
typedef struct pp_fences {
    uint64_t low, high;
} pp_fences;

typedef struct pp_dictionary_header {
    pp_fences fences;
    unsigned count, below; /* of the exceptions inserted, and of those below the fences */
    unsigned overflows;    /* how many insertions have failed */
} pp_dictionary_header;

/* Scratch for the exceptions of a numeric column, which columns/dictionary.h explains. */
typedef struct pp_dictionary {
    int bits; /* there are 2^bits buckets */
    pp_dictionary_header *header;
    uint64_t *ranks;     /* for each bucket, an exception, or the low fence if it has none */
    uint16_t *positions; /* for each bucket that is in use, how many entries are less */
    /* The buckets that are in use, starting with the low fence's. This array follows `positions`.
     */
    uint16_t *entries;
    uint16_t *row_buckets; /* room for the bucket of each row, or null */
} pp_dictionary;

/* find_ranges is tried with each of these in turn, until the dictionary does not overflow. */
typedef enum pp_fence_source {
    PP_FENCES_FROM_SAMPLE,
    PP_FENCES_FROM_EXCEPTIONS,
    PP_NO_FENCES, /* the dictionary is not used */
} pp_fence_source;

/* A column whose pointers have been advanced to its first row. */
typedef struct pp_column {
    parprim_type type;
    bool descending, nulls_first;
    uint8_t first_bit; /* the bit of validity[0] that belongs to row 0 */
    const uint8_t *validity;
    const void *data; /* of strings: the byte at offset 0, which may be unmapped */
    const void *offsets;
    pp_dictionary dictionary;
} pp_column;

typedef struct pp_column_range {
    /* Of numbers: the least and greatest pp_rank of those that are within the fences and not null,
     * and low > high if there are none. Of strings: the first and last offset. No byte outside
     * these may be read. */
    uint64_t low, high;
    /* Of strings: the first of the n + 1 offsets that is negative or below the one before it, or
     * -1. */
    int64_t first_bad;
    /* Of numbers: how many distinct ranks are outside the fences, and how many of those below. */
    int exceptions, exceptions_below;
    bool overflowed;    /* there were too many, and the other members mean nothing */
    bool is_dictionary; /* the fences closed on one rank, so that every row has a bucket */
} pp_column_range;

/* Some bits of a numeric column's code, as a digit from 0 to `greatest`; see pp_append_field. A
 * field without data only tells nulls from the rest. */
typedef struct pp_field {
    pp_column column;
    pp_column_range range;
    uint64_t flip, low, null_code, mask, greatest;
    int shift;
} pp_field;

/* Rows that nothing has told apart yet, in runs of at least two. The arrays hold unsigned integers
 * of item_size bytes. In the first round all rows are one run: the kernel that begins their words
 * then sets `rows` to 0, 1, 2 and so on, and the other arrays are null. */
typedef struct pp_ties {
    int64_t count, run_count;
    size_t item_size; /* 4 or 8 */
    void *rows;
    void *runs;   /* for each row, the number of its run */
    void *starts; /* for each run, where it starts in `rows`; and then `count` */
    void *places; /* for each run, where it starts in the final order */
    /* For each run of unfinished strings, how many of their bytes are known to be equal. */
    int64_t *depths;
} pp_ties;

/* Whether a field is packed from its rows' buckets, which last only for the first round. */
PP_PORTABLE bool pp_reads_buckets(const pp_field *field, bool is_first_round)
{
    return is_first_round && field->range.is_dictionary && field->range.exceptions;
}

typedef enum pp_word_kind { PP_NUMBERS, PP_STRING_START, PP_STRING_REST } pp_word_kind;

/* Strings that tie on a word are either all unfinished, with bytes beyond that word, or all
 * finished. */
typedef enum pp_kept_ties { PP_ALL_TIES, PP_UNFINISHED, PP_FINISHED } pp_kept_ties;

typedef struct pp_prefixes pp_prefixes;

typedef struct pp_round {
    pp_ties ties;
    void *words;      /* one for each tied row */
    size_t word_size; /* 4 or 8; 8 for strings */
    pp_word_kind kind;
    bool descending; /* the direction of a string column */
    /* Scratch for the prefixes that a string's first word skips, or null if it is to skip none. */
    pp_prefixes *prefixes;
    pp_kept_ties keeps;
    /* Scratch of pp_tie_flag_bytes, in which count_ties flags the tied rows for collect_ties. */
    void *tie_flags;
} pp_round;

static inline size_t pp_tie_flag_bytes(int64_t count)
{
    return (size_t)count / 3 + 16384;
}

typedef struct pp_tie_count {
    int64_t rows, runs;
} pp_tie_count;

/* Every count is at least 1. Results are in host memory, and ready when the kernel returns. */
typedef struct pp_column_kernels {
    /* Finds each column's range and fills its dictionary. If the fences close and there is room, it
     * writes a bucket for each row, which may be any for a null. It validates a string column's
     * offsets and does not read its bytes. */
    parprim_status (*find_ranges)(pp_call *call, const pp_column *columns, int count, int64_t n,
                                  pp_fence_source source, pp_column_range *ranges);
    /* Appends the fields to each row's word, which starts as 0 unless the kernel `extends` the
     * words that an earlier one began. */
    parprim_status (*pack_numbers)(pp_call *call, const pp_round *round, const pp_field *fields,
                                   int count, bool extends);
    /* For the strings' first words, it begins by choosing the round's prefixes. */
    parprim_status (*pack_strings)(pp_call *call, const pp_round *round, const pp_column *column,
                                   const pp_column_range *range);
    /* After the sort, counts the ties of the kind that the round keeps. Neighbours are tied if they
     * have the same run and the same word. */
    parprim_status (*count_ties)(pp_call *call, const pp_round *round, pp_tie_count *count);
    /* Appends the ties just counted to what `list` holds, in their order, and leaves its counts to
     * the caller. */
    parprim_status (*collect_ties)(pp_call *call, const pp_round *round, const pp_ties *list,
                                   pp_tie_count found);
    /* Writes each row, plus base, to its place in an order of 4- or 8-byte items. */
    parprim_status (*place_rows)(pp_call *call, const pp_ties *ties, void *order, size_t item_size,
                                 int32_t base);
} pp_column_kernels;

#endif
