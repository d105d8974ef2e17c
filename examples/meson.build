subdir('csr')
if nvcc.found()
  subdir('cuda')
endif
