project('parprim', 'c',
  version: '0.1.0',
  meson_version: '>= 1.0.1',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

threads = dependency('threads')
openmp = dependency('openmp', language: 'c', required: get_option('omp'))
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))

public_include = include_directories('include')

subdir('src')
subdir('tools')
if get_option('examples')
  subdir('examples')
endif
subdir('tests')
if get_option('bench')
  subdir('bench')
endif

summary({'serial': true, 'omp': openmp.found(), 'cuda': nvcc.found()},
  section: 'Backends', bool_yn: true)
