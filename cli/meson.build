cli_sources = files(
  'arguments.c',
  'attach.c',
  'attachment.c',
  'check.c',
  'check_options.c',
  'ctl.c',
  'diff.c',
  'doctor.c',
  'export.c',
  'functions.c',
  'loaded_capture.c',
  'main.c',
  'recorder.c',
  'recording_options.c',
  'report.c',
  'run.c',
  'selection_options.c',
  'serve.c',
  'stacks_view.c',
  'supervision.c',
  'symbol_options.c',
  'symbolize.c',
  'viewer_options.c',
)
cli_deps = [base, injector, profiler, symbolizer]
cli_link_args = []
subdir(os)
