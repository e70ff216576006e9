# Portable, and free of hooks, so that tests can link them too.
ring_writer_sources = files('ring.c')
marker_sources = files('leaks/marker.c')

agent_sources = ring_writer_sources + marker_sources + platform_sources + wire_sources + files(
  'agent.c',
  'bundle.c',
  'fibers.c',
  'heap.c',
  'heap_sampler.c',
  'instrumentation/instrumentation.c',
  'instrumentation/scopes.c',
  'instrumentation/sources.c',
  'locks.c',
  'thread.c',
  'unwind/rule_cache.c',
  'unwind/stack_cache.c',
  'unwind/stacks.c',
  'unwind/walk.c',
  'zones.c',
  cpu / 'vectors.c',
)

# Headers that each platform has its own of are included by their bare names.
agent_headers = declare_dependency(
  include_directories: include_directories(cpu, os / cpu, os / 'seam'),
  dependencies: wire,
)

# A sanitizer's runtime cannot be brought into another program. Hooks rely on inlining and tail calls.
guest_options = ['b_sanitize=none', 'optimization=2']

agent_c_args = [
  # Samples and the program's exceptions unwind through the hooks.
  '-fasynchronous-unwind-tables',
  # Programs pass NULL where libc's headers say that they must not, and get an error.
  '-fno-delete-null-pointer-checks',
  # A hooked function's vector registers are saved only where the agent calls libc.
  '-mgeneral-regs-only',
  '-fno-strict-aliasing',
  '-U_FORTIFY_SOURCE',
]
subdir('tracy')
subdir(os)
