#pragma once

#include "profiler/feed/server.h"

enum {
    LP_ZONE_SOCKET_PORT = 9001
};

/* Its clients' packets go to the host's inbox. */
extern const struct lp_feed_protocol lp_zone_socket;
