/* The zone socket's place at the server, whose door it shares with the feeds. profiler/collect/zone_socket/ has the
 * rest. */
#pragma once

#include "profiler/feed/server.h"

enum {
    LP_ZONE_SOCKET_PORT = 9001
};

/* Its clients' packets go to the host's inbox. */
extern const struct lp_feed_protocol lp_zone_socket;
