#include "backend_cuda/runtime/compiled.h"

#include <array>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/program.h"

extern "C" const pp_headers pp_device_headers;

namespace pp
{
namespace
{

constexpr size_t most_arguments = 8;

// ---- The cache ----

// The context, the function, and each argument's type. A definition is known by a number, since its
// address may be another's once its library has been unloaded.
using Key = std::array<uintptr_t, 2 + most_arguments>;

struct Entry {
    std::mutex compiling;
    std::atomic<CUfunction> function;
};

uintptr_t number_of(const parprim_definition *definition)
{
    static std::atomic<uint64_t> latest;
    uint64_t *const word = definition->state + PP_STATE_ID;
    uint64_t number = __atomic_load_n(word, __ATOMIC_RELAXED);
    if (!number)
        __atomic_compare_exchange_n(word, &number, ++latest, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    // The top bit keeps it apart from the address of a type's name.
    return __atomic_load_n(word, __ATOMIC_RELAXED) | uintptr_t(1) << 63;
}

Entry &entry_for(const Key &key)
{
    // It is never destroyed, so that calls from exit handlers find it whole.
    static auto &entries = *new std::map<Key, Entry>;
    static std::mutex mutex;
    const std::lock_guard<std::mutex> lock(mutex);
    return entries[key];
}

// ---- Compiling ----

struct Text {
    std::vector<const parprim_definition *> definitions;
    std::string kernel_name, before, after;
};

Text text_around(const DeviceFunction &function, int threads,
                 std::initializer_list<Argument> arguments)
{
    Text text = {{}, std::string("parprim_") + function.name};
    std::string formals, actuals;
    for (const Argument &argument : arguments) {
        const std::string comma = actuals.empty() ? "" : ", ";
        const std::string name = "p" + std::to_string(&argument - arguments.begin());
        const std::string user_type = "user::Definition" + std::to_string(text.definitions.size());
        formals += comma + "__grid_constant__ " + (argument.type ? argument.type : user_type) +
                   " const " + name;
        actuals += comma + name;
        if (argument.definition) {
            text.definitions.push_back(argument.definition);
            text.kernel_name += std::string("_") + argument.definition->source.name;
        }
    }
    text.before = std::string("#include \"backend_cuda/device/user/") + function.file + ".cuh\"";
    text.after = "extern \"C\" __global__ void __launch_bounds__(" + std::to_string(threads) +
                 ", " + std::to_string(function.resident_blocks) + ") " + text.kernel_name + "(" +
                 formals + ") { pp::" + function.name + "(" + actuals + "); }";
    return text;
}

cudaError_t read_architecture(int device, int &architecture)
{
    int major, minor;
    const auto read = driver()->cuDeviceGetAttribute;
    PP_CUDA_PASS(read(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    PP_CUDA_PASS(read(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    architecture = 10 * major + minor;
    return cudaSuccess;
}

cudaError_t load(const void *image, const char *name, CUfunction &function)
{
    CUmodule module;
    PP_CUDA_PASS(driver()->cuModuleLoadData(&module, image));
    const CUresult result = driver()->cuModuleGetFunction(&function, module, name);
    if (result)
        driver()->cuModuleUnload(module);
    return cudaError_t(result);
}

// As for the built-in kernels, a call that fails here has written none of the caller's arrays.
parprim_status compile(const Session &session, const Text &text, CUfunction &function)
{
    pp_program program = {text.definitions.data(), int(text.definitions.size()),
                          text.before.c_str(), text.after.c_str(), &pp_device_headers};
    const bool had_written = std::exchange(session.may_have_written, false);
    PP_TRY(session.check(read_architecture(session.gpu->device, program.architecture)));
    void *image;
    PP_TRY(session.call->services->compile(session.call, &program, &image));
    const cudaError_t error = load(image, text.kernel_name.c_str(), function);
    std::free(image);
    PP_TRY(session.check(error));
    session.may_have_written = had_written;
    return PARPRIM_OK;
}

// ---- Launching ----

cudaError_t allow_shared_bytes(const Session &session, CUfunction function, Grid grid)
{
    if (grid.shared_bytes <= shared_bytes_without_asking)
        return cudaSuccess;
    return cudaError_t(driver()->cuFuncSetAttribute(function,
                                                    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                    session.gpu->max_dynamic_shared_bytes));
}

template <class MakeText>
parprim_status launch_entry(const Session &session, Key key, MakeText make_text, Grid grid,
                            void **arguments)
{
    // A map needs no memory, so its n can be far greater than any array's.
    if (grid.blocks > INT32_MAX)
        return session.call->services->fail(session.call, PARPRIM_ERR_ARGUMENT,
                                            "n is too great for one launch; split the call");
    key[0] = uintptr_t(session.gpu);
    Entry &entry = entry_for(key);
    if (!entry.function) {
        const std::lock_guard<std::mutex> lock(entry.compiling);
        CUfunction function = entry.function;
        if (!function)
            PP_TRY(compile(session, make_text(), function));
        entry.function = function;
    }
    if (!grid.blocks)
        return PARPRIM_OK;

    PP_TRY(session.check(allow_shared_bytes(session, entry.function, grid)));
    return session.launch(entry.function, grid, arguments);
}

} // namespace

parprim_status launch_compiled(const Session &session, const DeviceFunction &function, Grid grid,
                               std::initializer_list<Argument> arguments)
{
    Key key = {0, uintptr_t(function.name)};
    void *pointers[most_arguments];
    size_t count = 0;
    for (const Argument &argument : arguments) {
        key.at(2 + count) =
            argument.type ? uintptr_t(argument.type) : number_of(argument.definition);
        pointers[count++] = const_cast<void *>(argument.bytes);
    }
    pp_note_method(session.call, "compiled at run time");
    return launch_entry(
        session, key, [&] { return text_around(function, grid.threads, arguments); }, grid,
        pointers);
}

parprim_status launch_compiled(const Session &session, const parprim_definition *kernel, Grid grid,
                               void **arguments)
{
    const auto text = [&] { return Text{{kernel}, std::string("parprim_") + kernel->source.name}; };
    return launch_entry(session, {0, number_of(kernel)}, text, grid, arguments);
}

} // namespace pp
