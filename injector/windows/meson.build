injector_sources += files(
  'agent_path.c',
  'attach.c',
  'launch.c',
  'program.c',
  'refusals.c',
  cpu / 'bundle_frames.c',
)
