# What pkg-config and CMake read. Both find the install from their own place, so it can be moved.

pkgconfig = import('pkgconfig')
pkgconfig.generate(libparprim,
  description: 'Parallel primitives with the same bits on CUDA, OpenMP and one core',
  # Leads a program that holds the static library to the CUDA module.
  libraries_private: nvcc.found() ? '-Wl,-rpath,${libdir}' : [],
)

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
      'OPENMP_FLAG': openmp.found() ? '-fopenmp' : '',
    },
    install_dir: get_option('libdir') / 'cmake' / 'parprim',
  )
endforeach
