injector_sources += files('decoder.c', 'exits.c', 'hook_writer.c', 'patcher.c', 'return_reads.c')
