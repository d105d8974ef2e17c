assembly = executable('assembly', 'assemble.c', 'main.c', 'mesh.c', dependencies: example_program)

same_everywhere += {'assembly': [assembly, '2', files('size-2.txt'), '20']}
