// The partial sort for a small k: one block finds the first k keys of a segment, as a rule in one
// read, and with no sample.
//
// Each thread keeps the first of its own keys, and the block sorts those by a bitonic network. The
// k-th is a bound, as in the delegate-centric top-k of Gaihre and others (2021). Only those of the
// first k threads whose second rank is within the bound read their keys again. What passes joins
// the block's k, and the bound tightens whenever the block is full. A block has at least 2 k
// threads, and 4 k up to k = 256, so at worst half or a quarter of the keys are read twice.
//
// A segment longer than a tile is cut at the tiles' starts. A first launch lists the first k of
// each piece, and the segment's block then takes those lists in place of its keys.
#include "backend_cuda/common/dispatch.cuh"
#include "backend_cuda/select/bitonic_top_k.cuh"
#include "backend_cuda/select/select.cuh"

namespace pp
{
namespace
{

constexpr int most_threads = 1024, most_k = most_threads / 2, loads_in_flight = 16;

// A thread whose keys are read again, and the position of the one that it has entered already.
// Shared memory has one for each thread, after the cells.
struct Contender {
    uint32_t thread, entered;
};

// ---- Sources of entries. A load is apart from its use, so that many can be in flight. ----

template <class Key, class RankOf>
struct KeySource {
    using Rank = decltype(RankOf()(Key()));
    const Key *keys;
    uint32_t first;
    int length;
    RankOf rank_of;

    PP_DEVICE Key load(int i) const { return __ldg(keys + first + i); }
    PP_DEVICE Entry<Rank> entry(Key key, int i) const { return {rank_of(key), first + i}; }
    // No entry from this one on has an earlier position.
    PP_DEVICE int end_of(uint32_t position) const
    {
        return min(position - first, uint32_t(length));
    }
};

template <class Rank>
struct ListSource {
    const Entry<Rank> *entries;
    int length;

    PP_DEVICE Entry<Rank> load(int i) const { return entries[i]; }
    PP_DEVICE Entry<Rank> entry(Entry<Rank> loaded, int) const { return loaded; }
    PP_DEVICE int end_of(uint32_t) const { return length; }
};

// ---- One block's work. Every function is for all threads. ----

template <class Rank>
class Tournament
{
  public:
    PP_DEVICE explicit Tournament(int k) : k(k) {}

    // Thread t gets the t-th entry, for t below k. That is padding if the source has too few.
    template <class Source>
    PP_DEVICE Entry<Rank> run(const Source &source)
    {
        Entry<Rank> best = Entry<Rank>::padding();
        Rank second = best.rank;
        using Loaded = decltype(source.load(0));
        constexpr int batch = sizeof(Loaded) <= 4 ? loads_in_flight : 64 / sizeof(Loaded);
        const auto load = [&](int at) { return source.load(at); };
        for_each_loaded<batch>(source.length, blockDim.x, 0, 1, load, [&](Loaded loaded, int at) {
            const Entry<Rank> entry = source.entry(loaded, at);
            second = min(second, max(entry.rank, best.rank));
            if (entry < best)
                best = entry;
        });
        if (source.length <= blockDim.x)
            return sort_first(best, source.length, k);

        settle(best, blockDim.x);
        const bool contends = !(bound < best) && second <= bound.rank;
        if (contends)
            contenders()[atomicAdd(&counts().contenders, 1)] = {threadIdx.x, best.position};
        // Keys that only tie with the bound must lie before it.
        const bool only_ties = !__syncthreads_or(contends && second < bound.rank);
        read_again(source, only_ties ? source.end_of(bound.position) : source.length,
                   counts().contenders);
        if (counts().claimed > k)
            settle_claimed();
        return cells<Rank>()[threadIdx.x];
    }

  private:
    struct Counts {
        int claimed, contenders; // claims may exceed the cells
    };

    const int k;
    Entry<Rank> bound;

    static PP_DEVICE Counts &counts()
    {
        __shared__ Counts counts;
        return counts;
    }

    static PP_DEVICE Contender *contenders()
    {
        return reinterpret_cast<Contender *>(cells<Rank>() + blockDim.x);
    }

    // Sorts the first k of the threads' entries into the cells, and frees the other cells.
    PP_DEVICE void settle(Entry<Rank> own, int count)
    {
        own = sort_first(own, count, k);
        __syncthreads();
        cells<Rank>()[threadIdx.x] = own;
        if (threadIdx.x == 0)
            counts() = {k, 0};
        __syncthreads();
        bound = cells<Rank>()[k - 1];
    }

    PP_DEVICE void settle_claimed()
    {
        const int count = min(counts().claimed, int(blockDim.x));
        settle(threadIdx.x < count ? cells<Rank>()[threadIdx.x] : Entry<Rank>::padding(), count);
    }

    PP_DEVICE void offer(Entry<Rank> entry, bool exists)
    {
        for (;;) {
            exists = exists && entry < bound;
            if (exists) {
                const int cell = atomicAdd(&counts().claimed, 1);
                exists = cell >= blockDim.x;
                if (!exists)
                    cells<Rank>()[cell] = entry;
            }
            if (!__syncthreads_or(exists))
                return;
            settle_claimed();
        }
    }

    // The block shares the contenders' entries out, row by row. It takes its rounds in bit-reversed
    // order, or keys that fall from row to row would fill it every time.
    template <class Source>
    PP_DEVICE void read_again(const Source &source, int end, unsigned count)
    {
        const unsigned rounds = ceil_div(count * ceil_div(unsigned(end), blockDim.x), blockDim.x);
        const int bits = bit_length(rounds);
#pragma unroll 1
        for (unsigned turn = 0; rounds && turn < 1u << bits; turn++) {
            const unsigned round = __brev(turn) >> (32 - bits);
            if (round >= rounds)
                continue;
            const unsigned own = round * blockDim.x + threadIdx.x;
            const Contender contender = contenders()[own % count];
            const int at = own / count * blockDim.x + contender.thread;
            const bool exists = at < end;
            const Entry<Rank> entry = source.entry(source.load(exists ? at : 0), at);
            offer(entry, exists && entry.position != contender.entered);
        }
    }
};

struct Job {
    Segments segments;
    const void *keys;
    Selected outputs;
    int k, index_base, tile_length, tiles;
    void *lists;       // k entries for each tile
    bool lists_pieces; // in the first of two launches

    // How many tiles start before a position.
    PP_DEVICE int tiles_before(uint32_t position) const
    {
        return position ? (position - 1) / tile_length + 1 : 0;
    }
};

// The keys of a piece or a segment, which is long if it is more than a tile.
struct Stretch {
    int64_t begin, end;

    PP_DEVICE bool is_long(const Job &job) const { return end - begin > job.tile_length; }
};

// A long segment has a piece for each tile that starts in it, and its first piece has the keys
// before that tile too. Other tiles have an empty piece.
PP_DEVICE Stretch piece_of(const Job &job, int64_t tile)
{
    const Segments &segments = job.segments;
    // The index counts empty segments at position 0 with the first tile. A long segment that starts
    // there holds the second tile's start too.
    const int64_t s =
        segments.is_flat() ? 0 : segments.validation.first_segment[max(tile, int64_t(1))];
    if (s == segments.count())
        return {};
    const Stretch whole = {segments.start(s), segments.start(s + 1)};
    const int64_t length = job.tile_length, start = tile * length;
    if (!whole.is_long(job) || start < whole.begin || start >= whole.end)
        return {};
    return {start - whole.begin < length ? whole.begin : start, min(start + length, whole.end)};
}

template <class Key, class RankOf>
__global__ void __launch_bounds__(most_threads)
    tournament_kernel(const __grid_constant__ Job job, const RankOf rank_of)
{
    using Rank = decltype(rank_of(Key()));
    const Segments &segments = job.segments;
    const Key *const keys = static_cast<const Key *>(job.keys);
    Entry<Rank> *const lists = static_cast<Entry<Rank> *>(job.lists);
    await_previous_kernel();
    if (!segments.is_flat() &&
        !(job.lists_pieces ? segments.validation.passed() : segments.validation.passed_or_report()))
        return;

    Tournament<Rank> tournament(job.k);
    const int64_t tasks = job.lists_pieces ? job.tiles : segments.count();
    for (int64_t task = blockIdx.x; task < tasks; task += gridDim.x) {
        const Stretch own = job.lists_pieces
                                ? piece_of(job, task)
                                : Stretch{segments.start(task), segments.start(task + 1)};
        if (own.begin == own.end)
            continue;
        Entry<Rank> entry;
        if (!job.lists_pieces && own.is_long(job)) {
            const int64_t first = job.tiles_before(own.begin);
            const int pieces = job.tiles_before(own.end) - first;
            entry = tournament.run(ListSource<Rank>{lists + first * job.k, pieces * job.k});
        } else {
            entry = tournament.run(KeySource<Key, RankOf>{keys, uint32_t(own.begin),
                                                          int(own.end - own.begin), rank_of});
        }
        if (threadIdx.x >= job.k)
            continue;
        if (job.lists_pieces) {
            // Each list is rotated, or a few threads would get the heads of them all.
            const uint32_t rotation = uint32_t(task) * 0x9e3779b1u >> 16;
            entry.store(lists + task * job.k + (threadIdx.x + rotation) % job.k);
        } else if (threadIdx.x < own.end - own.begin) {
            job.outputs.store(task * job.k + threadIdx.x, __ldg(keys + entry.position),
                              uint64_t(entry.position) + job.index_base);
        }
    }
}

// The least power of two that is at least `value`, within two limits.
int power_of_two_for(int64_t value, int least, int most)
{
    while (least < value && least < most)
        least *= 2;
    return least;
}

int least_threads(int64_t k)
{
    return power_of_two_for(4 * k, warp_size, most_threads);
}

int64_t mean_length(const pp_partial_sort_args &args)
{
    return args.n / std::max<int64_t>(args.segments.count, 1);
}

// Each thread has enough keys to outweigh the network. The more threads, the fewer read their keys
// again, but a block that takes one segment after another must leave room for a second.
int threads_for(const Session &session, const pp_partial_sort_args &args)
{
    constexpr int keys_per_thread = 64;
    const int64_t share = args.n / session.gpu->multiprocessors;
    if (!args.segments.count && share >= most_threads * keys_per_thread / 2)
        return most_threads;
    return std::max(least_threads(args.k), power_of_two_for(mean_length(args) / keys_per_thread,
                                                            warp_size, most_threads / 2));
}

// Each tile ends with a network, so tiles are long. Those of a flat array fill whole waves of
// blocks, and the index of segments needs a power of two.
int tile_length_for(const Session &session, const pp_partial_sort_args &args, int threads)
{
    constexpr int most_rows = 512;
    const int least = loads_in_flight * threads, multiprocessors = session.gpu->multiprocessors;
    if (args.segments.count)
        return power_of_two_for(args.n / (4 * multiprocessors), least, most_rows / 2 * threads);
    const int64_t wave = most_threads / threads * multiprocessors;
    const int64_t tiles = ceil_div(args.n, wave * most_rows * threads) * wave;
    return ceil_div(args.n, tiles * least) * least;
}

} // namespace

bool suits_tournament(const Session &session, const pp_partial_sort_args &args)
{
    if (args.k > most_k || args.n > UINT32_MAX)
        return false;
    // With fewer, the network makes many segments take longer than sorting them whole.
    constexpr int least_keys_per_thread = 16;
    return args.segments.count <= session.gpu->multiprocessors ||
           mean_length(args) >= least_keys_per_thread * least_threads(args.k);
}

parprim_status run_tournament(Session &session, const pp_partial_sort_args &args)
{
    const int threads = threads_for(session, args);
    const int tile_length = tile_length_for(session, args, threads);
    const int64_t tiles = args.n > tile_length ? ceil_div(args.n, tile_length) : 0;
    const size_t entry_size =
        pp_type_size(args.order.key_type) == 8 ? sizeof(Entry<uint64_t>) : sizeof(Entry<uint32_t>);
    pp_note_method(session.call, "tournament");

    Job job = {Segments::whole(args.n),
               args.keys,
               Selected::outputs_of(args),
               int(args.k),
               args.index.base,
               tile_length,
               int(tiles)};
    OffsetValidation validation(args.segments, args.n);
    if (tiles)
        validation.index_tiles(tile_length);
    if (tiles || args.segments.count)
        PP_TRY(take_scratch(session, [&](Layout &layout) {
            job.lists = layout.add<char>(tiles * args.k * entry_size);
            if (args.segments.count)
                validation.arrange(layout);
        }));
    if (args.segments.count) {
        PP_TRY(validation.run(session, nullptr, 0));
        job.segments = {validation};
    }

    return with_key_ranking(
        args.order.key_type, args.order.descending, [&](auto key, auto rank_of) {
            const auto kernel = tournament_kernel<decltype(key), decltype(rank_of)>;
            Start start = args.segments.count ? Start::early : Start::in_order;
            const auto run = [&](int64_t tasks, int width) {
                Grid grid = {tasks, width, start, width * (entry_size + sizeof(Contender))};
                PP_TRY(fit_to_gpu(session, kernel, grid));
                start = Start::early;
                return launch(session, kernel, grid, job, rank_of);
            };
            job.lists_pieces = true;
            if (tiles)
                PP_TRY(run(tiles, threads));
            job.lists_pieces = false;
            // A flat array's last block has the GPU to itself.
            const int64_t listed = args.segments.count ? 0 : tiles * args.k;
            return run(job.segments.count(),
                       power_of_two_for(listed / loads_in_flight, threads, most_threads));
        });
}

} // namespace pp
