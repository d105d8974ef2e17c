/* Chooses a samplesort's splitters at equal distances in a sorted sample. Frequent keys get
 * equality buckets, as in IPS4o (Axtmann, Witt, Ferizovic and Sanders, 2017). Here those cost no
 * comparison of their own: a key's equality bucket lies between the splitters key - 1 and key. */
#include "backend_serial/common/element.h"
#include "backend_serial/sort/quick/samplesort.h"

void pp_draw_sample(const char *keys, size_t size, int64_t n, char *sample, int count)
{
    const uint64_t stride = n / count, spread = pp_min((int64_t)stride, UINT32_MAX);
    const int64_t longer = n % count;
    uint64_t random = n;
    for (int i = 0; i < count; i++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        const uint64_t index = i * stride + pp_min(i, longer) + ((random >> 32) * spread >> 32);
        pp_copy_element(sample + i * size, keys + index * size, size);
    }
}

void pp_choose_splitters(const pp_call *call, uint64_t *sample, int count, uint64_t *splitters,
                         int ways)
{
    pp_get_quicksort_u64()->sort_words(&(pp_quicksorter){.call = call}, sample, count,
                                       (pp_bounds){0, UINT64_MAX});
    uint64_t previous = 0;
    for (int b = 0; b < ways - 1; b++) {
        const uint64_t own = sample[(int64_t)(b + 1) * count / ways - 1];
        const uint64_t next = sample[(int64_t)(b + 2) * count / ways - 1];
        splitters[b] = own - (own == next && own != previous);
        previous = own;
    }
}

void pp_partition_among(const pp_partitioning *p, int first, int end)
{
    if (end - first == 1)
        return;
    uint32_t *const starts = p->starts;
    const int middle = (first + end) / 2;
    const uint64_t last_low = p->lasts[middle - 1];
    const uint32_t n = starts[end] - starts[first];
    starts[middle] = starts[first];
    if (last_low == p->lasts[end - 1]) {
        starts[middle] += n;
    } else if (n && (!first || last_low != p->lasts[first - 1])) {
        starts[middle] += (uint32_t)pp_get_quicksort(p->size)->partition(
            p->quicksorter, last_low, p->keys + starts[first] * p->size, n);
    }
    pp_partition_among(p, first, middle);
    pp_partition_among(p, middle, end);
}
