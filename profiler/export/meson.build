protobuf = dependency('libprotobuf-c')
message_sources = []
foreach name : ['perfetto', 'pprof']
  message_sources += custom_target(
    input: name + '.proto',
    output: [name + '.pb-c.c', name + '.pb-c.h'],
    command: [find_program('protoc-c', native: true), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
  )
endforeach
subdir('page')

profiler_deps += [protobuf, dependency('libdeflate')]
export_sources = [
  files('csv.c', 'folded.c', 'metrics.c', 'packing.c', 'perfetto.c', 'perfetto_packets.c', 'pprof.c', 'puffin.c'),
  message_sources,
  page_sources,
]
