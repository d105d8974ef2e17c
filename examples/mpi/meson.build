# The known answer is from the same job in Python, with the sum in the order of docs/guarantees.md.
balance = executable('balance', 'balance.c', dependencies: parprim_mpi)
foreach ranks : mpirun.found() ? ['1', '3'] : []
  test('balance-' + ranks, find_program('sh'),
    args: ['-c', '"$@" | diff "$0" -', files('balance.txt'), mpirun.full_path(), '-n', ranks, balance],
    env: mpirun_env + verifying,
    depends: cuda_module,
    is_parallel: false,
    suite: 'mpi',
  )
endforeach
