cli_sources += files(
  'collect.c',
  'doctor.c',
  'examples.c',
  'interrupts.c',
  'lacks.c',
  'supervision.c',
)
cli_sources += import('windows').compile_resources('limpet.rc', depend_files: 'limpet.manifest')

# So that it needs no DLL but the system's.
cli_link_args += '-static'
