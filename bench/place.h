/* A kind of memory, and the processor that makes and checks the arrays in it.
 *
 * Cases are written once, against this interface. Buffers live on from case to case, since fresh
 * pages cost more than most of the calls that are timed.
 */
#pragma once

#include "array.h"

#include <map>

namespace bench
{

struct Task; /* in task.h, so that a new one does not recompile the peers */

enum class Slot : uint8_t {
    input_keys,
    input_values,
    items,
    values,
    out,
    out_keys,
    out_offsets,
    validity,
    single,
    period,
    offsets,
    peer_keys,
    peer_values,
    peer_out,
    peer_scratch
};

class Place
{
  public:
    explicit Place(parprim_memory kind) : kind(kind) {}
    virtual ~Place() = default;

    /* The same memory for the same slot, until a larger size is asked for. */
    void *buffer(Slot slot, size_t bytes);
    Array array(Slot slot, parprim_type type, int64_t n);

    /* These two have finished when they return. `from` may also be in host memory. */
    virtual uint64_t run(int64_t n, const Task &task) = 0;
    virtual void copy(void *to, const void *from, size_t bytes) = 0;

    virtual void *allocate(size_t bytes) = 0;
    virtual void release(void *block) = 0;

    const parprim_memory kind;

  private:
    struct Buffer {
        void *data = nullptr;
        size_t bytes = 0;
    };
    std::map<Slot, Buffer> buffers;
};

/* Works on all cores. */
class HostPlace : public Place
{
  public:
    using Place::Place;
    uint64_t run(int64_t n, const Task &task) override;
    void copy(void *to, const void *from, size_t bytes) override;
    void *allocate(size_t bytes) override;
    void release(void *block) override;
};

Place &host_place();

/* Only in a build with CUDA. The first use of any of them starts it. */
Place &device_place();
Place &pinned_place();
Place &managed_on_host();
Place &managed_on_device();

/* A copy on as many threads as its size can use, up to `threads`. */
void copy_on_threads(void *to, const void *from, size_t bytes, int threads);

} // namespace bench
