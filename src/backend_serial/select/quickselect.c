/* Hoare's quickselect for several places at once, on the quicksort's vector partition and network.
 *
 * A pivot comes from a small sample, and is aimed just past the place so that most words fall on
 * the other side. After two steps that each leave over seven eighths together, the next halves the
 * span of the words. So n words of w bits take at most 3 w such steps, and the others shrink
 * geometrically: the time is linear in n whatever the input. */
#include "backend_serial/common/word.h"
#include "backend_serial/select/select.h"

enum { SAMPLE = 16, SORTED_WORDS = 128, POOR_STEPS = 2 };

typedef struct selector {
    const pp_quicksort_kernels *kernels;
    pp_quicksorter quicksorter;
    char *words;
    size_t size;
} selector;

typedef struct word_range {
    int64_t begin, end;
    pp_bounds bounds;
    const int64_t *places; /* those that lie in it */
    int count;
} word_range;

/* The greatest word of the low side, which is below the range's upper bound. */
static uint64_t sample_pivot(selector *s, const word_range *r)
{
    const int64_t stride = (r->end - r->begin) / SAMPLE;
    _Alignas(uint64_t) char sample[SAMPLE * sizeof(uint64_t)];
    pp_draw_sample(s->words + r->begin * s->size, s->size, r->end - r->begin, sample, SAMPLE);
    s->kernels->sort_few(s->quicksorter.encoding, sample, SAMPLE);

    int64_t pick = SAMPLE / 2;
    if (r->count == 1) {
        pick = (*r->places - r->begin) / stride;
        pick = pick < SAMPLE / 2 ? pp_min(pick + 2, SAMPLE / 2)
                                 : pp_clamp(pick - 2, SAMPLE / 2, SAMPLE - 1);
    }
    const uint64_t pivot = pp_word_at(sample, s->size, pick);
    return pivot < r->bounds.high ? pivot : r->bounds.high - 1;
}

void pp_sort_places(const pp_call *call, int64_t *places, int count)
{
    if (count > 1)
        pp_get_quicksort_u64()->sort_words(&(pp_quicksorter){.call = call}, places, count,
                                           (pp_bounds){0, INT64_MAX});
}

int pp_places_below(const int64_t *places, int count, int64_t position)
{
    int below = 0;
    while (count) {
        const int half = count / 2;
        below += places[below + half] < position ? count - half : 0;
        count = half;
    }
    return below;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level has at most half of the places */
static void select_in(selector *s, word_range r)
{
    for (int poor_steps = 0; r.bounds.low < r.bounds.high;) {
        char *const words = s->words + r.begin * s->size;
        const int64_t n = r.end - r.begin;
        if (n <= SORTED_WORDS) {
            s->kernels->sort_words(&s->quicksorter, words, n, r.bounds);
            return;
        }
        const bool halves = poor_steps == POOR_STEPS;
        const uint64_t pivot =
            halves ? r.bounds.low + (r.bounds.high - r.bounds.low) / 2 : sample_pivot(s, &r);
        const int64_t middle = r.begin + s->kernels->partition(&s->quicksorter, pivot, words, n);
        const int below = pp_places_below(r.places, r.count, middle);
        const word_range low = {r.begin, middle, {r.bounds.low, pivot}, r.places, below};
        const word_range high = {
            middle, r.end, {pivot + 1, r.bounds.high}, r.places + below, r.count - below};
        if (low.count && high.count)
            select_in(s, low.count < high.count ? low : high);
        r = low.count < high.count ? high : low;
        poor_steps = !halves && r.end - r.begin > n - n / 8 ? poor_steps + 1 : 0;
    }
}

void pp_quickselect(const pp_call *call, void *words, size_t size, int64_t n, const int64_t *places,
                    int count)
{
    selector s = {pp_get_quicksort(size), {.call = call}, words, size};
    const pp_bounds bounds = {0, size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX};
    select_in(&s, (word_range){0, n, bounds, places, count});
}
