cli_sources = files(
  'arguments.c',
  'diff.c',
  'export.c',
  'functions.c',
  'loaded_capture.c',
  'main.c',
  'recorder.c',
  'recording_options.c',
  'report.c',
  'selection_options.c',
  'serve.c',
  'symbol_options.c',
  'symbolize.c',
  'viewer_options.c',
  os / 'collect.c',
  os / 'detach.c',
  os / 'doctor.c',
  os / 'run.c',
)

cli_deps = [base, injector, profiler, symbolizer]
