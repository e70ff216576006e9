random_run_sources = files('random_run.c')
odd_run_sources = files('odd_run.c')
foreach name : ['capture', 'doubts', 'format', 'growth', 'live_blocks', 'names', 'peak', 'population', 'range_set', 'roles', 'secrets']
  unit_tests += {'test_' + name: [files(name + '.c') + random_run_sources, profiler]}
endforeach
unit_tests += {'test_line_hash': [files('line_hash.c'), profiler]}
unit_tests += {'test_proc_files': [files('proc_files.c'), profiler]}
unit_tests += {'test_volatile_arguments': [files('volatile_arguments.c'), profiler]}

# These drive the collector through the agent's own end of a ring.
fake_image_sources = files('fake_image.c', 'fake_agent.c') + ring_writer_sources
foreach name : ['brief_calls', 'mapped_memory', 'order', 'ring', 'timeline']
  unit_tests += {'test_' + name: [files(name + '.c') + fake_image_sources, profiler]}
endforeach
