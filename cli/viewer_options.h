/* The options of the commands that listen: for viewers, and for the clients of the zone socket.
 * Context: the main thread. */
#pragma once

#include "cli/arguments.h"
#include "profiler/feed/server.h"

enum lp_service {
    LP_SERVICE_TRACY,
    LP_SERVICE_PUFFIN,
    LP_SERVICE_ZONE_SOCKET,
    LP_SERVICE_COUNT
};

struct lp_viewer_options {
    bool serves[LP_SERVICE_COUNT];
    uint16_t ports[LP_SERVICE_COUNT];
    struct lp_feed_options feed;
};

static inline bool lp_has_viewers(const struct lp_viewer_options *options) {
    return options->serves[LP_SERVICE_TRACY] || options->serves[LP_SERVICE_PUFFIN];
}

/* Borrows `symbols`. */
void lp_viewer_options_init(struct lp_viewer_options *options, const struct lp_symbol_options *symbols);
void lp_viewer_options_deinit(struct lp_viewer_options *options);

/* Their settings are a struct lp_viewer_options. */
extern const struct lp_option lp_viewer_option_table[];

/* `port` is NULL for the usual one. */
struct lp_error *lp_viewer_options_serve(struct lp_viewer_options *options, enum lp_service service, const char *port);

/* Listens, and says where unless `is_quiet` and it is where it was asked to. `*ret` is NULL if nothing is served. */
struct lp_error *lp_viewer_options_listen(const struct lp_viewer_options *options, bool is_quiet,
                                          struct lp_server **ret);
