/* One screen: the totals, and the top of each list. */
#include <string.h>

#include "profiler/report/order.h"
#include "profiler/report/parts.h"

enum {
    CRASHES_SHOWN = 1,
    CRASH_FRAMES_SHOWN = 16,
    WARNINGS_SHOWN = 5,
    WIDTH_IN_A_LOG = 120
};

struct list {
    const char *label;
    enum lp_grouping grouping;
    enum lp_metric metric;
};

static bool is_on_every_stack(const struct lp_report *report, const struct lp_row *row) {
    uint64_t sampled = report->profile->total.of[LP_METRIC_SAMPLES];
    return row->costs.of[LP_METRIC_SAMPLES] >= sampled - sampled / 50;
}

static bool is_own_caller(const struct lp_report *report, const struct lp_row *row) {
    return row->role != LP_ROLE_START_UP && row->role != LP_ROLE_STANDARD &&
           strcmp(lp_catalog_text(report->catalog, row->location.function), "main") != 0;
}

/* Of the functions that nearly every stack has, only the innermost tells anything. NULL if there is none. */
static const struct lp_row *innermost_common_caller(const struct lp_report *report, const lp_ranking *rows) {
    const struct lp_row *innermost = NULL;
    size_t most = 0;
    LP_VECTOR_EACH (row, rows) {
        if (!is_on_every_stack(report, row) || !is_own_caller(report, row))
            continue;
        size_t depth = 1;
        for (struct lp_stack_cursor callers = row->callers; lp_stack_next(&callers);)
            depth++;
        innermost = depth > most ? row : innermost;
        most = LP_MAX(most, depth);
    }
    return innermost;
}

static void keep_telling_callers(const struct lp_report *report, lp_ranking *rows) {
    bool has_samples = report->profile->total.of[LP_METRIC_SAMPLES] > 0;
    const struct lp_row *common = has_samples ? innermost_common_caller(report, rows) : NULL;
    size_t kept = 0;
    LP_VECTOR_EACH (row, rows)
        if (row == common || (is_own_caller(report, row) && !is_on_every_stack(report, row)))
            rows->items[kept++] = *row;
    rows->count = kept;
}

static void add_list(struct lp_report *report, struct lp_table *table, const struct list *list) {
    lp_ranking rows = lp_rank(&report->ranker, list->grouping, list->metric);
    if (list->grouping == LP_BY_CALLER)
        keep_telling_callers(report, &rows);
    for (size_t i = 0; i < LP_MIN(rows.count, report->top); i++) {
        const struct lp_row *row = &rows.items[i];
        lp_table_add(table, "%s", i == 0 ? list->label : "");
        lp_table_add(table, "%s", lp_show_with_error(report->profile, &row->costs, list->metric).text);
        lp_table_add(table, "%s", lp_show_share(row->value, report->profile->total.of[list->metric]).text);
        lp_table_add(table, "%s", lp_catalog_text(report->catalog, row->location.function));
        lp_add_source_cell(table, report->catalog, row->location, row->module, false);
    }
    LP_VECTOR_DEINIT(&rows);
}

static void add_zones(const struct lp_report *report, struct lp_table *table) {
    lp_order order = lp_order_zones(report->profile);
    for (size_t i = 0; i < LP_MIN(order.count, report->top); i++) {
        uint32_t id = order.items[i].index;
        uint64_t count = report->profile->zones.zones.items[id]->calls.durations.count;
        lp_table_add(table, "%s", i == 0 ? "Zones" : "");
        lp_table_add(table, "%s", lp_show_time(order.items[i].value).text);
        lp_table_skip_to(table, table->column_count - 2);
        lp_table_add(table, "%s", lp_catalog_text(report->catalog, report->catalog->zones.items[id].name));
        lp_table_add(table, "%s call%s", lp_show_count(count).text, lp_plural(count, "s"));
    }
    LP_VECTOR_DEINIT(&order);
}

static void add_locks(struct lp_report *report, struct lp_table *table) {
    lp_order order = lp_order_locks(report->profile);
    for (size_t i = 0; i < LP_MIN(order.count, report->top) && order.items[i].value > 0; i++) {
        uint32_t id = order.items[i].index;
        uint64_t waits = report->profile->locks.locks.items[id].waits;
        char *name = lp_lock_name(&report->ranker.sites, id);
        lp_table_add(table, "%s", i == 0 ? "Lock wait" : "");
        lp_table_add(table, "%s", lp_show_time(order.items[i].value).text);
        lp_table_add(table, "%s",
                     lp_show_share(order.items[i].value, report->profile->total.of[LP_METRIC_LOCK_WAIT]).text);
        lp_table_add(table, "%s", name);
        lp_table_add(table, "%s wait%s", lp_show_count(waits).text, lp_plural(waits, "s"));
        free(name);
    }
    LP_VECTOR_DEINIT(&order);
}

void lp_report_summary(struct lp_report *report) {
    static const struct list lists[] = {
        {"By count", LP_BY_SITE, LP_METRIC_ALLOCATIONS}, {"By bytes", LP_BY_SITE, LP_METRIC_ALLOCATED_BYTES},
        {"At peak", LP_BY_SITE, LP_METRIC_PEAK_BYTES},   {"Leaked", LP_BY_SITE, LP_METRIC_LEAKED_BYTES},
        {"CPU self", LP_BY_FUNCTION, LP_METRIC_CPU},     {"CPU total", LP_BY_CALLER, LP_METRIC_CPU},
    };
    lp_print_totals(report, LP_TOTALS_HEAP | LP_TOTALS_PEAK | LP_TOTALS_SIZES | LP_TOTALS_CPU | LP_TOTALS_EXTRAS);

    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT, LP_STRONG});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_SHRINKING, LP_NAME});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_SHRINKING, LP_FAINT});
    for (size_t i = 0; i < LP_COUNT(lists); i++)
        add_list(report, &table, &lists[i]);
    add_zones(report, &table);
    add_locks(report, &table);

    struct lp_page page = report->page;
    page.width = page.width ? page.width : WIDTH_IN_A_LOG;
    if (table.cells.count > 0)
        fputc('\n', page.out);
    lp_table_print(&table, &page);
    lp_print_crashes(report, CRASHES_SHOWN, CRASH_FRAMES_SHOWN);
    lp_print_deadlocks(report, CRASHES_SHOWN);
    lp_print_warnings(report, WARNINGS_SHOWN);
}
