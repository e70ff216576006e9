// Starts a copy of itself in the way that its argument names. The parent makes 11 allocations and the child 7; the
// child prints its environment and exits with 3.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "testing.h"

static void *inherited;

FRAME static void in_parent(void) {
    for (int i = 0; i < 11; i++)
        inherited = keep(malloc(10));
}

FRAME static int in_child(void) {
    free(inherited);
    for (int i = 0; i < 7; i++)
        keep(malloc(10));
    for (char **entry = environ; entry && *entry; entry++)
        CHECK(write(1, *entry, strlen(*entry)) > 0 && write(1, "\n", 1) == 1);
    return 3;
}

static void replace(const char *way, char **arguments) {
    char *chosen[] = {"CHOSEN=1", NULL};
    if (strcmp(way, "execv") == 0)
        execv(arguments[0], arguments);
    else if (strcmp(way, "execlp") == 0)
        execlp(arguments[0], arguments[0], arguments[1], NULL);
    else if (strcmp(way, "execle") == 0)
        execle(arguments[0], arguments[0], arguments[1], NULL, chosen);
    else if (strcmp(way, "fexecve") == 0)
        fexecve(open(arguments[0], O_RDONLY), arguments, chosen);
    else if (strcmp(way, "execveat") == 0)
        execveat(AT_FDCWD, arguments[0], arguments, chosen, 0);
    _exit(9);
}

static int by_shell(const char *way, const char *program) {
    char command[4096];
    snprintf(command, sizeof command, "'%s' child", program);
    if (strcmp(way, "system") == 0)
        return system(command);
    FILE *output = popen(command, "r");
    for (int letter; (letter = getc(output)) != EOF;)
        putchar(letter);
    return pclose(output);
}

static int in_clone(void *unused) {
    (void)unused;
    _exit(in_child());
}

static int start_child(const char *way, char **arguments) {
    pid_t child = -1;
    if (strcmp(way, "system") == 0 || strcmp(way, "popen") == 0)
        return by_shell(way, arguments[0]);
    if (strcmp(way, "posix_spawn") == 0) {
        posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ);
    } else if (strcmp(way, "clone") == 0) {
        static _Alignas(16) char stack[1 << 16];
        child = clone(in_clone, stack + sizeof stack, SIGCHLD, NULL);
    } else if (strcmp(way, "vfork") == 0) {
        if ((child = vfork()) == 0)
            _exit(execv(arguments[0], arguments));
    } else if ((child = strcmp(way, "raw-fork") == 0 ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork()) == 0) {
        if (strstr(way, "fork"))
            _exit(in_child());
        replace(way, arguments);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    if (strcmp(argv[1], "child") == 0)
        return in_child();
    in_parent();
    if (argc > 2)
        clearenv();
    int status = start_child(argv[1], (char *[]){argv[0], "child", NULL});
    return WIFEXITED(status) && WEXITSTATUS(status) == 3 ? 0 : 1;
}
