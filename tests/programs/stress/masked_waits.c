// Works with every signal blocked, and then waits for one with a mask of its own, in each way that there is. Only the
// alarm may end the wait. Garbage collectors that stop threads by a signal do this in their handlers.
// samples: no
// may-warn: unsampled
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <ucontext.h>

#include "masked_waits.h"

static volatile sig_atomic_t has_rung;
static int way, early;

static void on_alarm(int number) {
    has_rung = number;
}

static void work_and_wait(void) {
    sigset_t none;
    sigemptyset(&none);
    burn(12);
    has_rung = 0;
    ualarm(2000, 0);
    while (!has_rung) {
        int result = wait_with_mask(way, &none);
        if (result == -1 && errno == ENOSYS)
            sigsuspend(&none);
        early += !has_rung;
    }
}

static void on_start(int number) {
    (void)number;
    work_and_wait();
}

static void run_in_context(void) {
    static char stack[1 << 16];
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    sigfillset(&inner.uc_sigmask);
    makecontext(&inner, work_and_wait, 0);
    swapcontext(&outer, &inner);
}

int main(void) {
    struct sigaction start = {.sa_handler = on_start};
    sigfillset(&start.sa_mask);
    sigaction(SIGUSR1, &start, NULL);
    signal(SIGALRM, on_alarm);
    for (way = 0; way < WAYS_TO_WAIT; way++) {
        raise(SIGUSR1);
        run_in_context();
        printf("way %d: %d early\n", way, early);
    }
    return early != 0;
}
