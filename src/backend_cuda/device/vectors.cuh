// Arrays as aligned vectors of 16 bytes, for kernels that run at the speed of memory whatever the
// size of an item and wherever an array starts.
#pragma once

#include "backend_cuda/device/prelude.cuh"

namespace pp
{

constexpr int vector_bytes = 16, line_bytes = 128;

template <class T, int Count = vector_bytes / sizeof(T)>
struct alignas(Count * sizeof(T)) Vector {
    static constexpr int width = Count;
    T items[Count];
};

// An input as aligned vectors, with the few items that lie before and after them.
template <class Items>
struct VectorInput {
    const Items *vectors;
    int64_t head, count;

    template <class T>
    PP_DEVICE VectorInput(const T *array, int64_t n)
        : head(min(int64_t(-uintptr_t(array) % sizeof(Items) / sizeof(T)), n)),
          count((n - head) / Items::width)
    {
        vectors = reinterpret_cast<const Items *>(array + head);
    }

    // The position of the i-th of those few, or one past the array.
    PP_DEVICE int64_t leftover(int i) const { return i < head ? i : i + count * Items::width; }
};

// An output, counted from the start of its first cache line so that a warp writes whole lines.
template <class T>
struct VectorOutput {
    T *origin;
    int64_t begin, end;

    PP_HOST_DEVICE VectorOutput(void *array, int64_t n)
        : begin(uintptr_t(array) % line_bytes / sizeof(T)), end(begin + n)
    {
        origin = static_cast<T *>(array) - begin;
    }

    PP_HOST_DEVICE int64_t vectors() const { return ceil_div(end, Vector<T>::width); }

    // Stores those of the vector's items that lie in the array.
    PP_DEVICE void store(int64_t index, const Vector<T> &vector) const
    {
        const int64_t first = index * vector.width;
        if (first >= begin && first + vector.width <= end) {
            reinterpret_cast<uint4 *>(origin)[index] = bit_cast<uint4>(vector);
        } else if (first < end) {
#pragma unroll
            for (int i = 0; i < vector.width; i++)
                if (first + i >= begin && first + i < end)
                    origin[first + i] = vector.items[i];
        }
    }
};

} // namespace pp
