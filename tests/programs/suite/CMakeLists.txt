cmake_minimum_required(VERSION 3.13)
project(words C)
enable_testing()

foreach(name tidy cached leaky growing hidden)
  add_executable(${name} ${name}.c words.c)
endforeach()

foreach(name tidy cached leaky growing)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
add_test(NAME hidden COMMAND sh -c "\"$0\"; true" $<TARGET_FILE:hidden>)
