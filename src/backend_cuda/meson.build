# nvcc is driven directly: Meson's CUDA support tracks no headers before 1.1, and would hand the
# module the C code's sanitizer and warning flags.

gpu_architectures = get_option('gpu_architectures')
cuda_arch_args = []
if gpu_architectures == ['native']
  cuda_arch_args = ['-arch=native']
elif gpu_architectures.length() > 0
  foreach arch : gpu_architectures
    cuda_arch_args += '-gencode=arch=compute_@0@,code=[sm_@0@,compute_@0@]'.format(arch)
  endforeach
else
  # The driver takes most of a minute to compile the sorts from PTX, so each generation gets machine
  # code. That of its first GPU serves the rest, and PTX serves generations to come.
  generations = {}
  foreach code : run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
    arch = code.split('_')[1].to_int()
    generation = (arch / 10).to_string()
    if arch >= 70 and arch < generations.get(generation, arch + 1)
      generations += {generation: arch}
    endif
  endforeach
  newest = 0
  foreach generation, arch : generations
    cuda_arch_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
    newest = arch > newest ? arch : newest
  endforeach
  cuda_arch_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest)
endif

cuda_args = cuda_arch_args + [
  '-std=c++17', '-O3', '--fmad=false', '--expt-relaxed-constexpr', '-Xfatbin=-compress-all',
  '-Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra,-Wno-missing-field-initializers',
  '-I' + meson.project_source_root() / 'include',
  '-I' + meson.project_source_root() / 'src',
  '-DPP_VERSION="@0@"'.format(meson.project_version()),
]
if get_option('werror')
  cuda_args += ['--Werror=all-warnings']
endif

cuda_sources = [
  'backend.cpp', 'runtime/block_cache.cpp', 'runtime/code.cpp', 'runtime/copy.cpp',
  'runtime/driver.cpp', 'runtime/enter.cpp', 'runtime/faults.cpp', 'runtime/gpu.cpp',
  'runtime/locate.cpp', 'runtime/memory.cpp', 'runtime/session.cpp',
  'common/validate_indices.cu', 'common/validate_offsets.cu', 'runtime/store.cu',
  'columns/fences.cu', 'columns/numbers.cu', 'columns/prefixes.cu', 'columns/range.cu',
  'columns/strings.cu', 'columns/ties.cu',
  'compact/copy_if.cu', 'compact/reduce_by_key.cu', 'compact/unique.cu',
  'exact/reduce.cu', 'exact/scatter.cu', 'exact/segments.cu',
  'fold/reduce.cu', 'fold/scan.cu', 'fold/segmented_reduce.cu', 'fold/segmented_scan.cu',
  'move/fill.cu', 'move/gather_scatter.cu', 'move/segment_ids.cu', 'move/sequence.cu',
  'move/histogram.cu', 'move/skipping.cu',
  'search/argmin.cu', 'search/binary_search.cu',
  'runtime/compiled.cpp', 'user/fold_with.cu', 'user/kernel.cpp',
  'select/first_keys.cu', 'select/nth_elements.cu', 'select/partial_sample_sort.cu',
  'select/partial_sort.cu', 'select/radix_select.cu', 'select/tournament.cu',
  'sort/sort.cu', 'sort/indices.cu', 'sort/block/block_segments.cu',
  'sort/block/enumeration.cu', 'sort/block/small_array.cu',
  'sort/onesweep/histogram.cu', 'sort/onesweep/passes.cu',
  'sort/sample/equal_keys.cu', 'sort/sample/oversized.cu', 'sort/sample/partition.cu',
  'sort/sample/sample_sort.cu', 'sort/sample/splitters.cu',
  'sort/network/quadratic_selection.cu', 'sort/network/short_segments.cu',
  'sort/network/subwarp_segments.cu', 'sort/network/word_segments.cu',
]

cuda_objects = []
foreach source : cuda_sources
  cuda_objects += custom_target(source.underscorify(),
    input: source,
    output: source.underscorify() + '.o',
    depfile: source.underscorify() + '.d',
    command: [nvcc, cuda_args, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

# NVRTC includes these files around users' code, so the module holds them as text.
device_headers = custom_target('device_headers',
  output: 'device_headers.c',
  depfile: 'device_headers.c.d',
  command: [embed, '@OUTPUT@', 'pp_device_headers', source_root,
    'backend_cuda/device/user/deposits.cuh',
    'backend_cuda/device/user/exact.cuh', 'backend_cuda/device/user/fold_with.cuh',
    'backend_cuda/device/user/folds.cuh', 'backend_cuda/device/user/ranges.cuh',
    'backend_cuda/device/user/reduce_with.cuh'],
)
cuda_objects += custom_target('device_headers_object',
  input: device_headers,
  output: 'device_headers.o',
  command: [nvcc, '-Xcompiler=-fPIC,-fvisibility=hidden', '-I' + source_root,
    '-I' + meson.project_source_root() / 'include', '-c', '@INPUT@', '-o', '@OUTPUT@'],
)

cuda_link_args = cuda_arch_args + [
  '-shared', '--cudart=static',
  # A slot that is declared but not written then fails the build, and not the load.
  '-Xlinker=--no-undefined',
  '-Xlinker=--version-script=' + meson.current_source_dir() / 'exports.map',
]
