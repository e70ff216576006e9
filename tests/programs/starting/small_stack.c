// small_stack CALL VARIABLES TIMES: starts copies of itself from children that share its memory and have a tiny stack,
// with an environment of its own making. It prints by how many pages it has grown from the tenth child to the last.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "testing.h"

enum {
    STACK_SIZE = 2048,
    VARIABLES_MAX = 4000
};

static char *arguments[] = {NULL, "child", NULL}, *environment[VARIABLES_MAX + 1];

static int replace(void *searches) {
    if (searches)
        execvpe("small_stack", arguments, environment);
    else
        execve(arguments[0], arguments, environment);
    _exit(9);
}

static long own_pages(void) {
    char text[64] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    CHECK(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return atol(text);
}

FRAME static int in_child(void) {
    return keep(malloc(10)) ? 3 : 1;
}

int main(int count, char **words) {
    if (count == 2)
        return in_child();
    arguments[0] = words[0];
    for (int i = 0; i < atoi(words[2]); i++)
        environment[i] = "NAME=value";
    size_t guard = 1 << 16;
    char *memory = mmap(NULL, 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory + guard, guard, PROT_READ | PROT_WRITE) == 0);

    void *searches = strcmp(words[1], "execvpe") == 0 ? words : NULL;
    long before = 0;
    for (int i = 0; i < atoi(words[3]); i++) {
        int status;
        pid_t child = clone(replace, memory + guard + STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, searches);
        CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 3);
        before = i < 10 ? own_pages() : before;
    }
    printf("%ld\n", own_pages() - before);
}
