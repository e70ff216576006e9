symbolizer_deps = [
  base,
  platform,
  dependency('libzstd'),
  dependency('threads'),
]

symbolizer_sources = files(
  'demangle.c',
  'known_answers.c',
  'openmp.c',
  'perf_map.c',
  'ranges.c',
  'short_names.c',
  'trouble.c',
  cpu / 'cpu.c',
  cpu / 'data_flow.c',
)
subdir(os)

symbolizer = declare_dependency(
  link_with: static_library(
    'symbolizer',
    symbolizer_sources,
    dependencies: symbolizer_deps,
    implicit_include_directories: false,
  ),
  dependencies: symbolizer_deps,
)
