/* What DWARF says of the arrays in a function's frame. Context: one thread at a time. */
#pragma once

#include <elfutils/libdw.h>

#include "symbolizer/symbolizer.h"

/* As lp_binary_char_arrays(), with those of the functions that were inlined into this one. */
lp_local_arrays lp_die_char_arrays(Dwarf_Die *function, uint64_t address);
