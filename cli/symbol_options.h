/* The options of every command that resolves symbols. Their settings are a struct lp_symbol_options, whose
 * `debug_dirs` vector the command releases. */
#pragma once

#include "cli/arguments.h"

extern const struct lp_option lp_symbol_option_table[];

/* Those of them that find debug files, for a command that shows no frames. */
extern const struct lp_option lp_debug_search_option_table[];
