foreach name : ['map', 'text']
  unit_tests += {'test_' + name: [files(name + '.c'), base]}
endforeach
