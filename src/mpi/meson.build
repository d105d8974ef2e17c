# libparprim-mpi, which is apart so that the core never links MPI.

if get_option('mpi_package') != ''
  mpi = dependency(get_option('mpi_package'), required: get_option('mpi'))
else
  # Older releases of Meson know only Open MPI by this name.
  optional = get_option('mpi').disabled() ? get_option('mpi') : false
  mpi = dependency('mpi', language: 'c', required: optional)
  if not mpi.found()
    mpi = dependency('mpich', required: get_option('mpi'))
  endif
endif
if not mpi.found()
  subdir_done()
endif

mpi_sources = files('arena.c', 'arrays.c', 'call.c', 'exchange.c', 'fold.c', 'forest.c', 'group.c',
  'merge.c', 'redistribute.c', 'reduce.c', 'scan.c', 'sort.c', 'splitters.c')

# The standard has no way to ask whether MPI takes device memory. Open MPI and MPICH have this one.
mpi_args = library_args
has_extensions = cc.has_header('mpi-ext.h', prefix: '#include <mpi.h>', dependencies: mpi)
mpi_prefix = '#include <mpi.h>\n' + (has_extensions ? '#include <mpi-ext.h>' : '')
if cc.has_header_symbol('mpi.h', 'MPIX_Query_cuda_support', prefix: mpi_prefix, dependencies: mpi)
  mpi_args += ['-DPP_MPI_HAS_CUDA_QUERY'] + (has_extensions ? ['-DPP_MPI_HAS_EXTENSIONS'] : [])
endif

libparprim_mpi = library('parprim-mpi', mpi_sources,
  c_args: mpi_args,
  include_directories: private_include,
  dependencies: [parprim, mpi, threads],
  gnu_symbol_visibility: 'hidden',
  # MPI calls back into it when a communicator is freed.
  link_args: ['-Wl,-z,nodelete'],
  version: meson.project_version(),
  install: true,
  install_rpath: '$ORIGIN',
)
parprim_mpi = declare_dependency(link_with: libparprim_mpi, dependencies: [parprim, mpi])
meson.override_dependency('parprim-mpi', parprim_mpi)

install_headers('../../include/parprim_mpi.h')

# For the tests and the example, which crowd several ranks onto this machine, perhaps as root.
mpirun = find_program(mpi.name() == 'mpich' ? ['mpirun.mpich'] : [], 'mpirun', required: false)
mpirun_env = [
  'OMPI_ALLOW_RUN_AS_ROOT=1', 'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1',
  'OMPI_MCA_rmaps_base_oversubscribe=1', 'PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe',
  'OMPI_MCA_mpi_yield_when_idle=1', 'OMP_WAIT_POLICY=passive',
  # No network is needed.
  'OMPI_MCA_pml=ob1', 'OMPI_MCA_btl=self,vader', 'OMPI_MCA_oob_tcp_if_include=lo',
  'HYDRA_IFACE=lo', 'UCX_TLS=self,sm',
]
