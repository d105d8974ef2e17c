project('parprim', 'c',
  version: '0.3.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0.1',
  default_options: [
    'c_std=c11', 'cpp_std=c++17', 'buildtype=release', 'warning_level=2', 'default_library=both',
    'pkgconfig.relocatable=true',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

threads = dependency('threads')
openmp = dependency('openmp', language: 'c', required: get_option('omp'))
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))

if nvcc.found()
  nvcc_version = run_command(nvcc, '--version', check: false).stdout()
  nvcc_version = nvcc_version.split('release ')[-1].split(',')[0].strip()
  if not nvcc_version.version_compare('>= 12')
    why_not = 'the CUDA backend needs CUDA 12 or later, and @0@ is release @1@'.format(
      nvcc.full_path(), nvcc_version)
    assert(not get_option('cuda').enabled(), why_not)
    warning(why_not)
    nvcc = find_program('nvcc', required: get_option('cuda').disable_auto_if(true))
  endif
endif

# For programs that call the CUDA runtime themselves. The library's own is inside its module.
cuda_toolkit = '/usr/local/cuda'
if nvcc.found()
  # nvcc may be a wrapper, or lie outside its toolkit, so it is asked where that is.
  nvcc_settings = run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true).stderr()
  if nvcc_settings.contains('$ TOP=')
    cuda_toolkit = nvcc_settings.split('$ TOP=')[1].split('\n')[0]
  endif
  cuda_runtime = declare_dependency(
    compile_args: '-idirafter' + cuda_toolkit / 'include',
    dependencies: [
      cc.find_library('cudart_static', dirs: [cuda_toolkit / 'lib64', cuda_toolkit / 'lib']),
      cc.find_library('rt'),
      dependency('dl'),
      threads,
    ],
  )
endif

public_include = include_directories('include')

# With NVRTC at hand, the CPU's tests of users' code compile it for a GPU too.
verifying = nvcc.found() ? ['PARPRIM_VERIFY_KERNELS=1'] : []

subdir('src')
subdir('src/mpi')
subdir('packaging')
if get_option('fortran')
  subdir('bindings/fortran')
endif
if get_option('python')
  subdir('bindings/python')
endif
if not meson.is_subproject()
  subdir('tools')
  if get_option('examples')
    subdir('examples')
  endif
  subdir('tests')
  if get_option('bench')
    subdir('bench')
  endif
endif

summary({'serial': true, 'omp': openmp.found(), 'cuda': nvcc.found()},
  section: 'Backends', bool_yn: true)
summary({'MPI': mpi.found()}, section: 'Libraries', bool_yn: true)
