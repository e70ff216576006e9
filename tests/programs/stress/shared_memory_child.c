// Clones children that share its memory and exec while it goes on allocating.
// records: 1000000
// may-warn: shared-tls
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "testing.h"

static int become_true(void *unused) {
    return execl("/bin/true", "true", unused, NULL);
}

int main(void) {
    static char stack[256 << 10];
    for (int round = 0; round < 50; round++) {
        pid_t child = clone(become_true, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
        for (int i = 0; i < 20000; i++)
            free(keep(malloc(32)));
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    return 0;
}
