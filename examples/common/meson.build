example_program = declare_dependency(
  link_with: static_library('program', 'program.c', dependencies: parprim),
  include_directories: '.',
  dependencies: parprim,
)
