cli_sources += files(
  'collect.c',
  'detach.c',
  'doctor.c',
  'lacks.c',
  'supervision.c',
)
