# Headers that differ by processor are included by their bare names.
wire = declare_dependency(include_directories: [root, include_directories(cpu, os / cpu)])

# What the agent and the program each have a copy of.
wire_sources = []
if os == 'windows'
  wire_sources = files(os / 'injection.c', os / 'pe.c', os / cpu / 'loader.S', os / cpu / 'pe_frames.c')
endif
