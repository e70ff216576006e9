#include "profiler/report/parts.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "profiler/event/unseen_memory.h"

void lp_report_init(struct lp_report *report, const struct lp_profile *profile, FILE *out, size_t top) {
    *report = (struct lp_report){.profile = profile, .catalog = profile->catalog, .page = lp_page_for(out), .top = top};
    lp_ranker_init(&report->ranker, profile);
}

void lp_report_deinit(struct lp_report *report) {
    lp_ranker_deinit(&report->ranker);
}

void lp_report_warning(const struct lp_page *page, const struct lp_warning *warning) {
    lp_page_print(page, LP_ALERT, "warning:");
    lp_page_print(page, LP_PLAIN, " %s", warning->message);
    fputc('\n', page->out);
}

void lp_print_warnings(const struct lp_report *report, size_t limit) {
    const struct lp_catalog *catalog = report->catalog;
    size_t count = 0;
    LP_VECTOR_EACH (warning, &catalog->warnings) {
        if (report->has_told_of_unseen_memory && strcmp(warning->code, LP_UNSEEN_MEMORY) == 0)
            continue;
        if (count == 0)
            fputc('\n', report->page.out);
        if (count++ < limit)
            lp_report_warning(&report->page, warning);
    }
    if (count > limit)
        fprintf(report->page.out, "and %zu more warnings, which the processes view lists\n", count - limit);
}

void lp_print_heading(const struct lp_report *report, const char *heading) {
    fputc('\n', report->page.out);
    lp_page_print(&report->page, LP_STRONG, "%s", heading);
    fputc('\n', report->page.out);
}

static struct lp_shown show_plainly(enum lp_metric metric, uint64_t value) {
    switch (metric) {
    case LP_METRIC_ALLOCATED_BYTES:
    case LP_METRIC_PEAK_BYTES:
    case LP_METRIC_UNFREED_BYTES:
    case LP_METRIC_LEAKED_BYTES:
    case LP_METRIC_INDIRECT_BYTES:
        return lp_show_bytes(value);
    case LP_METRIC_CPU:
    case LP_METRIC_LOCK_WAIT:
        return lp_show_time(value);
    default:
        return lp_show_count(value);
    }
}

struct lp_shown lp_show_estimate(bool is_estimate, struct lp_shown shown) {
    struct lp_shown marked;
    snprintf(marked.text, sizeof marked.text, "%s%.30s", is_estimate ? "~" : "", shown.text);
    return marked;
}

struct lp_shown lp_show_metric(const struct lp_profile *profile, enum lp_metric metric, uint64_t value) {
    return lp_show_estimate(lp_profile_estimates(profile, metric), show_plainly(metric, value));
}

struct lp_shown lp_show_with_error(const struct lp_profile *profile, const struct lp_costs *costs,
                                   enum lp_metric metric) {
    struct lp_shown shown = lp_show_metric(profile, metric, costs->of[metric]);
    uint64_t value = costs->of[metric];
    if (!lp_profile_estimates(profile, metric) || value == 0)
        return shown;
    uint64_t error = lp_profile_error(profile, costs, metric);
    size_t length = strlen(shown.text), room = sizeof shown.text - length;
    /* An error that reaches below zero says only how high the figure may be. */
    if (error <= value ||
        (size_t)snprintf(shown.text + length, room, " (up to %s)", show_plainly(metric, value + error).text) >= room)
        snprintf(shown.text + length, room, " ±%.0f%%", ceil(100 * (double)error / (double)value));
    return shown;
}

void lp_add_source_cell(struct lp_table *table, const struct lp_catalog *catalog, struct lp_location location,
                        uint32_t module, bool full_path) {
    const char *function = lp_catalog_text(catalog, location.function), *file = lp_catalog_text(catalog, location.file);
    const char *binary = lp_path_name(lp_catalog_text(catalog, catalog->modules.items[module].path));
    if (*file && location.line)
        lp_table_add(table, "%s:%u", full_path ? file : lp_path_name(file), location.line);
    else if (*file)
        lp_table_add(table, "%s", full_path ? file : lp_path_name(file));
    else
        lp_table_add(table, "%s", lp_name_is_address(function) ? "" : binary);
}

void lp_print_titled(const struct lp_report *report, const char *heading, struct lp_table *table) {
    if (table->cells.count > 0)
        lp_print_heading(report, heading);
    lp_table_print(table, &report->page);
}

void lp_add_number_columns(struct lp_table *table, const char *const *titles) {
    for (; *titles; titles++)
        lp_table_add_column(table, (struct lp_table_column){*titles, LP_RIGHT});
}

void lp_add_site_columns(struct lp_table *table, const char *title) {
    lp_table_add_column(table, (struct lp_table_column){title, LP_LEFT_SHRINKING, LP_NAME});
    lp_table_add_column(table, (struct lp_table_column){NULL, LP_LEFT_SHRINKING, LP_FAINT});
}

struct lp_stack_cursor lp_add_site(struct lp_report *report, struct lp_table *table, uint32_t stack) {
    struct lp_site site = lp_sites_find(&report->ranker.sites, stack);
    if (site.location) {
        lp_table_add(table, "%s", lp_catalog_text(report->catalog, site.location->function));
        lp_add_source_cell(table, report->catalog, *site.location, site.callers.module, lp_has_room_for_paths(report));
    }
    lp_table_skip_to(table, 0);
    return site.callers;
}

static void add_caller(const struct lp_report *report, struct lp_table *table, struct lp_site caller, int level) {
    lp_table_skip_to(table, table->column_count - 2);
    lp_table_add(table, "%*sfrom %s", 2 * level, "", lp_catalog_text(report->catalog, caller.location->function));
    lp_table_restyle(table, LP_FAINT);
    lp_add_source_cell(table, report->catalog, *caller.location, caller.callers.module, lp_has_room_for_paths(report));
}

void lp_add_callers(struct lp_report *report, struct lp_table *table, struct lp_stack_cursor callers) {
    struct lp_site site = {.callers = callers};
    for (int shown = 0; shown < LP_CALLER_DEPTH && (site = lp_own_caller(&report->ranker.sites, site)).location;
         shown++)
        add_caller(report, table, site, 1);
}

/* Returns how many more may be shown. */
static int add_common_callers(struct lp_report *report, struct lp_table *table, lp_call_paths *paths, int depth,
                              int level) {
    for (; depth > 0 && lp_follow_common_caller(&report->ranker.sites, paths); depth--)
        add_caller(report, table, paths->items->site, level);
    return depth;
}

void lp_add_split(struct lp_report *report, struct lp_table *table, lp_call_paths *paths,
                  struct lp_part_writer writer) {
    enum {
        CALLERS_SHOWN = 4
    };
    int depth = add_common_callers(report, table, paths, LP_CALLER_DEPTH, 1);
    lp_callers callers = depth > 0 ? lp_split_by_caller(&report->ranker.sites, paths) : (lp_callers){0};
    lp_call_paths rest = {0};
    size_t others = 0;
    for (size_t i = 0; i < callers.count && callers.count > 1; i++) {
        struct lp_caller *caller = &callers.items[i];
        if (caller->site.location && i < CALLERS_SHOWN) {
            writer.add(writer.context, table, &caller->paths);
            add_caller(report, table, caller->site, 1);
            add_common_callers(report, table, &caller->paths, depth - 1, 2);
        } else {
            others++;
            LP_VECTOR_EACH (path, &caller->paths)
                LP_VECTOR_PUSH(&rest, *path);
        }
    }
    if (others > 0) {
        writer.add(writer.context, table, &rest);
        lp_table_skip_to(table, table->column_count - 2);
        lp_table_add(table, "  from %s other caller%s", lp_show_count(others).text, lp_plural(others, "s"));
        lp_table_restyle(table, LP_FAINT);
        lp_table_skip_to(table, 0);
    }
    LP_VECTOR_DEINIT(&rest);
    lp_callers_deinit(&callers);
}

struct lp_shown lp_show_peak_rss(const struct lp_process *process) {
    struct lp_shown shown = {""};
    if (process->peak_rss)
        snprintf(shown.text, sizeof shown.text, "%s%.20s", process->peak_rss_is_final ? "" : "≥ ",
                 lp_show_bytes(process->peak_rss).text);
    return shown;
}

const char *lp_timer_name(const struct lp_recording *recording) {
    static const char *const names[] = {NULL, "perf", "posix", "perf and posix"};
    if (recording->timers_used & LP_TIMER_USED_THREAD)
        return "thread";
    return names[recording->timers_used & (LP_TIMER_USED_PERF | LP_TIMER_USED_POSIX)];
}

uint64_t lp_achieved_rate(const struct lp_profile *profile) {
    uint64_t time = profile->total.of[LP_METRIC_CPU];
    return time ? (uint64_t)((double)profile->total.of[LP_METRIC_SAMPLES] * LP_SECOND / (double)time + 0.5) : 0;
}
