/* argsort_columns for every backend: the stable order of a table's rows, by each column in turn.
 *
 * It is an MSD sort on normalized keys (Graefe, "Implementing sorting in database systems", 2006),
 * in which a digit is a word of 32 or 64 bits and the backend's own sort orders the words. The keys
 * are never built whole. A round makes the next word of only the rows that are still tied, so a
 * column that is not needed to tell rows apart is not read. A numeric column is coded by its
 * distance from its minimum (frame of reference) or by a dictionary, so that many columns fit one
 * word. fields.c, dictionary.h and prefixes.h have the codes.
 *
 * group_columns is the same sort, which also looks for ties in its last round. It gives each place
 * in the order a label that only its group has, and finds the runs of those.
 *
 * The order is built in scratch and the caller's index is written last, because a later round may
 * still meet bad offsets or run out of memory.
 */
#include "core/columns/fields.h"
#include "core/columns/words.h"
#include "core/runtime/run.h"
#include "core/runtime/scratch.h"
#include "core/runtime/stage.h"

enum { ARRAY_ALIGNMENT = 256 };

typedef struct plan {
    pp_job *job;
    const pp_column_kernels *kernels;
    pp_table table;
    pp_open_fields open;
    pp_prefixes *prefixes;

    void *order;
    bool has_sorted;
    bool finds_groups;
    bool words_are_labels; /* the first round's words were the rows' whole keys */
    pp_round round;
    /* The next round's ties are collected in `spare`, which then changes places with the round's
     * list. The first round's list is the order itself, so `second_spare` stands in for it. */
    pp_ties spare, second_spare;
    pp_ties waiting; /* runs of finished strings, until the whole column is finished */
    bool has_unfinished_strings;
} plan;

/* ---- Scratch ---- */

static size_t padded(int64_t count, size_t item_size)
{
    return ((size_t)count * item_size + ARRAY_ALIGNMENT - 1) / ARRAY_ALIGNMENT * ARRAY_ALIGNMENT;
}

static void *carve(char **memory, size_t bytes)
{
    *memory += bytes;
    return *memory - bytes;
}

static char *take_scratch(plan *p, size_t bytes)
{
    return pp_scratch(&p->job->call, bytes,
                      p->job->backend->device ? PARPRIM_MEM_DEVICE : PARPRIM_MEM_HOST);
}

static parprim_type unsigned_type(size_t size)
{
    return size == 4 ? PARPRIM_U32 : PARPRIM_U64;
}

static parprim_status start_order(plan *p)
{
    const int64_t n = p->table.n;
    const size_t item_size = n <= UINT32_MAX ? 4 : 8;
    const size_t prefix_bytes = padded(n >= PP_SAMPLE_FROM_ROWS, sizeof(pp_prefixes));
    const size_t dictionary_bytes = padded(1, pp_dictionaries_bytes(&p->table));
    char *memory = take_scratch(p, padded(n, item_size) + padded(n, 8) + prefix_bytes +
                                       dictionary_bytes + pp_tie_flag_bytes(n));
    if (!memory)
        return PARPRIM_ERR_MEMORY;
    p->order = carve(&memory, padded(n, item_size));
    p->round.words = carve(&memory, padded(n, 8));
    p->prefixes = carve(&memory, prefix_bytes);
    p->table.dictionaries = carve(&memory, dictionary_bytes);
    p->round.tie_flags = memory;
    p->round.ties = (pp_ties){n, 1, item_size, .rows = p->order};
    return PARPRIM_OK;
}

/* The number of ties never grows, so lists that hold the first round's are long enough for all. */
static parprim_status make_lists(plan *p, int64_t count)
{
    bool has_strings = false, may_wait = false;
    for (int64_t c = 0; c < p->table.count; c++) {
        may_wait = has_strings;
        has_strings |= pp_is_string(p->table.columns[c].type);
    }
    pp_ties *const lists[] = {&p->spare, &p->second_spare, &p->waiting};
    const int list_count = may_wait || (has_strings && p->finds_groups) ? 3 : 2;
    const size_t item_size = p->round.ties.item_size;
    const size_t row_bytes = padded(count, item_size), run_bytes = padded(count / 2 + 1, item_size);
    const size_t depth_bytes = has_strings ? padded(count / 2, sizeof(int64_t)) : 0;
    char *memory = take_scratch(p, list_count * (2 * row_bytes + 2 * run_bytes + depth_bytes));
    if (!memory)
        return PARPRIM_ERR_MEMORY;
    for (int i = 0; i < list_count; i++) {
        lists[i]->item_size = item_size;
        lists[i]->rows = carve(&memory, row_bytes);
        lists[i]->runs = carve(&memory, row_bytes);
        lists[i]->starts = carve(&memory, run_bytes);
        lists[i]->places = carve(&memory, run_bytes);
        lists[i]->depths = carve(&memory, depth_bytes);
    }
    return PARPRIM_OK;
}

/* ---- Rounds ---- */

/* Only the backend knows whether it found prefixes, so the log has to read that back. */
static parprim_status note_prefixes(plan *p)
{
    int64_t count = 0;
    if (p->job->call.logs_methods && p->round.prefixes)
        PP_TRY(pp_read_integer(p->job, PARPRIM_I32, &p->round.prefixes->count, 0, &count));
    if (count)
        pp_note_method(&p->job->call, "prefix trie");
    return PARPRIM_OK;
}

/* The rows' buckets are returned before the sort takes its own scratch. */
static parprim_status pack_numbers(plan *p)
{
    pp_table *const table = &p->table;
    const size_t bytes = p->has_sorted ? 0 : pp_row_buckets_bytes(table);
    table->row_buckets = bytes ? (uint16_t *)take_scratch(p, bytes) : NULL;
    if (bytes && !table->row_buckets)
        return PARPRIM_ERR_MEMORY;
    PP_TRY(pp_pack_next_numbers(table, &p->open, &p->round));
    if (bytes)
        pp_return_block(p->job, table->row_buckets);
    table->row_buckets = NULL;
    return PARPRIM_OK;
}

static parprim_status pack_strings(plan *p)
{
    pp_round *const round = &p->round;
    const bool starts = !p->has_unfinished_strings;
    if (starts)
        PP_TRY(pp_open_next_column(&p->table, true));
    round->kind = starts ? PP_STRING_START : PP_STRING_REST;
    round->word_size = 8;
    round->descending = p->table.column.descending;
    round->prefixes = starts && round->ties.count >= PP_SAMPLE_FROM_ROWS ? p->prefixes : NULL;
    PP_TRY(p->kernels->pack_strings(&p->job->call, round, &p->table.column, &p->table.range));
    return note_prefixes(p);
}

static parprim_status sort_runs(plan *p)
{
    pp_job *const job = p->job;
    const pp_ties *const ties = &p->round.ties;
    pp_sort_args args = {unsigned_type(p->round.word_size), .keys = p->round.words, ties->rows,
                         ties->item_size, .n = ties->count};
    if (ties->run_count > 1)
        args.segments =
            (pp_segments){ties->starts, unsigned_type(ties->item_size), .count = ties->run_count};

    if (!ties->runs)
        pp_note_method(&job->call, p->round.word_size == 4 ? "32-bit words" : "64-bit words");
    else
        pp_note_method(&job->call, ties->count > p->table.n / 8 ? "many ties" : "few ties");
    p->has_sorted = true;

    const int blocks_kept = job->block_count;
    PP_TRY((ties->run_count > 1 ? job->backend->segmented_sort : job->backend->sort)(&job->call,
                                                                                     &args));
    if (ties->runs)
        PP_TRY(p->kernels->place_rows(&job->call, ties, p->order, ties->item_size, 0));
    pp_return_scratch(job, blocks_kept);
    return PARPRIM_OK;
}

static bool has_bits_left(const plan *p)
{
    return p->open.count || p->table.next < p->table.count;
}

/* Appends the ties of one kind to a list, or only counts them if it is null. The first count that
 * is not zero decides the size of all lists. */
static parprim_status collect(plan *p, pp_kept_ties kind, pp_ties *list)
{
    pp_tie_count found;
    p->round.keeps = kind;
    PP_TRY(p->kernels->count_ties(&p->job->call, &p->round, &found));
    if (found.rows && !p->spare.rows)
        PP_TRY(make_lists(p, found.rows));
    if (!found.rows || !list)
        return PARPRIM_OK;
    PP_TRY(p->kernels->collect_ties(&p->job->call, &p->round, list, found));
    list->count += found.rows;
    list->run_count += found.runs;
    return PARPRIM_OK;
}

static void swap_lists(pp_ties *a, pp_ties *b)
{
    const pp_ties kept = *a;
    *a = *b;
    *b = kept;
}

/* Runs of finished strings are set aside until the next column, so that the further rounds of
 * long strings cost only their own rows. */
static parprim_status find_ties(plan *p)
{
    pp_ties *const ties = &p->round.ties;
    const bool is_first = !ties->runs, of_strings = p->round.kind != PP_NUMBERS;
    if (of_strings && (has_bits_left(p) || p->finds_groups)) {
        if (is_first)
            PP_TRY(collect(p, PP_ALL_TIES, NULL));
        PP_TRY(collect(p, PP_FINISHED, &p->waiting));
    }
    p->spare.count = p->spare.run_count = 0;
    PP_TRY(collect(p, of_strings ? PP_UNFINISHED : PP_ALL_TIES, &p->spare));
    swap_lists(ties, &p->spare);
    if (is_first)
        p->spare = p->second_spare;
    p->has_unfinished_strings = of_strings && ties->count;
    if (!ties->count)
        swap_lists(ties, &p->waiting);
    return PARPRIM_OK;
}

static parprim_status refine(plan *p)
{
    pp_round *const round = &p->round;
    while (round->ties.count > 1 && (p->has_unfinished_strings || has_bits_left(p))) {
        PP_TRY(!p->has_unfinished_strings && pp_numbers_follow(&p->table, &p->open)
                   ? pack_numbers(p)
                   : pack_strings(p));
        if (!round->word_size)
            continue;
        PP_TRY(sort_runs(p));
        const bool is_last = round->kind == PP_NUMBERS && !has_bits_left(p);
        p->words_are_labels = is_last && !round->ties.runs;
        if (!is_last || (p->finds_groups && !p->words_are_labels))
            PP_TRY(find_ties(p));
    }
    return PARPRIM_OK;
}

/* ---- Groups ---- */

/* Puts the labels in the round's words. A tied row's is the number of its run, which is below n,
 * and any other row's is n plus its place. */
static parprim_status label_groups(plan *p)
{
    static const uint64_t zero;
    pp_job *const job = p->job;
    pp_round *const round = &p->round;
    const int64_t n = p->table.n;
    round->word_size = n <= INT32_MAX ? 4 : 8;
    if (!p->has_sorted)
        return job->backend->fill(
            &job->call, &(pp_fill_args){round->words, round->word_size, n, {&zero, true}});

    PP_TRY(job->backend->sequence(
        &job->call, &(pp_sequence_args){unsigned_type(round->word_size), round->words, n, n}));
    pp_ties numbered = round->ties;
    numbered.rows = numbered.runs;
    if (!numbered.count)
        return PARPRIM_OK;
    return p->kernels->place_rows(&job->call, &numbered, round->words, round->word_size, 0);
}

static parprim_status write_offsets(const plan *p, const pp_columns_args *args)
{
    const pp_runs_args runs = {
        .key_type = unsigned_type(p->round.word_size),
        .keys = p->round.words,
        .fold.n = args->n,
        .counted = args->counted,
        .offsets = {args->offsets, (int32_t)args->index_size, args->base},
    };
    return p->job->backend->reduce_by_key(&p->job->call, &runs);
}

/* ---- The whole call ---- */

parprim_status pp_compose_argsort_columns(pp_job *job, const pp_columns_args *args)
{
    plan p = {job, &job->backend->columns,
              .table = {job, args->columns, args->n_columns, .n = args->n},
              .finds_groups = args->offsets};
    if (!args->n)
        return write_offsets(&p, args);
    PP_TRY(pp_check_table_staging(&p.table));
    PP_TRY(start_order(&p));
    const pp_ties all = p.round.ties;
    PP_TRY(refine(&p));
    PP_TRY(pp_check_unread_columns(&p.table));
    if (p.finds_groups && !p.words_are_labels)
        PP_TRY(label_groups(&p));
    if (p.finds_groups)
        PP_TRY(write_offsets(&p, args));
    if (!p.has_sorted)
        return job->backend->sequence(
            &job->call,
            &(pp_sequence_args){unsigned_type(args->index_size), args->index, args->n, args->base});
    return p.kernels->place_rows(&job->call, &all, args->index, args->index_size, args->base);
}
