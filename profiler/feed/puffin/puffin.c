#include "profiler/feed/puffin/puffin.h"

#include "base/units.h"
#include "profiler/feed/puffin/slicer.h"
#include "profiler/feed/viewing.h"

enum {
    PROTOCOL_VERSION = 2,
    NAP = 20 * LP_MILLISECOND
};

static void send_frame(void *connection, const struct lp_buffer *frame) {
    lp_connection_send(connection, (const uint8_t[]){PROTOCOL_VERSION, 0}, 2);
    lp_connection_send(connection, frame->bytes, frame->size);
    lp_connection_note_progress(connection);
}

/* A viewer sends nothing. */
static void listen_for_end(struct lp_connection *connection, uint64_t timeout) {
    lp_connection_receive(connection, timeout);
    connection->taken = connection->inbox.size;
}

/* The connection stays open at the end, since the viewer would come again and forget what it has. */
static void play(struct lp_connection *connection, struct lp_puffin_slicer *slicer, struct lp_follower *follower) {
    struct lp_feed_source *source = connection->source;
    for (enum lp_follower_step step;
         !slicer->is_over && !connection->has_ended && (step = lp_follower_step(follower)) != LP_FOLLOWER_ENDED;) {
        lp_connection_note_progress(connection);
        listen_for_end(connection, step == LP_FOLLOWER_WAITS ? NAP : 0);
    }
    lp_puffin_slicer_finish(slicer);
    if (slicer->frames_written == 0 && !connection->has_ended)
        lp_feed_say(source, LP_TONE_TROUBLE, "puffin shows only zones, and there are none; choose some with --zone");
    lp_feed_say(source, LP_TONE_NEWS, "the viewer has %s", connection->has_ended ? "left" : "everything");
    source->satisfied_viewers += !connection->has_ended;
    while (!connection->has_ended)
        listen_for_end(connection, LP_SECOND);
}

static void serve(struct lp_connection *connection) {
    struct lp_catalog catalog;
    struct lp_puffin_slicer slicer;
    lp_catalog_init(&catalog);
    lp_puffin_slicer_init(&slicer, &catalog, connection->source->options, send_frame, connection);
    struct lp_viewing viewing = {connection, &catalog, {{&slicer.sink}, 1}};
    if ((slicer.process = lp_viewing_begin(&viewing, "puffin")))
        play(connection, &slicer, viewing.follower);
    slicer.is_over = true;
    lp_viewing_end(&viewing);
    lp_puffin_slicer_deinit(&slicer);
    lp_catalog_deinit(&catalog);
}

const struct lp_feed_protocol lp_puffin_feed = {serve, .peers_max = LP_VIEWERS_MAX};
