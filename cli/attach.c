/* `limpet attach`. */
#include "injector/attach.h"

#include "base/units.h"
#include "cli/attachment.h"
#include "cli/commands.h"
#include "cli/stacks_view.h"
#include "profiler/collect/control.h"

static const struct lp_syntax SYNTAX = {
    .command = "attach",
    .operands = "PID",
    .purpose = "Records a running process until Ctrl-C, leaves it as it was, and prints a\n"
               "summary on stderr. On Linux, a deadlocked one has each thread's stack printed.",
    .examples = "limpet attach --for 10s 4711\n"
                "limpet attach --heap 512k -o server.limpet $(pidof server)\n"
                "limpet attach --tree --zone 'parse_*' $(pidof ctest)\n"
                "limpet attach --stacks 4711",
    .takes_number = true,
};

struct request {
    struct lp_attachment attachment;
    bool wants_stacks;
};

static struct lp_error *take_for(void *settings, const char *value) {
    uint64_t *duration = &((struct request *)settings)->attachment.duration;
    return lp_parse_time(value, duration) && *duration
               ? NULL
               : lp_errorf("expected a time with its unit, such as 10s or 5min");
}

static const struct lp_option OPTIONS[] = {
    {"for", 0, "TIME", "Detach after this long", take_for},
    {"tree", 0, NULL, "Also record the descendants that it has now", LP_FLAG(struct request, attachment.takes_tree)},
    {"stacks", 0, NULL, "Only print each thread's stack; load nothing", LP_FLAG(struct request, wants_stacks)},
    {"force", 0, NULL, "Go on despite a deadlock or unknown seccomp", LP_FLAG(struct request, attachment.forces)},
    {0},
};

static struct lp_error *check_call(struct lp_attachment *attachment, const struct lp_arguments *arguments) {
    uint64_t pid;
    if (arguments->operands.count != 1)
        return lp_errorf(arguments->operands.count
                             ? "give one process; --tree takes its descendants too"
                             : "no process to attach to; give its pid, as in 'limpet attach 4711'");
    if (!lp_parse_count(arguments->operands.items[0], &pid) || pid == 0 || pid > INT32_MAX)
        return lp_errorf("'%s' is no process id; pgrep, or tasklist on Windows, finds one by name",
                         arguments->operands.items[0]);
    attachment->pid = (uint32_t)pid;
    if (attachment->takes_tree && !attachment->options->settings.follows_children)
        return lp_errorf("--tree takes children, and --no-children leaves them out; drop one of them");
    return attachment->options->records_switches
               ? lp_errorf("--switches must begin before the threads do; use limpet run")
               : NULL;
}

static struct lp_error *find_obstacle(uint32_t pid) {
    struct lp_standing standing = {0};
    struct lp_error *error = lp_attach_obstacle(pid);
    if (!error)
        lp_error_destroy(lp_control(pid, LP_ORDER_NONE, NULL, &standing));
    if (standing.relation == LP_IS_RECORDED)
        return lp_errorf("limpet is already recording it, as pid %u; end that first, or steer it with limpet ctl",
                         standing.collector_pid);
    return standing.relation == LP_IS_RECORDER ? lp_errorf("that is a limpet which is recording") : error;
}

/* Takes `cause`. */
static int fail(const char *action, uint32_t pid, struct lp_error *cause) {
    struct lp_error *error = cause ? lp_errorf("cannot %s %u: %s", action, pid, cause->message) : NULL;
    lp_error_destroy(cause);
    return lp_exit_with(LP_EXIT_FAILURE, error);
}

static int show_stacks(const struct lp_attachment *attachment, FILE *out) {
    lp_pid_list pids = {0};
    LP_VECTOR_PUSH(&pids, attachment->pid);
    int status = 0;
    for (size_t i = 0; i < pids.count; i++) {
        uint32_t pid = pids.items[i];
        if (attachment->takes_tree) {
            char *name = lp_running_program(pid);
            lp_print_process_heading(pid, name, i == 0, out);
            free(name);
            lp_list_children(pid, &pids);
        }
        int result = fail("show the stacks of", pid, lp_print_thread_stacks(pid, &attachment->options->symbols, out));
        status = i == 0 ? result : status; /* descendants come and go */
    }
    LP_VECTOR_DEINIT(&pids);
    return status;
}

static int attach(struct lp_attachment *attachment) {
    struct lp_error *error = find_obstacle(attachment->pid);
    if (error)
        return fail("attach to", attachment->pid, error);
    int status = lp_exit_with(LP_EXIT_FAILURE, lp_attachment_record(attachment));
    if (attachment->is_stuck) {
        show_stacks(attachment, stdout);
    } else if (attachment->was_idle && !attachment->options->is_quiet && !lp_option_lack("stacks")) {
        fputs("\nIt hardly ran. Its threads stand here:\n\n", stderr);
        show_stacks(attachment, stderr);
    }
    return status;
}

int lp_command_attach(char **argv) {
    struct lp_recording_options options;
    struct lp_arguments arguments;
    struct request request = {{&options}};
    struct lp_error *error =
        lp_recording_options_parse(&options, &arguments, &SYNTAX, (struct lp_option_group){OPTIONS, &request}, argv);
    error = error || arguments.helped ? error : check_call(&request.attachment, &arguments);
    int status = error || arguments.helped ? lp_exit_with(LP_EXIT_WRONG_CALL, error)
                 : request.wants_stacks    ? show_stacks(&request.attachment, stdout)
                                           : attach(&request.attachment);
    lp_arguments_deinit(&arguments);
    lp_recording_options_deinit(&options);
    return status;
}
