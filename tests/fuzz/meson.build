# They are built wherever the compiler has libFuzzer, so that they cannot fall behind.
if cc.links('int LLVMFuzzerTestOneInput(const char *b, unsigned long n) { return 0; }', args: '-fsanitize=fuzzer')
  fuzz_targets = {
    'capture': [files('capture.c') + random_run_sources, profiler],
    'ring': [files('ring.c') + fake_image_sources, profiler],
    'tracy_queries': [files('tracy_queries.c') + odd_run_sources, profiler],
    'unwind_tables': [files('unwind_tables.c') + unwinder_sources, agent_headers],
    'zone_packets': [files('zone_packets.c') + fake_image_sources, profiler],
  }
  foreach name, parts : fuzz_targets
    executable('fuzz_' + name, parts[0], dependencies: [cmocka, parts[1]], link_args: '-fsanitize=fuzzer')
  endforeach
endif
