/* What the commands that read a capture share: their options, and the reading. Context: the main thread. */
#pragma once

#include "cli/arguments.h"
#include "profiler/analysis/profile.h"
#include "symbolizer/symbolizer.h"

struct lp_loaded_capture {
    struct lp_arguments arguments;
    struct lp_selection selection;
    struct lp_symbol_options symbols;
    struct lp_catalog catalog;
    struct lp_profile profile;
};

/* Parses the command's own options, the shared ones, and one operand. Needs its deinit even if it fails. */
struct lp_error *lp_loaded_capture_init(struct lp_loaded_capture *capture, const struct lp_syntax *syntax,
                                        struct lp_option_group own_options, char **argv);
void lp_loaded_capture_deinit(struct lp_loaded_capture *capture);

/* Fills in the catalog, with every frame resolved, and the profile. */
struct lp_error *lp_loaded_capture_read(struct lp_loaded_capture *capture);
