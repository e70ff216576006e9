foreach name : ['binary', 'demangle', 'elf_file', 'expression', 'perf_map', 'ranges']
  unit_tests += {'test_' + name: [files(name + '.c'), symbolizer]}
endforeach

unit_tests += {'test_frame_table': [files('frame_table.c', cpu / 'odd_frames.c'), symbolizer]}
