datadir = get_option('prefix') / get_option('datadir')
docdir = datadir / 'doc/limpet'
install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: docdir)
install_subdir('../docs', install_dir: docdir)
install_subdir('../examples', install_dir: docdir, exclude_directories: '__pycache__')

# Each finds the rest from where it lies, so an installed tree can be moved.
from_prefix = [relative_path, get_option('prefix')]
includedir = get_option('prefix') / get_option('includedir')
foreach name, folder : {
  'limpet.pc': 'pkgconfig',
  'limpet-config.cmake': 'cmake/limpet',
  'limpet-config-version.cmake': 'cmake/limpet',
}
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'VERSION': meson.project_version(),
      'TO_PREFIX': run_command(relative_path, datadir / folder, get_option('prefix'), check: true).stdout().strip(),
      'INCLUDEDIR': run_command(from_prefix, includedir, check: true).stdout().strip(),
      'PROGRAM': run_command(from_prefix, bindir / import('fs').name(limpet.full_path()), check: true).stdout().strip(),
    },
    install_dir: datadir / folder,
  )
endforeach

# The rest is made from the program's own help, so a cross build has none of it.
if not meson.can_run_host_binaries() or os != 'linux'
  subdir_done()
endif

python = [find_program('python3', native: true), '-B']
custom_target(
  output: 'man1',
  command: [python, files('man_pages.py'), limpet, docdir, '@OUTPUT@'],
  depend_files: 'help_text.py',
  install: true,
  install_dir: get_option('mandir'),
)
foreach shell, path : {
  'bash': ['bash-completion/completions', 'limpet'],
  'zsh': ['zsh/site-functions', '_limpet'],
  'fish': ['fish/vendor_completions.d', 'limpet.fish'],
}
  custom_target(
    shell + '-completion',
    output: path[1],
    command: [python, files('completions.py'), limpet, shell],
    depend_files: ['help_text.py', 'completion.bash'],
    capture: true,
    install: true,
    install_dir: datadir / path[0],
  )
endforeach
