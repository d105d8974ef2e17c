/* The list of cases. A name is TARGET/OPERATION/TYPES and then the input. */
#include "case.h"

namespace bench
{
namespace
{

constexpr int64_t Ki = 1 << 10, Mi = 1 << 20;

struct Types {
    const char *name;
    parprim_type items, values;
};

constexpr Types u8 = {"u8", PARPRIM_U8, no_type}, u16 = {"u16", PARPRIM_U16, no_type},
                u32 = {"u32", PARPRIM_U32, no_type}, u64 = {"u64", PARPRIM_U64, no_type},
                f32 = {"f32", PARPRIM_F32, no_type}, f64 = {"f64", PARPRIM_F64, no_type},
                u32_u32 = {"u32-u32", PARPRIM_U32, PARPRIM_U32},
                u64_u32 = {"u64-u32", PARPRIM_U64, PARPRIM_U32},
                f32_u32 = {"f32-u32", PARPRIM_F32, PARPRIM_U32},
                f64_u32 = {"f64-u32", PARPRIM_F64, PARPRIM_U32},
                i32_f64 = {"i32-f64", PARPRIM_I32, PARPRIM_F64};

struct Keys {
    const char *name;
    Distribution distribution;
    bool for_integers, for_floats;
};

constexpr Keys other_keys[] = {
    {"sorted", Distribution::sorted, true, true},
    {"reversed", Distribution::reversed, true, true},
    {"equal", Distribution::equal, true, true},
    {"zipf", Distribution::zipf, true, true},
    {"to-100", Distribution::to_100, true, false},
    {"26-bits", Distribution::bits_26, true, false},
    {"mixed", Distribution::mixed, true, false},
    {"morton", Distribution::morton, true, false},
    {"outlier", Distribution::outlier, true, false},
    {"normal", Distribution::normal, false, true},
    {"nans", Distribution::nans, false, true},
};

using Sizes = std::vector<int64_t>;

/* Mostly not powers of two, and with more sizes where launches and caches matter. */
Sizes sizes_between(int64_t least, int64_t most)
{
    Sizes sizes;
    for (const int64_t n :
         Sizes{16,      100,      256,     Ki,       3000,     4 * Ki,    5000,    10000,
               16 * Ki, 32 * Ki,  64 * Ki, 100000,   256 * Ki, 500000,    Mi,      2 * Mi,
               4 * Mi,  10000000, 16 * Mi, 30000000, 64 * Mi,  100000000, 256 * Mi})
        if (n >= least && n <= most)
            sizes.push_back(n);
    return sizes;
}

const char *op_name(Op op)
{
    static const char *const names[] = {"sum",    "scan",    "sort",   "argsort",
                                        "segsum", "segscan", "segsort"};
    return names[int(op)];
}

class Catalogue
{
  public:
    explicit Catalogue(const Options &options)
        : options(options), shapes(fourteen_shapes(options.items)), sweep(length_sweep())
    {
        for (const std::string &path : options.matrices)
            matrices.push_back(rows_of_matrix(path));
    }

    void add_backend(const Target &target, int64_t least_size);
    void add_thread_counts(const Target &target);
    void add_sum_and_sort(const Target &target, int64_t least_size, int64_t most_size);

    std::vector<Case> cases;

  private:
    Work work_of(const Target &target, Op op, const Types &types) const;
    void add(const std::string &name, const std::string &group, const Work &work,
             const std::optional<Shape> &shape = {});
    void add_sizes(const Target &target, Op op, const Types &types, const Sizes &sizes);
    void add_distributions(const Target &target, const Types &types);
    void add_shapes(const Target &target, Op op, const Types &types);

    const Options &options;
    std::vector<Shape> shapes, sweep, matrices;
};

std::string path_of(const std::string &start, Op op, const Types &types)
{
    return start + "/" + op_name(op) + "/" + types.name + "/";
}

Work Catalogue::work_of(const Target &target, Op op, const Types &types) const
{
    Work work;
    work.target = &target;
    work.op = op;
    work.n = options.items;
    work.items.type = types.items;
    work.values.type = op == Op::argsort ? parprim_type(PARPRIM_U32) : types.values;
    return work;
}

void Catalogue::add(const std::string &name, const std::string &group, const Work &work,
                    const std::optional<Shape> &shape)
{
    const auto run = [&options = options, work, shape](Result &result) {
        measure(options, work, shape, result);
    };
    cases.push_back({name, group, work.target, run});
}

void Catalogue::add_sizes(const Target &target, Op op, const Types &types, const Sizes &sizes)
{
    const std::string path = path_of(target.name, op, types);
    Work work = work_of(target, op, types);
    for (const int64_t n : sizes) {
        work.n = n;
        add(path + count_name(n), path + "(sizes)", work);
    }
}

void Catalogue::add_distributions(const Target &target, const Types &types)
{
    const std::string path = path_of(target.name, Op::sort, types);
    Work work = work_of(target, Op::sort, types);
    work.descending = true;
    add(path + "descending", "", work);
    work.descending = false;
    for (const Keys &keys : other_keys) {
        work.distribution = keys.distribution;
        if (is_float(types.items) ? keys.for_floats : keys.for_integers)
            add(path + keys.name, path + "(distributions)", work);
    }
}

void Catalogue::add_shapes(const Target &target, Op op, const Types &types)
{
    const std::string path = path_of(target.name, op, types);
    const std::string sweep_path = path_of(std::string(target.name) + "/sweep", op, types);
    const Work work = work_of(target, op, types);
    for (const Shape &shape : shapes)
        add(path + shape.name, path + "(shapes)", work, shape);
    for (const Shape &shape : matrices)
        add(path + shape.name, path + "(matrices)", work, shape);
    for (const Shape &shape : sweep)
        add(sweep_path + shape.name, sweep_path + "(lengths)", work, shape);
}

void Catalogue::add_backend(const Target &target, int64_t least_size)
{
    const Sizes sizes = sizes_between(least_size, 256 * Mi);
    for (const Op op : {Op::sum, Op::scan})
        for (const Types &types : {f32, f64, u32})
            add_sizes(target, op, types, sizes);

    for (const Types &types : {u32, u64, f32, f64, u32_u32, u64_u32, f32_u32, f64_u32}) {
        add_sizes(target, Op::sort, types, sizes);
        add_distributions(target, types);
    }
    const Sizes few_sizes = {Ki, 32 * Ki, Mi, 64 * Mi};
    for (const Types &types : {u8, u16, i32_f64})
        add_sizes(target, Op::sort, types, few_sizes);
    for (const Types &types : {u32, u64, f32, f64})
        add_sizes(target, Op::argsort, types, few_sizes);

    for (const Types &types : {u32, u32_u32, i32_f64, u64})
        add_shapes(target, Op::segsort, types);
    for (const Op op : {Op::segsum, Op::segscan})
        for (const Types &types : {u32, f32})
            add_shapes(target, op, types);

    add_companion_cases(options, target, cases);
    add_table_cases(options, target, cases);
    add_assembly_cases(options, target, cases);
}

void Catalogue::add_thread_counts(const Target &target)
{
    const std::pair<Op, Types> works[] = {{Op::sum, f32},  {Op::scan, f32},     {Op::sort, u32},
                                          {Op::sort, u64}, {Op::sort, u32_u32}, {Op::segsort, u32}};
    for (const auto &[op, types] : works) {
        const std::string path = path_of(std::string(target.name) + "/threads", op, types);
        std::optional<Shape> shape;
        if (op == Op::segsort)
            shape = equal_lengths("", 256);
        Work work = work_of(target, op, types);
        for (work.threads = 1; work.threads <= 16; work.threads *= 2)
            add(path + std::to_string(work.threads), "", work, shape);
    }
}

/* For the targets that are about memory and the choice of backend, and not about kernels. */
void Catalogue::add_sum_and_sort(const Target &target, int64_t least_size, int64_t most_size)
{
    Sizes sizes;
    for (int64_t n = least_size; n <= most_size; n *= 4)
        sizes.push_back(n);
    add_sizes(target, Op::sum, f32, sizes);
    add_sizes(target, Op::sort, u32, sizes);
}

const Target serial = {"serial", PARPRIM_SERIAL, host_place, false};
const Target omp = {"omp", PARPRIM_OMP, host_place, false};
const Target automatic = {"auto", PARPRIM_AUTO, host_place, false};

#ifdef BENCH_CUDA
const Target cuda = {"cuda", PARPRIM_CUDA, device_place, true};
const Target pageable = {"pageable", PARPRIM_CUDA, host_place, true};
const Target auto_host = {"auto-host", PARPRIM_AUTO, host_place, true};
const Target auto_managed = {"auto-managed", PARPRIM_AUTO, managed_on_host, true};
const Target auto_resident = {"auto-resident", PARPRIM_AUTO, managed_on_device, true};

void add_gpu_cases(Catalogue &catalogue, const Options &options)
{
    catalogue.add_backend(cuda, Ki);
    catalogue.add_sum_and_sort(pageable, 64 * Ki, 64 * Mi);
    /* Two targets with two arrays each: 256 MiB of managed memory in all. */
    for (const Target *target : {&auto_host, &auto_managed, &auto_resident})
        catalogue.add_sum_and_sort(*target, Ki, 16 * Mi);
    for (const int32_t n : {100, 10000, 1000000})
        catalogue.cases.push_back(
            {"auto-managed/lifetime/i32/" + count_name(n), "", &auto_managed,
             [&options, n](Result &result) { measure_managed_lifetime(options, n, result); }});
}
#endif

} // namespace

Sizes sizes_up_to(int64_t largest, std::initializer_list<int64_t> smaller)
{
    Sizes sizes;
    for (const int64_t n : smaller)
        if (n < largest)
            sizes.push_back(n);
    sizes.push_back(largest);
    return sizes;
}

std::vector<Case> all_cases(const Options &options)
{
    Catalogue catalogue(options);
    catalogue.add_backend(serial, 16);
    catalogue.add_backend(omp, 16);
    catalogue.add_thread_counts(omp);
    catalogue.add_sum_and_sort(automatic, 16, 16 * Mi);
#ifdef BENCH_CUDA
    add_gpu_cases(catalogue, options);
#endif
    return std::move(catalogue.cases);
}

} // namespace bench
