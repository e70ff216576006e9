cli_sources += files(
  'collect.c',
  'detach.c',
  'doctor.c',
  'lacks.c',
  'monitor.c',
  'shared_stderr.c',
  'supervision.c',
)
