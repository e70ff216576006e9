/* The pieces that the sections of the JSON report share.
 * Context: one thread. */
#pragma once

#include "base/json.h"
#include "profiler/report/report.h"

void lp_json_set_null(struct json_object *object, const char *key);
void lp_json_set_count_if(struct json_object *object, const char *key, bool is_known, uint64_t count);

/* null for the empty string. */
void lp_json_set_string(struct json_object *object, const char *key, const struct lp_catalog *catalog, uint32_t string);

/* Each sets several fields. */
void lp_json_set_location(struct json_object *object, const struct lp_catalog *catalog,
                          const struct lp_location *location, uint32_t module);
void lp_json_set_thread(struct json_object *object, const struct lp_catalog *catalog, uint32_t thread);
void lp_json_set_stack(struct json_object *object, const struct lp_catalog *catalog, uint32_t stack);
void lp_json_set_place(struct lp_report *report, struct json_object *object, uint32_t stack);

void lp_json_add_command(struct json_object *object, const struct lp_catalog *catalog, uint32_t process);
void lp_json_add_warnings(struct json_object *object, const struct lp_catalog *catalog);

/* Accepts NULL. */
void lp_json_add_suppressions(struct json_object *document, const struct lp_suppressions *suppressions);

/* For json.c, from json_timeline.c: zones, locks, frames and all that belongs to them. */
void lp_json_add_timeline(struct lp_report *report, struct json_object *document);

/* From journal_views.c. */
void lp_json_add_journal(const struct lp_report *report, struct json_object *document);

/* From marks.c. The first sets the range, and how long it was paused. */
void lp_json_set_period(struct json_object *object, const struct lp_profile *profile);
void lp_json_add_marks(const struct lp_report *report, struct json_object *document);

/* From growth_view.c. */
void lp_json_add_growth(struct lp_report *report, struct json_object *heap);
