/* Three processes take part: the program; the collector; and the caller, which stands in for the program on one thread,
 * and monitors the collector on another. */
#include "cli/supervision.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os.h"
#include "cli/commands.h"
#include "cli/linux/monitor.h"
#include "cli/recorder.h"
#include "injector/agent_path.h"
#include "injector/program.h"
#include "profiler/collect/linux/socket_file.h"

struct run {
    struct lp_supervision *supervision;
    struct lp_recording_options *options;
    char **command;
    struct lp_station *station;
    struct lp_launch *launch;
    struct lp_capture_output output;
    uint64_t output_identity;
    struct lp_server *server;
    struct lp_monitor monitor;
};

static struct lp_error *prepare_program(struct run *run) {
    char *agent_path = NULL;
    struct lp_error *error = lp_agent_path(&agent_path);
    if (error)
        return error;
    struct lp_program_obstacle obstacle = lp_program_obstacle(run->command[0]);
    struct lp_launch_plan plan = {run->command, obstacle.rejects_agent ? NULL : agent_path,
                                  lp_station_address(run->station)};
    error = lp_launch_prepare(run->launch, &plan);
    /* With no agent to make it wait for the collector, it could start children before that watches for them. */
    if (!error && obstacle.code && run->options->settings.follows_children)
        lp_station_watch_execs(run->station, run->launch->pid);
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
    lp_monitor_redirect_stderr();
    bool is_silent = run->supervision->goes_on;
    lp_station_watch_launched(run->station, run->launch->pid, from_launcher);
    struct lp_recorder recorder = {run->options,
                                   run->station,
                                   &run->output,
                                   run->server,
                                   run->command[0],
                                   run->launch->pid,
                                   .summarizes = !is_silent && !run->options->is_quiet};
    struct lp_error *error = lp_recorder_begin(&recorder);
    bool has_run = !error;
    if (has_run)
        lp_recorder_run_to_program_end(&recorder);
    if (has_run && !is_silent && getppid() == launcher)
        lp_recorder_tell(&recorder);
    lp_recorder_see_viewers_off(&recorder, has_run);
    lp_station_destroy(run->station);
    lp_recorder_deinit(&recorder);
    lp_capture_output_close(&run->output);
    if (has_run)
        lp_recorder_report(LP_RECORDER_IS_DONE, NULL);
    exit(lp_exit_with(LP_EXIT_FAILURE, error));
}

/* Closes what limpet has inherited, but for stderr and what the caller will write to. */
static void release_descriptors(const struct lp_supervision *supervision) {
    DIR *folder = supervision->goes_on ? opendir("/proc/self/fd") : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && lp_supervision_needs_descriptor(supervision, fd))
            fcntl(fd, F_SETFD, FD_CLOEXEC); /* which marks it as limpet's own */
    }
    if (folder)
        closedir(folder);
    bool needs_stdout = lp_supervision_needs_descriptor(supervision, STDOUT_FILENO);
    int kept_stdout = needs_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
    lp_launch_release_descriptors();
    if (kept_stdout >= 0) {
        dup2(kept_stdout, STDOUT_FILENO);
        close(kept_stdout);
    }
}

/* Returns the pipe by which the collector hears of the program's end. */
static int start_collector(struct run *run) {
    /* A verdict must arrive. A scan for leaks comes after the exit handlers that close stderr, and can take long. */
    bool keeps_stderr = !lp_stderr_has_reader() || run->supervision->goes_on || run->options->settings.scans_leaks;
    run->monitor.program = run->launch->pid;
    run->monitor.stderr_use = keeps_stderr ? LP_STDERR_KEPT : LP_STDERR_FOR_SUMMARY;
    int ends[2] = {-1, -1};
    bool has_pipe = pipe2(ends, O_CLOEXEC) == 0; /* or else the monitor gets no descriptors either, and says so */
    if (lp_monitor_fork(&run->monitor) == 0) {
        close(ends[1]);
        be_collector(run, ends[0]);
    }
    if (has_pipe)
        close(ends[0]);
    return ends[1];
}

static void *monitor_collector(void *monitor) {
    lp_monitor_run(monitor);
    return NULL;
}

static bool start_monitor(struct run *run, pthread_t *ret) {
    enum {
        STACK_SIZE = 256 << 10 /* the default could be too much under ulimit -v */
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool has_started = pthread_create(ret, &attributes, monitor_collector, &run->monitor) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

static bool has_ended(pid_t child) {
    siginfo_t end = {0};
    return waitid(P_PID, (id_t)child, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid != 0;
}

static sigset_t child_and_interrupt_signals(void) {
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < LP_COUNT(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

/* Leaves the child unreaped. False if Ctrl-C, SIGTERM or the like comes first. */
static bool await_child(pid_t child) {
    sigset_t wanted = child_and_interrupt_signals();
    while (!has_ended(child)) {
        int number = sigwaitinfo(&wanted, NULL);
        if (number > 0 && number != SIGCHLD)
            return false;
    }
    return true;
}

/* A first interrupt hurries the collector, by closing its pipe, and a second ends the wait. */
static bool await_collector(struct run *run, int to_collector) {
    /* What is pending was meant for the program. */
    sigset_t wanted = child_and_interrupt_signals();
    for (int number; (number = sigtimedwait(&wanted, NULL, &(struct timespec){0})) > 0;)
        run->launch->was_told_to_end |= number == SIGTERM || number == SIGHUP;
    pid_t collector = run->monitor.collector;
    if (collector > 0 && run->launch->was_told_to_end)
        kill(collector, SIGTERM);
    bool is_over = collector < 0 || await_child(collector);
    close(to_collector);
    return is_over || await_child(collector);
}

/* In a child, since what has killed the collector may strike again, and limpet must end as the program did. */
static void summarize_remains(const struct run *run) {
    const struct lp_capture_output *capture = &run->monitor.capture;
    pid_t launcher = getpid(), child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
        if (getppid() != launcher)
            _exit(1);
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
        setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
        _exit(!lp_summarize_capture(capture, &run->options->symbols));
    }
    int status = -1;
    if (child > 0 && !await_child(child))
        kill(child, SIGKILL);
    if (child > 0 && waitpid(child, &status, 0) == child && status == 0)
        return;
    if (capture->real_path)
        lp_say("there is no summary; 'limpet report' reads what %s holds", capture->path);
    else
        lp_say("there is no summary");
}

/* An older capture must not be taken for this run's. */
static void empty_unused_output(struct run *run) {
    struct lp_capture_output *output = &run->output;
    int fd = output->real_path ? open(output->real_path, O_WRONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return;
    if (lp_os_file_identity(fd) == run->output_identity && lp_capture_file_size(fd) == output->old_size)
        lp_capture_file_cut(fd, 0);
    close(fd);
}

static void make_up_for_collector(struct run *run) {
    struct lp_monitor *monitor = &run->monitor;
    if (!monitor->capture.path)
        empty_unused_output(run);
    lp_monitor_recover_capture(monitor);
    if (monitor->capture.fd >= 0 && !monitor->capture_is_lost && !run->supervision->goes_on &&
        !run->options->is_quiet && !run->launch->was_told_to_end)
        summarize_remains(run);
}

/* The caller reads the very file that was written, whatever its name leads to by now. */
static struct lp_error *hand_capture_over(struct run *run) {
    struct lp_supervision *supervision = run->supervision;
    struct lp_monitor *monitor = &run->monitor;
    lp_launch_stand_down();
    if (run->options->output) {
        supervision->capture = monitor->capture.fd;
        monitor->capture.fd = -1;
    }
    if (!monitor->death && !monitor->capture_is_lost)
        return NULL;
    if (supervision->capture >= 0)
        close(supervision->capture);
    supervision->capture = -1;
    return monitor->death ? lp_errorf("the collector %s", monitor->death)
                          : lp_errorf("the capture was overwritten; choose a file that the program leaves alone");
}

static void await_program_and_collector(struct run *run, int to_collector) {
    struct lp_monitor *monitor = &run->monitor;
    pthread_t thread;
    bool has_thread = start_monitor(run, &thread);
    lp_launch_attend(run->launch);
    monitor->program_has_ended = true;
    lp_os_write_all(to_collector, &run->launch->end, sizeof run->launch->end);
    if (!has_thread)
        lp_monitor_run(monitor);
    monitor->must_stop = !await_collector(run, to_collector);
    if (has_thread)
        pthread_join(thread, NULL);
    lp_shared_stderr_reopen(&monitor->shared_stderr);
}

static struct lp_error *see_through(struct run *run) {
    release_descriptors(run->supervision);
    int to_collector = start_collector(run);
    struct lp_socket_file socket_file;
    lp_station_leave(run->station, &socket_file);
    lp_server_destroy(run->server);
    run->output_identity = lp_os_file_identity(run->output.fd);
    close(run->output.fd); /* and with it this process's share in the lock */
    run->output.fd = -1;

    await_program_and_collector(run, to_collector);
    lp_socket_file_remove(&socket_file);
    if (run->monitor.death)
        make_up_for_collector(run);
    struct lp_error *error = run->supervision->goes_on ? hand_capture_over(run) : NULL;
    lp_monitor_deinit(&run->monitor);
    lp_capture_output_close(&run->output);
    return error;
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
        error = see_through(&run);
    return error;
}
