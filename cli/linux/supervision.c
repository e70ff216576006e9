/* Three processes take part: the program; the collector; and the caller, which stands in for the program and waits for
 * the other two. */
#include "cli/supervision.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "cli/commands.h"
#include "cli/recorder.h"
#include "injector/agent_path.h"
#include "injector/program.h"

struct run {
    struct lp_supervision *supervision;
    struct lp_recording_options *options;
    char **command;
    struct lp_station *station;
    struct lp_launch *launch;
    struct lp_capture_output output;
    struct lp_server *server;
};

static struct lp_error *prepare_program(struct run *run) {
    char *agent_path = NULL;
    struct lp_error *error = lp_agent_path(&agent_path);
    if (error)
        return error;
    bool rejects_agent = lp_program_obstacle(run->command[0]).rejects_agent;
    struct lp_launch_plan plan = {run->command, rejects_agent ? NULL : agent_path, lp_station_address(run->station)};
    error = lp_launch_prepare(run->launch, &plan);
    free(agent_path);
    return error;
}

/* The capture's name needs the pid, and an old capture is kept unless the program does start. */
static struct lp_error *start_program(struct run *run) {
    struct lp_error *error =
        lp_supervision_open_output(run->supervision, run->command[0], run->launch->pid, &run->output);
    if (error) {
        lp_launch_cancel(run->launch);
        return error;
    }
    if ((error = lp_recorder_listen(run->options, &run->output, &run->server)))
        lp_launch_cancel(run->launch);
    if (error || (error = lp_launch_start(run->launch, &run->supervision->failure_status))) {
        lp_server_destroy(run->server);
        lp_capture_output_abandon(&run->output);
        lp_capture_output_close(&run->output);
    }
    return error;
}

static _Noreturn void be_collector(struct run *run, int from_launcher) {
    pid_t launcher = getppid();
    lp_recorder_detach();
    bool is_silent = run->supervision->goes_on;
    if (is_silent)
        lp_launch_release_descriptors();
    lp_station_watch_launched(run->station, run->launch->pid, from_launcher);
    struct lp_recorder recorder = {run->options,
                                   run->station,
                                   &run->output,
                                   run->server,
                                   run->command[0],
                                   run->launch->pid,
                                   .summarizes = !is_silent && !run->options->is_quiet};
    struct lp_error *error = lp_recorder_begin(&recorder);
    if (!error) {
        lp_recorder_run(&recorder);
        lp_collector_await_root(recorder.collector);
    }
    if (!error && !is_silent && getppid() == launcher)
        lp_recorder_tell(&recorder);
    lp_recorder_see_viewers_off(&recorder, !error);
    lp_station_destroy(run->station);
    lp_recorder_deinit(&recorder);
    lp_capture_output_close(&run->output);
    exit(lp_exit_with(LP_EXIT_FAILURE, error));
}

/* Returns the collector's pid, or -1; and the pipe by which it hears of the program's end. */
static pid_t start_collector(struct run *run, int *to_collector) {
    int ends[2] = {-1, -1};
    pid_t collector = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (collector == 0) {
        close(ends[1]);
        be_collector(run, ends[0]);
    }
    if (collector < 0)
        lp_warn("cannot start the collector, so nothing is recorded: %s", strerror(errno));
    if (ends[0] >= 0)
        close(ends[0]);
    *to_collector = ends[1];
    return collector;
}

static void see_through(struct run *run) {
    if (!run->supervision->goes_on)
        lp_launch_release_descriptors();
    int to_collector;
    pid_t collector = start_collector(run, &to_collector);
    lp_station_leave(run->station);
    lp_server_destroy(run->server);
    close(run->output.fd); /* and with it this process's share in the lock */
    run->output.fd = -1;

    lp_launch_attend(run->launch);
    lp_os_write_all(to_collector, &run->launch->end, sizeof run->launch->end);
    int killer = collector > 0 ? lp_launch_await_helper(run->launch, (uint32_t)collector, to_collector) : 0;
    if (killer)
        lp_warn("the collector was killed (%s), so %s ends early", strsignal(killer), run->output.path);
    if (run->supervision->goes_on)
        lp_launch_stand_down();
    if (run->supervision->goes_on && run->options->output)
        run->supervision->capture = open(run->output.path, O_RDONLY | O_CLOEXEC);
    lp_capture_output_close(&run->output);
}

struct lp_error *lp_supervise(struct lp_supervision *supervision) {
    struct run run = {supervision, supervision->options, supervision->command, .launch = &supervision->launch};
    supervision->failure_status = LP_EXIT_OWN_FAILURE;
    supervision->capture = -1;
    lp_launch_reserve_standard_streams();
    struct lp_error *error = lp_station_create(run.options->settings, &run.station);
    if (error)
        return error;
    if ((error = prepare_program(&run)) || (error = start_program(&run)))
        lp_station_destroy(run.station);
    else
        see_through(&run);
    return error;
}
