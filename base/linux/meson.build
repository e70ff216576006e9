base_sources += files(
  'cache.c',
  'os.c',
  'perf.c',
  'proc.c',
  'written_files.c',
)
