/* Splits a line of a table into fields, and reads numbers from them. */
#ifndef FIELDS_H
#define FIELDS_H

#include <stdbool.h>

enum { MAX_FIELDS = 32 };

struct fields {
    char separator; /* a space stands for any run of blanks */
    int count;      /* up to the last field that is not empty, and at most MAX_FIELDS */
    bool first_is_quoted;
    const char *text[MAX_FIELDS];
};

/* What follows the mark if the whole line is a comment, and otherwise null. */
char *comment_text(char *line);

/* Cuts `line` up in place, less any comment at its end and the blanks and quotes around each field.
 * Fields past the last are empty. With `join_tabs`, a run of tabs is one separator. */
void split_fields(char *line, bool join_tabs, struct fields *fields);

/* True if all of `text` is a decimal number. Programs that keep ids as floats write 7.0 or 7e+00.
 */
bool parse_number(const char *text, double *value);

#endif
