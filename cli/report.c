/* `limpet report`. */
#include "profiler/report/report.h"

#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/loaded_capture.h"

static const struct lp_syntax SYNTAX = {
    .command = "report",
    .operands = "CAPTURE...",
    .purpose = "Shows where memory and time went. Several captures are read as one.\n\n"
               "VIEW is summary, heap, peak, leaks, growth, cpu, zones, locks, frames, plots,\n"
               "messages, marks or processes.",
    .examples = "limpet report app.limpet\n"
                "limpet report --view peak --top 20 app.limpet\n"
                "limpet report --from warm --to 10min server.limpet\n"
                "limpet report --json --process 'cc1*' build.limpet",
};

static const struct view {
    const char *name;
    void (*print)(struct lp_report *report);
    size_t top;
} VIEWS[] = {
    {"summary", lp_report_summary, LP_SUMMARY_TOP},
    {"heap", lp_report_heap, LP_VIEW_TOP},
    {"peak", lp_report_peak, LP_VIEW_TOP},
    {"leaks", lp_report_leaks, LP_VIEW_TOP},
    {"growth", lp_report_growth, LP_VIEW_TOP},
    {"cpu", lp_report_cpu, LP_VIEW_TOP},
    {"zones", lp_report_zones, 2 * LP_VIEW_TOP},
    {"locks", lp_report_locks, LP_VIEW_TOP},
    {"frames", lp_report_frames, LP_VIEW_TOP},
    {"plots", lp_report_plots, 5 * LP_VIEW_TOP},
    {"messages", lp_report_messages, 5 * LP_VIEW_TOP},
    {"marks", lp_report_marks, SIZE_MAX},
    {"processes", lp_report_processes, SIZE_MAX},
};

static const struct view JSON = {"json", lp_report_json, LP_VIEW_TOP};

struct choices {
    size_t view;
    uint64_t top; /* 0 for the view's own */
    bool json;
};

static struct lp_error *take_view(void *settings, const char *value) {
    const char *names[LP_COUNT(VIEWS)];
    for (size_t i = 0; i < LP_COUNT(VIEWS); i++)
        names[i] = VIEWS[i].name;
    return lp_choose(value, names, LP_COUNT(names), &((struct choices *)settings)->view);
}

static const struct lp_option OPTIONS[] = {
    {"view", 0, "VIEW", "What to show (summary)", take_view},
    {"top", 0, "N", "Rows in each list", LP_ROWS(struct choices, top)},
    {"json", 0, NULL, "Print every view's figures as JSON", LP_FLAG(struct choices, json)},
    {0},
};

static struct lp_error *print_report(struct lp_loaded_capture *capture, const struct choices *choices) {
    const struct view *view = choices->json ? &JSON : &VIEWS[choices->view];
    capture->profile.follows_growth = view == &JSON || view->print == lp_report_growth;
    size_t top = choices->top ? choices->top : view->top;
    capture->profile.journal.messages_kept = view == &JSON || view->print == lp_report_messages ? top : 0;
    struct lp_error *error = lp_loaded_capture_read(capture);
    if (error)
        return error;
    struct lp_report report;
    lp_report_init(&report, capture->shown, stdout, top);
    view->print(&report);
    lp_report_deinit(&report);
    return NULL;
}

static struct lp_error *check_call(const struct lp_loaded_capture *capture, const struct choices *choices) {
    const char *first = capture->arguments.operands.items[0];
    for (size_t i = 0; i < LP_COUNT(VIEWS); i++)
        if (strcmp(first, VIEWS[i].name) == 0 && access(first, F_OK) != 0)
            return lp_errorf("there is no capture named %s; for that view, write --view %s", first, first);
    void (*print)(struct lp_report *) = VIEWS[choices->view].print;
    bool is_of_memory = print == lp_report_heap || print == lp_report_peak || print == lp_report_growth;
    return capture->pool && (choices->json || !is_of_memory)
               ? lp_errorf("--pool is for the views heap, peak and growth; the JSON has every pool")
               : NULL;
}

int lp_command_report(char **argv) {
    struct choices choices = {0};
    struct lp_loaded_capture capture;
    lp_loaded_capture_init(&capture);
    struct lp_error *error =
        lp_loaded_capture_parse(&capture, &SYNTAX, (struct lp_option_group){OPTIONS, &choices}, argv);
    if (!error && !capture.arguments.helped)
        error = check_call(&capture, &choices);
    int status = error || capture.arguments.helped ? lp_exit_with(LP_EXIT_WRONG_CALL, error)
                                                   : lp_exit_with(LP_EXIT_FAILURE, print_report(&capture, &choices));
    lp_loaded_capture_deinit(&capture);
    return status;
}
