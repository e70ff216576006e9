agent_sources += files(
  'alone.c',
  'area.c',
  'crash.c',
  'detours.c',
  'errand.c',
  'heap_hooks.c',
  'hold.c',
  'life_hooks.c',
  'link.c',
  'lock_hooks.c',
  'module.c',
  'native.c',
  'patches.c',
  'process.c',
  'sampler.c',
  'self.c',
  'stubs.c',
  cpu / 'machine.c',
  cpu / 'rule.c',
  cpu / 'stubs.S',
)

# A DLL has no use for visibility, and reaches its own variables directly.
agent_c_args += ['-Wno-attributes', '-mcmodel=small']
agent_options = {'name_prefix': '', 'vs_module_defs': files('exports.def')[0]}

# It brings no C library into the program, and has no entry point for the loader to call.
agent_link_args = ['-nostdlib', '-Wl,--entry=0']
agent_deps = declare_dependency(link_args: ['-lntdll', '-lntdllcrt', '-lkernel32', '-lgcc'])

drop_ins = {'0.13': {'name': 'TracyClient-0.13', 'releases': []}, '0.14': {'name': 'TracyClient', 'releases': []}}
drop_in_c_args = ['-DLP_DROP_IN_EXPORT=__declspec(dllexport)', '-Wno-attributes']
drop_in_links_to_agent = false
drop_in_options = {'name_prefix': '', 'link_args': '-static-libgcc'}
