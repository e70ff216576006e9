#include "agent/linux/bare.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/linux/calls.h"
#include "agent/linux/environment.h"
#include "agent/linux/text_files.h"

/* Static, since start-up may happen on a small stack. */
static char path[LP_PATH_ROOM + sizeof LP_AGENT_TO_PROGRAM + 1];

/* The collector must not load the agent. This process is a copy, so its environment can be edited in place. */
static void drop_preload(void) {
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0)
            *entry = "LD_PRELOAD=";
}

static void become_collector(const char *agent_path, const char *purpose, int reply, long pid) {
    static const char *const places[] = {"limpet", LP_AGENT_TO_PROGRAM};
    static const char complaint[] = "limpet: cannot find the limpet program that belongs to " LP_AGENT_NAME
                                    "; keep the two as they were installed\n";
    if (reply == LP_ADDRESS_FD)
        LP_CALL(fcntl, reply, F_SETFD, 0);
    else
        LP_CALL(dup3, reply, LP_ADDRESS_FD, 0);
    drop_preload();

    char pid_text[LP_DECIMAL_SIZE];
    lp_write_decimal(pid_text, (uint32_t)pid);
    const char *arguments[] = {"limpet", "collect", purpose, pid_text, lp_initial_arguments()[0], NULL};
    char *name = strrchr(strncpy(path, agent_path, LP_PATH_ROOM), '/');
    for (size_t i = 0; name && i < LP_COUNT(places); i++) {
        stpcpy(name + 1, places[i]);
        LP_CALL(execve, path, arguments, environ);
    }
    LP_CALL(write, STDERR_FILENO, complaint, sizeof complaint - 1);
}

/* A child with no exit signal is invisible to the program's wait() and raises no SIGCHLD. */
static void spawn_detached(const char *agent_path, const char *purpose, int reply) {
    long pid = LP_CALL(getpid), middle = LP_CALL(clone, 0);
    if (middle == 0) {
        if (LP_CALL(clone, 0) == 0)
            become_collector(agent_path, purpose, reply, pid);
        LP_CALL(exit_group, 0);
    }
    while (middle > 0 && LP_CALL(wait4, middle, NULL, __WCLONE) == -EINTR)
        continue;
}

bool lp_bare_start_collector(const char *agent_path, const char *purpose, struct lp_address *ret) {
    int ends[2] = {-1, -1};
    if (LP_CALL(pipe2, ends, O_CLOEXEC) < 0)
        return false;
    spawn_detached(agent_path, purpose, ends[1]);
    LP_CALL(close, ends[1]);
    long size;
    do
        size = LP_CALL(read, ends[0], ret, sizeof *ret);
    while (size == -EINTR);
    LP_CALL(close, ends[0]);
    return size == sizeof *ret;
}
