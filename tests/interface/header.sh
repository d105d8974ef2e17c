#!/usr/bin/env bash
# header.sh INCLUDE_DIR COMPILER [FLAG...]: the header compiles alone with no warning, and the typed
# macros turn each misuse into an error.
set -euo pipefail
include=$1
shift
compiler=("$@" -I "$include" -fsyntax-only)

program() {
    cat <<END
#include <parprim.h>
struct pair { int first, second; };
int use(int *i, double *d, void *v, const void *cv, long double *ld, struct pair *s, int **pp);
int use(int *i, double *d, void *v, const void *cv, long double *ld, struct pair *s, int **pp)
{
    (void)i, (void)d, (void)v, (void)cv, (void)ld, (void)s, (void)pp;
    return $1;
}
END
}

good='parprim_sort_by_key(NULL, d, s, 1, 0) + parprim_sort_by_key(NULL, i, pp, 1, 0) +
    parprim_exclusive_scan(NULL, PARPRIM_SUM, d, 1, d, NULL)'
program "$good" | "${compiler[@]}" -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Werror -

misuses=(
    'parprim_sort(NULL, v, 1, 0)'
    'parprim_sort(NULL, ld, 1, 0)'
    'parprim_sort(NULL, s, 1, 0)'
    'parprim_sort(NULL, pp, 1, 0)'
    'parprim_sort(NULL, *i, 1, 0)'
    'parprim_reduce(NULL, PARPRIM_SUM, cv, 1, i)'
    'parprim_reduce(NULL, PARPRIM_SUM, i, 1, v)'
    'parprim_exclusive_scan(NULL, PARPRIM_SUM, d, 1, d, i)'
    'parprim_sort_by_key(NULL, i, v, 1, 0)'
    'parprim_argsort(NULL, i, 1, v, 0)'
    'parprim_segmented_sort(NULL, i, 1, cv, 1, 0)'
    'parprim_segmented_sort_by_key(NULL, d, v, 1, i, 1, 0)'
)
status=0
for misuse in "${misuses[@]}"; do
    if program "$misuse" | "${compiler[@]}" - 2>/dev/null; then
        echo "This should not compile: $misuse"
        status=1
    fi
done
exit $status
