/* A line has one separator, and any other stays inside its field. So "1,234;5" has the fields
 * "1,234" and "5", and is refused later instead of being read as an edge from 1 to 234. */
#include "fields.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

static void trim_end(char *text, const char *characters)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(characters, text[length - 1]))
        text[--length] = '\0';
}

/* Finds the first of `characters` outside double quotes, or else the end. */
static char *find_unquoted(char *text, const char *characters)
{
    for (bool quoted = false; *text && (quoted || !strchr(characters, *text)); text++)
        quoted ^= *text == '"';
    return text;
}

/* Such as #N/A, #REF! or #DIV/0!, which stand where a number should be. */
static bool is_spreadsheet_error(const char *text)
{
    const size_t length = 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return *text == '#' && length > 3 &&
           (text[length] == '!' || text[length] == '?' || strncmp(text, "#N/A", 4) == 0);
}

char *comment_text(char *line)
{
    char *start = line + strspn(line, BLANKS "\"");
    const bool marked = *start == '#' || *start == '%' || strncmp(start, "//", 2) == 0;
    return marked && !is_spreadsheet_error(start) ? start + strspn(start, "#%/") : NULL;
}

static void cut_trailing_comment(char *line)
{
    for (char *c = line; *(c = find_unquoted(c, "#%")); c++) {
        if (c > line && strchr(BLANKS, c[-1]) && !is_spreadsheet_error(c)) {
            *c = '\0';
            break;
        }
    }
    trim_end(line, BLANKS);
}

static char find_separator(char *line)
{
    char *start = line + strspn(line, BLANKS);
    /* Blanks between two numbers separate them, whatever a later column holds. */
    const size_t digits = strspn(start, "0123456789");
    const char *second = start + digits + strspn(start + digits, BLANKS);
    const char after_second = second[strspn(second, "0123456789")];
    if (digits > 0 && start[digits] == ' ' && *second >= '0' && *second <= '9' &&
        after_second == ' ')
        return ' ';

    for (const char *candidate = ";|"; *candidate; candidate++)
        if (*find_unquoted(start, (char[]){*candidate, '\0'}))
            return *candidate;
    const char *tab = find_unquoted(start, "\t");
    if (*tab && tab[-1] != ',' && tab[1] != ',')
        return '\t';
    return *find_unquoted(start, ",") ? ',' : ' ';
}

void split_fields(char *line, bool join_tabs, struct fields *fields)
{
    cut_trailing_comment(line);
    const char separator = find_separator(line);
    const bool join = separator == ' ' || (separator == '\t' && join_tabs);
    const char *separators = separator == ' ' ? BLANKS : (char[]){separator, '\0'};
    fields->separator = separator;
    fields->count = 0;
    fields->first_is_quoted = *line == '"';

    for (int i = 0; i < MAX_FIELDS; i++) {
        if (!*line) {
            fields->text[i] = line;
            continue;
        }
        char *field = join ? line + strspn(line, BLANKS) : line;
        line = find_unquoted(field, separators);
        if (*line)
            *line++ = '\0';
        trim_end(field, BLANKS "\"'");
        fields->text[i] = field + strspn(field, BLANKS "\"'");
        if (*fields->text[i])
            fields->count = i + 1;
    }
}

bool parse_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    /* strtod would also take "nan", "inf" and hexadecimal. */
    return end != text && !*end && !text[strspn(text, "0123456789+-.eE")];
}
