#include "profiler/feed/viewing.h"

#include "base/os.h"
#include "base/units.h"
#include "profiler/feed/subject.h"

enum {
    NAP = 20 * LP_MILLISECOND,
    SILENT_SECONDS = 3
};

static struct lp_error *choose_process(const struct lp_viewing *viewing, uint32_t *ret) {
    struct lp_connection *connection = viewing->connection;
    uint64_t start = lp_os_now();
    for (bool is_growing = true; is_growing && !connection->has_ended; lp_connection_receive(connection, NAP)) {
        if ((lp_os_now() - start) / LP_SECOND >= SILENT_SECONDS)
            lp_feed_say(connection->source, LP_TONE_TROUBLE, "a viewer is waiting, since no process matches so far");
        is_growing = lp_follower_look_ahead(viewing->follower);
        if ((*ret = lp_choose_subject(viewing->catalog, &connection->source->options->selection, is_growing)))
            return NULL;
    }
    return lp_errorf("a viewer got nothing, since no such process was recorded");
}

uint32_t lp_viewing_begin(struct lp_viewing *viewing, const char *viewer) {
    struct lp_connection *connection = viewing->connection;
    struct lp_feed_source *source = connection->source;
    const struct lp_catalog *catalog = viewing->catalog;
    uint32_t process = 0;
    lp_connection_greet(connection);
    while (source->capture < 0 && !connection->has_ended)
        lp_connection_receive(connection, NAP);
    if (source->capture < 0)
        return 0;
    struct lp_error *error = lp_follower_create(source->capture, source->name, source->options->symbols,
                                                viewing->catalog, &viewing->outlet, &viewing->follower);
    if (!error && !(error = choose_process(viewing, &process)))
        lp_feed_say(source, LP_TONE_NEWS, "sending %s (pid %u) to %s",
                    lp_process_name(catalog, lp_last_successor(catalog, &source->options->selection, process)),
                    catalog->processes.items[process].pid, viewer);
    else if (!connection->has_ended)
        lp_feed_say(source, LP_TONE_TROUBLE, "%s", error->message);
    lp_error_destroy(error);
    return process;
}

void lp_viewing_end(struct lp_viewing *viewing) {
    if (viewing->follower)
        lp_follower_destroy(viewing->follower);
}
