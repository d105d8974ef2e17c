core_args = library_args + ['-DPP_VERSION="@0@"'.format(meson.project_version())]
if openmp.found()
  core_args += '-DPP_HAVE_OMP'
endif
if nvcc.found()
  core_args += '-DPP_CUDA_MODULE="@0@"'.format(cuda_module_name)
endif
nvrtc_majors = nvcc.found() ? [nvcc_version.split('.')[0]] : ['13', '12']
core_args += '-DPP_NVRTC_NAMES="libnvrtc.so.@0@"'.format('","libnvrtc.so.'.join(nvrtc_majors))
core_dependencies = [threads, openmp, dependency('dl')]

embed = find_program('nvrtc/embed.py')
source_root = meson.project_source_root() / 'src'
prelude = custom_target('prelude',
  output: 'prelude.c',
  depfile: 'prelude.c.d',
  command: [embed, '@OUTPUT@', 'pp_prelude', source_root, 'core/nvrtc/prelude.cuh'],
)

core = static_library('core',
  'columns/fields.c', 'columns/plan.c', 'columns/table.c',
  'ops/columns.c', 'ops/compact.c', 'ops/diagnostics.c', 'ops/fold.c', 'ops/memory.c', 'ops/move.c',
  'ops/at_once.c', 'ops/companion.c', 'ops/permute.c', 'ops/select.c',
  'ops/exact.c', 'ops/operators.c', 'ops/search.c', 'ops/sort.c', 'ops/table.c',
  'runtime/check.c', 'host_cache.c', 'runtime/locate.c', 'runtime/policy.c',
  'runtime/report.c', 'runtime/run.c', 'runtime/scratch.c', 'runtime/select.c', 'runtime/stage.c',
  'nvrtc/compile.c', 'nvrtc/source.c', 'nvrtc/translate.c', prelude,
  'ops/user.c', 'runtime/maps.c',
  c_args: core_args,
  include_directories: private_include,
  dependencies: threads,
  gnu_symbol_visibility: 'hidden',
)

# Apart from the core, so that a test can list backends of its own.
backend_table_sources = files('runtime/backend_table.c', 'runtime/cuda_loader.c')
