/* One peer's connection, as the code of a protocol sees it. Once it has ended, no call waits.
 * Ownership: owns its inbox, and borrows the source and the socket from the server.
 * Context: the connection's own thread, but for the atomic members. */
#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "profiler/feed/options.h"

enum lp_tone {
    LP_TONE_NEWS,
    LP_TONE_TROUBLE
};

/* Whoever runs the server. Any thread may make these calls. */
struct lp_feed_host {
    void (*say)(void *context, enum lp_tone tone, const char *message);
    void (*count_viewers)(void *context, size_t count); /* after each change; may be NULL */
    void *context;
    struct lp_zone_inbox *inbox; /* for the zone socket */
};

/* What all connections of a server share. */
struct lp_feed_source {
    const struct lp_feed_options *options;
    struct lp_feed_host host;
    const char *name;    /* the capture's, for messages */
    _Atomic int capture; /* -1 until there is one */
    _Atomic size_t viewers, satisfied_viewers;
    _Atomic uint64_t busy_until; /* when a connection last made progress, or can be taken to */
    _Atomic uint32_t clients;    /* so far */
    _Atomic bool dismisses_clients;
    _Atomic uint64_t last_complaint;
    pthread_mutex_t counting;
};

/* A zeroed one with the first two set is ready. */
struct lp_connection {
    struct lp_feed_source *source;
    int socket;
    struct lp_buffer inbox;
    size_t taken;
    uint64_t sent;
    bool has_ended, is_viewer;
};

void lp_connection_deinit(struct lp_connection *connection);

/* The peer speaks the protocol, and counts as a viewer from now on. */
void lp_connection_greet(struct lp_connection *connection);

void lp_feed_note_busy(struct lp_feed_source *source, uint64_t duration);
void lp_connection_note_progress(struct lp_connection *connection);

/* How fast the viewer reads the rest cannot be seen from here, so it gets the time that a slow link would take. */
void lp_connection_note_all_sent(struct lp_connection *connection);

/* Waits for as long as the peer does not read, and receives meanwhile. */
void lp_connection_send(struct lp_connection *connection, const void *bytes, size_t size);

/* Waits up to `timeout` nanoseconds for more to come. */
void lp_connection_receive(struct lp_connection *connection, uint64_t timeout);

/* The next bytes that have come, even if the connection has ended since. False if there are not so many. */
bool lp_connection_take(struct lp_connection *connection, void *ret, size_t size);

/* All that has come, and has not been taken. */
static inline struct lp_cursor lp_connection_unread(const struct lp_connection *connection) {
    const struct lp_buffer *inbox = &connection->inbox;
    return lp_cursor_over(inbox->size ? inbox->bytes + connection->taken : NULL, inbox->size - connection->taken);
}

/* Trouble is not told twice in a row, since viewers try again. */
LP_PRINTF(3, 4) void lp_feed_say(struct lp_feed_source *source, enum lp_tone tone, const char *format, ...);
