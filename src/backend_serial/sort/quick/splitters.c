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

void pp_sort_sample(const pp_call *call, uint64_t *sample, int64_t count)
{
    pp_get_quicksort_u64()->sort_words(&(pp_quicksorter){.call = call}, sample, count,
                                       (pp_bounds){0, UINT64_MAX});
}

void pp_choose_splitters(const uint64_t *sample, int count, uint64_t *splitters, int ways)
{
    uint64_t previous = 0;
    for (int b = 0; b < ways - 1; b++) {
        const uint64_t own = sample[(int64_t)(b + 1) * count / ways - 1];
        const uint64_t next = sample[(int64_t)(b + 2) * count / ways - 1];
        splitters[b] = own - (own == next && own != previous);
        previous = own;
    }
}
