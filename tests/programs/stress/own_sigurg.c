// Uses SIGURG itself: handles it, blocks it, waits for it in every way, and ignores it for its children.
// telnetd and the Go runtime use this signal.
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "testing.h"

#ifndef SIGNAL
#define SIGNAL SIGURG
#define OTHER_SIGNAL SIGWINCH
#endif

static volatile sig_atomic_t handled;
static sigset_t urgent, none;

static void on_urgent(int number) {
    handled += number == SIGNAL;
}

static void show(const char *stage) {
    sigset_t blocked, pending;
    burn(10);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    sigpending(&pending);
    printf("%s: handled %d, blocked %d, pending %d\n", stage, handled, sigismember(&blocked, SIGNAL),
           sigismember(&pending, SIGNAL));
}

static void *signal_later(void *thread) {
    show("in a new thread");
    pthread_kill(*(pthread_t *)thread, SIGNAL);
    return NULL;
}

static void wait_with_mask(int by_poll) {
    pthread_t self = pthread_self(), sender;
    pthread_create(&sender, NULL, signal_later, &self);
    int before = handled;
    CHECK((by_poll ? ppoll(NULL, 0, NULL, &none) : sigsuspend(&none)) == -1 && handled == before + 1);
    pthread_join(sender, NULL);
    show("after a wait");
}

static void take_without_handler(void) {
    siginfo_t info;
    sigqueue(getpid(), SIGNAL, (union sigval){.sival_int = 5});
    show("queued");
    CHECK(sigwaitinfo(&urgent, &info) == SIGNAL && info.si_value.sival_int == 5);
    show("taken");
    struct signalfd_siginfo read_info;
    kill(getpid(), SIGNAL);
    CHECK(read(signalfd(-1, &urgent, 0), &read_info, sizeof read_info) > 0 && read_info.ssi_pid == (unsigned)getpid());
    show("read");
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 1) {
        printf("ignored %d\n", signal(SIGNAL, SIG_DFL) == SIG_IGN);
        show("child");
        return 0;
    }
    sigaddset(&urgent, SIGNAL);
    signal(OTHER_SIGNAL, on_urgent);
    signal(SIGNAL, on_urgent);
    raise(SIGNAL);
    show("raised");
    sigprocmask(SIG_BLOCK, &urgent, NULL);
    raise(SIGNAL);
    show("blocked");
    sigprocmask(SIG_UNBLOCK, &urgent, NULL);
    show("unblocked");
    sigprocmask(SIG_BLOCK, &urgent, NULL);
    wait_with_mask(0);
    wait_with_mask(1);
    take_without_handler();

    pid_t child;
    signal(SIGNAL, SIG_IGN);
    posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], "child", NULL}, environ);
    waitpid(child, NULL, 0);
    return execl(argv[0], argv[0], "child", NULL);
}
