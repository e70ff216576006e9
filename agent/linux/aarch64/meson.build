agent_sources += files('handler_entry.c', 'machine.c', 'stub_frames.c', 'stubs.S')
unwinder_sources += files('frame_code.c', 'rule.c')
