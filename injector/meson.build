injector_deps = [base, wire, symbolizer, dependency('capstone', version: '>= 4', include_type: 'system')]

injector = declare_dependency(
  link_with: static_library(
    'injector',
    files(
      'hooks/choices.c',
      'hooks/parameters.c',
      'hooks/planner.c',
      'hooks/stock_choices.c',
      'hooks/targets.c',
      'hooks/unmatched.c',
      cpu / 'arrivals.c',
      cpu / 'bundle_frames.c',
      cpu / 'bundle_writer.c',
      cpu / 'decoder.c',
      cpu / 'patcher.c',
      cpu / 'return_use.c',
      os / 'agent_path.c',
      os / 'launch.c',
      os / 'program.c',
      os / 'refusals.c',
      os / 'relay.c',
    ),
    c_args: '-DLP_PROGRAM_TO_AGENT="@0@"'.format(bindir_to_libdir),
    dependencies: injector_deps,
  ),
  dependencies: injector_deps,
)
