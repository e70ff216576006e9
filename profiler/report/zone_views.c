/* The zones view and the frames view. */
#include <inttypes.h>

#include "base/text.h"
#include "profiler/report/order.h"
#include "profiler/report/parts.h"

static const char *zone_name(const struct lp_report *report, uint32_t zone) {
    return lp_catalog_text(report->catalog, report->catalog->zones.items[zone].name);
}

static void add_spread(struct lp_table *table, const struct lp_durations *durations) {
    lp_table_add(table, "%s", lp_show_time(lp_durations_mean(durations)).text);
    lp_table_add(table, "%s", lp_show_time(lp_durations_percentile(durations, 50)).text);
    lp_table_add(table, "%s", lp_show_time(lp_durations_percentile(durations, 99)).text);
    lp_table_add(table, "%s", lp_show_time(durations->most).text);
}

static void add_time_columns(struct lp_table *table) {
    lp_add_number_columns(table, (const char *[]){"Count", "Total", "Self", "Mean", "p50", "p99", "Max", NULL});
    lp_table_add_column(table, (struct lp_table_column){"Zone", LP_LEFT_SHRINKING, LP_NAME});
}

static void add_figure(struct lp_table *table, struct lp_shown figure, bool is_lower_bound) {
    lp_table_add(table, "%s%s", is_lower_bound ? "≥ " : "", figure.text);
}

static void add_times(struct lp_table *table, const struct lp_durations *durations, uint64_t total, uint64_t self,
                      struct lp_zone_uncertainty uncertain) {
    enum {
        NAME_COLUMN = 7
    };
    add_figure(table, lp_show_count(durations->count), uncertain.count > 0);
    add_figure(table, lp_show_time(total), uncertain.total > 0);
    add_figure(table, lp_show_time(self), uncertain.self > 0);
    if (durations->count > 0)
        add_spread(table, durations);
    lp_table_skip_to(table, NAME_COLUMN);
}

/* Instrumented zones in different places may have one name. */
static void add_zone_cell(const struct lp_report *report, struct lp_table *table, const lp_order *order, uint32_t id) {
    const struct lp_catalog *catalog = report->catalog;
    const struct lp_zone *zone = &catalog->zones.items[id];
    struct lp_location place = lp_zone_location(catalog, zone);
    size_t namesakes = 0;
    for (size_t i = 0; zone->is_instrumented && i < LP_MIN(order->count, report->top); i++)
        namesakes += catalog->zones.items[order->items[i].index].name == zone->name;
    if (namesakes > 1 && place.line)
        lp_table_add(table, "%s (%s:%u)", zone_name(report, id), lp_path_name(lp_catalog_text(catalog, place.file)),
                     place.line);
    else
        lp_table_add(table, "%s%s", zone_name(report, id), lp_zone_is_partial(catalog, zone) ? " (partial)" : "");
}

static void print_times(const struct lp_report *report, const lp_order *order) {
    struct lp_table table = {0};
    add_time_columns(&table);
    for (size_t i = 0; i < LP_MIN(order->count, report->top); i++) {
        const struct lp_zone_figures *zone = report->profile->zones.zones.items[order->items[i].index];
        add_times(&table, &zone->calls.durations, zone->total, zone->self, zone->uncertain);
        add_zone_cell(report, &table, order, order->items[i].index);
    }
    lp_print_titled(report, "Times", &table);
}

static void print_gpu_times(const struct lp_report *report) {
    const struct lp_gpu_profile *gpu = &report->profile->gpu;
    lp_order order = lp_order_gpu_zones(report->profile);
    struct lp_table table = {0};
    add_time_columns(&table);
    lp_table_add_column(&table, (struct lp_table_column){"Context", LP_LEFT_CUT, LP_FAINT});
    for (size_t i = 0; i < LP_MIN(order.count, report->top); i++) {
        const struct lp_gpu_zone_figures *zone = gpu->zones.items[order.items[i].index];
        add_times(&table, &zone->calls.durations, zone->total, zone->self, (struct lp_zone_uncertainty){0});
        lp_table_add(&table, "%s", zone_name(report, zone->zone));
        if (gpu->name_of_context[zone->context])
            lp_table_add(&table, "%s", lp_catalog_text(report->catalog, gpu->name_of_context[zone->context]));
        else
            lp_table_add(&table, "%u", zone->context);
    }
    lp_print_titled(report, "Times on the GPU", &table);
    LP_VECTOR_DEINIT(&order);
}

static void print_insides(const struct lp_report *report, const lp_order *order) {
    bool has_heap = lp_profile_has_heap(report->profile), has_cpu = lp_profile_has_cpu(report->profile);
    struct lp_table table = {0};
    lp_add_number_columns(&table, (const char *[]){"Allocations", "Bytes", "Samples", "CPU", "Lock wait", NULL});
    lp_table_add_column(&table, (struct lp_table_column){"Zone", LP_LEFT_SHRINKING, LP_NAME});
    for (size_t i = 0; i < LP_MIN(order->count, report->top); i++) {
        const struct lp_zone_costs *inside = &report->profile->zones.zones.items[order->items[i].index]->inside;
        if (!inside->allocations && !inside->samples && !inside->lock_wait)
            continue;
        lp_table_add(&table, "%s",
                     has_heap ? lp_show_metric(report->profile, LP_METRIC_ALLOCATIONS, inside->allocations).text : "");
        lp_table_add(&table, "%s",
                     has_heap ? lp_show_metric(report->profile, LP_METRIC_ALLOCATED_BYTES, inside->allocated_bytes).text
                              : "");
        lp_table_add(&table, "%s", has_cpu ? lp_show_count(inside->samples).text : "");
        lp_table_add(&table, "%s", has_cpu ? lp_show_time(inside->cpu).text : "");
        lp_table_add(&table, "%s",
                     lp_recording_has_locks(&report->catalog->recording) ? lp_show_time(inside->lock_wait).text : "");
        add_zone_cell(report, &table, order, order->items[i].index);
    }
    lp_print_titled(report, "Inside them", &table);
}

static void add_call(const struct lp_report *report, struct lp_table *table, const struct lp_call *call) {
    char value[24] = "", result[28] = "";
    if (call->has_value && call->value_is_unsigned)
        snprintf(value, sizeof value, "%" PRIu64, (uint64_t)call->value);
    else if (call->has_value)
        snprintf(value, sizeof value, "%" PRId64, call->value);
    if (call->has_result)
        snprintf(result, sizeof result, " = %" PRId64, call->result);
    const char *quote = call->has_text ? "\"" : "";
    lp_table_add(table, "%s", lp_show_time(call->duration).text);
    lp_table_add(table, "%s", lp_show_time(call->start).text);
    lp_table_add(table, "%s(%s%s%s%s%s)%s",
                 call->name ? lp_catalog_text(report->catalog, call->name) : zone_name(report, call->zone), quote,
                 lp_catalog_text(report->catalog, call->text), quote, call->has_text && call->has_value ? ", " : "",
                 value, result);
}

static void print_slowest(const struct lp_report *report, const lp_order *order) {
    struct lp_table table = {0};
    lp_add_number_columns(&table, (const char *[]){"Time", "At", NULL});
    lp_table_add_column(&table, (struct lp_table_column){"Call", LP_LEFT_SHRINKING, LP_NAME});
    size_t shown = 0;
    LP_VECTOR_EACH (entry, order) {
        const struct lp_call *slowest = report->profile->zones.zones.items[entry->index]->calls.slowest;
        if ((slowest->has_value || slowest->has_text || slowest->has_result || slowest->name) && shown++ < report->top)
            for (size_t i = 0; i < LP_SLOWEST_KEPT && slowest[i].thread; i++)
                add_call(report, &table, &slowest[i]);
    }
    lp_print_titled(report, "Slowest calls", &table);
}

static void print_waits(struct lp_report *report) {
    struct lp_table table = {0};
    lp_add_number_columns(&table, (const char *[]){"Time", "Count", NULL});
    lp_table_add_column(&table, (struct lp_table_column){"Call", LP_LEFT});
    lp_add_site_columns(&table, "Site");
    lp_order order = lp_order_waits(report->profile);
    for (size_t i = 0; i < LP_MIN(order.count, report->top); i++) {
        const struct lp_wait_place *wait = &report->profile->zones.waits.items[order.items[i].index];
        lp_table_add(&table, "%s", lp_show_time(wait->time).text);
        lp_table_add(&table, "%s", lp_show_count(wait->count).text);
        lp_table_add(&table, "%s", zone_name(report, wait->zone));
        lp_add_callers(report, &table, lp_add_site(report, &table, wait->stack));
    }
    lp_print_titled(report, "Blocking calls", &table);
    LP_VECTOR_DEINIT(&order);
}

void lp_report_zones(struct lp_report *report) {
    lp_print_totals(report, LP_TOTALS_ZONES);
    lp_order order = lp_order_zones(report->profile);
    print_times(report, &order);
    print_gpu_times(report);
    print_insides(report, &order);
    print_slowest(report, &order);
    print_waits(report);
    LP_VECTOR_DEINIT(&order);
    lp_print_warnings(report, SIZE_MAX);
}

static void print_named_series(const struct lp_report *report) {
    const struct lp_frame_profile *frames = &report->profile->frames;
    struct lp_table table = {0};
    lp_add_number_columns(&table, (const char *[]){"Count", "Least", "Mean", "p50", "p99", "Max", NULL});
    lp_table_add_column(&table, (struct lp_table_column){"Series", LP_LEFT_SHRINKING, LP_NAME});
    for (size_t i = 0; i < LP_MIN(frames->named.count, report->top); i++) {
        const struct lp_frame_series *series = frames->named.items[i];
        lp_table_add(&table, "%s", lp_show_count(series->count).text);
        if (series->times.durations.count > 0) {
            lp_table_add(&table, "%s", lp_show_time(series->times.durations.least).text);
            add_spread(&table, &series->times.durations);
        }
        lp_table_skip_to(&table, table.column_count - 1);
        lp_table_add(&table, "%s", lp_catalog_text(report->catalog, series->name));
    }
    lp_print_titled(report, "Named frames", &table);
}

void lp_report_frames(struct lp_report *report) {
    const struct lp_timed_calls *frames = &report->profile->frames.main.times;
    lp_print_totals(report, LP_TOTALS_FRAMES);
    struct lp_table table = {0};
    lp_add_number_columns(&table, (const char *[]){"Least", "Mean", "p50", "p99", "Max", NULL});
    if (frames->durations.count > 0) {
        lp_table_add(&table, "%s", lp_show_time(frames->durations.least).text);
        add_spread(&table, &frames->durations);
    }
    lp_print_titled(report, "Frame times", &table);

    table = (struct lp_table){0};
    lp_add_number_columns(&table, (const char *[]){"Time", "At", NULL});
    lp_table_add_column(&table, (struct lp_table_column){"To see it alone in any view", LP_LEFT, LP_FAINT});
    for (size_t i = 0; i < LP_MIN(LP_SLOWEST_KEPT, report->top) && frames->slowest[i].thread; i++) {
        const struct lp_call *frame = &frames->slowest[i];
        lp_table_add(&table, "%s", lp_show_time(frame->duration).text);
        lp_table_add(&table, "%s", lp_show_time(frame->start).text);
        lp_table_add(&table, "--from %" PRIu64 "ns --to %" PRIu64 "ns", frame->start, frame->start + frame->duration);
    }
    lp_print_titled(report, "Slowest frames", &table);
    if (frames->durations.count > 0 && !report->catalog->recording.records_waits) {
        lp_page_print(&report->page, LP_FAINT, "If one took little CPU time, record with --waits and see its zones");
        fputc('\n', report->page.out);
    }
    print_named_series(report);
    lp_print_warnings(report, SIZE_MAX);
}
