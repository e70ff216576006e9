#!/bin/sh
# gdb reads all the DWARF of python3.11-dbg: a large C++ program with worker threads, exceptions and a large heap.
export LC_ALL=C DEBUGINFOD_URLS=
exec "$@" /usr/bin/gdb -nx -batch -readnow /usr/bin/python3.11d -ex 'info functions Py'
