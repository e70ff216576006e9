base_sources += files(
  'derived_file.c',
  'disk.c',
  'files.c',
  'missing.c',
  'os.c',
  'processes.c',
  'start.c',
  'system.c',
)

add_project_arguments('-DWIN32_LEAN_AND_MEAN', '-D_WIN32_WINNT=0x0a00', '-D_FILE_OFFSET_BITS=64', '-mno-ms-bitfields', language: 'c')
base_deps += meson.get_compiler('c').find_library('ntdll')
base_deps += declare_dependency(compile_args: ['-include', meson.current_source_dir() / 'missing.h'])
