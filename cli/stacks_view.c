#include "cli/stacks_view.h"

#include "injector/thread_stacks.h"
#include "profiler/report/table.h"

static void print_heading(const struct lp_page *page, const struct lp_thread_stack *stack) {
    lp_page_print(page, LP_STRONG, "Thread %u", stack->tid);
    lp_page_print(page, LP_PLAIN, " (%s)", stack->name);
    if (stack->holder)
        lp_page_print(page, stack->is_deadlocked ? LP_ALERT : LP_PLAIN, " %s for a mutex that thread %u holds",
                      stack->is_deadlocked ? "is deadlocked: it waits" : "waits", stack->holder);
    fputc('\n', page->out);
}

static void print_lines(const struct lp_page *page, const struct lp_thread_stack *stack) {
    struct lp_table table = {0};
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_RIGHT, LP_FAINT});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_SHRINKING, LP_NAME});
    lp_table_add_column(&table, (struct lp_table_column){NULL, LP_LEFT_SHRINKING, LP_FAINT});
    LP_VECTOR_EACH (line, &stack->lines) {
        lp_table_add(&table, "%6td", line - stack->lines.items);
        lp_table_add(&table, "%s%s", line->function, line->is_inlined ? " (inlined)" : "");
        lp_table_add(&table, "%s", line->place);
    }
    lp_table_print(&table, page);
}

/* The deadlocked come first, and those with the same stack together. */
static int compare_stacks(const void *a, const void *b) {
    const struct lp_thread_stack *first = a, *second = b;
    int order = LP_COMPARE(second->is_deadlocked, first->is_deadlocked);
    order = order ? order : LP_COMPARE(first->digest, second->digest);
    return order ? order : LP_COMPARE(first->tid, second->tid);
}

/* Replaces each digest by the place of the first thread that has it. */
static void rank_groups(const lp_thread_stacks *stacks) {
    for (size_t i = stacks->count; i-- > 0;) {
        const struct lp_thread_stack *first = stacks->items;
        while (first->digest != stacks->items[i].digest)
            first++;
        stacks->items[i].digest = (uint64_t)(first - stacks->items);
    }
}

struct lp_error *lp_print_thread_stacks(uint32_t pid, const struct lp_symbol_options *symbols, FILE *out) {
    lp_thread_stacks stacks = {0};
    struct lp_error *error = lp_thread_stacks_take(pid, symbols, &stacks);
    struct lp_page page = lp_page_for(out);
    rank_groups(&stacks);
    LP_VECTOR_SORT(&stacks, compare_stacks);
    for (size_t i = 0; i < stacks.count; i++) {
        bool is_last = i + 1 == stacks.count;
        print_heading(&page, &stacks.items[i]);
        if (!is_last && stacks.items[i + 1].digest == stacks.items[i].digest)
            continue;
        print_lines(&page, &stacks.items[i]);
        fputs(is_last ? "" : "\n", out);
    }
    fflush(out);
    lp_thread_stacks_deinit(&stacks);
    return error;
}

void lp_print_process_heading(uint32_t pid, const char *name, bool is_first, FILE *out) {
    struct lp_page page = lp_page_for(out);
    fputs(is_first ? "" : "\n", out);
    lp_page_print(&page, LP_STRONG, "Process %u (%s)", pid, name);
    fputs("\n\n", out);
    fflush(out);
}
