foreach name : ['pipeline', 'graph']
  example = executable(name, name + '.c',
    include_directories: '../common',
    dependencies: [parprim, cuda_runtime],
  )
  test(name, example, depends: cuda_module, suite: 'examples')
endforeach
