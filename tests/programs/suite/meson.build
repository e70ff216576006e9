project('words', 'c')

foreach name : ['tidy', 'cached', 'leaky', 'growing']
  test(name, executable(name, name + '.c', 'words.c'))
endforeach

hidden = executable('hidden', 'hidden.c', 'words.c')
test('hidden', find_program('sh'), args: ['-c', '"$0"; true', hidden])
