symbolizer_sources += platform_sources + files(
  'binary.c',
  'frame_table.c',
  'machine_code.c',
  'pdb.c',
  'pdb_identity.c',
  'pe_file.c',
  'pe_symbols.c',
)

symbolizer_deps += [cc.find_library('dbghelp'), dependency('libiberty', include_type: 'system')]
