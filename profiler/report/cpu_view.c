#include "profiler/report/parts.h"

static void print_functions(struct lp_report *report, const char *heading, enum lp_grouping grouping) {
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){"Share", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"Time", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"Samples", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"Function", LP_LEFT_SHRINKING, LP_NAME});
    lp_table_add_column(&table, (struct lp_table_column){"Its hottest line", LP_LEFT_SHRINKING, LP_FAINT});

    lp_ranking rows = lp_rank(&report->ranker, grouping, LP_METRIC_CPU);
    size_t shown = 0;
    LP_VECTOR_EACH (row, &rows) {
        if ((grouping == LP_BY_CALLER && row->role == LP_ROLE_START_UP) || shown++ >= report->top)
            continue;
        lp_table_add(&table, "%s", lp_show_share(row->value, report->profile->total.of[LP_METRIC_CPU]).text);
        lp_table_add(&table, "%s", lp_show_time(row->value).text);
        lp_table_add(&table, "%s", lp_show_count(row->costs.of[LP_METRIC_SAMPLES]).text);
        lp_table_add(&table, "%s", lp_catalog_text(report->catalog, row->location.function));
        lp_add_source_cell(&table, report->catalog, row->location, row->module, lp_has_room_for_paths(report));
    }
    if (shown > 0)
        lp_print_heading(report, heading);
    lp_table_print(&table, &report->page);
    LP_VECTOR_DEINIT(&rows);
}

struct busy_thread {
    uint64_t cpu;
    const struct lp_thread *thread;
};

static int compare_threads(const void *a, const void *b) {
    const struct busy_thread *first = a, *second = b;
    return first->cpu != second->cpu ? LP_COMPARE(second->cpu, first->cpu) : LP_COMPARE(first->thread, second->thread);
}

static void print_threads(const struct lp_report *report) {
    const struct lp_catalog *catalog = report->catalog;
    LP_VECTOR(struct busy_thread) threads = {0};
    for (size_t id = 1; id < report->profile->threads.count; id++)
        if (report->profile->threads.items[id].cpu > 0)
            LP_VECTOR_PUSH(&threads, {report->profile->threads.items[id].cpu, &catalog->threads.items[id]});
    LP_VECTOR_SORT(&threads, compare_threads);

    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){"Share", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"Time", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"Tid", LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"Thread", LP_LEFT_SHRINKING, LP_NAME});
    lp_table_add_column(&table, (struct lp_table_column){"Process", LP_LEFT_SHRINKING, LP_FAINT});
    for (size_t i = 0; threads.count > 1 && i < LP_MIN(threads.count, report->top); i++) {
        const struct lp_thread *thread = threads.items[i].thread;
        lp_table_add(&table, "%s", lp_show_share(threads.items[i].cpu, report->profile->total.of[LP_METRIC_CPU]).text);
        lp_table_add(&table, "%s", lp_show_time(threads.items[i].cpu).text);
        if (thread->tid)
            lp_table_add(&table, "%u", thread->tid);
        lp_table_skip_to(&table, table.column_count - 2);
        lp_table_add(&table, "%s", thread->tid ? lp_catalog_text(catalog, thread->name) : "(unknown)");
        lp_table_add(&table, "%s (pid %u)", lp_process_name(catalog, thread->process),
                     catalog->processes.items[thread->process].pid);
    }
    if (threads.count > 1)
        lp_print_heading(report, "Threads");
    lp_table_print(&table, &report->page);
    LP_VECTOR_DEINIT(&threads);
}

void lp_report_cpu(struct lp_report *report) {
    lp_print_totals(report, LP_TOTALS_CPU);
    print_functions(report, "Self: in the function itself", LP_BY_FUNCTION);
    print_functions(report, "Total: in the function and all that it calls", LP_BY_CALLER);
    print_threads(report);
    lp_print_warnings(report, SIZE_MAX);
}
