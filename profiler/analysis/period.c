#include "profiler/analysis/period.h"

#include <ctype.h>
#include <string.h>

#include "base/units.h"

struct lp_error *lp_moment_parse(const char *text, struct lp_moment *ret) {
    static const char prefix[] = "mark:";
    *ret = (struct lp_moment){.is_set = true};
    if (lp_parse_time(text, &ret->time))
        return NULL;
    ret->time = UINT64_MAX;
    ret->mark = text + (strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0);
    return *ret->mark ? NULL : lp_errorf("expected a mark, or a time with its unit, such as 250ms or 10s");
}

struct lp_error *lp_period_check(const struct lp_period *period) {
    bool is_empty = !period->from.mark && lp_period_limit(period) <= period->from.time;
    return is_empty ? lp_errorf("--to must be later than --from") : NULL;
}

static bool is_awaited(const struct lp_moment *moment) {
    return moment->mark && moment->time == UINT64_MAX;
}

bool lp_period_is_found(const struct lp_period *period) {
    return !is_awaited(&period->from) && !is_awaited(&period->to) && lp_period_limit(period) > period->from.time;
}

void lp_period_find_marks(struct lp_period *period, const struct lp_catalog *catalog) {
    for (; period->marks_seen < catalog->marks.count; period->marks_seen++) {
        const struct lp_mark *mark = &catalog->marks.items[period->marks_seen];
        struct lp_moment *moment = is_awaited(&period->from) ? &period->from : &period->to;
        if (is_awaited(moment) && mark->kind == LP_MARK_TEXT &&
            (moment == &period->from || mark->time > period->from.time) &&
            strcmp(moment->mark, lp_catalog_text(catalog, mark->text)) == 0)
            moment->time = mark->time;
    }
}

static struct lp_error *missing_mark(const char *text, const char *where, const char *name) {
    return lp_errorf("%s has no mark '%s'%s; %s", name, text, where,
                     isdigit((unsigned char)*text) ? "a time needs its unit, as in 10s"
                                                   : "'limpet report --view marks' lists them");
}

struct lp_error *lp_period_settle(struct lp_period *period, const struct lp_catalog *catalog, const char *name) {
    lp_period_find_marks(period, catalog);
    if (is_awaited(&period->from))
        return missing_mark(period->from.mark, "", name);
    if (is_awaited(&period->to))
        return missing_mark(period->to.mark, period->from.is_set ? " after --from" : "", name);
    if (lp_period_limit(period) <= period->from.time)
        return lp_errorf("--to must be later than --from, which is at %s", lp_show_time(period->from.time).text);
    if (period->from.time > catalog->recording.duration)
        return lp_errorf("--from is after the end of %s, at %s", name, lp_show_time(catalog->recording.duration).text);
    return NULL;
}
