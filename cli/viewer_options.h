/* The options of the commands that serve viewers. Context: the main thread. */
#pragma once

#include "cli/arguments.h"
#include "profiler/feed/server.h"

struct lp_viewer_options {
    bool serves_tracy;
    uint16_t port;
    struct lp_feed_options feed;
};

/* Borrows `symbols`. */
void lp_viewer_options_init(struct lp_viewer_options *options, const struct lp_symbol_options *symbols);
void lp_viewer_options_deinit(struct lp_viewer_options *options);

/* Their settings are a struct lp_viewer_options. */
extern const struct lp_option lp_viewer_option_table[];

/* Listens, and says where unless `is_quiet` and it is where it was asked to. Leaves `*ret` alone if nothing is served.
 */
struct lp_error *lp_viewer_options_listen(const struct lp_viewer_options *options, bool is_quiet,
                                          struct lp_server **ret);
