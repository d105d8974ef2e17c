# The test programs, and how each is run. docs/contributing.md describes them.

criterion = dependency('criterion', required: get_option('tests'))
if not criterion.found()
  subdir_done()
endif
has_cpp = add_languages('cpp', native: false, required: nvcc.found())
sanitized = get_option('b_sanitize') != 'none'

# ---- Programs ----

# Cases leave most fields at zero, and the oracle's arithmetic must not be fused.
test_args = ['-Wno-missing-field-initializers', '-ffp-contract=off']
# Of the library's sources, the support code reads only the table of operations.
test_include = [include_directories('.'), private_include]
test_dependencies = [criterion, keygen, threads, dependency('dl'), cc.find_library('m')]

support_library = static_library('support',
  'operations/columns.c',
  'operations/compact.c',
  'operations/exact.c',
  'operations/fold.c',
  'operations/move.c',
  'operations/search.c',
  'operations/select.c',
  'operations/sort.c',
  'operations/user.c',
  'support/array.c',
  'support/capture.c',
  'support/case.c',
  'support/case_text.c',
  'support/check.c',
  'support/child.c',
  'support/column.c',
  'support/crowd.c',
  'support/generate/columns.c',
  'support/generate/items.c',
  'support/generate/offsets.c',
  'support/generate/related.c',
  'support/ledger.c',
  'support/methods.c',
  'support/operation.c',
  'support/oracle/columns.c',
  'support/oracle/exact.c',
  'support/oracle/fold.c',
  'support/oracle/sort.c',
  'support/oracle/user.c',
  'support/settings.c',
  'support/trial_columns.c',
  'support/trial_prepare.c',
  'support/trial_run.c',
  c_args: test_args,
  include_directories: test_include,
  dependencies: test_dependencies,
  # The oracle takes most of a test's time.
  override_options: 'optimization=2',
)
support = declare_dependency(
  link_with: support_library,
  compile_args: test_args,
  include_directories: test_include,
  dependencies: test_dependencies,
)

conformance = executable('conformance',
  'conformance/batches.c',
  'conformance/columns/groups.c',
  'conformance/columns/methods.c',
  'conformance/columns/numbers.c',
  'conformance/columns/strings.c',
  'conformance/compact/compact.c',
  'conformance/compact/methods.c',
  'conformance/exact/flat.c',
  'conformance/exact/scatter.c',
  'conformance/exact/segments.c',
  'conformance/fold/counts_to_offsets.c',
  'conformance/fold/dot.c',
  'conformance/fold/flat.c',
  'conformance/fold/methods.c',
  'conformance/fold/segmented.c',
  'conformance/halves.c',
  'conformance/indices.c',
  'conformance/instruction_sets.c',
  'conformance/known_answers.c',
  'conformance/memory.c',
  'conformance/mixed.c',
  'conformance/move/histogram.c',
  'conformance/move/methods.c',
  'conformance/move/move.c',
  'conformance/move/permute.c',
  'conformance/search/methods.c',
  'conformance/search/search.c',
  'conformance/segments.c',
  'conformance/select/cpu_methods.c',
  'conformance/select/cuda_methods.c',
  'conformance/select/select.c',
  'conformance/sort/cpu_bare_methods.c',
  'conformance/sort/cpu_scratch.c',
  'conformance/sort/cpu_stable_methods.c',
  'conformance/sort/cuda_methods.c',
  'conformance/sort/flat.c',
  'conformance/sort/recipes.c',
  'conformance/sort/segmented.c',
  'conformance/sweep.c',
  'conformance/user/kernels.c',
  'conformance/user/maps.c',
  'conformance/user/operators.c',
  'support/main.c',
  # A batch finds its tests by name.
  export_dynamic: true,
  dependencies: [support, parprim],
)

guest = executable('guest',
  'guest/allocator.c',
  'guest/float_modes.c',
  'guest/fork.c',
  'guest/threads.c',
  'support/main.c',
  sanitized ? [] : ['guest/heap.c', 'guest/stack.c'],
  openmp.found() and not sanitized ? 'guest/limits.c' : [],
  openmp.found() ? 'guest/openmp.c' : [],
  dependencies: [support, parprim, openmp],
)
at_exit = executable('at_exit', 'guest/at_exit.c', dependencies: [support, parprim])
races = executable('races', 'guest/races.c', dependencies: [support, parprim])
slow = executable('slow', 'slow/huge.c', 'support/main.c', dependencies: [support, parprim])

unit = executable('unit',
  'unit/arguments/columns.c',
  'unit/arguments/compact.c',
  'unit/arguments/every_operation.c',
  'unit/arguments/exact.c',
  'unit/arguments/fold.c',
  'unit/arguments/move.c',
  'unit/arguments/runtime.c',
  'unit/arguments/search.c',
  'unit/arguments/select.c',
  'unit/arguments/sort.c',
  'unit/arguments/user.c',
  'unit/arrow.c',
  'unit/diagnostics.c',
  'unit/keygen.c',
  'unit/local_rank.c',
  'unit/macros.c',
  'unit/selection.c',
  has_cpp ? 'unit/macros.cpp' : [],
  c_args: [
    '-DPROJECT_VERSION="@0@"'.format(meson.project_version()),
    '-DHEADERS="@0@"'.format(meson.project_source_root() / 'include'),
  ],
  override_options: 'cpp_std=c++11',
  dependencies: [support, parprim],
)

fake_sources = files(
  'staging/fake_columns.c',
  'staging/fake_device.c',
  'staging/fake_memory.c',
  'staging/fake_queue.c',
  'staging/fake_slots.c',
)
staging = executable('staging', fake_sources,
  'staging/operands.c',
  'staging/ordering.c',
  'staging/places.c',
  'staging/staging.c',
  'staging/tables.c',
  link_whole: core,
  link_with: cpu_backends,
  dependencies: [support, core_dependencies],
)

if nvcc.found()
  host_kernels = custom_target('host_kernels',
    input: 'gpu/host.cu',
    output: 'host_kernels.o',
    command: [nvcc, cuda_arch_args, '-O2', '-Xcompiler=-fPIC', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    depend_files: 'gpu/host.h',
  )
  gpu = executable('gpu',
    'gpu/alone.c',
    'gpu/async.c',
    'gpu/extents.c',
    'gpu/full.c',
    'gpu/graph.c',
    'gpu/guest.c',
    'gpu/memory.c',
    'gpu/sharing.c',
    'gpu/streams.c',
    'support/main.c',
    host_kernels,
    c_args: '-DONLY_BACKEND="cuda"',
    link_language: 'cpp',
    dependencies: [support, parprim, cuda_runtime],
  )
endif

# These are preloaded, which neither a static library nor a sanitizer allows.
can_preload = nvcc.found() and get_option('default_library') != 'static' and not sanitized
if can_preload
  subdir('seam')
  injected = executable('injected',
    'gpu/failures.c',
    'gpu/lesser_gpus.c',
    'support/main.c',
    host_kernels,
    c_args: ['-DONLY_BACKEND="cuda"', '-DCUDA_MODULE="@0@"'.format(cuda_module_name)],
    link_language: 'cpp',
    dependencies: [support, parprim, cuda_runtime],
  )
  surroundings = shared_module('surroundings',
    'gpu/surroundings.c',
    host_kernels,
    c_args: test_args,
    link_language: 'cpp',
    link_args: '-Wl,--exclude-libs=ALL,-Bsymbolic',
    dependencies: cuda_runtime,
  )
endif

# ---- Runs ----

# Criterion fills the cores itself, and a spinning OpenMP team would hold up its other processes.
patient = ['OMP_WAIT_POLICY=passive']
alone = {'is_parallel': false, 'timeout': 900, 'depends': cuda_module}

test('unit', unit, env: patient, suite: 'core', kwargs: alone)
test('staging', staging, suite: 'core', kwargs: alone)

isas = host_machine.cpu_family() == 'x86_64' ? ['baseline', 'avx2', 'avx512'] : ['baseline']
foreach backend : ['serial', 'omp', 'auto', 'cuda']
  env = patient + ['PARPRIM_BACKEND=' + backend]
  if backend in ['serial', 'omp']
    foreach isa : isas
      test('conformance-@0@-@1@'.format(backend, isa), conformance,
        env: env + ['PARPRIM_ISA=' + isa], suite: backend, kwargs: alone)
    endforeach
  else
    test('conformance-' + backend, conformance, env: env, suite: backend, kwargs: alone)
  endif
  if backend != 'auto'
    test('guest-' + backend, guest, env: env, suite: backend, kwargs: alone)
    test('at_exit-' + backend, at_exit, env: env, suite: backend, kwargs: alone)
    test('slow-' + backend, slow, args: '--jobs=1', env: env, suite: 'slow', kwargs: alone)
  endif
endforeach
test('conformance-omp-starved', conformance,
  env: patient + ['PARPRIM_BACKEND=omp:8', 'OMP_THREAD_LIMIT=2'], suite: 'omp', kwargs: alone)
test('races', races, env: patient + ['PARPRIM_BACKEND=omp'], suite: 'omp', kwargs: alone)
if nvcc.found()
  test('conformance-verified', conformance, args: '--filter=@(sweep|kernels|maps|operators)/*',
    env: verifying + ['PARPRIM_BACKEND=serial', 'PARPRIM_TEST_SIZE=small'],
    suite: 'serial', kwargs: alone)
  test('gpu', gpu, args: '--filter=!(alone)/*', suite: 'cuda', kwargs: alone)
  test('gpu-alone', gpu, args: ['--filter=alone/*', '--jobs=1'], suite: 'cuda', kwargs: alone)
endif
if can_preload
  on_cuda = patient + ['PARPRIM_BACKEND=cuda']
  with_seam = on_cuda + ['LD_PRELOAD=' + seam_library.full_path()]
  with_host = on_cuda + ['LD_PRELOAD=' + surroundings.full_path()]
  preloading = alone + {'depends': [cuda_module, seam_module, seam_library, surroundings]}
  test('injected', injected, env: with_seam, suite: 'cuda', kwargs: preloading)
  foreach feature : ['pools', 'concurrent-managed', 'kernel-lists']
    test('conformance-without-' + feature, conformance,
      env: with_seam + ['PARPRIM_TEST_GPU_LACKS=' + feature], suite: 'hosts', kwargs: preloading)
  endforeach
  test('conformance-green', conformance,
    env: with_host + ['PARPRIM_TEST_HOST=green'], suite: 'hosts', kwargs: preloading)
  test('conformance-busy', conformance, args: '--jobs=1',
    env: with_host + ['PARPRIM_TEST_HOST=busy', 'PARPRIM_TEST_SIZE=small'],
    suite: 'hosts', kwargs: preloading)
endif
if mpi.found() and mpirun.found()
  subdir('mpi')
endif
add_test_setup('default', exclude_suites: 'slow', is_default: true)

if not sanitized
  include = meson.project_source_root() / 'include'
  header = find_program('interface/header.sh')
  test('header-c', header, args: [include, cc.cmd_array(), '-xc', '-std=c11'], suite: 'interface')
  kernels = find_program('interface/kernels.sh')
  shared = get_option('default_library') != 'static' and not meson.is_cross_build()
  if shared
    test('kernels-c', kernels, args: [libparprim, cc.cmd_array(), '-xc', '-std=c11'],
      env: verifying, suite: 'interface', timeout: 120)
  endif
  if has_cpp
    cpp = meson.get_compiler('cpp')
    test('header-cpp', header, args: [include, cpp.cmd_array(), '-xc++', '-std=c++11'],
      suite: 'interface')
    if shared
      test('kernels-cpp', kernels, args: [libparprim, cpp.cmd_array(), '-xc++', '-std=c++11'],
        env: verifying, suite: 'interface', timeout: 120)
    endif
  endif
  test('exports', find_program('interface/exports.sh'),
    args: ['@0@/parprim.h:@0@/parprim_kernel.h'.format(include), libparprim, cuda_module],
    suite: 'interface')
  test('links', find_program('interface/links.py'), suite: 'interface')
  if nvcc.found()
    nvrtc = cc.find_library('nvrtc', dirs: [cuda_toolkit / 'lib64', cuda_toolkit / 'lib'],
      required: false, disabler: true)
    test('nvrtc',
      executable('nvrtc', 'interface/nvrtc.c',
        include_directories: public_include,
        dependencies: [nvrtc, cuda_runtime.partial_dependency(compile_args: true)]),
      args: [meson.project_source_root() / 'src', files('interface/nvrtc_kernels.cu')],
      suite: 'interface', timeout: 120)
  endif
endif
