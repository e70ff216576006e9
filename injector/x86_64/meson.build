injector_sources += files('arrivals.c', 'decoder.c', 'exits.c', 'hook_writer.c', 'patcher.c', 'return_reads.c')
