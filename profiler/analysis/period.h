/* The part of a recording's time that a command looks at: what came after one moment, and up to another. A zeroed one
 * is all of it. Ownership: borrows the texts of its marks. Context: one thread. */
#pragma once

#include "base/error.h"
#include "profiler/event/catalog.h"

struct lp_moment {
    bool is_set;
    const char *mark; /* or NULL */
    uint64_t time;    /* UINT64_MAX until the mark is found */
};

struct lp_period {
    struct lp_moment from, to;
    size_t marks_seen;
};

/* A time with its unit, or else the text of a mark, before which "mark:" may stand. */
struct lp_error *lp_moment_parse(const char *text, struct lp_moment *ret);

/* What is wrong with it, whatever the capture holds. */
struct lp_error *lp_period_check(const struct lp_period *period);

/* Looks among the catalog's new marks: for the first of the start's text, and the first after that of the end's. */
void lp_period_find_marks(struct lp_period *period, const struct lp_catalog *catalog);

/* Whether its marks have been found, and it ends after it starts. */
bool lp_period_is_found(const struct lp_period *period);

/* Finds the marks, and says what is wrong with the period in this capture. `name` is for the message. */
struct lp_error *lp_period_settle(struct lp_period *period, const struct lp_catalog *catalog, const char *name);

static inline bool lp_period_is_all(const struct lp_period *period) {
    return !period->from.is_set && !period->to.is_set;
}

static inline uint64_t lp_period_limit(const struct lp_period *period) {
    return period->to.is_set ? period->to.time : UINT64_MAX;
}

/* The limit, or the end of the recording if that comes first. */
static inline uint64_t lp_period_end(const struct lp_period *period, const struct lp_catalog *catalog) {
    return LP_MIN(lp_period_limit(period), catalog->recording.duration);
}
