cli_sources = files(
  'arguments.c',
  'main.c',
  'symbolize.c',
)

cli_deps = [base, symbolizer]
