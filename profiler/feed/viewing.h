/* What the start of every viewer's replay takes: a capture, and a process to show. Context: the connection's thread. */
#pragma once

#include "profiler/capture/follower.h"
#include "profiler/feed/connection.h"

enum {
    LP_VIEWERS_MAX = 32
};

struct lp_viewing {
    /* Borrowed, and filled in by the caller. */
    struct lp_connection *connection;
    struct lp_catalog *catalog; /* a fresh one */
    struct lp_outlet outlet;

    struct lp_follower *follower;
};

/* Counts the peer as a viewer, and waits until there is a process. Returns that; or 0, and says why. Needs
 * lp_viewing_end() either way. */
uint32_t lp_viewing_begin(struct lp_viewing *viewing, const char *viewer);
void lp_viewing_end(struct lp_viewing *viewing);
