cli_sources = files(
  'arguments.c',
  'main.c',
  'symbol_options.c',
  'symbolize.c',
)

cli_deps = [base, symbolizer]
