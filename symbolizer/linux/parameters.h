/* What DWARF says of a function's parameters. Context: one thread at a time. */
#pragma once

#include <elfutils/libdw.h>

#include "symbolizer/symbolizer.h"

struct lp_parameters lp_die_parameters(Dwarf_Die *function, uint64_t entry);
