/* Passes on the signals that reach limpet in place of the program.
 *
 * One that was sent to the whole process group has reached the program already, and many programs take a second
 * SIGINT or SIGTERM to mean "give up at once". A signal does not say whom it was sent to, so a witness sits in the
 * group with all signals blocked: if it got one too, the group did. The kernel signals a group's newest member first.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/os.h"
#include "injector/launch.h"

/* A request to the witness is a signal's number, or this. */
enum {
    WAKE_ME_WITH_THE_PROGRAM = 0
};

struct relay {
    pid_t program, witness;
    int line; /* to the witness, or -1 */
};

static sigset_t only(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static bool is_stopped(pid_t pid) {
    struct lp_proc_state state;
    return lp_proc_read_state((uint32_t)pid, &state) && (state.letter == 'T' || state.letter == 't');
}

/* While limpet is stopped along with the program, it cannot see the program being continued by itself. */
static void wake_launcher_in_time(pid_t program, int line) {
    enum {
        INTERVAL_MS = 50
    };
    while (poll(&(struct pollfd){line, POLLIN}, 1, INTERVAL_MS) <= 0)
        if (!is_stopped(program))
            kill(getppid(), SIGCONT);
}

static _Noreturn void be_witness(pid_t program, int line) {
    prctl(PR_SET_NAME, "lp-witness"); /* so that `pkill limpet` is not taken for a signal to the group */
    dup2(line, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (uint8_t number; lp_os_read_all(STDIN_FILENO, &number, 1) == 1;) {
        if (number == WAKE_ME_WITH_THE_PROGRAM) {
            wake_launcher_in_time(program, STDIN_FILENO);
            continue;
        }
        sigset_t set = only(number);
        bool got_it = sigtimedwait(&set, NULL, &(struct timespec){0}) == number;
        lp_os_write_all(STDIN_FILENO, &got_it, sizeof got_it);
    }
    _exit(0);
}

static void start_witness(struct relay *relay) {
    int ends[2];
    relay->line = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    relay->witness = fork();
    if (relay->witness == 0)
        be_witness(relay->program, ends[1]);
    close(ends[1]);
    relay->line = ends[0];
}

static void tell_witness(const struct relay *relay, int request) {
    send(relay->line, &(uint8_t){(uint8_t)request}, 1, MSG_NOSIGNAL);
}

static bool group_got(const struct relay *relay, const siginfo_t *info) {
    bool got_it;
    tell_witness(relay, info->si_signo);
    /* Without a witness: the terminal signals the group, and anything else is taken to be for limpet alone. */
    return lp_os_read_all(relay->line, &got_it, sizeof got_it) == sizeof got_it ? got_it : info->si_code == SI_KERNEL;
}

static void pass_on(const struct relay *relay, const siginfo_t *info) {
    bool is_sent = info->si_code == SI_USER || info->si_code == SI_QUEUE || info->si_code == SI_TKILL;
    pid_t sender = is_sent ? info->si_pid : 0, target = relay->program;
    if (group_got(relay, info)) {
        /* A program that has made a group of its own would have led this one, and so stayed in it. */
        if (getpgid(relay->program) != relay->program || getpgrp() != getpid() || getsid(relay->program) != getsid(0))
            return;
    } else if (sender == relay->program) {
        target = getppid(); /* it signals its parent, as servers do when they are ready */
    }
    if (target <= 0 || (sender && (sender == relay->witness || sender == getpid())))
        return;
    if (info->si_code == SI_QUEUE)
        sigqueue(target, info->si_signo, info->si_value);
    else
        kill(target, info->si_signo);
}

static void stop_alike(const struct relay *relay, int number) {
    if (!is_stopped(relay->program))
        return; /* both were stopped, and have been continued since */
    tell_witness(relay, WAKE_ME_WITH_THE_PROGRAM);
    sigset_t set = only(number);
    sighandler_t handler = signal(number, SIG_DFL);
    kill(getpid(), number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    if (handler != SIG_ERR)
        signal(number, handler);
}

/* Returns whether the program has ended. */
static bool follow_program(const struct relay *relay, struct lp_child_end *end) {
    siginfo_t change = {0};
    if (waitid(P_PID, (id_t)relay->program, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) == 0 && !change.si_pid)
        return false;
    end->usage = lp_os_cpu_usage((uint32_t)relay->program); /* gone once it is reaped */
    pid_t changed = waitpid(relay->program, &end->wait_status, WNOHANG | WUNTRACED);
    if (changed > 0 && WIFSTOPPED(end->wait_status)) {
        stop_alike(relay, WSTOPSIG(end->wait_status));
        return false;
    }
    return changed != 0;
}

void lp_launch_attend(struct lp_launch *launch) {
    struct relay relay = {.program = (pid_t)launch->pid};
    start_witness(&relay);
    sigset_t all;
    sigfillset(&all);
    while (!follow_program(&relay, &launch->end)) {
        siginfo_t info;
        if (sigwaitinfo(&all, &info) <= 0 || (info.si_signo == SIGCHLD && info.si_code > 0))
            continue;
        pass_on(&relay, &info);
        launch->was_told_to_end |= info.si_signo == SIGTERM || info.si_signo == SIGHUP;
    }
    if (relay.witness > 0) {
        kill(relay.witness, SIGKILL);
        waitpid(relay.witness, NULL, 0);
    }
    if (relay.line >= 0)
        close(relay.line);
}
