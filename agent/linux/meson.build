# Free of hooks, so that tests can link them too.
unwinder_sources = files('../unwind/cfi.c', '../unwind/eh_frame.c')
subdir(cpu)

agent_sources += unwinder_sources + files(
  'actions.c',
  'alone.c',
  'announce.c',
  'area.c',
  'area_memory.c',
  'attach.c',
  'bare.c',
  'calls.c',
  'crash.c',
  'delivery.c',
  'dynamic.c',
  'environment.c',
  'exec_target.c',
  'exports.c',
  'give_way.c',
  'imports.c',
  'late_signals.c',
  'libc_imports.c',
  'link.c',
  'mappings.c',
  'masked_wait.c',
  'module.c',
  'next.c',
  'passage.c',
  'process.c',
  'sampler.c',
  'sandbox.c',
  'scratch.c',
  'signal_stack.c',
  'signals.c',
  'strings.c',
  'text_files.c',
  'tracy_client.c',
  'unsupported_libc.c',
  'hooks/action_hooks.c',
  'hooks/allocator_hooks.c',
  'hooks/arena_hooks.c',
  'hooks/control_hooks.c',
  'hooks/exec_hooks.c',
  'hooks/exit_hooks.c',
  'hooks/fork_hooks.c',
  'hooks/heap_hooks.c',
  'hooks/jump_hooks.c',
  'hooks/kill_hooks.c',
  'hooks/libc_heap_hooks.c',
  'hooks/loader_hooks.c',
  'hooks/lock_hooks.c',
  'hooks/mapping_hooks.c',
  'hooks/mask_hooks.c',
  'hooks/masked_wait_hooks.c',
  'hooks/mlock_hooks.c',
  'hooks/operators.c',
  'hooks/raw_calls.c',
  'hooks/sanitizer_hooks.c',
  'hooks/shell_hooks.c',
  'hooks/signal_stack_hooks.c',
  'hooks/symbol_hooks.c',
  'hooks/thread_hooks.c',
  'hooks/unwind_hooks.c',
  'hooks/usable_sizes.c',
  'hooks/wait_hooks.c',
  'leaks/exit_frames.c',
  'leaks/forks.c',
  'leaks/frames.c',
  'leaks/glibc_heap.c',
  'leaks/kernel_roots.c',
  'leaks/leak_scan.c',
  'leaks/lsan.c',
  'leaks/memory_map.c',
  'leaks/new_blocks.c',
  'leaks/parking.c',
  'leaks/requests.c',
  'leaks/roots.c',
  'patching/allocators.c',
  'patching/bundles.c',
  'patching/detours.c',
  'patching/disguise.c',
  'patching/patches.c',
  'patching/shortcuts.c',
  'patching/stubs.c',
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
  # The old table tells how many symbols there are. Only glibc's loader has the name by which it would be needed.
  '-Wl,--hash-style=both,--as-needed',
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
  # The loader does not resolve a symbolic link to find $ORIGIN. It searches /usr by itself.
  'install_rpath': '$ORIGIN/..' + (get_option('prefix') == '/usr' ? '' : ':' + libdir),
}
