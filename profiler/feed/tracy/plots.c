#include "profiler/feed/tracy/replay.h"

void lp_tracy_style_plot(struct lp_tracy_replay *replay, uint64_t key, uint64_t style, uint32_t colour) {
    struct lp_tracy_output *out = &replay->out;
    lp_tracy_begin(out, LP_TRACY_PLOT_CONFIG, 0);
    lp_tracy_put(out, key, 8);
    lp_tracy_put(out, style % LP_PLOT_UNIT_COUNT, 1);
    lp_tracy_put(out, (style & LP_PLOT_HAS_STEPS) != 0, 1);
    lp_tracy_put(out, (style & LP_PLOT_IS_FILLED) != 0, 1);
    lp_tracy_put(out, colour, 4);
}

void lp_tracy_send_point(struct lp_tracy_replay *replay, uint64_t key, uint64_t time, double value) {
    struct lp_tracy_output *out = &replay->out;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    lp_tracy_begin(out, LP_TRACY_PLOT_POINT, 0);
    lp_tracy_put(out, key, 8);
    lp_tracy_put_time(out, LP_TRACY_THREAD_CLOCK, time);
    lp_tracy_put(out, bits, 8);
}

/* Tracy would merge it with limpet's own plot of that name. */
static const char *distinct_name(const char *name) {
    if (strcmp(name, LP_TRACY_RSS_PLOT) == 0)
        return LP_TRACY_RSS_PLOT ", by the program";
    return strcmp(name, LP_TRACY_CPU_PLOT) == 0 ? LP_TRACY_CPU_PLOT ", by the program" : name;
}

void lp_tracy_take_plot_event(struct lp_tracy_replay *replay, const struct lp_event *event) {
    const char *name = distinct_name(lp_catalog_text(&replay->catalog, event->subject));
    uint64_t key = lp_tracy_key(&replay->names, LP_TRACY_KEY_OF_PLOT, name);
    if (event->kind == LP_EVENT_PLOT)
        lp_tracy_send_point(replay, key, replay->now, lp_plotted_value(event));
    else
        lp_tracy_style_plot(replay, key, event->amount, (uint32_t)event->address);
}
