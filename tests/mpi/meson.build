mpi_test_sources = files('failures.c', 'fold.c', 'harness.c', 'huge.c', 'main.c', 'sort.c')
mpi_test_build = {'c_args': test_args, 'include_directories': test_include, 'export_dynamic': true}
mpi_test_dependencies = [keygen, threads, dependency('dl'), cc.find_library('m')]
mpi_run = alone + {'env': mpirun_env, 'timeout': 120}

mpi_tests = executable('mpi', mpi_test_sources,
  dependencies: [mpi_test_dependencies, parprim_mpi], kwargs: mpi_test_build)
foreach ranks : ['1', '2', '3', '5']
  test('mpi-' + ranks, mpirun, args: ['-n', ranks, mpi_tests], suite: 'mpi',
    kwargs: mpi_run + {'env': mpirun_env + (ranks == '1' ? verifying : [])})
endforeach
test('slow-mpi', mpirun, args: ['-n', '2', mpi_tests, 'huge'], suite: 'slow', kwargs: mpi_run)

# On the fake device, whose memory crashes MPI if it is not staged, and with an exchange that needs
# several windows and several messages for a partner.
mpi_staging = executable('mpi-staging', mpi_sources,
  objects: [mpi_tests.extract_all_objects(recursive: false), staging.extract_objects(fake_sources)],
  c_args: [library_args, '-DPP_MPI_WINDOW_STEPS=3', '-DPP_MPI_MESSAGE_BYTES=5000'],
  include_directories: private_include,
  export_dynamic: true,
  link_whole: core,
  link_with: cpu_backends,
  dependencies: [support, core_dependencies, mpi],
)
test('mpi-staging', mpirun, args: ['-n', '5', mpi_staging], suite: 'mpi', kwargs: mpi_run)

# Debian installs MPICH beside Open MPI, and then both are tested.
mpich = dependency('mpich', required: false)
mpirun_mpich = find_program('mpirun.mpich', required: false)
if mpich.found() and mpirun_mpich.found() and mpi.name() != 'mpich'
  mpich_tests = executable('mpich', mpi_test_sources, mpi_sources,
    dependencies: [mpi_test_dependencies, parprim, mpich], kwargs: mpi_test_build)
  foreach ranks : ['1', '2', '3', '5']
    test('mpich-' + ranks, mpirun_mpich, args: ['-n', ranks, mpich_tests], suite: 'mpi',
      kwargs: mpi_run)
  endforeach
endif

if not sanitized and get_option('default_library') != 'static'
  test('exports-mpi', find_program('../interface/exports.sh'),
    args: [files('../../include/parprim_mpi.h'), libparprim_mpi], suite: 'interface')
endif
