# Free of hooks, so that tests can link them too.
unwinder_sources = files('../unwind/cfi.c', '../unwind/eh_frame.c', cpu / 'rule.c')

agent_sources += unwinder_sources + files(
  'abort_hooks.c',
  'action_hooks.c',
  'announce.c',
  'area.c',
  'attach.c',
  'bare.c',
  'bundles.c',
  'calls.c',
  'control_hooks.c',
  'crash.c',
  'detours.c',
  'disguise.c',
  'dynamic.c',
  'environment.c',
  'exec_hooks.c',
  'exit_frames.c',
  'exit_hooks.c',
  'fork_hooks.c',
  'heap_hooks.c',
  'imports.c',
  'jump_hooks.c',
  'late_signals.c',
  'leak_scan.c',
  'link.c',
  'loader_hooks.c',
  'lock_hooks.c',
  'mapping_hooks.c',
  'mask_hooks.c',
  'memory_map.c',
  'module.c',
  'next.c',
  'operators.c',
  'parking.c',
  'passage.c',
  'patches.c',
  'process.c',
  'raw_calls.c',
  'roots.c',
  'sampler.c',
  'sandbox.c',
  'sanitizer_hooks.c',
  'shell_hooks.c',
  'signals.c',
  'strings.c',
  'stubs.c',
  'text_files.c',
  'thread_hooks.c',
  'unwind_hooks.c',
  'wait_hooks.c',
  cpu / 'machine.c',
  cpu / 'stubs.S',
)

agent_c_args += ['-DLP_AGENT_TO_PROGRAM="@0@"'.format(libdir_to_bindir / 'limpet'), '-fno-plt']
agent_deps = []
agent_options = {'link_depends': files('exports.map')}

# Lazy binding would call the loader from a signal handler.
agent_link_args = [
  '-Wl,-z,now,-z,nodelete,-Bsymbolic-functions,--entry=lp_attach_entry',
  '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
]
