// Finds the first few keys of an on-chip segment one after another, with a few lanes.
//
// This is quadratic selection (Knuth, "Sorting and Searching", section 5.2.3). The keys lie in a
// column for each lane, and each lane knows the first of its own. The first of those is the next
// key, and the lanes then search that key's column together. Its steps do not depend on the keys.
#pragma once

#include "backend_cuda/device/vectors.cuh"
#include "backend_cuda/sort/common/entry.cuh"
#include "backend_cuda/sort/common/plan.cuh"

namespace pp
{

// One lane's ranks, in shared memory. An odd number of vectors avoids bank conflicts.
template <class Rank, int Length>
struct Column {
    Vector<Rank> vectors[ceil_div(Length, Vector<Rank>::width) | 1];
};

// Every function is for all teams of a warp together. A team's columns are neighbours.
template <class Rank, int Lanes, int ColumnLength, class Segment = OnChipSegment>
class QuadraticSelection
{
    using Ranks = Vector<Rank>;

  public:
    // Loads the segment, whose keys begin at `start`.
    PP_DEVICE QuadraticSelection(const Arrays &arrays, Segment segment, int64_t start,
                                 Column<Rank, ColumnLength> &column)
        : arrays(arrays), segment(segment), start(start), own_column(keep_in_register(&column))
    {
        // The head starts at the column's first key, since one of the greatest rank replaces none.
        head = {~Rank(0), lane() < segment.length() ? lane() : UINT32_MAX};
#pragma unroll 1
        for (int row = 0; row * Lanes < segment.length(); row += batch)
            load_rows(row);
        __syncwarp();
    }

    PP_DEVICE void write_first()
    {
        const Destination to = segment.destination(arrays);
        // A team of one lane waits for no other.
        const int wanted = to.wanted_of(segment.length()), k = Lanes == 1 ? wanted : arrays.k;
        Entry<Rank> taken = least_in_lanes<Lanes>(head);
#pragma unroll 1
        for (int first = 0; first < k; first += Lanes) {
            uint32_t own = taken.position;
#pragma unroll 1
            for (int place = max(first, 1); place < min(first + Lanes, k); place++) {
                taken = next_after(taken);
                own = place == first + lane() ? taken.position : own;
            }
            if (first + lane() < wanted)
                arrays.write_item(to.start + first + lane(), start + own,
                                  load_bits(arrays.in_keys, arrays.key_size, start + own));
        }
        __syncwarp();
    }

  private:
    static constexpr int batch = 8; // loads in flight

    const Arrays &arrays;
    const Segment segment;
    const int64_t start;
    Column<Rank, ColumnLength> *const own_column;
    Entry<Rank> head; // the first key of this lane's column that has not been taken

    static PP_DEVICE int lane()
    {
        return threadIdx.x % Lanes;
    }

    PP_DEVICE void load_rows(int row)
    {
        const int first = row * Lanes + lane(), left = segment.length() - first;
        alignas(Ranks) Rank ranks[batch];
        with_stored<Rank>(arrays.key_size, [&](auto type) {
            const auto *const src = keep_global_in_register(
                static_cast<const decltype(type) *>(arrays.in_keys) + (start + first));
#pragma unroll
            for (int i = 0; i < batch; i++)
                ranks[i] = i * Lanes < left ? __ldg(src + i * Lanes) : 0;
        });
        arrays.order<Rank>().with_rank([&](auto rank_of) {
#pragma unroll
            for (Rank &rank : ranks)
                rank = rank_of(rank);
        });
#pragma unroll
        for (int i = 0; i < batch; i++) {
            if ((i * Lanes < left) & (ranks[i] < head.rank))
                head = {ranks[i], uint32_t(first + i * Lanes)};
            if (i % Ranks::width == 0 && i * Lanes < left)
                own_column->vectors[unsigned(row) / Ranks::width + i / Ranks::width] =
                    reinterpret_cast<Ranks &>(ranks[i]);
        }
    }

    PP_DEVICE Entry<Rank> next_after(Entry<Rank> taken)
    {
        const int column = taken.position % Lanes;
        Entry<Rank> rest = Entry<Rank>::padding();
        const Rank *rank = reinterpret_cast<const Rank *>(own_column - lane() + column) + lane();
#pragma unroll 1
        for (int at = lane() * Lanes + column; at < segment.length();
             at += Lanes * Lanes, rank += Lanes)
            if (const Entry<Rank> entry = {*rank, uint32_t(opaque(at))};
                (taken < entry) & (entry < rest))
                rest = entry;
        rest = least_in_lanes<Lanes>(rest);
        if (lane() == column)
            head = rest;
        return least_in_lanes<Lanes>(head);
    }
};

} // namespace pp
