// Does what the variable ACTS says, so that one command can behave in many ways: words such as "churn=100 leak=40".
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "testing.h"

FRAME static void churn(long count) {
    for (long i = 0; i < count; i++)
        free(keep(malloc(8)));
}

FRAME static void churn_twice(long count) {
    for (long i = 0; i < 1000; i++)
        free(keep(malloc(8)));
    for (long i = 0; i < count; i++)
        free(keep(malloc(9)));
}

FRAME static void hold(long size) {
    free(keep(malloc((size_t)size)));
}

FRAME static void leak(long size) {
    keep(malloc((size_t)size));
}

FRAME static void mix(long count) {
    churn(count);
}

FRAME static void nap(long milliseconds) {
    usleep((unsigned)milliseconds * 1000);
}

static void *churn_in_thread(void *count) {
    churn((long)count);
    return NULL;
}

FRAME static void delegate(long count) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, churn_in_thread, (void *)count) == 0 && pthread_join(thread, NULL) == 0);
}

static ucontext_t outside, inside;

FRAME static void suspend(void) {
    swapcontext(&inside, &outside);
}

// Allocates while a coroutine is in the midst of suspend().
FRAME static void interleave(long count) {
    static char stack[1 << 16];
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inside.uc_link = &outside;
    makecontext(&inside, suspend, 0);
    swapcontext(&outside, &inside);
    churn(count);
    swapcontext(&outside, &inside);
}

// The child does the acts that follow, and the parent ends after it.
static void split(long waits) {
    pid_t child = fork();
    if (child > 0)
        exit(waits && waitpid(child, NULL, 0) != child);
}

static void die(long number) {
    raise((int)number);
}

static void end(long status) {
    exit((int)status);
}

// Runs the program's arguments as a command.
static char **command;

static void spawn(long unused) {
    (void)unused;
    pid_t child = fork();
    if (child == 0) {
        const char *acts = getenv("CHILD_ACTS");
        setenv("ACTS", acts ? acts : "", 1);
        execvp(command[0], command);
        _exit(1);
    }
    CHECK(waitpid(child, NULL, 0) == child);
}

FRAME static void scrub(void) {
    char dead[8192];
    memset(keep(dead), 0, sizeof dead);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*act)(long);
    } acts[] = {{"churn=", churn}, {"twice=", churn_twice}, {"hold=", hold},         {"leak=", leak},
                {"mix=", mix},     {"nap=", nap},           {"delegate=", delegate}, {"interleave=", interleave},
                {"fork=", split},  {"die=", die},           {"exit=", end},          {"spawn=", spawn}};
    command = argv + (argc > 0);
    for (const char *at = getenv("ACTS"); at && *at; at += strcspn(at, " "), at += strspn(at, " "))
        for (size_t i = 0; i < sizeof acts / sizeof *acts; i++)
            if (strncmp(at, acts[i].name, strlen(acts[i].name)) == 0)
                acts[i].act(strtol(at + strlen(acts[i].name), NULL, 10));
    scrub();
    return 0;
}
