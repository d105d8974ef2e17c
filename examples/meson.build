subdir('csr')
