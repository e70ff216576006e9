# Headers that differ by processor are included by their bare names.
wire = declare_dependency(include_directories: [root, include_directories(cpu)])
