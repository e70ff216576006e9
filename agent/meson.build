# Portable, and free of hooks, so that tests can link them too.
ring_writer_sources = files('ring.c')
unwinder_sources = files(
  'unwind/cfi.c',
  'unwind/eh_frame.c',
  cpu / 'rule.c',
)

agent_sources = ring_writer_sources + unwinder_sources + files(
  'agent.c',
  'fibers.c',
  'heap.c',
  'heap_sampler.c',
  'leaks/marker.c',
  'locks.c',
  'stubs.c',
  'thread.c',
  'unwind/rule_cache.c',
  'unwind/stack_cache.c',
  'unwind/stacks.c',
  'unwind/walk.c',
  'zones.c',
  cpu / 'machine.c',
  cpu / 'stubs.S',
  cpu / 'vectors.c',
  os / 'abort_hooks.c',
  os / 'action_hooks.c',
  os / 'announce.c',
  os / 'area.c',
  os / 'attach.c',
  os / 'bare.c',
  os / 'bundles.c',
  os / 'calls.c',
  os / 'control_hooks.c',
  os / 'crash.c',
  os / 'detours.c',
  os / 'disguise.c',
  os / 'dynamic.c',
  os / 'environment.c',
  os / 'exec_hooks.c',
  os / 'exit_frames.c',
  os / 'exit_hooks.c',
  os / 'fork_hooks.c',
  os / 'heap_hooks.c',
  os / 'imports.c',
  os / 'jump_hooks.c',
  os / 'late_signals.c',
  os / 'leak_scan.c',
  os / 'link.c',
  os / 'loader_hooks.c',
  os / 'lock_hooks.c',
  os / 'mapping_hooks.c',
  os / 'mask_hooks.c',
  os / 'memory_map.c',
  os / 'module.c',
  os / 'next.c',
  os / 'operators.c',
  os / 'parking.c',
  os / 'passage.c',
  os / 'patches.c',
  os / 'process.c',
  os / 'raw_calls.c',
  os / 'roots.c',
  os / 'sampler.c',
  os / 'sandbox.c',
  os / 'sanitizer_hooks.c',
  os / 'shell_hooks.c',
  os / 'signals.c',
  os / 'strings.c',
  os / 'text_files.c',
  os / 'thread_hooks.c',
  os / 'unwind_hooks.c',
  os / 'wait_hooks.c',
)

agent_headers = declare_dependency(include_directories: include_directories(cpu), dependencies: wire)

agent_c_args = [
  '-DLP_AGENT_TO_PROGRAM="@0@"'.format(libdir_to_bindir / 'limpet'),
  # Samples and the program's exceptions unwind through the hooks.
  '-fasynchronous-unwind-tables',
  # Programs pass NULL where libc's headers say that they must not, and get an error.
  '-fno-delete-null-pointer-checks',
  # A hooked function's vector registers are saved only where the agent calls libc.
  '-mgeneral-regs-only',
  '-fno-strict-aliasing',
  '-fno-plt',
  '-U_FORTIFY_SOURCE',
]

agent_exports = files(os / 'exports.map')

# Lazy binding would call the loader from a signal handler.
agent_link_args = [
  '-Wl,-z,now,-z,nodelete,-Bsymbolic-functions,--entry=lp_attach_entry',
  '-Wl,--version-script=' + meson.current_source_dir() / os / 'exports.map',
]
