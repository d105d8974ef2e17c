// The radix select, which finds the keys at a few places of a flat array.
#pragma once

#include "backend_cuda/select/select.cuh"

namespace pp
{

constexpr int most_places = 6;
// One block takes this many keys through a pass sooner than several could share it.
constexpr int most_for_one_block = 32768;

// The keys within a range of ranks, and of positions too if it has only one rank. It holds the key
// that is looked for. Some key has the greatest rank or a greater one.
struct RadixBucket {
    uint64_t least, greatest;
    int64_t begin, end;
    int64_t before; // the keys that go before it
    bool is_final;
    bool is_open; // ranks beyond either end count as that end
};

struct RadixSelect {
    pp_sort_order order;
    const void *keys;
    int64_t n;
    void *state; // of radix_state_bytes, and zeroed
    int count;
    int64_t places[most_places];
    void *out; // for the key at each place

    // Without `out` there is one place. Its bucket goes to `bound`, as soon as no more than `room`
    // keys lie up to the bucket's end.
    RadixBucket *bound;
    int64_t room;
    const int64_t *skips; // null, or on the device: unless it is 0, nobody needs the bound

    // Null, or for the Entry of each key up to the bound, in any order. So it needs a bound, and
    // under 2^32 keys. Its length starts at 0.
    struct {
        void *entries;
        unsigned *length;
    } list;
};

size_t radix_state_bytes(int64_t n, int count);

// A kernel must come before it in the stream, unless `start` is in order.
parprim_status radix_select(const Session &session, const RadixSelect &select, Start start);

} // namespace pp
