/* Reads Matrix Market coordinate files, and edge lists as people save them.
 *
 * An edge list is directed, and has a row for each id up to the largest. Its ids are in the first
 * two columns, unless a header names others. Further columns, such as weights, are ignored.
 */
#include "edges.h"
#include "fields.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A CSR matrix spends 12 bytes on each row, even an empty one, so one stray id could take all the
 * memory. A file may have this many rows, and this many more for each entry. */
enum { FREE_ROWS = 1 << 26, ROWS_PER_ENTRY = 16 };

struct reader {
    const char *path;
    int64_t line;         /* 0 for a failure that belongs to no line */
    int64_t line_of_rows; /* the size line, or the one with the largest id */
    char *error;
    struct edge_list *edges;
    bool (*read_fields)(struct reader *, const struct fields *); /* takes the next line */

    /* An edge list's header. */
    int source, target, n_names;
    char header_separator;

    /* A Matrix Market file's banner and size line. */
    bool symmetric;
    int n_values;
    int64_t n_columns, entries_left;
};

__attribute__((format(printf, 2, 3))) static bool fail(struct reader *r, const char *format, ...)
{
    char cause[EDGES_ERROR_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (r->line > 0)
        snprintf(r->error, EDGES_ERROR_SIZE, "%.200s: line %" PRId64 ": %s", r->path, r->line,
                 cause);
    else
        snprintf(r->error, EDGES_ERROR_SIZE, "%.200s: %s", r->path, cause);
    return false;
}

static bool read_integer(struct reader *r, const char *what, const char *text, int64_t least,
                         int64_t most, int64_t *value)
{
    double number;
    if (!*text)
        return fail(r, "the %s is missing", what);
    if (!parse_number(text, &number))
        return fail(r, "the %s '%.40s' is not a whole number", what, text);
    if (number < (double)least || number > (double)most)
        return fail(r, "the %s %.40s is not between %" PRId64 " and %" PRId64, what, text, least,
                    most);
    *value = (int64_t)number;
    return (double)*value == number || fail(r, "the %s '%.40s' is not a whole number", what, text);
}

static bool add(struct reader *r, int64_t row, int64_t column)
{
    return add_edge(r->edges, (int32_t)row, (int32_t)column) || fail(r, "out of memory");
}

/* The position of `word` in a list that ends with null, in any letter case, or -1. */
static int find_word(const char *word, const char *const *list)
{
    for (int i = 0; list[i]; i++)
        if (strcasecmp(word, list[i]) == 0)
            return i;
    return -1;
}

/* ---- Edge lists ---- */

static bool read_id(struct reader *r, const char *what, const char *text, int64_t *id)
{
    if (!read_integer(r, what, text, 0, INT32_MAX, id))
        return false;
    if (*id >= r->edges->n_rows) {
        r->edges->n_rows = *id + 1;
        r->line_of_rows = r->line;
    }
    return true;
}

static bool read_edge(struct reader *r, const struct fields *fields)
{
    int64_t source = 0, target = 0;
    return read_id(r, "source id", fields->text[r->source], &source) &&
           read_id(r, "target id", fields->text[r->target], &target) && add(r, source, target);
}

/* The column whose name starts with the earliest of these words, as "FromNodeId" does, or -1. */
static int find_column(const struct fields *header, const char *const *words)
{
    for (; *words; words++) {
        const size_t length = strlen(*words);
        for (int i = 0; i < header->count; i++) {
            const char *name = header->text[i];
            if (strncasecmp(name, *words, length) == 0 && !islower((unsigned char)name[length]))
                return i;
        }
    }
    return -1;
}

/* Takes the ids' columns from a header, if it names them both. */
static bool use_column_names(struct reader *r, const struct fields *header)
{
    static const char *const sources[] = {"source", "src", "from", "id_1", "node1", "row", NULL};
    static const char *const targets[] = {"target", "dst",   "dest", "destination", "to",
                                          "id_2",   "node2", "col",  "column",      NULL};
    const int source = find_column(header, sources), target = find_column(header, targets);
    if (source < 0 || target < 0)
        return false;
    r->source = source;
    r->target = target;
    return true;
}

static void read_header(struct reader *r, const struct fields *header)
{
    /* Many words between blanks are a title, or names of several words. */
    const bool prose = header->separator == ' ' && header->count > 4;
    if (prose || !use_column_names(r, header)) {
        /* pandas and R write their row numbers first, in a column without a name. */
        r->source = header->count > 2 && !*header->text[0];
        r->target = r->source + 1;
    }
    r->n_names = header->count;
    r->header_separator = header->separator;
}

/* SNAP's files have their header in a comment. A longer comment is more likely prose. */
static void read_leading_comment(struct reader *r, char *comment)
{
    struct fields words;
    split_fields(comment, true, &words);
    if (words.count == 2)
        use_column_names(r, &words);
}

/* Before the first edge there may be a title, and then a header. */
static bool read_preamble(struct reader *r, const struct fields *fields)
{
    double number;
    const bool unnamed_index = !*fields->text[0] && fields->count > 2;
    const bool has_id = parse_number(fields->text[r->source], &number) ||
                        parse_number(fields->text[r->target], &number);
    const bool has_word = !isdigit((unsigned char)*fields->text[0]);
    /* A second line of the header's form is an edge between nodes that have names. */
    const bool like_header = fields->count > 1 && fields->count == r->n_names &&
                             fields->separator == r->header_separator;
    if (!like_header && (unnamed_index || (!has_id && has_word))) {
        read_header(r, fields);
        return true;
    }
    /* R's write.table puts quoted row numbers first, and leaves them out of the header. */
    if (r->n_names > 1 && fields->count == r->n_names + 1 && fields->first_is_quoted) {
        r->source++;
        r->target++;
    }
    r->read_fields = read_edge;
    return read_edge(r, fields);
}

/* ---- Matrix Market ---- */

static bool read_entry(struct reader *r, const struct fields *fields)
{
    int64_t row = 0, column = 0;
    if (r->entries_left-- == 0)
        return fail(r, "there are more entries than the size line announces");
    if (!read_integer(r, "row", fields->text[0], 1, r->edges->n_rows, &row) ||
        !read_integer(r, "column", fields->text[1], 1, r->n_columns, &column))
        return false;
    if (fields->count < 2 + r->n_values)
        return fail(r, "the entry's value is missing");
    return add(r, row - 1, column - 1) &&
           (!r->symmetric || row == column || add(r, column - 1, row - 1));
}

static bool read_size(struct reader *r, const struct fields *fields)
{
    int64_t *n_rows = &r->edges->n_rows;
    if (!read_integer(r, "number of rows", fields->text[0], 0, INT32_MAX, n_rows) ||
        !read_integer(r, "number of columns", fields->text[1], 0, INT32_MAX, &r->n_columns) ||
        !read_integer(r, "number of entries", fields->text[2], 0, 1LL << 53, &r->entries_left))
        return false;
    if (r->symmetric && *n_rows != r->n_columns)
        return fail(r, "a symmetric matrix must be square, and this is %" PRId64 " by %" PRId64,
                    *n_rows, r->n_columns);
    r->line_of_rows = r->line;
    r->read_fields = read_entry;
    return true;
}

static bool read_banner(struct reader *r, char *banner)
{
    static const char *const kinds[] = {"pattern", "complex", "real", "double", "integer", NULL};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                             NULL};
    struct fields words;
    split_fields(banner, true, &words);
    const int kind = find_word(words.text[3], kinds);
    const int symmetry = find_word(words.text[4], symmetries);

    if (strcasecmp(words.text[2], "array") == 0)
        return fail(r, "this is a dense Matrix Market array; save it in coordinate format");
    if (strcasecmp(words.text[1], "matrix") != 0 || strcasecmp(words.text[2], "coordinate") != 0)
        return fail(r, "the banner must start with '%%%%MatrixMarket matrix coordinate'");
    if (kind < 0)
        return fail(r, "the banner's field '%.40s' is not real, integer, complex or pattern",
                    words.text[3]);
    if (symmetry < 0)
        return fail(r,
                    "the banner's symmetry '%.40s' is not general, symmetric, skew-symmetric or "
                    "hermitian",
                    words.text[4]);
    r->n_values = kind == 0 ? 0 : kind == 1 ? 2 : 1;
    r->symmetric = symmetry > 0;
    r->read_fields = read_size;
    return true;
}

/* ---- Lines ---- */

static bool is_named_mtx(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".mtx") == 0;
}

static bool read_line(struct reader *r, char *line)
{
    r->line++;
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);

    const bool at_start = r->read_fields == read_preamble;
    char *word = line + strspn(line, " \t%");
    if (at_start && strncasecmp(word, "MatrixMarket", strlen("MatrixMarket")) == 0)
        return read_banner(r, word);

    char *comment = comment_text(line);
    if (comment) {
        if (at_start)
            read_leading_comment(r, comment);
        return true;
    }

    struct fields fields;
    /* Under a header of three columns or more, two tabs have an empty cell between them. */
    split_fields(line, r->n_names <= 2, &fields);
    if (fields.count == 0)
        return true;
    /* As an edge list, its size line would pass for an edge and its ids would be off by one. */
    if (at_start && is_named_mtx(r->path))
        return fail(r, "a .mtx file must start with a '%%%%MatrixMarket' banner");
    return r->read_fields(r, &fields);
}

/* `text` ends at a line feed, but holds many lines if they end in bare carriage returns. */
static bool read_text(struct reader *r, char *text, size_t length)
{
    if (strlen(text) < length) {
        r->line++;
        return fail(r, "this is not plain text; decompress the file, or save it as UTF-8");
    }
    while (length > 0 && (text[length - 1] == '\n' || text[length - 1] == '\r'))
        text[--length] = '\0';
    for (char *line; (line = strsep(&text, "\r"));)
        if (!read_line(r, line))
            return false;
    return true;
}

static bool check_end(struct reader *r)
{
    if (r->read_fields == read_size)
        return fail(r, "the file ends before its size line");
    if (r->entries_left > 0)
        return fail(r, "the file ends with %" PRId64 " of its entries missing; is it cut short?",
                    r->entries_left);
    if (r->edges->n_rows > FREE_ROWS + ROWS_PER_ENTRY * r->edges->count) {
        r->line = r->line_of_rows;
        return fail(r, "this makes %" PRId64 " rows, nearly all empty; renumber the ids from 0 up",
                    r->edges->n_rows);
    }
    return r->read_fields != read_preamble || fail(r, "the file ends without an edge");
}

bool read_edges(const char *path, struct edge_list *edges, char error[EDGES_ERROR_SIZE])
{
    struct reader r = {.path = path, .edges = edges, .read_fields = read_preamble, .target = 1};
    r.error = error;
    FILE *file = fopen(path, "r");
    if (!file)
        return fail(&r, "%s", strerror(errno));

    char *text = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (ssize_t length; ok && (length = getline(&text, &capacity, file)) >= 0;)
        ok = read_text(&r, text, (size_t)length);
    ok = ok && (feof(file) ? check_end(&r) : fail(&r, "%s", strerror(errno)));

    free(text);
    fclose(file);
    if (!ok)
        free_edges(edges);
    return ok;
}
