core_args = library_args + ['-DPP_VERSION="@0@"'.format(meson.project_version())]
if openmp.found()
  core_args += '-DPP_HAVE_OMP'
endif
if nvcc.found()
  core_args += '-DPP_CUDA_MODULE="@0@"'.format(cuda_module_name)
endif
core_dependencies = [threads, openmp, dependency('dl')]

core = static_library('core',
  'check.c', 'host_cache.c', 'job.c', 'operators.c', 'policy.c', 'report.c', 'scratch.c',
  'select.c', 'stage.c',
  'compact.c', 'fold.c', 'memory.c', 'move.c', 'search.c', 'sort.c',
  'columns/plan.c', 'columns/table.c',
  c_args: core_args,
  include_directories: private_include,
  dependencies: threads,
  gnu_symbol_visibility: 'hidden',
)

# Apart from the core, so that a test can list backends of its own.
backend_table_sources = files('backend_table.c', 'cuda_loader.c')
