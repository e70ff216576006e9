/* What the rest of the symbolizer may ask of a binary's DWARF. Context: as in symbolizer/symbolizer.h. */
#pragma once

#include "symbolizer/symbolizer.h"

/* These two are as in debug_info.h. */
bool lp_binary_is_folded_jump(struct lp_binary *binary, uint64_t jump, uint64_t target);
const char *lp_binary_main_program(struct lp_binary *binary, uint64_t address);
