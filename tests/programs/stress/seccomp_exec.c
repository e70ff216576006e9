// Forbids one system call on pain of death, and runs another program under that filter; or forbids all but four.
// systemd's SystemCallFilter, bubblewrap and contest judges do this.
// warns: sandbox
// may-warn: no-room no-timer unrecorded-program
// scanned: no
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>

#include "filters.h"

static void *work(void *argument) {
    for (int i = 0; i < 200000; i++)
        free(keep(malloc(100)));
    for (int i = 0; i < 30000000; i++)
        __asm__ volatile("");
    return argument;
}

static void work_in_two_threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        work_in_two_threads();
        return 0;
    }
    // The last one stands for strict mode.
    static const unsigned calls[] = {SYS_socket,    SYS_perf_event_open, SYS_rt_sigreturn, SYS_timer_create,
                                     SYS_getrusage, SYS_mremap,          SYS_getppid,      0};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (fork() == 0) {
            if (!calls[i] && prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0) {
                work(NULL);
                syscall(SYS_exit, 0);
            }
            if (!calls[i])
                _exit(0);
            forbid(calls[i], SECCOMP_RET_KILL_PROCESS);
            work_in_two_threads();
            CHECK(system("exit 0") == 0 || calls[i] == SYS_rt_sigreturn || calls[i] == SYS_getppid);
            _exit(execl(argv[0], argv[0], "filtered", NULL));
        }
        int status;
        wait(&status);
        dprintf(1, "without call %u: status %#x\n", calls[i], status);
    }
    return 0;
}
