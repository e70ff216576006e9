/* `limpet diff`. */
#include "base/units.h"
#include "cli/commands.h"
#include "cli/loaded_capture.h"
#include "cli/selection_options.h"
#include "cli/symbol_options.h"
#include "profiler/report/diff_report.h"

static const struct lp_syntax SYNTAX = {
    .command = "diff",
    .operands = "OLD [NEW]",
    .purpose = "Shows what grew and shrank between two captures, by function and call site:\n"
               "the heap, CPU time, zones and waits for locks. With ranges for the two sides,\n"
               "one capture can be both.",
    .examples = "limpet diff before.limpet after.limpet\n"
                "limpet diff --top 20 --process 'cc1*' before.limpet after.limpet\n"
                "limpet diff --old-to warm --new-from warm server.limpet\n"
                "limpet diff --json before.limpet after.limpet | jq .heap.peak_bytes.change",
};

struct form {
    void (*print)(const struct lp_diff_report *report);
    uint64_t top;
};

static struct lp_error *take_json(void *settings, const char *value) {
    (void)value;
    ((struct form *)settings)->print = lp_diff_report_json;
    return NULL;
}

static struct lp_error *take_top(void *settings, const char *value) {
    struct form *form = settings;
    if (!lp_parse_count(value, &form->top) || form->top == 0)
        return lp_errorf("expected a number of rows, from 1");
    return NULL;
}

static const struct lp_option OPTIONS[] = {
    {"json", 0, NULL, "Print the changes as JSON", take_json},
    {"top", 0, "N", "Rows that grew, and that shrank, in each list (5)", take_top},
    {0},
};

static const struct lp_option SIDE_OPTIONS[LP_SIDES][3] = {
    {{"old-from", 0, "TIME|MARK", "As --from, for the old side alone", lp_take_from},
     {"old-to", 0, "TIME|MARK", "As --to, for the old side alone", lp_take_to}},
    {{"new-from", 0, "TIME|MARK", "As --from, for the new side alone", lp_take_from},
     {"new-to", 0, "TIME|MARK", "As --to, for the new side alone", lp_take_to}},
};

static struct lp_error *check_operands(size_t count, const struct lp_period periods[LP_SIDES]) {
    bool sides_differ = !lp_period_is_all(&periods[LP_BEFORE]) || !lp_period_is_all(&periods[LP_AFTER]);
    if (count == LP_SIDES || (count == 1 && sides_differ))
        return NULL;
    return lp_errorf("'diff' compares two captures, not %zu; name them as in 'limpet diff old.limpet new.limpet'%s",
                     count, count == 1 ? ", or choose two ranges with --old-to and --new-from" : "");
}

static struct lp_error *parse(struct lp_loaded_capture *capture, enum lp_side side, struct form *form, char **argv) {
    struct lp_period *period = &capture->selection.period, of_side[LP_SIDES] = {0};
    const struct lp_option_group groups[] = {{OPTIONS, form},
                                             {lp_selection_option_table, &capture->selection},
                                             {lp_period_option_table, period},
                                             {SIDE_OPTIONS[LP_BEFORE], &of_side[LP_BEFORE]},
                                             {SIDE_OPTIONS[LP_AFTER], &of_side[LP_AFTER]},
                                             {lp_symbol_option_table, &capture->symbols},
                                             {0}};
    struct lp_error *error = lp_arguments_init(&capture->arguments, &SYNTAX, groups, argv);
    if (of_side[side].from.is_set)
        period->from = of_side[side].from;
    if (of_side[side].to.is_set)
        period->to = of_side[side].to;
    if (error || capture->arguments.helped || (error = lp_period_check(period)))
        return error;
    return check_operands(capture->arguments.operands.count, of_side);
}

static struct lp_error *compare(struct lp_loaded_capture captures[LP_SIDES], const struct form *form) {
    char *const *operands = captures[LP_BEFORE].arguments.operands.items;
    const char *paths[LP_SIDES] = {operands[0], operands[1] ? operands[1] : operands[0]};
    for (size_t side = 0; side < LP_SIDES; side++) {
        struct lp_error *error = lp_loaded_capture_read_file(&captures[side], paths[side], &captures[side].symbols);
        if (error)
            return error;
    }
    struct lp_diff diff;
    lp_diff_init(&diff, &captures[LP_BEFORE].profile, &captures[LP_AFTER].profile);
    form->print(&(struct lp_diff_report){&diff, {paths[LP_BEFORE], paths[LP_AFTER]}, lp_page_for(stdout), form->top});
    lp_diff_deinit(&diff);
    return NULL;
}

static int run(struct lp_loaded_capture captures[LP_SIDES], char **argv) {
    struct form form = {lp_diff_report_text, 5};
    /* Each capture owns its options, so each reads the command line. */
    for (enum lp_side side = 0; side < LP_SIDES; side++) {
        struct lp_error *error = parse(&captures[side], side, &form, argv);
        if (error || captures[side].arguments.helped)
            return lp_exit_with(LP_EXIT_WRONG_CALL, error);
    }
    return lp_exit_with(LP_EXIT_FAILURE, compare(captures, &form));
}

int lp_command_diff(char **argv) {
    struct lp_loaded_capture captures[LP_SIDES];
    for (size_t side = 0; side < LP_SIDES; side++)
        lp_loaded_capture_init(&captures[side]);
    int status = run(captures, argv);
    for (size_t side = 0; side < LP_SIDES; side++)
        lp_loaded_capture_deinit(&captures[side]);
    return status;
}
