/* Where processes crashed. */
#include <inttypes.h>

#include "base/signals.h"
#include "profiler/event/wording.h"
#include "profiler/report/parts.h"

static void print_heading(const struct lp_report *report, const struct lp_crash *crash) {
    const struct lp_catalog *catalog = report->catalog;
    const struct lp_thread *thread = &catalog->threads.items[crash->thread];
    const struct lp_process *process = &catalog->processes.items[thread->process];
    fputc('\n', report->page.out);
    lp_page_print(&report->page, LP_ALERT, "%-8s", "Crash");
    lp_page_print(&report->page, LP_PLAIN, "%s",
                  crash->signal == LP_WINDOWS_ABORT ? "abort" : lp_show_ending(process).text);
    if (crash->has_address)
        lp_page_print(&report->page, LP_PLAIN, " at address 0x%" PRIx64, crash->address);
    lp_page_print(&report->page, LP_PLAIN, " in thread %u (%s) of %s, pid %u", thread->tid,
                  lp_catalog_text(catalog, thread->name), lp_process_name(catalog, thread->process), process->pid);
    if (lp_part_name(catalog, process->part))
        lp_page_print(&report->page, LP_PLAIN, " in %s", lp_part_name(catalog, process->part));
    fputc('\n', report->page.out);
}

static void print_stack(const struct lp_report *report, uint32_t stack, size_t depth_max) {
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_RIGHT, LP_FAINT});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_SHRINKING, LP_NAME});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_SHRINKING, LP_FAINT});
    struct lp_stack_cursor cursor = lp_stack_cursor(report->catalog, stack);
    size_t depth = 0;
    for (const struct lp_location *location; (location = lp_stack_next(&cursor)); depth++) {
        if (depth >= depth_max)
            continue;
        lp_table_add(&table, "%6zu", depth);
        lp_table_add(&table, "%s%s", lp_catalog_text(report->catalog, location->function),
                     lp_stack_is_inlined(&cursor) ? " (inlined)" : "");
        lp_add_source_cell(&table, report->catalog, *location, cursor.module, false);
    }
    lp_table_print(&table, &report->page);
    if (depth > depth_max)
        fprintf(report->page.out, "        and %s more frames\n", lp_show_count(depth - depth_max).text);
}

void lp_print_crashes(const struct lp_report *report, size_t limit, size_t depth_max) {
    size_t count = 0;
    LP_VECTOR_EACH (crash, &report->catalog->crashes) {
        if (lp_profile_has_thread(report->profile, crash->thread) && count++ < limit) {
            print_heading(report, crash);
            print_stack(report, crash->stack, depth_max);
        }
    }
    if (count > limit)
        fprintf(report->page.out, "and %zu more crashes, which the processes view shows\n", count - limit);
}
