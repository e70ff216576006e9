capstone = dependency('capstone', version: '>= 4', include_type: 'system')
if os == 'linux' # linux/lazy_capstone.c loads it
  capstone = capstone.partial_dependency(compile_args: true, includes: true)
endif
injector_deps = [base, wire, symbolizer, capstone]

injector_sources = wire_sources + files(
  'hooks/allocator_table.c',
  'hooks/allocators.c',
  'hooks/bundle_writer.c',
  'hooks/choices.c',
  'hooks/inlined.c',
  'hooks/matching.c',
  'hooks/parameters.c',
  'hooks/planner.c',
  'hooks/printed_names.c',
  'hooks/refusals.c',
  'hooks/return_use.c',
  'hooks/stock_choices.c',
  'hooks/tail_calls.c',
  'hooks/targets.c',
  'hooks/unmatched.c',
)
subdir(cpu)
subdir(os)

injector = declare_dependency(
  link_with: static_library(
    'injector',
    injector_sources,
    c_args: '-DLP_PROGRAM_TO_AGENT="@0@"'.format(bindir_to_libdir),
    include_directories: include_directories(cpu, os / cpu),
    dependencies: injector_deps,
  ),
  dependencies: injector_deps,
)
