agent_sources += files('first_conditions.c', 'handler_entry.c', 'libc_imports.c', 'machine.c', 'stubs.S')
unwinder_sources += files('rule.c')
