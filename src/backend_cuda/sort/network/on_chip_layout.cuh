// A segment on chip: N cells for each thread of a team, each with a word for the network.
#pragma once

#include "backend_cuda/sort/common/network.cuh"
#include "backend_cuda/sort/common/plan.cuh"

namespace pp
{

// Narrow keys are held as 32 bits on chip. A plain sort is in place, and its keys are not halves.
template <class KeyBits, bool Plain, bool Bare, bool BareFloats = false>
struct Items {
    using Key = KeyBits;
    static constexpr bool plain = Plain, bare = Bare, bare_floats = BareFloats;
    // What shared memory leaves room for on a multiprocessor, which sets the registers' limit.
    static constexpr int resident_threads = Bare ? 1024 : sizeof(Key) == 4 ? 768 : 512;

    // Shared memory for a cell, beside its word: the key, and later the value in its place.
    static __host__ __device__ constexpr int item_words(int value_size)
    {
        return Bare ? 0 : sizeof(Key) == 8 || value_size == 8 ? 2 : 1;
    }

    // Networks are bound by their instructions and the size of their code, and tests for the other
    // cases cost them a tenth. So a plain sort's kernels have these members as constants.
    static PP_DEVICE Arrays specialise(Arrays arrays)
    {
        if constexpr (Plain) {
            arrays.in_keys = arrays.out_keys, arrays.in_values = arrays.out_values;
            arrays.k = 0, arrays.is_in_place = true, arrays.half_infinity = 0;
        }
        return arrays;
    }
};

// For keys that are words.
template <bool Plain, class Visit>
auto with_word_items(const Arrays &arrays, Visit visit)
{
    return arrays.is_float ? visit(Items<uint32_t, Plain, true, true>())
                           : visit(Items<uint32_t, Plain, true>());
}

template <class Visit>
auto with_items(const Arrays &arrays, Visit visit)
{
    const auto choose = [&](auto plain) {
        if (arrays.key_size == 8)
            return visit(Items<uint64_t, plain(), false>());
        if (!arrays.keys_are_words())
            return visit(Items<uint32_t, plain(), false>());
        return with_word_items<plain()>(arrays, visit);
    };
    return arrays.is_in_place && !arrays.half_infinity ? choose(std::true_type())
                                                       : choose(std::false_type());
}

// Four words of padding in 32 keep the threads' vectors in different banks.
__host__ __device__ constexpr int with_padding(unsigned cell)
{
    return cell + cell / 32 * 4;
}

// Where the cells lie. The network leaves N neighbours in a thread. Memory wants neighbours in
// neighbouring lanes, which is the striped view.
template <class Items, class Team, int N>
struct OnChipLayout {
    static constexpr int lanes = Team::lanes;
    static constexpr bool is_padded = N >= 8 && 32 % N == 0;

    static __host__ __device__ constexpr int padded(int cell)
    {
        return is_padded ? with_padding(cell) : cell;
    }

    // The teams of a warp start in different banks.
    static __host__ __device__ constexpr int team_words(int threads, int value_size)
    {
        const int words = padded(threads * N) + threads * N * Items::item_words(value_size);
        const int skew = lanes < 4 ? 4 : lanes;
        return Team::is_block ? words : (words + skew - 1) / (2 * skew) * (2 * skew) + skew;
    }

    struct alignas(N % 4 ? 8 : 16) Vector {
        static constexpr int size = N % 4 ? 2 : 4;
        uint32_t words[size];

        static PP_DEVICE Vector from(const uint32_t *words)
        {
            Vector vector;
#pragma unroll
            for (int i = 0; i < size; i++)
                vector.words[i] = words[i];
            return vector;
        }
    };

    uint32_t *words;
    int length;
    unsigned rank; // in the team

    PP_DEVICE uint32_t &word(int cell) const
    {
        return words[padded(cell)];
    }
    PP_DEVICE int first_own() const
    {
        return rank * N;
    }

    // This thread's words from the i-th on.
    PP_DEVICE Vector &own_vector(int i) const
    {
        return reinterpret_cast<Vector &>((&word(first_own()))[i]);
    }

    PP_DEVICE int first_striped() const
    {
        return rank / lanes * lanes * N + rank % lanes;
    }

    PP_DEVICE uint32_t striped_word(int i) const
    {
        return (&word(first_striped()))[padded(i * lanes)];
    }

    // Calls visit(i, i's distance from first_striped) for this thread's cells inside the segment.
    template <int Unrolled = N, class Visit>
    PP_DEVICE void for_striped(Visit visit) const
    {
        for_first_striped<Unrolled>(length, visit);
    }

    // The same for the segment's first `count` cells.
    template <int Unrolled, class Visit>
    PP_DEVICE void for_first_striped(int count, Visit visit) const
    {
        const int left = opaque(count - first_striped());
#pragma unroll Unrolled
        for (int i = 0; i < N; i++)
            if (i * lanes < left)
                visit(i, i * lanes);
    }

    // Sorts the team's words, and leaves them in shared memory too.
    PP_DEVICE void sort(uint32_t (&own)[N]) const
    {
        sort_across_team<Team>(own, words);
        Team::sync();
#pragma unroll
        for (int i = 0; i < N; i += Vector::size)
            own_vector(i) = Vector::from(own + i);
        Team::sync();
    }
};

// Sorts after every item. An item with the same word is indistinguishable from it.
constexpr uint32_t filler = UINT32_MAX;

} // namespace pp
