/* `limpet ctl`. */
#include <string.h>

#include "base/units.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "profiler/collect/control.h"

static const struct lp_syntax SYNTAX = {
    .command = "ctl",
    .operands = "PID pause|resume|mark TEXT",
    .purpose = "Steers a recording in progress, and returns once the change is in effect. PID is\n"
               "any of the recorded processes, or the limpet that records them.",
    .examples = "limpet ctl 4711 resume\n"
                "limpet ctl 4711 mark 'warmed up'\n"
                "limpet ctl \"$(pidof -s server)\" pause",
    .ends_at_operand = true,
};

struct request {
    uint32_t pid;
    enum lp_order_kind kind;
    const char *text;
};

static struct lp_error *check_rest(const struct request *request, char *const *words, size_t count) {
    if (request->kind != LP_ORDER_MARK)
        return count == 2 ? NULL : lp_errorf("'%s' takes nothing more, and was given '%s'", words[1], words[2]);
    if (count == 2 || !*request->text)
        return lp_errorf("a mark needs a text, as in 'limpet ctl %u mark warm'", request->pid);
    if (count > 3)
        return lp_errorf("a mark has one text, and %zu words were given; put quotes around them", count - 2);
    size_t size = strlen(request->text);
    return size <= LP_MARK_SIZE_MAX
               ? NULL
               : lp_errorf("a mark has at most %d bytes, and this has %zu", LP_MARK_SIZE_MAX, size);
}

static struct lp_error *parse(struct request *request, char *const *words, size_t count) {
    static const char *const verbs[] = {"pause", "resume", "mark"};
    static const enum lp_order_kind kinds[] = {LP_ORDER_PAUSE, LP_ORDER_RESUME, LP_ORDER_MARK};
    uint64_t pid;
    if (count < 2)
        return lp_errorf("'ctl' needs a process and what to do, as in 'limpet ctl 4711 pause'");
    if (!lp_parse_count(words[0], &pid) || pid == 0 || pid > INT32_MAX)
        return lp_errorf("'%s' is no process id; that comes first, as in 'limpet ctl 4711 pause'", words[0]);
    size_t verb;
    struct lp_error *cause = lp_choose(words[1], verbs, LP_COUNT(verbs), &verb);
    if (cause) {
        struct lp_error *error = lp_errorf("'%s': %s", words[1], cause->message);
        lp_error_destroy(cause);
        return error;
    }
    *request = (struct request){(uint32_t)pid, kinds[verb], words[2]};
    return check_rest(request, words, count);
}

static struct lp_error *steer(const struct request *request) {
    struct lp_standing standing;
    struct lp_error *error = lp_control(request->pid, request->kind, request->text, &standing);
    if (error)
        return error;
    if (standing.relation == LP_UNRELATED)
        return lp_errorf("process %u is not being recorded", request->pid);
    if (request->kind == LP_ORDER_RESUME && standing.pause_reasons & LP_PAUSED_FOR_VIEWER)
        lp_say("the recording is --on-demand, and goes on once a viewer connects");
    return NULL;
}

int lp_command_ctl(char **argv) {
    struct lp_arguments arguments;
    struct request request = {0};
    struct lp_error *error = lp_arguments_init(&arguments, &SYNTAX, (const struct lp_option_group[]){{0}}, argv);
    if (!error && !arguments.helped)
        error = parse(&request, arguments.operands.items, arguments.operands.count);
    int status = error || arguments.helped ? lp_exit_with(LP_EXIT_WRONG_CALL, error)
                                           : lp_exit_with(LP_EXIT_FAILURE, steer(&request));
    lp_arguments_deinit(&arguments);
    return status;
}
