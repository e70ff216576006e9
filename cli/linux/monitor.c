#include "cli/linux/monitor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/memory.h"
#include "base/os.h"
#include "cli/commands.h"
#include "cli/recorder.h"
#include "profiler/capture/block.h"
#include "profiler/capture/recovery.h"

enum {
    EXIT_OUT_OF_MEMORY = 100 + ENOMEM,
    LOOK_AROUND_MS = 50
};

/* With LP_RECORDER_HAS_FILE comes a descriptor for reading it. */
struct status_message {
    enum lp_recorder_status status;
    char path[PATH_MAX], real_path[PATH_MAX];
};

union descriptor_room {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

/* The collector's ends. */
static int status_to_monitor = -1, text_to_monitor = -1;

static void close_if_open(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void lp_recorder_report(enum lp_recorder_status status, const struct lp_capture_output *output) {
    if (status_to_monitor < 0)
        return;
    struct status_message content = {status};
    union descriptor_room control = {.room = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&content, sizeof content}, .msg_iovlen = 1};
    int fd = -1;
    if (status == LP_RECORDER_HAS_FILE) {
        snprintf(content.path, sizeof content.path, "%s", output->path);
        snprintf(content.real_path, sizeof content.real_path, "%s", output->real_path ? output->real_path : "");
        fd = lp_capture_file_is_regular(output->fd) ? lp_capture_output_reopen(output) : -1;
    }
    if (fd >= 0) {
        control.header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    sendmsg(status_to_monitor, &message, MSG_NOSIGNAL);
    close_if_open(&fd);
}

static void exit_out_of_memory(void) {
    _exit(EXIT_OUT_OF_MEMORY);
}

static void warn_of_death(struct lp_monitor *monitor) {
    const struct lp_capture_output *capture = &monitor->capture;
    lp_shared_stderr_reopen(&monitor->shared_stderr);
    if (monitor->capture_is_finished || monitor->capture_is_lost)
        lp_warn("the collector %s, after the recording had ended", monitor->death);
    else if (!capture->path)
        lp_warn("the collector %s, so nothing is recorded", monitor->death);
    else
        lp_warn("the collector %s, so %s ends early", monitor->death,
                capture->real_path ? capture->path : "the capture");
}

pid_t lp_monitor_fork(struct lp_monitor *monitor) {
    int status[2] = {-1, -1}, text[2] = {-1, -1};
    bool is_ready = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, status) == 0 &&
                    (monitor->stderr_use == LP_STDERR_KEPT || pipe2(text, O_CLOEXEC) == 0);
    monitor->collector = is_ready ? fork() : -1;
    if (monitor->collector == 0) {
        close_if_open(&status[0]);
        close_if_open(&text[0]);
        status_to_monitor = status[1];
        text_to_monitor = text[1];
        lp_on_out_of_memory(exit_out_of_memory);
        return 0;
    }
    if (monitor->collector < 0)
        monitor->death = lp_format("could not be started (%s)", strerror(errno));
    close_if_open(&status[1]);
    close_if_open(&text[1]);
    monitor->status_fd = status[0];
    monitor->text_fd = text[0];
    monitor->capture.fd = -1;
    lp_shared_stderr_init(&monitor->shared_stderr, monitor->program);
    if (monitor->death)
        warn_of_death(monitor);
    return monitor->collector;
}

void lp_monitor_redirect_stderr(void) {
    fflush(stderr);
    if (text_to_monitor >= 0)
        dup2(text_to_monitor, STDERR_FILENO);
    close_if_open(&text_to_monitor);
}

static void take_status(struct lp_monitor *monitor) {
    struct status_message content;
    union descriptor_room control = {.room = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&content, sizeof content},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(monitor->status_fd, &message, MSG_CMSG_CLOEXEC) != sizeof content) {
        close_if_open(&monitor->status_fd);
        return;
    }
    monitor->capture_is_finished |= content.status == LP_RECORDER_HAS_FINISHED;
    monitor->capture_is_lost |= content.status == LP_RECORDER_HAS_LOST_FILE;
    monitor->collector_is_done |= content.status == LP_RECORDER_IS_DONE;
    if (content.status != LP_RECORDER_HAS_FILE)
        return;
    lp_capture_output_close(&monitor->capture);
    if (control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&monitor->capture.fd, CMSG_DATA(&control.header), sizeof monitor->capture.fd);
    monitor->capture.path = lp_strdup(content.path);
    if (monitor->capture.fd >= 0 && *content.real_path)
        monitor->capture.real_path = lp_strdup(content.real_path);
}

/* The program may have made the stream non-blocking, for limpet too. */
static void write_to_stderr(const char *text, size_t size) {
    while (size > 0) {
        ssize_t written = write(STDERR_FILENO, text, size);
        if (written < 0 && (errno != EAGAIN || poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, -1) < 0))
            return;
        text += LP_MAX(written, 0);
        size -= (size_t)LP_MAX(written, 0);
    }
}

static void pass_text_on(struct lp_monitor *monitor) {
    char text[PIPE_BUF];
    ssize_t size = read(monitor->text_fd, text, sizeof text);
    if (size <= 0) {
        close_if_open(&monitor->text_fd);
        return;
    }
    lp_shared_stderr_reopen(&monitor->shared_stderr);
    write_to_stderr(text, (size_t)size);
}

/* The whole system's, since it started. */
static uint64_t count_oom_kills(void) {
    static const char label[] = "\noom_kill ";
    char text[16384];
    lp_proc_read("/proc/vmstat", text, sizeof text);
    const char *at = strstr(text, label);
    return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static char *describe_death(const struct lp_monitor *monitor, const siginfo_t *end) {
    if (end->si_code == CLD_EXITED && end->si_status == EXIT_OUT_OF_MEMORY)
        return lp_strdup("ran out of memory");
    if (end->si_code == CLD_EXITED)
        return lp_format("exited early, with status %d", end->si_status);
    if (end->si_status == SIGKILL && count_oom_kills() > monitor->oom_kills)
        return lp_strdup("was killed, probably because the system was out of memory");
    return lp_format("was killed (%s)", strsignal(end->si_status));
}

static void note_end(struct lp_monitor *monitor) {
    siginfo_t end = {0};
    waitid(P_PID, (id_t)monitor->collector, &end, WEXITED | WNOWAIT);
    if (monitor->collector_is_done)
        return;
    monitor->death = describe_death(monitor, &end);
    warn_of_death(monitor);
}

static void look_after_stderr(struct lp_monitor *monitor) {
    if (monitor->stderr_use == LP_STDERR_FOR_WARNINGS)
        lp_shared_stderr_keep_for_warnings(&monitor->shared_stderr);
    else if (monitor->stderr_use == LP_STDERR_FOR_SUMMARY && !monitor->program_has_ended)
        lp_shared_stderr_keep_for_summary(&monitor->shared_stderr);
}

static void follow_collector(struct lp_monitor *monitor) {
    struct pollfd polled[] = {{monitor->status_fd, POLLIN}, {monitor->text_fd, POLLIN}};
    poll(polled, LP_COUNT(polled), LOOK_AROUND_MS);
    if (polled[0].revents)
        take_status(monitor);
    if (polled[1].revents)
        pass_text_on(monitor);
}

void lp_monitor_run(struct lp_monitor *monitor) {
    monitor->oom_kills = count_oom_kills();
    while (monitor->status_fd >= 0 || monitor->text_fd >= 0) {
        if (monitor->must_stop)
            return;
        look_after_stderr(monitor);
        follow_collector(monitor);
    }
    if (monitor->collector > 0)
        note_end(monitor);
    /* The launcher stays as long as the program does, and with it its stderr. */
    while (monitor->stderr_use == LP_STDERR_FOR_SUMMARY && !monitor->program_has_ended) {
        look_after_stderr(monitor);
        poll(NULL, 0, LOOK_AROUND_MS);
    }
}

void lp_monitor_recover_capture(struct lp_monitor *monitor) {
    struct lp_capture_output *capture = &monitor->capture;
    if (monitor->capture_is_lost)
        return;
    monitor->capture_is_lost =
        capture->real_path && lp_capture_file_size(capture->fd) > 0 && !lp_has_signature(capture->fd);
    char *message = monitor->capture_is_lost ? lp_capture_describe_overwrite(capture) : lp_capture_recover(capture);
    lp_capture_output_unlock(capture); /* a copy is locked, and nothing more will be written */
    if (message) {
        lp_shared_stderr_reopen(&monitor->shared_stderr);
        lp_warn("%s", message);
    }
    free(message);
}

void lp_monitor_deinit(struct lp_monitor *monitor) {
    if (monitor->collector > 0)
        waitpid(monitor->collector, NULL, WNOHANG);
    close_if_open(&monitor->status_fd);
    close_if_open(&monitor->text_fd);
    lp_shared_stderr_deinit(&monitor->shared_stderr);
    lp_capture_output_close(&monitor->capture);
    free(monitor->death);
}
