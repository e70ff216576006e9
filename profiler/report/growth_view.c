/* The sites whose live bytes keep rising, as text and as JSON. */
#include "base/buffer.h"
#include "profiler/event/estimates.h"
#include "profiler/report/json_parts.h"
#include "profiler/report/parts.h"

static struct lp_shown show_live(const struct lp_report *report, uint64_t bytes) {
    return lp_show_with_error(report->profile, &(struct lp_costs){{[LP_METRIC_UNFREED_BYTES] = bytes}},
                              LP_METRIC_UNFREED_BYTES);
}

static void add_rate(const struct lp_report *report, struct lp_table *table, const struct lp_growing_site *site) {
    static const struct {
        const char *name;
        uint64_t time;
    } units[] = {{"s", LP_SECOND}, {"min", 60ULL * LP_SECOND}, {"h", 3600ULL * LP_SECOND}};
    size_t unit = site->time >= units[2].time ? 2 : site->time >= units[1].time;
    double rate = (double)site->bytes * (double)units[unit].time / (double)site->time;
    lp_table_add(table, "%s/%s",
                 rate < 1
                     ? "<1 B"
                     : lp_show_metric(report->profile, LP_METRIC_UNFREED_BYTES, (uint64_t)LP_MIN(rate, 0x1p63)).text,
                 units[unit].name);
}

static void add_sparkline(struct lp_table *table, const struct lp_growing_site *site) {
    enum {
        WIDTH = 12
    };
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (size_t i = 0; i < site->count; i++) {
        lowest = LP_MIN(lowest, site->floors[i]);
        highest = LP_MAX(highest, site->floors[i]);
    }
    struct lp_buffer line = {0};
    for (size_t i = 0; i < WIDTH; i++) {
        size_t step = i * (site->count - 1) / (WIDTH - 1);
        double share = (double)(site->floors[step] - lowest) / (double)(highest - lowest);
        lp_buffer_put_text(&line, bars[LP_MIN((size_t)(share * 8), LP_COUNT(bars) - 1)]);
    }
    lp_table_add(table, "%s", (const char *)line.bytes);
    lp_buffer_deinit(&line);
}

static uint64_t sum_of(const lp_call_paths *paths) {
    uint64_t sum = 0;
    LP_VECTOR_EACH (path, paths)
        sum += path->amount;
    return sum;
}

/* The stacks' own gains need not add up to the site's, so a caller gets only its share of them. */
static void add_share(void *whole, struct lp_table *table, const lp_call_paths *paths) {
    lp_table_add(table, "%s", lp_show_share(sum_of(paths), *(const uint64_t *)whole).text);
    lp_table_restyle(table, LP_FAINT);
}

static void add_callers(struct lp_report *report, struct lp_table *table, const struct lp_growing_site *site) {
    lp_call_paths paths = {0};
    LP_VECTOR_EACH (gain, &site->gains)
        LP_VECTOR_PUSH(&paths, {lp_sites_find(&report->ranker.sites, gain->stack), gain->bytes});
    uint64_t whole = sum_of(&paths);
    lp_add_split(report, table, &paths, (struct lp_part_writer){add_share, &whole});
    LP_VECTOR_DEINIT(&paths);
}

static void print_sites(struct lp_report *report) {
    static const struct lp_table_column columns[] = {
        {"Gained", LP_RIGHT}, {"In", LP_RIGHT}, {"Rate", LP_RIGHT}, {"Live", LP_RIGHT}, {"Trend", LP_LEFT}};
    const struct lp_growth *growth = &report->profile->growth;
    bool names_processes = lp_profile_population(report->profile).pids > 1;
    struct lp_table table = {0};
    for (size_t i = 0; i < LP_COUNT(columns); i++)
        lp_table_add_column(&table, columns[i]);
    if (names_processes)
        lp_table_add_column(&table, (struct lp_table_column){"Pid", LP_RIGHT});
    lp_add_site_columns(&table, "Site");
    for (size_t i = 0; i < LP_MIN(growth->sites.count, report->top); i++) {
        const struct lp_growing_site *site = &growth->sites.items[i];
        lp_table_add(&table, "%s", show_live(report, site->bytes).text);
        lp_table_add(&table, "%s", lp_show_time(site->time).text);
        add_rate(report, &table, site);
        lp_table_add(&table, "%s", show_live(report, site->floors[site->count - 1]).text);
        add_sparkline(&table, site);
        if (names_processes)
            lp_table_add(&table, "%u", report->catalog->processes.items[site->process].pid);
        lp_add_site(report, &table, site->stack);
        add_callers(report, &table, site);
    }
    lp_print_titled(report, "Still growing", &table);
}

void lp_report_growth(struct lp_report *report) {
    const struct lp_growth *growth = &report->profile->growth;
    lp_print_totals(report, LP_TOTALS_HEAP | LP_TOTALS_PEAK);
    print_sites(report);
    if (growth->sites.count == 0 && lp_profile_has_heap(report->profile))
        fputs(growth->has_judged ? "\nNo site keeps growing.\n"
                                 : "\nToo little time was recorded to tell what grows.\n",
              report->page.out);
    lp_print_warnings(report, SIZE_MAX);
}

void lp_json_add_growth(struct lp_report *report, struct json_object *heap) {
    const struct lp_growth *growth = &report->profile->growth;
    if (!growth->has_judged) {
        lp_json_set_null(heap, "by_growth");
        return;
    }
    struct json_object *list = lp_json_add_array(heap, "by_growth");
    for (size_t i = 0; i < LP_MIN(growth->sites.count, report->top); i++) {
        const struct lp_growing_site *site = &growth->sites.items[i];
        struct json_object *entry = lp_json_append_object(list);
        lp_json_set_place(report, entry, site->stack);
        lp_json_set_count(entry, "process_id", site->process);
        lp_json_set_count(entry, "gained_bytes", site->bytes);
        lp_json_set_count_if(entry, "gained_bytes_error", growth->heap_interval,
                             lp_error_of_bytes(growth->heap_interval, site->bytes));
        lp_json_set_seconds(entry, "seconds", site->time);
        lp_json_set_count(entry, "live_bytes", site->floors[site->count - 1]);
        lp_json_set_seconds(entry, "step_seconds", site->step);
        struct json_object *floors = lp_json_add_array(entry, "floor_bytes");
        for (size_t step = 0; step < site->count; step++)
            json_object_array_add(floors, json_object_new_uint64(site->floors[step]));
    }
}
