#!/bin/sh
# CMake interprets a script: C++ that copies strings and lists at every step.
here=$(dirname "$0")
export LC_ALL=C
exec "$@" /usr/bin/cmake -P "$here/cmake.cmake"
