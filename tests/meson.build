cmocka = dependency('cmocka', required: false, disabler: true)

# Each folder of unit/ adds its tests, as a name and [sources, dependencies].
unit_tests = {}
subdir('unit/symbolizer')

foreach name, parts : unit_tests
  test(
    name,
    executable(name, parts[0], dependencies: [cmocka, parts[1]]),
    protocol: 'tap',
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
  )
endforeach
