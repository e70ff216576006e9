/* `limpet view`. */
#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "cli/browser.h"
#include "cli/commands.h"
#include "cli/sheets.h"

static const struct lp_syntax SYNTAX = {
    .command = "view",
    .operands = "CAPTURE...",
    .purpose = "Writes the report as one HTML file, which needs no network, and opens it in a\n"
               "browser. Without a display, it only prints the file's path.",
    .examples = "limpet view app.limpet\n"
                "limpet view --no-source -o report.html shard1.limpet shard2.limpet",
};

struct choices {
    struct lp_output_file output;
    bool withholds_source;
};

static const struct lp_option OPTIONS[] = {
    {"output", 'o', "FILE", "The page (the first capture's name, and .html)", LP_FILE(struct choices, output.path)},
    {"no-source", 0, NULL, "Put no lines of source into it", LP_FLAG(struct choices, withholds_source)},
    {0},
};

static void show(const char *name) {
    char *path = lp_os_real_path(name), *printable = lp_text_printable(path ? path : name);
    puts(printable);
    fflush(stdout);
    const char *trouble = path ? lp_open_in_browser(path) : NULL;
    if (trouble)
        lp_say("%s; open the file yourself", trouble);
    free(printable);
    free(path);
}

static struct lp_error *view(struct lp_loaded_capture *capture, struct choices choices) {
    char *usual = lp_format("%s.html", *capture->arguments.operands.items);
    struct lp_output_file *output = &choices.output;
    output->path = output->path ? output->path : usual;
    struct lp_error *error = lp_output_file_prepare(output, &capture->arguments);
    if (!error)
        error = lp_output_file_close(output, lp_write_page(capture, choices.withholds_source, output));
    if (!error && !lp_output_is_stdout(output))
        show(output->path);
    free(usual);
    return error;
}

int lp_command_view(char **argv) {
    struct choices choices = {0};
    struct lp_loaded_capture capture;
    lp_loaded_capture_init(&capture);
    struct lp_error *error =
        lp_loaded_capture_parse(&capture, &SYNTAX, (struct lp_option_group){OPTIONS, &choices}, argv);
    int status = error || capture.arguments.helped ? lp_exit_with(LP_EXIT_WRONG_CALL, error)
                                                   : lp_exit_with(LP_EXIT_FAILURE, view(&capture, choices));
    lp_loaded_capture_deinit(&capture);
    return status;
}
