injector_deps = [base, wire, symbolizer]

injector = declare_dependency(
  link_with: static_library(
    'injector',
    files(os / 'agent_path.c', os / 'launch.c', os / 'program.c', os / 'relay.c'),
    c_args: '-DLP_PROGRAM_TO_AGENT="@0@"'.format(bindir_to_libdir),
    dependencies: injector_deps,
  ),
  dependencies: injector_deps,
)
