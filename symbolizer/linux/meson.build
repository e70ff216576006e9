symbolizer_sources += files(
  'binary.c',
  'dwarf_file.c',
  'elf_file.c',
  'elf_image.c',
  'expression.c',
  'frame_table.c',
  'perf_map.c',
  'section.c',
  'symbol_table.c',
)
