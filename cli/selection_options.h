/* The options that choose processes. Their settings are a struct lp_selection. */
#pragma once

#include "cli/arguments.h"

extern const struct lp_option lp_selection_option_table[];

/* Their settings are a struct lp_period. */
extern const struct lp_option lp_period_option_table[];
struct lp_error *lp_take_from(void *settings, const char *value);
struct lp_error *lp_take_to(void *settings, const char *value);
