# It runs in other processes, without a loader or a library.
injected = shared_module(
  'injected',
  files('call.c', 'finish.c', 'memory.c', 'sleeps.c', 'transfers.c'),
  c_args: [
    '-fasynchronous-unwind-tables',
    '-ffreestanding',
    '-fno-lto',
    '-fno-stack-protector',
    '-mgeneral-regs-only',
    # The injector knows two functions by their addresses, so neither may be cloned.
    cc.get_supported_arguments('-fno-ipa-cp', '-fno-ipa-sra'),
  ],
  link_args: [
    '-nostdlib',
    '-Wl,--no-undefined,--strip-all,--build-id',
    '-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096',
  ],
  include_directories: [root, include_directories('..' / cpu)],
  dependencies: platform,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_coverage=false', 'b_sanitize=none', 'optimization=2'],
)

injector_sources += custom_target(
  input: injected,
  output: 'injected_file.c',
  command: [find_program('embed_image.py'), '@INPUT@', '@OUTPUT@'],
)
