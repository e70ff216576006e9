// Installs a filter in a vfork child, and then two filters of which the first forbids futex.
// warns: sandbox
// may-warn: unrecorded-program
// scanned: no
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>

#include "filters.h"

int main(int argc, char **argv) {
    if (argc > 1)
        return 7;
    if (vfork() == 0) {
        forbid(SYS_socket, SECCOMP_RET_KILL_PROCESS); // NOLINT(clang-analyzer-unix.Vfork)
        _exit(execl(argv[0], argv[0], "child", NULL));
    }
    int status;
    wait(&status);
    printf("the child gave %#x\n", status);
    forbid(SYS_futex, SECCOMP_RET_ERRNO | EPERM);
    forbid(SYS_getrusage, SECCOMP_RET_KILL_PROCESS);
    burn(50);
    return 0;
}
