# Each *_tmpl.c file is compiled once for every instruction set, and some also for every kind of
# element. simd/isa.h chooses among the results at run time.
instruction_sets = {'baseline': ['-DPP_VECTOR_BYTES=16']}
if host_machine.cpu_family() == 'x86_64'
  avx2_args = ['-mavx2', '-mbmi', '-mbmi2']
  avx512_args = ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl']
  instruction_sets += {
    'avx2': ['-DPP_VECTOR_BYTES=32', avx2_args],
    'avx512': ['-DPP_VECTOR_BYTES=64', avx2_args, avx512_args],
  }
endif

isa_templates = files(
  'common/flags_tmpl.c', 'common/offsets_tmpl.c', 'common/output_tmpl.c', 'common/widen_tmpl.c',
  'fold/counts_tmpl.c',
  'exact/blocks_tmpl.c', 'exact/cells_tmpl.c', 'exact/places_tmpl.c', 'exact/segments_tmpl.c',
  'sort/scatter_tmpl.c', 'sort/words_tmpl.c',
  'move/sequence_tmpl.c',
  'columns/numbers_tmpl.c', 'columns/starts_tmpl.c',
)
element_templates = files(
  'common/keys_tmpl.c',
  'fold/associative_tmpl.c',
  'sort/classify_tmpl.c', 'sort/leaf_tmpl.c',
  'select/kernels_tmpl.c',
  'columns/ranks_tmpl.c',
)
float_templates = element_templates + files('fold/float_reduce_tmpl.c', 'fold/float_scan_tmpl.c')
# Words of 32 and 64 bits stand for every kind of key. The network also takes them as doubles.
word_templates = files(
  'sort/quick/bitonic_tmpl.c', 'sort/quick/partial_tmpl.c', 'sort/quick/quicksort_tmpl.c',
)
double_templates = files('sort/quick/bitonic_tmpl.c')

sources = files(
  'serial.c', 'simd/isa.c',
  'common/indexed.c', 'common/merge_path.c', 'common/offsets.c', 'common/output.c',
  'common/keys.c', 'common/validate_indices.c',
  'fold/counts_to_offsets.c', 'fold/fold.c', 'fold/mapped.c',
  'exact/reduce.c', 'exact/scatter.c', 'exact/scatter_associative.c',
  'exact/scatter_in_place.c', 'exact/scatter_sum.c', 'exact/segments.c',
  'sort/classifier.c', 'sort/counting.c', 'sort/distribute.c', 'sort/in_order.c',
  'sort/scratch.c', 'sort/sort.c', 'sort/wide_values.c',
  'sort/quick/samplesort.c', 'sort/quick/splitters.c',
  'select/candidates.c', 'select/counting.c', 'select/large_segments.c',
  'select/nth_elements.c', 'select/order_statistics.c', 'select/partial_sort.c', 'select/short_arrays.c',
  'compact/compact.c', 'compact/reduce_by_key.c',
  'move/fill.c', 'move/gather_scatter.c', 'move/segment_ids.c', 'move/sequence.c',
  'move/histogram.c',
  'search/bounds.c', 'search/extreme.c',
  'columns/numbers.c', 'columns/prefixes.c', 'columns/range.c',
  'columns/strings.c', 'columns/ties.c',
  'user/fold_with.c', 'user/kernel.c', 'user/streams.c', 'user/subtree.c',
)

serial_parts = {'serial': [sources, []]}
foreach isa, isa_args : instruction_sets
  args = ['-DPP_ISA=' + isa, isa_args]
  serial_parts += {isa: [isa_templates, args]}
  foreach bits : ['8', '16', '32', '64']
    templates = element_templates + (bits in ['32', '64'] ? word_templates : [])
    serial_parts += {
      isa + '_u' + bits: [templates, [args, '-DPP_BITS=' + bits, '-DPP_FLOAT=0']],
    }
  endforeach
  foreach bits : ['32', '64']
    templates = float_templates + (bits == '64' and isa != 'avx512' ? double_templates : [])
    serial_parts += {
      isa + '_f' + bits: [templates, [args, '-DPP_BITS=' + bits, '-DPP_FLOAT=1']],
    }
  endforeach
endforeach

foreach name, part : serial_parts
  cpu_backends += static_library(name, part[0],
    c_args: [library_args, part[1]],
    include_directories: private_include,
    dependencies: threads,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach
