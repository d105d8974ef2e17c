edges_sources = files('edges.c', 'fields.c', 'read_edge_list.c', 'read_edges.c', 'read_matrix.c',
  'reader.c')

csr = executable('csr', 'csr.c', 'main.c', edges_sources,
  include_directories: '../common',
  dependencies: parprim,
)

test('read edges', executable('test_read_edges', 'test_read_edges.c', edges_sources),
  suite: 'examples',
)

# Each fixture's checksum, from a sort of its entries in Python.
foreach fixture, checksum : {'friends.csv': '11762', 'beam.mtx': '124'}
  test('csr ' + fixture, find_program('sh'),
    args: ['-c', 'out=$("$0" "$1") && echo "$out" | grep -x "checksum *$2"',
           csr, files('fixtures' / fixture), checksum],
    env: verifying,
    depends: cuda_module,
    suite: 'examples',
  )
endforeach
