base_deps = [dependency('json-c'), dependency('libxxhash')]

base = declare_dependency(
  link_with: static_library(
    'base',
    files(
      'buffer.c',
      'cursor.c',
      'error.c',
      'json.c',
      'map.c',
      'memory.c',
      'string_pool.c',
      'text.c',
      'text_file.c',
      'units.c',
      'vector.c',
      os / 'cache.c',
      os / 'os.c',
      os / 'perf.c',
      os / 'proc.c',
      os / 'written_files.c',
    ),
    include_directories: root,
    dependencies: base_deps,
  ),
  include_directories: root,
  dependencies: base_deps,
)
