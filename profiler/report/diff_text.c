/* `limpet diff`, for people. */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "profiler/event/wording.h"
#include "profiler/report/diff_parts.h"
#include "profiler/report/parts.h"

/* Ends the line. */
LP_PRINTF(3, 4) static void say(const struct lp_diff_report *report, enum lp_style style, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *line = lp_vformat(format, values);
    lp_page_print(&report->page, style, "%s", line);
    fputc('\n', report->page.out);
    free(line);
    va_end(values);
}

static void print_captures(const struct lp_diff_report *report) {
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT, LP_STRONG});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_SHRINKING});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_CUT, LP_FAINT});
    for (enum lp_side side = 0; side < LP_SIDES; side++) {
        const struct lp_profile *profile = report->diff->profiles[side];
        uint32_t process = lp_diff_first_process(profile);
        char *command = lp_command_text(profile->catalog, process);
        lp_table_add(&table, "%s", side == LP_BEFORE ? "Old" : "New");
        lp_table_add(&table, "%s", report->paths[side]);
        lp_table_add(&table, "%s", lp_show_ending(&profile->catalog->processes.items[process]).text);
        lp_table_add(&table, "%s", process ? command : "nothing was recorded");
        free(command);
    }
    lp_table_print(&table, &report->page);
}

static void print_period(const struct lp_diff_report *report, enum lp_side side) {
    const struct lp_profile *profile = report->diff->profiles[side];
    const char *name = lp_diff_side_names[side];
    char *period = lp_period_text(profile);
    if (*period)
        say(report, LP_PLAIN, "The %s range is %s", name, period);
    if (lp_profile_pauses(profile).count > 0)
        say(report, LP_PLAIN, "The %s side was paused for %s", name,
            lp_show_time(lp_profile_pauses(profile).time).text);
    free(period);
}

static void print_warning(const struct lp_diff_report *report, enum lp_side side, const char *message) {
    lp_page_print(&report->page, LP_ALERT, "warning:");
    say(report, LP_PLAIN, " %s capture: %s", lp_diff_side_names[side], message);
}

static void print_warnings(const struct lp_diff_report *report, enum lp_side side) {
    const struct lp_catalog *catalog = report->diff->profiles[side]->catalog;
    const struct lp_recording *recording = &catalog->recording;
    LP_VECTOR_EACH (warning, &catalog->warnings)
        print_warning(report, side, warning->message);
    if (!recording->lost_events && !recording->lost_samples)
        return;
    char *losses = lp_format("lost %s of its events and %s of its samples", lp_show_count(recording->lost_events).text,
                             lp_show_count(recording->lost_samples).text);
    print_warning(report, side, losses);
    free(losses);
}

static void add_change_columns(struct lp_table *table) {
    static const char *const titles[] = {"Old", "New", "Change", "%"};
    for (size_t i = 0; i < LP_COUNT(titles); i++)
        lp_table_add_column(table, (struct lp_table_column){titles[i], LP_RIGHT});
}

static void add_values(const struct lp_diff *diff, struct lp_table *table, enum lp_figure figure,
                       const struct lp_change *change) {
    for (enum lp_side side = 0; side < LP_SIDES; side++) {
        struct lp_shown value = lp_diff_measures[figure].show(change->values[side]);
        lp_table_add(table, "%s", lp_show_estimate(lp_diff_estimates(diff, side, figure), value).text);
    }
}

static void add_difference(const struct lp_diff *diff, struct lp_table *table, enum lp_figure figure,
                           const struct lp_change *change) {
    uint64_t size = lp_change_size(change);
    const char *sign = lp_change_is_growth(change) ? "+" : "-";
    const char *mark = change->pairing ? lp_diff_mark(change->pairing) : NULL;
    bool is_estimate = lp_diff_estimates(diff, LP_BEFORE, figure) || lp_diff_estimates(diff, LP_AFTER, figure);
    lp_table_add(table, "%s%s%s", is_estimate ? "~" : "", size ? sign : "",
                 size ? lp_diff_measures[figure].show(size).text : "0");
    if (mark || size == 0 || change->values[LP_BEFORE] == 0)
        lp_table_add(table, "%s", mark ? mark : "");
    else if (lp_change_percent(change) < 0.05)
        lp_table_add(table, "<0.1%%");
    else
        lp_table_add(table, "%s%.1f%%", sign, lp_change_percent(change));
}

static void add_total(const struct lp_diff *diff, struct lp_table *table, enum lp_figure figure) {
    struct lp_change total;
    bool is_comparable = lp_diff_total(diff, figure, &total);
    lp_table_add(table, "%s", figure == LP_FIGURE_CPU_TOTAL ? "CPU" : lp_diff_measures[figure].name.title);
    add_values(diff, table, figure, &total);
    if (is_comparable)
        add_difference(diff, table, figure, &total);
    lp_table_skip_to(table, table->column_count - 1);
    if (is_comparable)
        lp_table_add(table, "%s", total.is_noise ? "within sampling noise" : "");
    else
        lp_table_add(table, "not comparable: the zones differ");
}

static void explain_lack_of_leaks(const struct lp_diff_report *report) {
    const struct lp_profile *before = report->diff->profiles[LP_BEFORE], *after = report->diff->profiles[LP_AFTER];
    if (lp_diff_can_compare_leaks(report->diff) ||
        (!before->catalog->recording.scans_leaks && !after->catalog->recording.scans_leaks))
        return;
    enum lp_side side = lp_profile_has_all_leaks(before) ? LP_AFTER : LP_BEFORE;
    say(report, LP_PLAIN, "Leaks: not comparable; the %s capture was %s", lp_diff_side_names[side],
        report->diff->profiles[side]->catalog->recording.scans_leaks ? "not scanned in full"
                                                                     : "recorded without --leaks");
}

static void print_totals(const struct lp_diff_report *report) {
    const struct lp_diff *diff = report->diff;
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){"", LP_LEFT, LP_STRONG});
    add_change_columns(&table);
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT, LP_FAINT});
    for (enum lp_figure figure = 0; figure < LP_FIGURE_COUNT; figure++)
        if (figure != LP_FIGURE_CPU_SELF && lp_diff_shows(diff, figure))
            add_total(diff, &table, figure);
    fputc('\n', report->page.out);
    lp_table_print(&table, &report->page);

    for (enum lp_diff_section section = 0; section < LP_DIFF_SECTION_COUNT; section++) {
        bool is_in_old = lp_diff_has(diff, LP_BEFORE, section);
        if (is_in_old != lp_diff_has(diff, LP_AFTER, section))
            say(report, LP_PLAIN, "%s: not comparable; recorded only in the %s capture",
                lp_diff_section_names[section].title, lp_diff_side_names[is_in_old ? LP_BEFORE : LP_AFTER]);
    }
    explain_lack_of_leaks(report);
}

static void add_place(struct lp_table *table, enum lp_listing listing, struct lp_pairing pairing) {
    const struct lp_ledger_entry *entry = lp_pairing_latest(pairing), *before = pairing.sides[LP_BEFORE];
    const char *source = lp_path_name(*entry->file ? entry->file : entry->module);
    if (listing == LP_LISTING_LOCKS)
        lp_table_add(table, "%s (%s)", entry->name, lp_lock_kind_name(entry->kind));
    else
        lp_table_add(table, "%s", entry->name);
    if (!entry->line)
        lp_table_add(table, "%s", lp_name_is_address(entry->name) ? "" : source);
    else if (before && before->line && before->line != entry->line)
        lp_table_add(table, "%s:%u (was %u)", source, entry->line, before->line);
    else
        lp_table_add(table, "%s:%u", source, entry->line);
}

static void add_rows(const struct lp_diff *diff, struct lp_table *table, enum lp_listing listing, enum lp_figure figure,
                     const lp_change_list *rows) {
    LP_VECTOR_EACH (row, rows) {
        add_values(diff, table, figure, row);
        add_difference(diff, table, figure, row);
        add_place(table, listing, *row->pairing);
    }
}

static void print_heading(const struct lp_diff_report *report, const char *subject, const char *rest) {
    fputc('\n', report->page.out);
    say(report, LP_STRONG, "%s %s", subject, rest);
}

static void print_left_out(const struct lp_diff_report *report, size_t count) {
    if (count > 0)
        say(report, LP_FAINT, "and %s more; --top shows them", lp_show_count(count).text);
}

static void print_changes(const struct lp_diff_report *report, enum lp_listing listing, enum lp_figure figure,
                          const struct lp_changes *changes) {
    struct lp_table table = {0};
    add_change_columns(&table);
    lp_add_site_columns(&table, NULL);
    add_rows(report->diff, &table, listing, figure, &changes->grew);
    add_rows(report->diff, &table, listing, figure, &changes->shrank);
    print_heading(report, lp_diff_measures[figure].name.title, lp_diff_lists[listing].name.title);
    lp_table_print(&table, &report->page);
    print_left_out(report, changes->left_out);
    if (changes->within_noise)
        say(report, LP_FAINT, "and %s within sampling noise", lp_show_count(changes->within_noise).text);
}

/* Sites without lines would only repeat their functions. */
static bool is_worth_listing(enum lp_listing listing, const lp_change_list *rows) {
    LP_VECTOR_EACH (row, rows)
        if (listing != LP_LISTING_HEAP_SITES || lp_pairing_latest(*row->pairing)->line)
            return true;
    return false;
}

/* Returns whether anything changed. */
static bool print_list(const struct lp_diff_report *report, enum lp_listing listing, enum lp_figure figure) {
    struct lp_changes changes;
    lp_changes_init(&changes, report->diff, listing, figure, report->top);
    if (is_worth_listing(listing, &changes.grew) || is_worth_listing(listing, &changes.shrank))
        print_changes(report, listing, figure, &changes);
    bool has_changes = changes.grew.count + changes.shrank.count > 0;
    lp_changes_deinit(&changes);
    return has_changes;
}

static void print_lone_zones(const struct lp_diff_report *report) {
    const lp_pairings *zones = &report->diff->lone_zones;
    if (zones->count == 0 || !lp_diff_can_compare(report->diff, LP_DIFF_ZONES))
        return;
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){"Hooked in", LP_LEFT});
    lp_table_add_column(&table, (struct lp_table_column){"Calls", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"Time", LP_RIGHT});
    lp_add_site_columns(&table, NULL);
    size_t shown = LP_MIN(zones->count, report->top);
    for (size_t i = 0; i < shown; i++) {
        const uint64_t *figures = lp_pairing_latest(zones->items[i])->figures.of;
        lp_table_add(&table, "%s only", lp_diff_side_names[zones->items[i].sides[LP_AFTER] ? LP_AFTER : LP_BEFORE]);
        lp_table_add(&table, "%s", lp_show_count(figures[LP_FIGURE_ZONE_CALLS]).text);
        lp_table_add(&table, "%s", lp_show_time(figures[LP_FIGURE_ZONE_TIME]).text);
        add_place(&table, LP_LISTING_ZONES, zones->items[i]);
    }
    print_heading(report, "Zones", "that are not comparable");
    lp_table_print(&table, &report->page);
    print_left_out(report, zones->count - shown);
}

void lp_diff_report_text(const struct lp_diff_report *report) {
    print_captures(report);
    print_period(report, LP_BEFORE);
    print_period(report, LP_AFTER);
    print_warnings(report, LP_BEFORE);
    print_warnings(report, LP_AFTER);
    print_totals(report);
    bool has_compared = false, has_changes = false;
    for (enum lp_figure figure = 0; figure < LP_FIGURE_COUNT; figure++) {
        enum lp_diff_section section = lp_diff_measures[figure].section;
        if (!lp_diff_shows(report->diff, figure))
            continue;
        has_compared = true;
        for (enum lp_listing listing = 0; listing < LP_LISTING_COUNT; listing++)
            if (lp_diff_lists[listing].section == section)
                has_changes |= print_list(report, listing, figure);
    }
    print_lone_zones(report);
    if (has_changes)
        return;
    fputc('\n', report->page.out);
    say(report, LP_PLAIN, "%s",
        has_compared ? "No function, site, zone or lock grew or shrank, sampling noise aside."
                     : "The captures have nothing that can be compared.");
}
