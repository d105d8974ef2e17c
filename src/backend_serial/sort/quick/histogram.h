/* Counting sort for a range whose words mostly lie in a small window. As with frequent keys, the
 * others are closed up and sorted by themselves, so outliers need not be known beforehand. */
#ifndef PP_HISTOGRAM_H
#define PP_HISTOGRAM_H

#include "backend_serial/sort/quick/frequent.h"

enum {
    WINDOW_WORDS = 256,
    /* Keys take turns among so many counters for each word, since an addition waits for the last
     * one to the same counter. */
    COUNTERS = 4,
    COUNT_BATCH = 8 * LANES,
};

/* Puts a window around two words, if that leaves a margin for what a sample has missed. */
PP_INLINE bool find_window(lane low, lane high, lane *first)
{
    if (high - low >= WINDOW_WORDS * 7 / 8)
        return false;
    const lane margin = (WINDOW_WORDS - (high - low)) / 2, last_first = -(lane)WINDOW_WORDS;
    *first = low < margin ? 0 : low - margin > last_first ? last_first : low - margin;
    return true;
}

/* Counts the words from `first` on, closes the other keys up at `others`, and returns how many
 * those are. */
PP_NOINLINE int64_t count_window(pp_encoding e, lane first, const bare_key *keys, int64_t n,
                                 bare_key *others, uint32_t counts[WINDOW_WORDS])
{
    /* The row after the window takes the other keys. */
    uint32_t counters[(WINDOW_WORDS + 1) * COUNTERS] = {0};
    int64_t at = 0, rest = 0;
    for (; at + COUNT_BATCH <= n; at += COUNT_BATCH) {
        lane rows[COUNT_BATCH];
        vec farthest = splat(0);
        pp_prefetch_ahead(keys + at, sizeof rows);
        const lane offset = (lane)pp_word_of(e, keys[at]) - first;
        if (!has_other_key(keys + at, COUNT_BATCH / LANES, keys[at]) && offset < WINDOW_WORDS) {
            counters[offset * COUNTERS] += COUNT_BATCH;
            continue;
        }
        PP_UNROLL
        for (int i = 0; i < COUNT_BATCH; i += LANES) {
            const vec offsets = words_of(e, load(keys + at + i)) - first;
            farthest |= offsets;
            store(rows + i, lesser(offsets, splat(WINDOW_WORDS)) * COUNTERS);
        }
        /* Keeps the compiler from taking the lanes out of their registers one by one. */
        __asm__("" : "+m"(rows));
        for (int i = 0; i < COUNT_BATCH; i += 2 * COUNTERS) {
            /* Read first, in case no load may pass a store whose address is unknown. */
            uint32_t *own[2 * COUNTERS];
            PP_UNROLL
            for (int j = 0; j < 2 * COUNTERS; j++) {
                own[j] = counters + rows[i + j];
                __asm__ volatile("" : "+r"(own[j]));
            }
            PP_UNROLL
            for (int j = 0; j < 2 * COUNTERS; j++)
                own[j][j % COUNTERS]++;
        }
        for (int i = 0; i < COUNT_BATCH && any(farthest / WINDOW_WORDS); i += LANES) {
            const lane_set kept = lanes_equal(load(rows + i), splat(WINDOW_WORDS * COUNTERS));
            store(others + rest, keep_lanes(load(keys + at + i), kept));
            rest += lane_count(kept);
        }
    }
    for (; at < n; at++) {
        const lane offset = (lane)pp_word_of(e, keys[at]) - first;
        if (offset < WINDOW_WORDS)
            counters[offset * COUNTERS]++;
        else
            others[rest++] = keys[at];
    }
    for (int i = 0; i < WINDOW_WORDS; i++) {
        counts[i] = 0;
        for (int j = 0; j < COUNTERS; j++)
            counts[i] += counters[i * COUNTERS + j];
    }
    return rest;
}

/* Spreads the `rest` sorted keys out to n, and writes the window's between them. */
PP_INLINE void insert_window(pp_encoding e, lane first, const uint32_t counts[WINDOW_WORDS],
                             bare_key *keys, int64_t rest, int64_t n)
{
    const int64_t before = count_before(e, keys, rest, first), after = rest - before;
    memmove(keys + n - after, keys + before, after * sizeof *keys);
    keys += before;
    for (int i = 0; i < WINDOW_WORDS; keys += counts[i++]) {
        if (counts[i])
            fill(keys, counts[i], pp_key_of(e, first + i));
    }
}

#endif
