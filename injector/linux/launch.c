#include "injector/launch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "injector/program.h"
#include "wire/linux/handshake.h"

void lp_launch_reserve_standard_streams(void) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
            return;
}

/* The agent comes first, so that it sees the calls that a preloaded allocator takes. An outer limpet's is dropped. */
static char *preload_list(const char *agent_path) {
    struct lp_buffer list = {0};
    lp_buffer_put_text(&list, agent_path);
    const char *existing = getenv("LD_PRELOAD");
    if (existing && !strstr(existing, LP_AGENT_NAME)) {
        lp_buffer_put_text(&list, ":");
        lp_buffer_put_text(&list, existing);
    } else if (existing) {
        char *copy = lp_strdup(existing), *rest = copy;
        for (const char *entry; (entry = strsep(&rest, ": "));) {
            if (*entry && strcmp(lp_path_name(entry), LP_AGENT_NAME) != 0) {
                lp_buffer_put_text(&list, ":");
                lp_buffer_put_text(&list, entry);
            }
        }
        free(copy);
    }
    return lp_buffer_take_text(&list);
}

static _Noreturn void become_program(const struct lp_launch_plan *plan, int gate, const struct sigaction *on_child) {
    if (plan->agent_path) {
        char *list = preload_list(plan->agent_path);
        setenv("LD_PRELOAD", list, true);
        setenv(LP_ADDRESS_VARIABLE, plan->collector_address, true);
        free(list);
    }
    char go;
    if (lp_os_read_all(gate, &go, 1) == 1) {
        sigaction(SIGCHLD, on_child, NULL);
        execvp(plan->command[0], plan->command);
        int error = errno;
        lp_os_write_all(gate, &error, sizeof error);
    }
    _exit(LP_EXIT_NOT_FOUND);
}

struct lp_error *lp_launch_prepare(struct lp_launch *launch, const struct lp_launch_plan *plan) {
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
        return lp_errorf("cannot start %s: %s", plan->command[0], strerror(errno));
    struct sigaction on_child; /* if it is ignored, children cannot be waited for */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);

    pid_t pid = fork();
    if (pid == 0) {
        close(gate[0]);
        become_program(plan, gate[1], &on_child);
    }
    struct lp_error *error = pid < 0 ? lp_errorf("cannot start %s: %s", plan->command[0], strerror(errno)) : NULL;
    close(gate[1]);
    if (error)
        close(gate[0]);
    *launch = (struct lp_launch){.name = plan->command[0], .pid = (uint32_t)pid, .gate = gate[0]};
    return error;
}

void lp_launch_cancel(struct lp_launch *launch) {
    kill((pid_t)launch->pid, SIGKILL);
    close(launch->gate);
    waitpid((pid_t)launch->pid, NULL, 0);
}

struct lp_error *lp_launch_start(struct lp_launch *launch, int *exit_status) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);

    /* The gate closes when exec succeeds. */
    int exec_error;
    lp_os_write_all(launch->gate, "", 1);
    if (lp_os_read_all(launch->gate, &exec_error, sizeof exec_error) != sizeof exec_error) {
        close(launch->gate);
        return NULL;
    }
    lp_launch_cancel(launch);
    return lp_program_failure(launch->name, exec_error, exit_status);
}

void lp_launch_release_descriptors(void) {
    /* All that limpet opens is closed on exec, and nothing that it inherited can be. */
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
    if (folder)
        closedir(folder);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0)
        return;
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    close(nothing);
}

void lp_launch_stand_down(void) {
    sigset_t all;
    sigfillset(&all);
    while (sigtimedwait(&all, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_UNBLOCK, &all, NULL);
}

bool lp_launch_was_killed(const struct lp_launch *launch, uint32_t *ret) {
    int status = launch->end.wait_status;
    *ret = (uint32_t)(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    return WIFSIGNALED(status);
}

int lp_launch_end_alike(const struct lp_launch *launch) {
    uint32_t code;
    if (!lp_launch_was_killed(launch, &code))
        return (int)code;
    int number = (int)code;
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0); /* limpet's core would replace the program's */
    signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    kill(getpid(), number);
    return 128 + number; /* the first process of a pid namespace cannot kill itself */
}
