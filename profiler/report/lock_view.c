/* The locks view, and deadlocks. */
#include "base/memory.h"
#include "profiler/event/wording.h"
#include "profiler/report/order.h"
#include "profiler/report/parts.h"

enum {
    PARTIES_SHOWN = 3
};

static void add_thread_cell(const struct lp_report *report, struct lp_table *table, uint32_t id) {
    const struct lp_thread *thread = &report->catalog->threads.items[id];
    lp_table_add(table, "%s (%u)", lp_catalog_text(report->catalog, thread->name), thread->tid);
}

/* The threads of a pool wait at the same places, so they share a row. `counts` gets how many do, by stack. */
static struct lp_lock_parties merge_threads(const struct lp_lock_parties *parties, struct lp_map *counts) {
    struct lp_lock_parties merged = {0};
    LP_VECTOR_EACH (party, &parties->list) {
        uint64_t place = lp_map_get(&merged.place, party->stack);
        if (!place) {
            LP_VECTOR_PUSH(&merged.list, {party->thread, party->stack});
            lp_map_put(&merged.place, party->stack, place = merged.list.count);
        }
        merged.list.items[place - 1].waits += party->waits;
        merged.list.items[place - 1].time += party->time;
        lp_map_put(counts, party->stack, lp_map_get(counts, party->stack) + 1);
    }
    lp_map_deinit(&merged.place);
    return merged;
}

static void add_parties(struct lp_report *report, struct lp_table *table, const char *role,
                        const struct lp_lock_parties *parties) {
    struct lp_map thread_counts = {0};
    struct lp_lock_parties merged = merge_threads(parties, &thread_counts);
    lp_order order = lp_order_parties(&merged);
    for (size_t i = 0; i < LP_MIN(order.count, PARTIES_SHOWN); i++) {
        const struct lp_lock_party *party = &merged.list.items[order.items[i].index];
        uint64_t thread_count = lp_map_get(&thread_counts, party->stack);
        lp_table_add(table, "%s", i == 0 ? role : "");
        lp_table_add(table, "%s", lp_show_time(party->time).text);
        lp_table_add(table, "%s", lp_show_count(party->waits).text);
        if (thread_count == 1)
            add_thread_cell(report, table, party->thread);
        else
            lp_table_add(table, "%s threads", lp_show_count(thread_count).text);
        lp_add_callers(report, table, lp_add_site(report, table, party->stack));
    }
    LP_VECTOR_DEINIT(&order);
    LP_VECTOR_DEINIT(&merged.list);
    lp_map_deinit(&thread_counts);
}

static void print_parties(struct lp_report *report, uint32_t id) {
    const struct lp_lock_figures *lock = &report->profile->locks.locks.items[id];
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_SHRINKING});
    lp_add_site_columns(&table, NULL);
    add_parties(report, &table, "Waiting", &lock->waiters);
    add_parties(report, &table, report->catalog->locks.items[id].kind == LP_LOCK_JOIN ? "For" : "Held by",
                &lock->holders);
    char *name = lp_lock_name(&report->ranker.sites, id);
    lp_print_titled(report, name, &table);
    free(name);
}

static void print_list(struct lp_report *report, const lp_order *order, bool of_contention) {
    const struct lp_recording *recording = &report->catalog->recording;
    bool has_all = of_contention && (recording->locks == LP_LOCKS_ALL || recording->has_announced_locks);
    static const char *const titles[] = {"Waited", "Waits", "Longest", "Taken", "Held"};
    struct lp_table table = {0};
    for (size_t i = 0; i < (has_all ? 5U : 3U); i++)
        lp_table_add_column(&table, (struct lp_table_column){titles[i], LP_RIGHT});
    lp_table_add_column(&table, (struct lp_table_column){"Kind", LP_LEFT});
    lp_table_add_column(&table, (struct lp_table_column){"Name", LP_LEFT_CUT, LP_NAME});
    size_t shown = 0;
    LP_VECTOR_EACH (entry, order) {
        const struct lp_lock_figures *lock = &report->profile->locks.locks.items[entry->index];
        enum lp_lock_kind kind = report->catalog->locks.items[entry->index].kind;
        if (lp_lock_is_contended(kind) != of_contention || shown++ >= report->top)
            continue;
        char *name = lp_lock_name(&report->ranker.sites, entry->index);
        lp_table_add(&table, "%s", lp_show_time(lock->wait_time).text);
        lp_table_add(&table, "%s", lp_show_count(lock->waits).text);
        lp_table_add(&table, "%s", lp_show_time(lock->longest_wait).text);
        if (lp_lock_is_exact(recording, &report->catalog->locks.items[entry->index])) {
            lp_table_add(&table, "%s", lp_show_count(lock->acquisitions).text);
            lp_table_add(&table, "%s", lp_show_time(lock->hold_time).text);
        }
        lp_table_skip_to(&table, table.column_count - 2);
        lp_table_add(&table, "%s", lp_lock_kind_name(kind));
        lp_table_add(&table, "%s", name);
        free(name);
    }
    lp_print_titled(report, of_contention ? "Contention" : "Waiting for other threads, which is no contention", &table);
}

void lp_report_locks(struct lp_report *report) {
    lp_print_totals(report, LP_TOTALS_LOCKS);
    lp_print_deadlocks(report, SIZE_MAX);
    lp_order order = lp_order_locks(report->profile);
    print_list(report, &order, true);
    print_list(report, &order, false);
    for (size_t i = 0; i < LP_MIN(order.count, report->top); i++)
        print_parties(report, order.items[i].index);
    LP_VECTOR_DEINIT(&order);
    lp_print_warnings(report, SIZE_MAX);
}

static void add_step(struct lp_report *report, struct lp_table *table, const struct lp_deadlock_step *step) {
    char *name = lp_lock_name(&report->ranker.sites, step->lock);
    bool is_join = report->catalog->locks.items[step->lock].kind == LP_LOCK_JOIN;
    add_thread_cell(report, table, step->thread);
    lp_table_add(table, "waits for %s", name);
    lp_add_site(report, table, step->stack);
    add_thread_cell(report, table, step->holder);
    lp_table_restyle(table, LP_FAINT);
    lp_table_add(table, "%s", is_join ? "  is that thread" : "  took it in");
    lp_table_restyle(table, LP_FAINT);
    lp_add_site(report, table, step->holder_site);
    free(name);
}

static void print_cycle(struct lp_report *report, const struct lp_deadlock_step *steps, size_t count) {
    const struct lp_catalog *catalog = report->catalog;
    uint32_t process = catalog->threads.items[steps->thread].process;
    fputc('\n', report->page.out);
    lp_page_print(&report->page, LP_ALERT, "Deadlock");
    lp_page_print(&report->page, LP_PLAIN, " of %zu thread%s in %s, pid %u", count, lp_plural(count, "s"),
                  lp_process_name(catalog, process), catalog->processes.items[process].pid);
    fputc('\n', report->page.out);
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_SHRINKING});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_SHRINKING});
    lp_add_site_columns(&table, NULL);
    for (size_t i = 0; i < count; i++)
        add_step(report, &table, &steps[i]);
    lp_table_print(&table, &report->page);
}

void lp_print_deadlocks(struct lp_report *report, size_t limit) {
    const struct lp_deadlock_step *steps = report->catalog->deadlocks.items;
    size_t cycles = 0;
    for (size_t first = 0, end = 1; first < report->catalog->deadlocks.count; end++) {
        if (end < report->catalog->deadlocks.count && steps[end].cycle == steps[first].cycle)
            continue;
        if (lp_profile_has_thread(report->profile, steps[first].thread) && cycles++ < limit)
            print_cycle(report, &steps[first], end - first);
        first = end;
    }
    if (cycles > limit)
        fprintf(report->page.out, "and %zu more deadlocks, which the locks view shows\n", cycles - limit);
}
