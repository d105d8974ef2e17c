parprim_info = executable('parprim-info', 'info.c',
  dependencies: parprim,
  install: true,
  install_rpath: get_option('prefix') / get_option('libdir'),
)
test('parprim-info', parprim_info, suite: 'tools')
