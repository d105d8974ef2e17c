# tests/interface/install.sh runs it under mpirun.
mpi = dependency('mpi', language: 'c', required: false)
if mpi.found()
  executable('number_items', 'number_items.c', dependencies: [parprim, mpi])
endif
