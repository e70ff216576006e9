base_sources = files(
  'buffer.c',
  'cursor.c',
  'error.c',
  'json.c',
  'map.c',
  'memory.c',
  'os.c',
  'signals.c',
  'string_pool.c',
  'text.c',
  'text_file.c',
  'units.c',
  'vector.c',
)
base_deps = [dependency('json-c'), dependency('libxxhash')]
subdir(os)

base = declare_dependency(
  link_with: static_library('base', base_sources, dependencies: base_deps + platform),
  include_directories: root,
  dependencies: base_deps,
)
