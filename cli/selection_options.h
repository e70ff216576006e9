/* The options that choose processes. Their settings are a struct lp_selection. */
#pragma once

#include "cli/arguments.h"

extern const struct lp_option lp_selection_option_table[];
