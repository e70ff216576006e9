/* The process tree. */
#include "base/memory.h"
#include "profiler/event/wording.h"
#include "profiler/report/parts.h"

enum {
    INDENT_MAX = 16,
    CRASH_FRAMES_SHOWN = 64
};

struct relatives {
    uint32_t first_child, next_sibling, depth;
};

static struct relatives *find_relatives(const struct lp_catalog *catalog) {
    const struct lp_process *processes = catalog->processes.items;
    struct relatives *family = lp_allocate(catalog->processes.count, sizeof *family);
    for (uint32_t id = (uint32_t)catalog->processes.count - 1; id > 0; id--) {
        family[id].next_sibling = family[processes[id].parent].first_child;
        family[processes[id].parent].first_child = id;
    }
    /* What a process turns into by exec stays on its level. */
    for (uint32_t id = 1; id < catalog->processes.count; id++) {
        uint32_t parent = processes[id].parent;
        family[id].depth = family[parent].depth + (parent && !lp_process_came_by_exec(catalog, id));
    }
    return family;
}

/* Depth first; 0 at the end. */
static uint32_t next_process(const struct lp_catalog *catalog, const struct relatives *family, uint32_t id) {
    if (family[id].first_child)
        return family[id].first_child;
    while (id && !family[id].next_sibling)
        id = catalog->processes.items[id].parent;
    return family[id].next_sibling;
}

static void add_process(const struct lp_report *report, struct lp_table *table, uint32_t id, uint32_t depth) {
    const struct lp_process *process = &report->catalog->processes.items[id];
    const struct lp_costs *costs = &report->profile->processes.items[id].costs;
    if (process->is_zone_socket)
        lp_table_add(table, "%s", "");
    else
        lp_table_add(table, "%u", process->pid);
    lp_table_add(table, "%s",
                 process->has_heap ? lp_show_with_error(report->profile, costs, LP_METRIC_ALLOCATIONS).text : "");
    lp_table_add(table, "%s",
                 process->has_heap ? lp_show_with_error(report->profile, costs, LP_METRIC_PEAK_BYTES).text : "");
    lp_table_add(table, "%s", lp_show_peak_rss(process).text);
    lp_table_add(table, "%s", lp_profile_has_cpu(report->profile) ? lp_show_time(costs->of[LP_METRIC_CPU]).text : "");
    lp_table_add(table, "%s", lp_show_ending(process).text);
    if (report->catalog->parts.count > 1)
        lp_table_add(table, "%s", lp_part_name(report->catalog, process->part));
    char *command = lp_command_text(report->catalog, id);
    lp_table_add(table, "%*s%s", 2 * (int)LP_MIN(depth, INDENT_MAX), "", command);
    free(command);
}

void lp_report_processes(struct lp_report *report) {
    static const struct lp_table_column columns[] = {
        {"Pid", LP_RIGHT},      {"Allocations", LP_RIGHT}, {"Peak heap", LP_RIGHT},
        {"Peak RSS", LP_RIGHT}, {"CPU", LP_RIGHT},         {"End", LP_LEFT},
    };
    lp_print_totals(report, 0);
    struct lp_table table = {0};
    for (size_t i = 0; i < LP_COUNT(columns); i++)
        lp_table_add_column(&table, columns[i]);
    if (report->catalog->parts.count > 1)
        lp_table_add_column(&table, (struct lp_table_column){"Capture", LP_LEFT_SHRINKING});
    lp_table_add_column(&table, (struct lp_table_column){"Command", LP_LEFT_CUT, LP_NAME});

    struct relatives *family = find_relatives(report->catalog);
    size_t shown = 0;
    for (uint32_t id = 0; (id = next_process(report->catalog, family, id));)
        if (report->profile->processes.items[id].is_selected && shown++ < report->top)
            add_process(report, &table, id, family[id].depth);
    free(family);

    if (shown > 0)
        fputc('\n', report->page.out);
    lp_table_print(&table, &report->page);
    if (shown > report->top)
        fprintf(report->page.out, "and %s more\n", lp_show_count(shown - report->top).text);
    lp_print_crashes(report, report->top, CRASH_FRAMES_SHOWN);
    lp_print_warnings(report, SIZE_MAX);
}
