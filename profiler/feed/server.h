/* Lets viewers in, and gives each a thread that replays the capture from its start. Those threads share nothing with
 * the recording but the file, so no viewer can hold that up. Context: the thread that made it. */
#pragma once

#include "base/error.h"
#include "profiler/feed/connection.h"

struct lp_feed_protocol {
    void (*serve)(struct lp_connection *connection); /* returns when it is done with the peer */

    /* Called about every second, with the port and the seconds so far; at the end with a negative number. */
    void (*announce)(const struct lp_feed_source *source, uint16_t port, int32_t seconds);
};

struct lp_server;

/* Listens, but lets nobody in yet. A fork may come before lp_server_start(); both sides then destroy their own.
 * Ownership: borrows the protocol and the options. */
struct lp_error *lp_server_create(const struct lp_feed_protocol *protocol, uint16_t port,
                                  const struct lp_feed_options *options, struct lp_server **ret);

/* Drops the viewers. Accepts NULL. */
void lp_server_destroy(struct lp_server *server);

uint16_t lp_server_port(const struct lp_server *server);

/* Borrows `name`, which is the capture's. */
struct lp_error *lp_server_start(struct lp_server *server, struct lp_feed_host host, const char *name);

/* Takes the descriptor. Until then, viewers wait. */
void lp_server_offer(struct lp_server *server, int capture);

/* Whether there is nobody left to wait for: each viewer has gone, or has stalled for a few seconds. With
 * `needs_satisfied`, one must also have got everything. */
bool lp_server_is_done(const struct lp_server *server, bool needs_satisfied);

/* Whether a viewer has got everything. */
bool lp_server_has_satisfied(const struct lp_server *server);
