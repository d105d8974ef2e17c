// The radix select, which finds the keys at a few places of a flat array.
#pragma once

#include "backend_cuda/select/select.cuh"

namespace pp
{

constexpr int digit_bits = 11, digit_values = 1 << digit_bits;
constexpr int most_places = 6;

// The keys to select from. Those are the caller's n, unless an earlier kernel has listed some.
struct Source {
    const void *keys;
    int64_t n;
    Selected list;
    const int64_t *listed; // null, or on the device: the list's length, or 0 not to use the list

    struct View {
        const void *keys, *indices; // without indices, a key's index follows from its position
        int64_t n;
    };

    PP_DEVICE View view() const
    {
        const int64_t count = listed ? *listed : 0;
        return count ? View{list.keys, list.indices, count} : View{keys, nullptr, n};
    }
};

// The keys whose ranks and positions begin with certain bits. It holds the key that is looked for,
// and all zeros is the bucket of all keys.
struct RadixBucket {
    uint64_t rank, position;      // the least
    int64_t before;               // the keys that go before it
    int rank_bits, position_bits; // that are known
    bool is_single, is_final;

    // Each is a mask of the bits that are not known.
    PP_DEVICE uint64_t rank_span(int key_size) const { return ones(8 * key_size - rank_bits); }
    PP_DEVICE uint64_t position_span(int64_t n) const
    {
        return ones(bit_length(uint64_t(n - 1)) - position_bits);
    }

  private:
    static PP_DEVICE uint64_t ones(int bits) { return bits ? UINT64_MAX >> (64 - bits) : 0; }
};

// The bits that are set in some of the ranks that a pass has counted, and those that are clear.
struct SeenBits {
    unsigned long long ones, zeros;

    PP_DEVICE void add_to(SeenBits &total) const
    {
        atomicOr(&total.ones, ones);
        atomicOr(&total.zeros, zeros);
    }
};

// The state of the search for one place. It starts zeroed.
struct RadixSearch {
    RadixBucket bucket;
    unsigned finished_blocks;
    SeenBits seen;
    unsigned long long counts[digit_values];
};

struct RadixSelect {
    pp_sort_order order;
    Source source;
    RadixSearch *searches;
    int count;
    int64_t places[most_places];
    // The key at each place goes here. If it is null, a search ends as soon as that key is the last
    // of its bucket, whose end then divides the keys up to the place from the rest.
    void *out;
};

// A kernel must come before it in the stream, unless `start` is in order.
parprim_status radix_select(const Session &session, const RadixSelect &select, Start start);

} // namespace pp
