/* What each way of embedding builds, as C or as C++. It checks the four primitives, and then prints
 * what CUDA would run on or why it cannot, which shows whether the module was found. */
#include <parprim.h>

#include <stdio.h>
#include <string.h>

int main(void)
{
    int keys[] = {7, 2, 5, 9, 1}, rows[] = {7, 2, 5, 9, 1}, starts[] = {0, 3, 5}, scan[5], total;
    if (parprim_sort(NULL, keys, 5, 0) || parprim_segmented_sort(NULL, rows, 5, starts, 2, 0) ||
        parprim_reduce(NULL, PARPRIM_SUM, keys, 5, &total) ||
        parprim_inclusive_scan(NULL, PARPRIM_SUM, keys, 5, scan)) {
        fprintf(stderr, "%s\n", parprim_last_error());
        return 1;
    }

    static const int sorted_rows[] = {2, 5, 7, 1, 9}, sorted_scan[] = {1, 3, 8, 15, 24};
    if (total != 24 || memcmp(rows, sorted_rows, sizeof rows) != 0 ||
        memcmp(scan, sorted_scan, sizeof scan) != 0) {
        fputs("wrong results\n", stderr);
        return 1;
    }

    parprim_policy cuda;
    char text[256];
    memset(&cuda, 0, sizeof cuda);
    cuda.backend = PARPRIM_CUDA;
    puts(parprim_policy_describe(&cuda, text, sizeof text) ? parprim_last_error() : text);
    return 0;
}
