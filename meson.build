project(
  'limpet',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'b_ndebug=if-release'],
)

# Platform code sits in folders with these names.
os = host_machine.system()
cpu = host_machine.cpu_family()
if os != 'linux' or cpu != 'x86_64'
  error('limpet runs on Linux x86-64, and this is @0@ @1@'.format(os, cpu))
endif

cc = meson.get_compiler('c')
root = include_directories('.')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DLP_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

subdir('base')
subdir('symbolizer')
subdir('cli')

# Both are made here so that they lie side by side in the build folder.
limpet = executable('limpet', cli_sources, dependencies: cli_deps, install: true)

subdir('tests')
