/* The views of the heap: heap, peak and leaks. */
#include "base/buffer.h"
#include "profiler/report/parts.h"

struct site_list {
    const char *heading;
    size_t metric_count;
    enum lp_metric metrics[3]; /* ranked by the first */
};

static const char *title_of(enum lp_metric metric) {
    static const char *const titles[LP_METRIC_COUNT] = {
        [LP_METRIC_ALLOCATIONS] = "Count",          [LP_METRIC_ALLOCATED_BYTES] = "Bytes",
        [LP_METRIC_TEMPORARY] = "Temporary",        [LP_METRIC_PEAK_BYTES] = "At peak",
        [LP_METRIC_UNFREED_ALLOCATIONS] = "Blocks", [LP_METRIC_UNFREED_BYTES] = "Unfreed",
        [LP_METRIC_LEAKED_ALLOCATIONS] = "Blocks",  [LP_METRIC_LEAKED_BYTES] = "Lost",
        [LP_METRIC_INDIRECT_BYTES] = "Indirectly",
    };
    return titles[metric];
}

static void add_figures(const struct lp_report *report, struct lp_table *table, const struct site_list *list,
                        const struct lp_costs *costs, enum lp_style style) {
    enum lp_metric first = list->metrics[0];
    lp_table_add(table, "%s", lp_show_share(costs->of[first], report->profile->total.of[first]).text);
    lp_table_restyle(table, style);
    for (size_t i = 0; i < list->metric_count; i++) {
        lp_table_add(table, "%s", lp_show_with_error(report->profile, costs, list->metrics[i]).text);
        lp_table_restyle(table, style);
    }
}

struct figure_writer {
    const struct lp_report *report;
    const struct site_list *list;
};

static void add_part(void *context, struct lp_table *table, const lp_call_paths *paths) {
    const struct figure_writer *writer = context;
    struct lp_costs costs = {0};
    lp_add_costs_of_paths(&writer->report->ranker, paths, &costs);
    add_figures(writer->report, table, writer->list, &costs, LP_FAINT);
}

static void add_site(struct lp_report *report, struct lp_table *table, const struct site_list *list,
                     const struct lp_row *row) {
    add_figures(report, table, list, &row->costs, LP_PLAIN);
    const char *function = lp_catalog_text(report->catalog, row->location.function);
    if (row->via && lp_has_room_for_paths(report))
        lp_table_add(table, "%s (via %s)", function, lp_catalog_text(report->catalog, row->via));
    else
        lp_table_add(table, "%s", function);
    lp_add_source_cell(table, report->catalog, row->location, row->module, lp_has_room_for_paths(report));

    lp_call_paths paths = lp_paths_of_site(&report->ranker, row, list->metrics[0]);
    lp_add_split(report, table, &paths, (struct lp_part_writer){add_part, &(struct figure_writer){report, list}});
    LP_VECTOR_DEINIT(&paths);
}

/* What is lost only indirectly goes away with the rest, so it comes last. */
static void put_causes_first(lp_ranking *rows) {
    lp_ranking sorted = {0};
    for (int wants_indirect = 0; wants_indirect < 2; wants_indirect++)
        LP_VECTOR_EACH (row, rows)
            if ((row->costs.of[LP_METRIC_INDIRECT_BYTES] == row->value) == wants_indirect)
                LP_VECTOR_PUSH(&sorted, *row);
    LP_VECTOR_DEINIT(rows);
    *rows = sorted;
}

static void print_sites(struct lp_report *report, const struct site_list *list) {
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){"Share", LP_RIGHT});
    for (size_t i = 0; i < list->metric_count; i++)
        lp_table_add_column(&table, (struct lp_table_column){title_of(list->metrics[i]), LP_RIGHT});
    lp_add_site_columns(&table, "Site, and its callers");

    lp_ranking rows = lp_rank(&report->ranker, LP_BY_SITE, list->metrics[0]);
    if (list->metrics[0] == LP_METRIC_LEAKED_BYTES)
        put_causes_first(&rows);
    for (size_t i = 0; i < LP_MIN(rows.count, report->top); i++)
        add_site(report, &table, list, &rows.items[i]);
    lp_print_titled(report, list->heading, &table);
    LP_VECTOR_DEINIT(&rows);
}

static void add_bar(struct lp_table *table, uint64_t count, uint64_t most) {
    enum {
        BAR_WIDTH = 40
    };
    struct lp_buffer bar = {0};
    lp_buffer_put_text(&bar, "");
    for (size_t left = (size_t)((double)count * BAR_WIDTH / (double)most + 0.5); left > 0; left--)
        lp_buffer_put_text(&bar, "█");
    lp_table_add(table, "%s", (const char *)bar.bytes);
    lp_buffer_deinit(&bar);
}

static void print_histogram(const struct lp_report *report) {
    const uint64_t *sizes = report->profile->sizes;
    uint64_t most = 0;
    for (size_t bucket = 0; bucket < LP_SIZE_BUCKETS; bucket++)
        most = LP_MAX(most, sizes[bucket]);
    if (most == 0)
        return;

    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){"Up to", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"Count", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"Share", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"", LP_LEFT, LP_NAME});
    for (size_t bucket = 0; bucket < LP_SIZE_BUCKETS; bucket++) {
        if (sizes[bucket] == 0)
            continue;
        lp_table_add(&table, "%s", lp_show_bytes(lp_size_bucket_limit(bucket)).text);
        lp_table_add(&table, "%s", lp_show_metric(report->profile, LP_METRIC_ALLOCATIONS, sizes[bucket]).text);
        lp_table_add(&table, "%s", lp_show_share(sizes[bucket], report->profile->total.of[LP_METRIC_ALLOCATIONS]).text);
        add_bar(&table, sizes[bucket], most);
    }
    lp_print_heading(report, "Sizes");
    lp_table_print(&table, &report->page);
}

void lp_report_heap(struct lp_report *report) {
    static const struct site_list lists[] = {
        {"Most allocations", 2, {LP_METRIC_ALLOCATIONS, LP_METRIC_ALLOCATED_BYTES}},
        {"Most bytes", 2, {LP_METRIC_ALLOCATED_BYTES, LP_METRIC_ALLOCATIONS}},
        {"Most temporary allocations", 2, {LP_METRIC_TEMPORARY, LP_METRIC_ALLOCATIONS}},
        {"Unfreed at the end", 2, {LP_METRIC_UNFREED_BYTES, LP_METRIC_UNFREED_ALLOCATIONS}},
    };
    lp_print_totals(report, LP_TOTALS_HEAP | LP_TOTALS_PEAK);
    for (size_t i = 0; i < LP_COUNT(lists); i++)
        print_sites(report, &lists[i]);
    print_histogram(report);
    lp_print_warnings(report, SIZE_MAX);
}

void lp_report_peak(struct lp_report *report) {
    lp_print_totals(report, LP_TOTALS_PEAK);
    print_sites(report, &(struct site_list){"Live at the peak", 1, {LP_METRIC_PEAK_BYTES}});
    lp_print_warnings(report, SIZE_MAX);
}

static void print_suppressions(const struct lp_report *report, const struct lp_suppressions *suppressions) {
    static const struct lp_table_column columns[] = {{"Excused", LP_RIGHT},
                                                     {"Blocks", LP_RIGHT},
                                                     {"Pattern", LP_LEFT_CUT, LP_NAME},
                                                     {NULL, LP_LEFT_SHRINKING, LP_FAINT}};
    struct lp_table table = {0};
    for (size_t i = 0; i < LP_COUNT(columns); i++)
        lp_table_add_column(&table, columns[i]);
    LP_VECTOR_EACH (each, &suppressions->list) {
        lp_table_add(&table, "%s", each->blocks ? lp_show_bytes(each->bytes).text : "unused");
        lp_table_add(&table, "%s", each->blocks ? lp_show_count(each->blocks).text : "");
        lp_table_add(&table, "%s", each->pattern);
        lp_table_add(&table, "%s", each->place);
    }
    lp_print_titled(report, "Suppressions", &table);
}

void lp_report_leaks(struct lp_report *report) {
    lp_print_totals(report, LP_TOTALS_HEAP | LP_TOTALS_LEAKS);
    print_sites(report,
                &(struct site_list){
                    "Leaks", 3, {LP_METRIC_LEAKED_BYTES, LP_METRIC_INDIRECT_BYTES, LP_METRIC_LEAKED_ALLOCATIONS}});
    if (report->profile->suppressions)
        print_suppressions(report, report->profile->suppressions);
    lp_print_warnings(report, SIZE_MAX);
}
