/* Lets peers in, and gives each a thread. A viewer's replays the capture from its start, and shares nothing with the
 * recording but the file, so no viewer can hold that up. Context: the thread that made it. */
#pragma once

#include "base/error.h"
#include "profiler/feed/connection.h"

enum {
    LP_PEERS_MAX = 1024
};

struct lp_feed_protocol {
    void (*serve)(struct lp_connection *connection); /* returns when it is done with the peer */

    /* Called about every second, with the port and the seconds so far; at the end with a negative number. Or NULL. */
    void (*announce)(const struct lp_feed_source *source, uint16_t port, int32_t seconds);

    size_t peers_max;
    bool is_inbound; /* its peers are clients, which give events and get nothing */
};

struct lp_server;

/* Ownership: borrows the options. */
struct lp_server *lp_server_create(const struct lp_feed_options *options);

/* Listens, but lets nobody in yet. Replaces `port` by the one that it got. A fork may come before lp_server_start();
 * both sides then destroy their own. Ownership: borrows the protocol. */
struct lp_error *lp_server_listen(struct lp_server *server, const struct lp_feed_protocol *protocol, uint16_t *port);

/* Drops the peers. Accepts NULL. */
void lp_server_destroy(struct lp_server *server);

/* Borrows `name`, which is the capture's. */
struct lp_error *lp_server_start(struct lp_server *server, struct lp_feed_host host, const char *name);

/* Takes the descriptor. Until then, viewers wait. */
void lp_server_offer(struct lp_server *server, int capture);

/* Returns once all that clients have sent so far has been taken in, and they have been dropped. */
void lp_server_dismiss_clients(struct lp_server *server);

/* Whether there is no viewer left to wait for: each has gone, or has stalled for a few seconds. With
 * `needs_satisfied`, one must also have got everything. */
bool lp_server_is_done(const struct lp_server *server, bool needs_satisfied);

/* Whether a viewer has got everything. */
bool lp_server_has_satisfied(const struct lp_server *server);
