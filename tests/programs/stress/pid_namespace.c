// Forks into new pid and network namespaces, and works and runs a program there. Container runtimes do this.
// records: 3000
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>

#include "testing.h"

static void work(const char *stage) {
    for (int i = 0; i < 1000; i++)
        free(keep(malloc(100)));
    burn(20);
    dprintf(1, "%s: pid %d\n", stage, getpid());
}

static int child_status(void) {
    int status = -1;
    wait(&status);
    return status != 0;
}

int main(int argc, char **argv) {
    if (argc > 1) {
        work("after exec");
        return 0;
    }
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET) != 0) {
        puts("namespaces are not available");
        return 77;
    }
    if (fork() != 0)
        return child_status();
    work("init");
    if (fork() != 0)
        return child_status();
    work("its child");
    return execl(argv[0], argv[0], "again", NULL);
}
