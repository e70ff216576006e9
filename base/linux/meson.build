base_sources += files(
  'cache.c',
  'derived_file.c',
  'disk.c',
  'os.c',
  'perf.c',
  'proc.c',
  'written_files.c',
)
