/* The buffers of any place, and the host's place. */
#include "place.h"
#include "task.h"

#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace bench
{
namespace
{

/* Less work than this stays on the calling thread, and so in its cache. */
constexpr int64_t parallel_items = 1 << 17;
constexpr size_t copy_bytes_per_thread = 1 << 20;
constexpr size_t huge_page = 1 << 21;

template <class Function>
uint64_t sum_on_threads(int64_t n, Function function)
{
    uint64_t sum = 0;
#pragma omp parallel for schedule(static) firstprivate(function) reduction(+ : sum)               \
    if (n >= parallel_items)
    for (int64_t i = 0; i < n; i++)
        sum += function(i);
    return sum;
}

} // namespace

void *Place::buffer(Slot slot, size_t bytes)
{
    Buffer &buffer = buffers[slot];
    if (bytes > buffer.bytes) {
        release(buffer.data);
        buffer = {};
        size_t capacity = huge_page;
        while (capacity < bytes)
            capacity *= 2;
        buffer = {allocate(capacity), capacity};
    }
    return buffer.data;
}

Array Place::array(Slot slot, parprim_type type, int64_t n)
{
    return {type, type == no_type ? nullptr : buffer(slot, size_t(n) * size_of(type))};
}

void copy_on_threads(void *to, const void *from, size_t bytes, int threads)
{
    const size_t parts = std::min(bytes / copy_bytes_per_thread, size_t(threads));
    if (parts < 2) {
        memcpy(to, from, bytes);
        return;
    }
#pragma omp parallel for schedule(static) num_threads(threads)
    for (size_t part = 0; part < parts; part++) {
        const size_t begin = bytes * part / parts, end = bytes * (part + 1) / parts;
        memcpy(static_cast<char *>(to) + begin, static_cast<const char *>(from) + begin,
               end - begin);
    }
}

uint64_t HostPlace::run(int64_t n, const Task &task)
{
    return std::visit([n](auto function) { return sum_on_threads(n, function); }, task.function);
}

void HostPlace::copy(void *to, const void *from, size_t bytes)
{
    copy_on_threads(to, from, bytes, omp_get_max_threads());
}

void *HostPlace::allocate(size_t bytes)
{
    void *block = nullptr;
    if (posix_memalign(&block, bytes < huge_page ? 64 : huge_page, bytes) != 0)
        throw std::bad_alloc();
    if (bytes >= huge_page)
        madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}

void HostPlace::release(void *block)
{
    free(block);
}

Place &host_place()
{
    static HostPlace place(PARPRIM_MEM_HOST);
    return place;
}

} // namespace bench
