// Makes 100,000 allocations, and then ends in the way that its argument names.
#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include "testing.h"

static int *volatile nowhere = (int *)16;
static void (*volatile no_function)(void);

FRAME static void allocate(void) {
    for (int i = 0; i < 100000; i++)
        keep(malloc(8));
}

INLINED void store(void) {
    *nowhere = 1;
}

FRAME static void faults(void) {
    store();
}

FRAME static int overflows(int depth) {
    return depth < 0 ? 0 : overflows(depth + 1) + 1;
}

static void *in_thread(void *argument) {
    pthread_setname_np(pthread_self(), "doomed");
    faults();
    return argument;
}

static void say_goodbye(int number) {
    CHECK(number && write(1, "goodbye\n", 8) == 8);
}

static void say_goodbye_and_raise(int number) {
    say_goodbye(number);
    signal(number, SIG_DFL);
    raise(number);
}

static char alternate_stack[64 * 1024];
static bool raises_on_full_stack;

// Leaves too little for the kernel's frame of another signal, on any processor.
FRAME static void die_on_full_stack(int number) {
    CHECK(number == SIGUSR1);
    keep(alloca((size_t)((char *)&number - alternate_stack) - 900));
    if (raises_on_full_stack)
        raise(SIGBUS);
    abort();
}

static void leave_quietly(int number) {
    _exit(number == SIGABRT ? 0 : 1);
}

static void handle(int number, void (*handler)(int), unsigned flags) {
    struct sigaction old, now;
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags}, &old);
    sigaction(number, NULL, &now);
    CHECK(old.sa_handler == SIG_DFL && old.sa_flags == 0 && now.sa_handler == handler && !(now.sa_flags & SA_SIGINFO));
}

FRAME static void die(const char *way) {
    pthread_t thread;
    if (strstr(way, "-reraised"))
        handle(SIGSEGV, say_goodbye_and_raise, 0);
    if (strstr(way, "-once"))
        handle(SIGSEGV, say_goodbye, SA_RESETHAND);
    if (strstr(way, "-handled") || strstr(way, "-survived"))
        handle(SIGABRT, strstr(way, "-handled") ? say_goodbye : leave_quietly, 0);

    if (strstr(way, "-cramped")) {
        raises_on_full_stack = way[0] == 'r';
        CHECK(sigaltstack(&(stack_t){.ss_sp = alternate_stack, .ss_size = sizeof alternate_stack}, NULL) == 0);
        handle(SIGUSR1, die_on_full_stack, SA_ONSTACK);
        raise(SIGUSR1);
    }

    if (strstr(way, "fault"))
        faults();
    if (strstr(way, "abort"))
        abort();
    if (strcmp(way, "thread") == 0 && pthread_create(&thread, NULL, in_thread, NULL) == 0)
        pthread_join(thread, NULL);
    if (strcmp(way, "overflow") == 0)
        overflows(0);
    if (strcmp(way, "null-call") == 0)
        no_function();
    if (strcmp(way, "trap") == 0)
        __builtin_trap();
    if (strcmp(way, "sent") == 0 || strcmp(way, "kill") == 0)
        kill(getpid(), way[0] == 's' ? SIGBUS : SIGKILL);
    _exit(3);
}

FRAME int main(int argc, char **argv) {
    CHECK(argc == 2);
    allocate();
    die(argv[1]);
    return 0;
}
