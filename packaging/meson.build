# What pkg-config and CMake read. Both find the install from their own place, so it can be moved.

pkgconfig = import('pkgconfig')
description = 'Parallel primitives with the same bits on CUDA, OpenMP and one core'
openmp_flag = openmp.found() ? '-fopenmp' : ''
# The run path leads a program that holds the static library to the CUDA module.
run_path = nvcc.found() ? ['-Wl,-rpath,${libdir}'] : []

pkgconfig.generate(libparprim,
  description: description,
  libraries: get_option('default_library') == 'static' ? run_path : [],
  libraries_private: run_path,
)
if get_option('default_library') != 'shared'
  # Even with --static, the linker would prefer the shared library beside it.
  pkgconfig.generate(
    name: 'parprim-static',
    description: description,
    libraries: ['-L${libdir} -l:libparprim.a -pthread -ldl', openmp_flag, run_path],
  )
endif

# Templates, since Meson's cmake module would need CMake on the machine that builds parprim.
foreach name : ['parprim-config.cmake', 'parprim-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'VERSION': meson.project_version(),
      'POINTER_SIZE': cc.sizeof('void *'),
      'LIBDIR': libdir,
      'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
      'LIBRARIES': get_option('default_library'),
      'FORTRAN': get_option('fortran').to_string(),
      'OPENMP_FLAG': openmp_flag,
    },
    install_dir: get_option('libdir') / 'cmake' / 'parprim',
  )
endforeach
