/* `limpet serve`. */
#include <signal.h>
#include <unistd.h>

#include "base/os.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/loaded_capture.h"
#include "cli/replay_choices.h"
#include "cli/selection_options.h"
#include "cli/symbol_options.h"
#include "cli/viewer_options.h"
#include "profiler/capture/file.h"

static const struct lp_syntax SYNTAX = {
    .command = "serve",
    .operands = "CAPTURE",
    .purpose = "Replays one process of a capture to each viewer that connects, until Ctrl-C.\n"
               "The capture may still be growing.",
    .examples = "limpet serve --tracy app.limpet\n"
                "limpet serve --puffin game.limpet\n"
                "limpet serve --tracy=9000 --process cc1plus build.limpet\n"
                "limpet serve --tracy --from 60s --to 70s --min-lifetime 1ms server.limpet",
};

struct job {
    struct lp_viewer_options viewers;
    struct lp_symbol_options symbols;
    bool serves_once;
};

static volatile sig_atomic_t is_interrupted;

static struct lp_error *take_min_size(void *settings, const char *value) {
    uint64_t *size = &((struct job *)settings)->viewers.feed.min_size;
    return lp_parse_size(value, size) ? NULL : lp_errorf("expected a size, such as 256 or 4k");
}

static const struct lp_option OPTIONS[] = {
    {"wait-viewer", 0, NULL, "End as soon as a viewer has everything", LP_FLAG(struct job, serves_once)},
    {"min-size", 0, "SIZE", "Leave out smaller blocks", take_min_size},
    {"min-lifetime", 0, "TIME", "Leave out blocks that were freed sooner",
     LP_TIME(struct job, viewers.feed.min_lifetime)},
    {0},
};

static void say(void *context, enum lp_tone tone, const char *message) {
    (void)context;
    (tone == LP_TONE_TROUBLE ? lp_warn : lp_say)("%s", message);
}

static void interrupt(int number) {
    is_interrupted = number;
}

static struct lp_error *serve(struct job *job, const char *path) {
    int fd;
    struct lp_server *server = NULL;
    if (lp_capture_path_is_stream(path))
        return lp_errorf("%s cannot be read again for each viewer; save it as a file", path);
    struct lp_error *error = lp_capture_file_open(path, &fd);
    if (error)
        return error;
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
    if ((error = lp_check_replay_choices(&job->viewers.feed, fd, path)) ||
        (error = lp_viewer_options_listen(&job->viewers, false, &server))) {
        close(fd);
        return error;
    }
    lp_server_offer(server, fd);
    error = lp_server_start(server, (struct lp_feed_host){say}, path);
    while (!error && !is_interrupted && !(job->serves_once && lp_server_is_done(server, true)))
        lp_os_sleep((uint64_t)20 * LP_MILLISECOND);
    lp_server_destroy(server);
    return error;
}

static struct lp_error *check_call(const struct job *job, const struct lp_arguments *arguments) {
    if (!lp_has_viewers(&job->viewers))
        return lp_errorf("no viewer to serve; choose one, as in 'limpet serve --tracy app.limpet'");
    struct lp_error *error = lp_period_check(&job->viewers.feed.selection.period);
    return error ? error : lp_expect_one_capture(arguments, &SYNTAX);
}

int lp_command_serve(char **argv) {
    struct job job = {0};
    struct lp_arguments arguments;
    lp_viewer_options_init(&job.viewers, &job.symbols);
    const struct lp_option_group groups[] = {{OPTIONS, &job},
                                             {lp_viewer_option_table, &job.viewers},
                                             {lp_selection_option_table, &job.viewers.feed.selection},
                                             {lp_period_option_table, &job.viewers.feed.selection.period},
                                             {lp_symbol_option_table, &job.symbols},
                                             {0}};
    struct lp_error *error = lp_arguments_init(&arguments, &SYNTAX, groups, argv);
    if (!error && !arguments.helped)
        error = check_call(&job, &arguments);
    int status = error || arguments.helped ? lp_exit_with(LP_EXIT_WRONG_CALL, error)
                                           : lp_exit_with(LP_EXIT_FAILURE, serve(&job, arguments.operands.items[0]));
    lp_viewer_options_deinit(&job.viewers);
    LP_VECTOR_DEINIT(&job.symbols.debug_dirs);
    lp_arguments_deinit(&arguments);
    return status;
}
