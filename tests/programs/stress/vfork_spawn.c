// Starts children with vfork and posix_spawn, which borrow the parent's memory until they
// exec or _exit; some execs fail. GNU make, dash and Python's subprocess do this.
#define _GNU_SOURCE
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int exit_code(pid_t pid) {
    int status;
    return waitpid(pid, &status, 0) == pid && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static __attribute__((noinline)) int with_vfork(const char *path, char **args) {
    pid_t pid = vfork();
    if (pid == 0) {
        execv(path, args);
        _exit(127);
    }
    return exit_code(pid);
}

int main(int argc, char **argv) {
    if (argc > 1)
        return 5;
    char *args[] = {argv[0], "child", NULL};
    int vforked = 0, spawned = 0, missing = 0;
    for (int i = 0; i < 10; i++) {
        pid_t pid;
        vforked += with_vfork(argv[0], args) == 5;
        missing += with_vfork("./absent", args) == 127;
        spawned += posix_spawn(&pid, argv[0], NULL, NULL, args, environ) == 0 && exit_code(pid) == 5;
        missing += posix_spawn(&pid, "./absent", NULL, NULL, args, environ) == ENOENT;
        free(malloc(1000));
        for (volatile int n = 0; n < 3000000; n++) {
        }
    }
    printf("vforked %d, spawned %d, missing %d\n", vforked, spawned, missing);
    return vforked != 10 || spawned != 10 || missing != 20;
}
