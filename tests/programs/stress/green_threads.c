// Takes SIGVTALRM for its ticks once it has another thread, and blocks it around critical sections. Those yield by
// swapcontext() and siglongjmp(), which restore masks inside libc.
// samples: no
// may-warn: signal-held unsampled
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>

#include "testing.h"

static sigset_t tick;
static ucontext_t scheduler, other;
static volatile sig_atomic_t ticks;

static void count(int number) {
    ticks += number == SIGVTALRM;
}

static void *idle(void *unused) {
    pause();
    return unused;
}

static void unblock_and_yield(void) {
    sigprocmask(SIG_UNBLOCK, &tick, NULL);
    setcontext(&scheduler);
}

int main(void) {
    static char stack[1 << 16];
    static sigjmp_buf unblocked;
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    signal(SIGVTALRM, count);
    sigaddset(&tick, SIGVTALRM);
    getcontext(&other);
    other.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&other, unblock_and_yield, 0);

    if (sigsetjmp(unblocked, 1) == 0) {
        sigprocmask(SIG_BLOCK, &tick, NULL);
        swapcontext(&scheduler, &other);
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
        burn(50);
        printf("ticks in the critical section: %d\n", ticks);
        siglongjmp(unblocked, 1);
    }
    while (ticks < 3)
        CHECK(cpu_milliseconds() < 20000);
    return 0;
}
