#!/bin/sh
# llvm-gsymutil converts the DWARF of python3.11-dbg on two threads: C++ with containers, strings and locks.
export LC_ALL=C
exec "$@" /usr/bin/llvm-gsymutil-14 --convert /usr/bin/python3.11d --num-threads 2 --quiet --out-file python.gsym
