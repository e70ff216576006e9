#include "cli/replay_choices.h"

#include "base/units.h"
#include "cli/commands.h"
#include "profiler/capture/file.h"
#include "profiler/capture/follower.h"
#include "profiler/feed/subject.h"

static struct lp_error *check_choices(const struct lp_feed_options *feed, const struct lp_catalog *catalog,
                                      const char *path) {
    uint32_t first = lp_choose_subject(catalog, &feed->selection, false);
    if (!first)
        return lp_errorf("no process in %s matches; 'limpet report --view processes' lists them", path);
    const struct lp_process *last = &catalog->processes.items[lp_last_successor(catalog, &feed->selection, first)];
    uint64_t end = last->end_time ? last->end_time : catalog->recording.duration;
    if (end && feed->from > end)
        return lp_errorf("--from is after the %s's end, at %s", last->end_time ? "process" : "capture",
                         lp_show_time(end).text);
    size_t others = 0;
    for (uint32_t id = 1; id < catalog->processes.count; id++)
        others += catalog->processes.items[id].pid != last->pid && !catalog->processes.items[id].is_zone_socket &&
                  lp_selection_has(&feed->selection, catalog, id);
    if (others > 0)
        lp_say("a viewer shows one process, here %s (pid %u); --pid or --process chooses another",
               lp_process_name(catalog, (uint32_t)(last - catalog->processes.items)), last->pid);
    return NULL;
}

/* A time may lie ahead of a capture that is still growing, but a mark must be there. */
static struct lp_error *choose_times(struct lp_feed_options *feed, const struct lp_catalog *catalog, const char *path) {
    struct lp_period *period = &feed->selection.period;
    struct lp_error *error = period->from.mark || period->to.mark ? lp_period_settle(period, catalog, path) : NULL;
    feed->from = period->from.time;
    feed->to = lp_period_limit(period);
    return error;
}

struct lp_error *lp_check_replay_choices(struct lp_feed_options *feed, int fd, const char *path) {
    struct lp_catalog catalog;
    struct lp_follower *follower;
    lp_catalog_init(&catalog);
    struct lp_outlet outlet = {0};
    struct lp_error *error = lp_follower_create(fd, path, feed->symbols, &catalog, &outlet, &follower);
    bool is_growing = !error && lp_follower_look_ahead(follower);
    if (!error)
        error = choose_times(feed, &catalog, path);
    if (!error && !is_growing)
        error = check_choices(feed, &catalog, path);
    for (size_t i = 0; !error && i < catalog.warnings.count; i++)
        if (!catalog.warnings.items[i].process)
            lp_warn("%s", catalog.warnings.items[i].message);
    lp_follower_destroy(follower);
    lp_catalog_deinit(&catalog);
    return error;
}
