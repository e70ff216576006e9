# Headers that differ by processor are included by their bare names.
platform = declare_dependency(include_directories: [root, include_directories(cpu, os / cpu)])

# What the agent and the program each have a copy of.
platform_sources = []
if os == 'windows'
  platform_sources = files(os / 'pe.c', os / cpu / 'pe_frames.c')
endif
