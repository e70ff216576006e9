/* The pieces that the views share. Ownership: the caller frees every returned string.
 * Context: one thread. */
#pragma once

#include "base/units.h"
#include "profiler/report/report.h"

enum lp_totals {
    LP_TOTALS_HEAP = 1,
    LP_TOTALS_PEAK = 2,
    LP_TOTALS_SIZES = 4,
    LP_TOTALS_CPU = 8,
    LP_TOTALS_ZONES = 16,
    LP_TOTALS_LOCKS = 32,
    LP_TOTALS_FRAMES = 64,
    LP_TOTALS_LEAKS = 128,
    LP_TOTALS_JOURNAL = 256,
    LP_TOTALS_EXTRAS = 512, /* those of the five above that have something to say */
};

/* The command and how it ended, then the chosen lines of totals. Any unseen memory comes before those of the heap. */
void lp_print_totals(struct lp_report *report, unsigned which);

/* At most `limit`, and then how many more there are. */
void lp_print_warnings(const struct lp_report *report, size_t limit);

/* At most `limit` of them, each with at most `depth_max` frames. */
void lp_print_crashes(const struct lp_report *report, size_t limit, size_t depth_max);

void lp_print_deadlocks(struct lp_report *report, size_t limit);

void lp_print_heading(const struct lp_report *report, const char *heading);

/* Prints the table under a heading, unless it is empty, and releases it. */
void lp_print_titled(const struct lp_report *report, const char *heading, struct lp_table *table);

/* `titles` ends with NULL. */
void lp_add_number_columns(struct lp_table *table, const char *const *titles);

/* A table's last two columns, for a function and its source. `title` may be NULL. */
void lp_add_site_columns(struct lp_table *table, const char *title);

/* Fills them with the stack's site, and returns the way on to its callers. */
struct lp_stack_cursor lp_add_site(struct lp_report *report, struct lp_table *table, uint32_t stack);

/* Starts a caller's row with the figures of its paths. */
struct lp_part_writer {
    void (*add)(void *context, struct lp_table *table, const lp_call_paths *paths);
    void *context;
};

/* A row for each caller that all of a site's paths share, and then, with figures, for each where they differ. It moves
 * the paths on. */
void lp_add_split(struct lp_report *report, struct lp_table *table, lp_call_paths *paths, struct lp_part_writer writer);

/* A row for each of the first few callers that are the program's own. */
void lp_add_callers(struct lp_report *report, struct lp_table *table, struct lp_stack_cursor callers);

/* With a ~ before it, if it is an estimate. */
struct lp_shown lp_show_estimate(bool is_estimate, struct lp_shown shown);
struct lp_shown lp_show_metric(const struct lp_profile *profile, enum lp_metric metric, uint64_t value);

/* The same, and for an estimate its error too, as in "~1.50 MiB ±12%". */
struct lp_shown lp_show_with_error(const struct lp_profile *profile, const struct lp_costs *costs,
                                   enum lp_metric metric);

/* A cell with the location's file and line, or else its module. */
void lp_add_source_cell(struct lp_table *table, const struct lp_catalog *catalog, struct lp_location location,
                        uint32_t module, bool full_path);

static inline bool lp_has_room_for_paths(const struct lp_report *report) {
    return report->page.width == 0 || report->page.width >= 140;
}

/* The first few of the user's marks, in a line; empty if there are none. */
char *lp_marks_text(const struct lp_catalog *catalog);

/* How many messages there are of each severity; empty if there are none. */
char *lp_messages_text(const struct lp_journal *journal);

/* Where the profile's period begins and ends, and its length; empty if it is the whole recording. */
char *lp_period_text(const struct lp_profile *profile);

/* Empty if it is unknown. */
struct lp_shown lp_show_peak_rss(const struct lp_process *process);

/* "perf", "posix", "perf and posix" or "thread"; NULL if no timer fired. */
const char *lp_timer_name(const struct lp_recording *recording);

/* Samples for each second of the program's CPU time. */
uint64_t lp_achieved_rate(const struct lp_profile *profile);
