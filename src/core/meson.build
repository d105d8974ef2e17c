core_args = []
core_dependencies = [threads, openmp, dependency('dl')]
core = []
backend_table_sources = []
