/* The CPU's kernels for argsort_columns, as core/column_kernels.h defines them. */
#ifndef PP_SERIAL_COLUMN_KERNELS_H
#define PP_SERIAL_COLUMN_KERNELS_H

#include "backend_serial/simd/isa.h"

parprim_status pp_cpu_find_ranges(pp_call *call, const pp_column *columns, int count, int64_t n,
                                  pp_fence_source source, pp_column_range *ranges);
parprim_status pp_cpu_pack_numbers(pp_call *call, const pp_round *round, const pp_field *fields,
                                   int count, bool extends);
parprim_status pp_cpu_pack_strings(pp_call *call, const pp_round *round, const pp_column *column,
                                   const pp_column_range *range);
parprim_status pp_cpu_count_ties(pp_call *call, const pp_round *round, pp_tie_count *count);
parprim_status pp_cpu_collect_ties(pp_call *call, const pp_round *round, const pp_ties *next,
                                   pp_tie_count found);
parprim_status pp_cpu_place_rows(pp_call *call, const pp_ties *ties, void *order, size_t item_size,
                                 int32_t base);

#define PP_CPU_COLUMN_KERNELS                                                                      \
    {                                                                                              \
        pp_cpu_find_ranges, pp_cpu_pack_numbers, pp_cpu_pack_strings, pp_cpu_count_ties,           \
            pp_cpu_collect_ties, pp_cpu_place_rows                                                 \
    }

/* pp_append_field for each of n words and numbers of this type, as if none were null. */
typedef void pp_append_numbers(uint64_t *words, const pp_field *field, parprim_type type,
                               const void *numbers, int n);
PP_DECLARE_PER_ISA(pp_append_numbers, append_numbers)

/* The same for n rows from `begin` on, of a field that pp_reads_buckets. */
typedef void pp_append_buckets(uint64_t *words, const pp_field *field, int64_t begin, int n);
PP_DECLARE_PER_ISA(pp_append_buckets, append_buckets)

typedef struct pp_rank_kernels {
    /* Gives the range of a part's ranks within the fences, and adds the others to the column's
     * dictionary. It stops if that overflows. */
    pp_fences (*find_range)(const pp_column *column, pp_fences fences, pp_part part);
    /* The same for fences that have closed on one rank. It also notes the rows' buckets. */
    void (*find_buckets)(const pp_column *column, pp_part part);
    /* Writes the ranks of n numbers, with each exception's replaced by its pp_compact_rank, as
     * integers of at least 32 bits. It writes whole groups of 64, and anything for a null. */
    void (*compact)(void *ranks, const pp_field *field, const void *numbers, const uint64_t *nulls,
                    int n);
} pp_rank_kernels;
PP_DECLARE_PER_ELEMENT(const pp_rank_kernels, rank_kernels)

#endif
