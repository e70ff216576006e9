project(
  'limpet',
  'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'b_ndebug=if-release'],
)

# Platform code sits in folders with these names.
os = host_machine.system()
cpu = host_machine.cpu_family()
if os / cpu not in ['linux/x86_64', 'linux/aarch64', 'windows/x86_64'] or host_machine.endian() != 'little'
  error('limpet runs on Linux for x86-64 and arm64, and on Windows for x86-64; this is @0@ @1@'.format(os, cpu))
endif

cc = meson.get_compiler('c')
root = include_directories('.')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DLP_PRINTF_STYLE=' + (cc.get_id() == 'gcc' ? 'gnu_printf' : 'printf'),
  '-DLP_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wno-missing-field-initializers',
    # It joins the loads of neighbouring fields, which stalls wherever those were just stored one by one.
    '-fno-tree-slp-vectorize',
  ),
  language: 'c',
)

# The program and the agent find each other by these, so an installed tree can be moved.
bindir = get_option('prefix') / get_option('bindir')
libdir = get_option('prefix') / get_option('libdir')
relative_path = [find_program('realpath'), '--canonicalize-missing', '--no-symlinks', '--relative-to']
bindir_to_libdir = run_command(relative_path, bindir, libdir, check: true).stdout().strip()
libdir_to_bindir = run_command(relative_path, libdir, bindir, check: true).stdout().strip()

subdir('platform')
subdir('base')
subdir('wire')
subdir('agent')
subdir('symbolizer')
subdir('profiler')
subdir('injector')
subdir('cli')

# All are made here so that they lie side by side in the build folder.
limpet = executable('limpet', cli_sources, dependencies: cli_deps, link_args: cli_link_args, install: true)
agent = shared_library(
  'limpet',
  agent_sources,
  c_args: agent_c_args,
  link_args: agent_link_args,
  kwargs: agent_options,
  dependencies: [agent_headers, agent_deps],
  gnu_symbol_visibility: 'hidden',
  override_options: guest_options,
  install: true,
)

foreach series, drop_in : drop_ins
  shared_library(
    drop_in['name'],
    tracy_api_sources + tracy_pool_sources[series],
    c_args: tracy_api_c_args + drop_in_c_args,
    kwargs: drop_in_options,
    link_with: drop_in_links_to_agent ? [agent] : [],
    dependencies: tracy_api_headers,
    gnu_symbol_visibility: 'hidden',
    override_options: guest_options,
    install: true,
  )
  foreach release : drop_in['releases']
    install_symlink(
      'libTracyClient.so.' + release,
      pointing_to: 'lib@0@.so'.format(drop_in['name']),
      install_dir: drop_in_options['install_dir'],
    )
  endforeach
endforeach

install_headers('include/limpet.h')
subdir('packaging')

# The tests for Windows build their own programs.
if os == 'linux'
  subdir('tests')
endif
