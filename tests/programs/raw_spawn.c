// usage: raw_spawn COUNT COMMAND...
// Runs the command that often with an empty environment, by system calls that pass no hook. For 0, it becomes it.
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "enter_kernel.h"
#include "testing.h"

static void become(char **command) {
    char *empty[] = {NULL};
    lp_enter_kernel(SYS_execve, (long[6]){(long)command[0], (long)command, (long)empty});
    _exit(1);
}

int main(int argc, char **argv) {
    CHECK(argc > 2);
    long count = strtol(argv[1], NULL, 10);
    if (count == 0)
        become(argv + 2);
    for (long i = 0; i < count; i++) {
        long child = lp_enter_kernel(SYS_clone, (long[6]){SIGCHLD});
        if (child == 0)
            become(argv + 2);
        int status;
        CHECK(waitpid((pid_t)child, &status, 0) == child && status == 0);
    }
    return 0;
}
