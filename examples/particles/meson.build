particles = executable('particles', 'bin.c', 'main.c', dependencies: example_program)

same_everywhere += {'particles': [particles, '130', files('size-130.txt'), '500000']}
