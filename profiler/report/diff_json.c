/* `limpet diff --json`. Scripts depend on it: fields may be added, but none is renamed or given another meaning. */
#include "profiler/event/wording.h"
#include "profiler/report/diff_parts.h"
#include "profiler/report/json_parts.h"

static void add_capture(const struct lp_diff_report *report, struct json_object *document, enum lp_side side) {
    const struct lp_profile *profile = report->diff->profiles[side];
    const struct lp_catalog *catalog = profile->catalog;
    struct json_object *capture = lp_json_add_object(document, lp_diff_side_names[side]);
    lp_json_set_text(capture, "path", report->paths[side]);
    lp_json_add_command(capture, catalog, lp_diff_first_process(profile));
    struct json_object *recorded = lp_json_add_array(capture, "recorded");
    for (enum lp_diff_section section = 0; section < LP_DIFF_SECTION_COUNT; section++)
        if (lp_diff_has(report->diff, side, section))
            json_object_array_add(recorded, lp_json_text(lp_diff_section_names[section].key));
    lp_json_set_flag(capture, "complete", catalog->recording.state == LP_RECORDING_COMPLETE);
    lp_json_set_count(capture, "lost_events", catalog->recording.lost_events);
    lp_json_set_count(capture, "lost_samples", catalog->recording.lost_samples);
    lp_json_set_count_if(capture, "heap_sample_bytes", lp_profile_heap_interval(profile),
                         lp_profile_heap_interval(profile));
    lp_json_set_period(capture, profile);
    lp_json_add_warnings(capture, catalog);
}

static struct json_object *percent_of(const struct lp_change *change) {
    double percent = lp_change_percent(change);
    if (change->values[LP_AFTER] < change->values[LP_BEFORE])
        percent = -percent;
    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", percent);
    return json_object_new_double_s(percent, digits);
}

static void set_change(struct json_object *object, const struct lp_change *change, bool is_comparable) {
    for (size_t side = 0; side < LP_SIDES; side++)
        lp_json_set_count(object, lp_diff_side_names[side], change->values[side]);
    int64_t difference = (int64_t)(change->values[LP_AFTER] - change->values[LP_BEFORE]);
    json_object_object_add(object, "change", is_comparable ? json_object_new_int64(difference) : NULL);
    json_object_object_add(object, "percent", is_comparable && change->values[LP_BEFORE] ? percent_of(change) : NULL);
}

static void set_place(struct json_object *object, enum lp_listing listing, struct lp_pairing pairing) {
    const struct lp_ledger_entry *entry = lp_pairing_latest(pairing);
    lp_json_set_text(object, listing == LP_LISTING_LOCKS ? "name" : "function", entry->name);
    if (listing == LP_LISTING_LOCKS)
        lp_json_set_text(object, "kind", lp_lock_kind_name(entry->kind));
    lp_json_set_text(object, "file", *entry->file ? entry->file : NULL);
    if (listing == LP_LISTING_HEAP_SITES) {
        uint32_t old_line = pairing.sides[LP_BEFORE] ? pairing.sides[LP_BEFORE]->line : 0;
        lp_json_set_count_if(object, "line", entry->line, entry->line);
        lp_json_set_count_if(object, "old_line", old_line, old_line);
    }
    lp_json_set_text(object, "module", *entry->module ? entry->module : NULL);
}

static void add_rows(struct json_object *list, enum lp_listing listing, const lp_change_list *rows) {
    LP_VECTOR_EACH (row, rows) {
        struct json_object *entry = lp_json_append_object(list);
        const char *mark = lp_diff_mark(row->pairing);
        set_place(entry, listing, *row->pairing);
        lp_json_set_text(entry, "status", mark ? mark : "changed");
        set_change(entry, row, true);
    }
}

static void add_list(const struct lp_diff_report *report, struct json_object *measure, enum lp_listing listing,
                     enum lp_figure figure) {
    struct json_object *list = lp_json_add_object(measure, lp_diff_lists[listing].name.key);
    struct lp_changes changes;
    lp_changes_init(&changes, report->diff, listing, figure, report->top);
    add_rows(lp_json_add_array(list, "grew"), listing, &changes.grew);
    add_rows(lp_json_add_array(list, "shrank"), listing, &changes.shrank);
    lp_json_set_count(list, "left_out", changes.left_out);
    lp_json_set_count(list, "within_noise", changes.within_noise);
    lp_changes_deinit(&changes);
}

static void add_measure(const struct lp_diff_report *report, struct json_object *section, enum lp_figure figure) {
    if (!lp_diff_shows(report->diff, figure)) {
        lp_json_set_null(section, lp_diff_measures[figure].name.key);
        return;
    }
    struct json_object *measure = lp_json_add_object(section, lp_diff_measures[figure].name.key);
    struct lp_change total;
    bool is_comparable = lp_diff_total(report->diff, figure, &total);
    set_change(measure, &total, is_comparable);
    lp_json_set_flag(measure, "is_noise", total.is_noise);
    for (enum lp_listing listing = 0; listing < LP_LISTING_COUNT; listing++)
        if (lp_diff_lists[listing].section == lp_diff_measures[figure].section)
            add_list(report, measure, listing, figure);
}

static void add_lone_zones(const struct lp_diff *diff, struct json_object *list) {
    LP_VECTOR_EACH (zone, &diff->lone_zones) {
        struct json_object *entry = lp_json_append_object(list);
        const uint64_t *figures = lp_pairing_latest(*zone)->figures.of;
        set_place(entry, LP_LISTING_ZONES, *zone);
        lp_json_set_text(entry, "hooked_in", lp_diff_side_names[zone->sides[LP_AFTER] ? LP_AFTER : LP_BEFORE]);
        lp_json_set_count(entry, "count", figures[LP_FIGURE_ZONE_CALLS]);
        lp_json_set_count(entry, "total_ns", figures[LP_FIGURE_ZONE_TIME]);
    }
}

static void add_section(const struct lp_diff_report *report, struct json_object *document, enum lp_diff_section which) {
    if (!lp_diff_can_compare(report->diff, which)) {
        lp_json_set_null(document, lp_diff_section_names[which].key);
        return;
    }
    struct json_object *section = lp_json_add_object(document, lp_diff_section_names[which].key);
    for (enum lp_figure figure = 0; figure < LP_FIGURE_COUNT; figure++)
        if (lp_diff_measures[figure].section == which)
            add_measure(report, section, figure);
    if (which == LP_DIFF_ZONES)
        add_lone_zones(report->diff, lp_json_add_array(section, "not_comparable"));
}

void lp_diff_report_json(const struct lp_diff_report *report) {
    struct json_object *document = json_object_new_object();
    lp_json_set_count(document, "schema", 1);
    add_capture(report, document, LP_BEFORE);
    add_capture(report, document, LP_AFTER);
    for (enum lp_diff_section section = 0; section < LP_DIFF_SECTION_COUNT; section++)
        add_section(report, document, section);
    lp_json_print(document, report->page.out);
}
