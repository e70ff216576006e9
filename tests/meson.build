# A build without these packages has no tests.
cmocka = dependency('cmocka', required: false, disabler: true)
libunwind = dependency('libunwind', required: false, disabler: true)

# Each folder of unit/ adds its tests, as a name and [sources, dependencies].
unit_tests = {}
subdir('unit/agent')
subdir('unit/base')
subdir('unit/profiler')
subdir('unit/symbolizer')
subdir('fuzz')

foreach name, parts : unit_tests
  test(
    name,
    executable(name, parts[0], dependencies: [cmocka, parts[1]]),
    protocol: 'tap',
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
  )
endforeach

executable('odd_capture', ['tools/odd_capture.c', odd_run_sources], dependencies: [cmocka, profiler])
executable('event_tally', 'tools/event_tally.c', dependencies: [cmocka, profiler])
executable('stack_tally', 'tools/stack_tally.c', dependencies: [cmocka, profiler])
shared_module(
  'unwind_oracle',
  'tools/libunwind_oracle.c',
  include_directories: root,
  dependencies: libunwind,
  override_options: 'b_sanitize=none',
)
