/* What the commands that read a capture share: their options, and the reading. Context: the main thread. */
#pragma once

#include "cli/arguments.h"
#include "profiler/analysis/profile.h"
#include "symbolizer/symbolizer.h"

/* What a message calls them. */
#define LP_SEVERAL_CAPTURES "the set of captures"

struct lp_loaded_capture {
    struct lp_arguments arguments;
    struct lp_selection selection;
    struct lp_symbol_options symbols;
    struct lp_catalog catalog;
    const char *pool; /* or NULL for the heap */
    struct lp_suppressions suppressions;
    bool needs_catalog_first; /* set by a command whose listener does */
    int fd;                   /* borrowed: the one capture, if that is open already; or -1 */
    struct lp_profile profile;
    const struct lp_profile *shown; /* that, or the pool's */
};

void lp_loaded_capture_init(struct lp_loaded_capture *capture);
void lp_loaded_capture_deinit(struct lp_loaded_capture *capture);

/* Parses the command's own options, the shared ones, and the captures. */
struct lp_error *lp_loaded_capture_parse(struct lp_loaded_capture *capture, const struct lp_syntax *syntax,
                                         struct lp_option_group own_options, char **argv);

struct lp_error *lp_expect_one_capture(const struct lp_arguments *arguments, const struct lp_syntax *syntax);

/* Both fill in the catalog, with every frame resolved, and the profile: the first as the command line says. */
struct lp_error *lp_loaded_capture_read(struct lp_loaded_capture *capture);
struct lp_error *lp_loaded_capture_read_file(struct lp_loaded_capture *capture, const char *path,
                                             const struct lp_symbol_options *symbols);

/* What a message calls the captures of the command line. */
const char *lp_loaded_capture_name(const struct lp_loaded_capture *capture);
