/* Binds the slots of share.h to PP_SHARE, which the including backend defines. */
#ifndef PP_SHARED_SLOTS_H
#define PP_SHARED_SLOTS_H

#include "backend_serial/share.h"

static parprim_status fill(pp_call *call, const pp_fill_args *args)
{
    return pp_cpu_fill(PP_SHARE, call, args);
}

static parprim_status sequence(pp_call *call, const pp_sequence_args *args)
{
    return pp_cpu_sequence(PP_SHARE, call, args);
}

static parprim_status move(pp_call *call, const pp_move_args *args)
{
    return pp_cpu_move(PP_SHARE, call, args);
}

static parprim_status search(pp_call *call, const pp_search_args *args)
{
    return pp_cpu_search(PP_SHARE, call, args);
}

static parprim_status find_extreme(pp_call *call, const pp_extreme_args *args)
{
    return pp_cpu_find_extreme(PP_SHARE, call, args);
}

static parprim_status survey(pp_call *call, const pp_column *columns, int count, int64_t n,
                             pp_column_range *ranges)
{
    return pp_cpu_survey(PP_SHARE, call, columns, count, n, ranges);
}

static parprim_status pack_numbers(pp_call *call, const pp_round *round, const pp_field *fields,
                                   int count, bool continues)
{
    return pp_cpu_pack_numbers(PP_SHARE, call, round, fields, count, continues);
}

static parprim_status pack_strings(pp_call *call, const pp_round *round, const pp_column *column,
                                   const pp_column_range *range)
{
    return pp_cpu_pack_strings(PP_SHARE, call, round, column, range);
}

static parprim_status count_ties(pp_call *call, const pp_round *round, pp_tie_count *count)
{
    return pp_cpu_count_ties(PP_SHARE, call, round, count);
}

static parprim_status collect_ties(pp_call *call, const pp_round *round, const pp_ties *next,
                                   pp_tie_count found)
{
    return pp_cpu_collect_ties(PP_SHARE, call, round, next, found);
}

static parprim_status place_rows(pp_call *call, const pp_ties *ties, void *order, size_t item_size,
                                 int32_t base)
{
    return pp_cpu_place_rows(PP_SHARE, call, ties, order, item_size, base);
}

#endif
