/* A profile for people, as text, and for scripts, as JSON. pre: the profile's frames are resolved.
 * Context: one thread. */
#pragma once

#include "profiler/analysis/ranking.h"
#include "profiler/report/table.h"

struct lp_report {
    const struct lp_profile *profile;
    const struct lp_catalog *catalog;
    struct lp_ranker ranker;
    struct lp_page page;
    size_t top; /* rows in each list */
    bool has_told_of_unseen_memory;
};

enum {
    LP_SUMMARY_TOP = 3,
    LP_VIEW_TOP = 10
};

/* Borrows the profile. */
void lp_report_init(struct lp_report *report, const struct lp_profile *profile, FILE *out, size_t top);
void lp_report_deinit(struct lp_report *report);

void lp_report_summary(struct lp_report *report);
void lp_report_heap(struct lp_report *report);
void lp_report_peak(struct lp_report *report);
void lp_report_leaks(struct lp_report *report);
void lp_report_growth(struct lp_report *report);
void lp_report_cpu(struct lp_report *report);
void lp_report_zones(struct lp_report *report);
void lp_report_locks(struct lp_report *report);
void lp_report_frames(struct lp_report *report);
void lp_report_plots(struct lp_report *report);
void lp_report_messages(struct lp_report *report);
void lp_report_marks(struct lp_report *report);
void lp_report_processes(struct lp_report *report);
void lp_report_json(struct lp_report *report);

/* What lp_report_json() prints. The caller releases it. */
struct json_object *lp_report_document(struct lp_report *report);

void lp_report_warning(const struct lp_page *page, const struct lp_warning *warning);
