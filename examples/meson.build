subdir('csr')
if mpi.found()
  subdir('mpi')
endif
if nvcc.found()
  subdir('cuda')
endif

# The arguments of same_output.sh for each program. A known answer is from the same job in Python,
# with sums in the order of docs/guarantees.md. Those of cg agree with a direct solve.
same_everywhere = {}
subdir('common')
subdir('assembly')
subdir('bfs')
subdir('cg')
subdir('particles')
subdir('product')
foreach name, arguments : same_everywhere
  foreach backend : ['serial', 'omp', 'cuda']
    test(name + ' ' + backend, find_program('common/same_output.sh'),
      args: [backend, arguments],
      env: backend == 'serial' ? verifying : [],
      depends: cuda_module,
      suite: 'examples',
    )
  endforeach
endforeach
