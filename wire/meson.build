# Headers that differ by processor are included by their bare names.
wire = declare_dependency(include_directories: include_directories(os / cpu), dependencies: platform)

# What the agent and the program each have a copy of.
wire_sources = []
if os == 'windows'
  wire_sources = files(os / 'injection.c', os / cpu / 'loader.S')
endif
