# Free of hooks, so that tests can link them too.
unwinder_sources = files('../unwind/cfi.c', '../unwind/eh_frame.c')
subdir(cpu)

agent_sources += unwinder_sources + files(
  'abort_hooks.c',
  'action_hooks.c',
  'alone.c',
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
  'tracy_client.c',
  'unwind_hooks.c',
  'wait_hooks.c',
)

agent_c_args += ['-DLP_AGENT_TO_PROGRAM="@0@"'.format(libdir_to_bindir / 'limpet'), '-fno-plt']

# Tracy's API takes floating-point arguments, so it has flags of its own.
agent_deps = declare_dependency(
  link_with: static_library(
    'tracy_api',
    tracy_api_sources + tracy_pool_sources['0.13'] + tracy_pool_sources['0.14'],
    c_args: tracy_api_c_args,
    dependencies: tracy_api_headers,
    gnu_symbol_visibility: 'hidden',
    override_options: guest_options,
  ),
  include_directories: include_directories('../tracy/linux'),
)
agent_options = {'link_depends': files(cpu / 'exports.map')}

# Lazy binding would call the loader from a signal handler.
agent_link_args = [
  '-Wl,-z,now,-z,nodelete,-Bsymbolic-functions,--entry=lp_attach_entry',
  '-Wl,--version-script=' + meson.current_source_dir() / cpu / 'exports.map',
]

# Tracy's soname has its whole version, so each release has a link to its drop-in.
drop_ins = {
  '0.13': {'name': 'TracyClient-0.13', 'releases': ['0.11.0', '0.11.1', '0.12.0', '0.12.1', '0.12.2', '0.13.0', '0.13.1']},
  '0.14': {'name': 'TracyClient', 'releases': ['0.14.0']},
}
drop_in_c_args = ['-DLP_DROP_IN_EXPORT=LP_EXPORT']
drop_in_links_to_agent = true
drop_in_options = {
  'link_args': '-Wl,-z,now,-z,nodelete',
  'install_dir': get_option('libdir') / 'limpet',
  # The loader does not resolve a symbolic link to find $ORIGIN.
  'install_rpath': '$ORIGIN/..:' + libdir,
}
