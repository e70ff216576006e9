/* `limpet diff`. */
#include "cli/commands.h"
#include "cli/selection_options.h"
#include "cli/sheets.h"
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
    struct lp_output_file page; /* without a path, none is written */
};

static struct lp_error *take_json(void *settings, const char *value) {
    (void)value;
    ((struct form *)settings)->print = lp_diff_report_json;
    return NULL;
}

static const struct lp_option OPTIONS[] = {
    {"html", 0, "FILE", "Also write a page with differential flame graphs", LP_FILE(struct form, page.path)},
    {"json", 0, NULL, "Print the changes as JSON", take_json},
    {"top", 0, "N", "Rows that grew, and that shrank, in each list (5)", LP_ROWS(struct form, top)},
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
    if (!error && form->page.path && lp_output_is_stdout(&form->page))
        error = lp_errorf("the changes go to stdout; give --html a file");
    if (of_side[side].from.is_set)
        period->from = of_side[side].from;
    if (of_side[side].to.is_set)
        period->to = of_side[side].to;
    if (error || capture->arguments.helped || (error = lp_period_check(period)))
        return error;
    return check_operands(capture->arguments.operands.count, of_side);
}

static void print_changes(const struct lp_sheet sheets[LP_SIDES], struct form *form) {
    struct lp_diff diff;
    lp_diff_init(&diff, sheets[LP_BEFORE].subject.whole, sheets[LP_AFTER].subject.whole);
    form->print(&(struct lp_diff_report){
        &diff, {sheets[LP_BEFORE].name, sheets[LP_AFTER].name}, lp_page_for(stdout), form->top});
    lp_diff_deinit(&diff);
    if (form->page.path && lp_output_file_open(&form->page))
        lp_export_page(sheets, LP_SIDES, form->page.file);
}

static struct lp_error *compare(struct lp_loaded_capture captures[LP_SIDES], struct form *form) {
    char *const *operands = captures[LP_BEFORE].arguments.operands.items;
    struct lp_breakdown breakdowns[LP_SIDES] = {0};
    struct lp_sheet sheets[LP_SIDES];
    struct lp_error *error = lp_output_file_prepare(&form->page, &captures[LP_BEFORE].arguments);
    for (size_t side = 0; side < LP_SIDES && !error; side++) {
        struct lp_loaded_capture *capture = &captures[side];
        sheets[side] = (struct lp_sheet){
            {&capture->profile, &capture->profile}, &breakdowns[side], operands[operands[1] ? side : 0]};
        if (form->page.path)
            lp_prepare_sheet(capture, &breakdowns[side], false);
        error = lp_loaded_capture_read_file(capture, sheets[side].name, &capture->symbols);
    }
    if (!error)
        print_changes(sheets, form);
    for (size_t side = 0; side < LP_SIDES; side++)
        lp_breakdown_deinit(&breakdowns[side]);
    return lp_output_file_close(&form->page, error);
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
