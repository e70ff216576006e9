tracy_api_sources = files('gpu.c', 'kept_sources.c', 'life.c', 'locks.c', 'notes.c', 'pools.c', 'zones.c', os / 'system.c')
tracy_api_headers = declare_dependency(include_directories: include_directories(os), dependencies: agent_headers)
tracy_api_c_args = ['-fasynchronous-unwind-tables', '-fno-strict-aliasing', '-U_FORTIFY_SOURCE']

# By series of Tracy's releases.
tracy_pool_sources = {'0.13': files('pools_0_13.c'), '0.14': files('pools_0_14.c')}
