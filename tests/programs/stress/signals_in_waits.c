// Handles every signal that a sampler might borrow, keeps them blocked, and takes each inside each kind of wait. The
// wait ends with the handler run once, under the wait's mask.
// samples: no
// may-warn: signal-held
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>

#include "masked_waits.h"

static const int SIGNALS[] = {SIGURG, SIGWINCH, SIGVTALRM, SIGPROF};
static volatile sig_atomic_t handled, had_other_blocked;

static void count(int number) {
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    had_other_blocked += sigismember(&mask, SIGUSR1);
    handled += sigismember(&mask, number);
}

static void take_in_wait(int number, int way) {
    sigset_t none;
    sigemptyset(&none);
    handled = had_other_blocked = 0;
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = number}, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 2000000}, NULL);
    int result = wait_with_mask(way, &none);
    if (errno == ENOSYS)
        sigsuspend(&none);
    printf("signal %d, way %d: %d, handled %d, %d\n", number, way, result, handled, had_other_blocked);
    CHECK(handled == 1);
    timer_delete(timer);
}

int main(void) {
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGTERM);
    for (int i = 0; i < 4; i++)
        sigaction(SIGNALS[i], &(struct sigaction){.sa_handler = count, .sa_flags = i % 2 ? 0 : SA_ONSTACK}, NULL);
    sigprocmask(SIG_BLOCK, &all, NULL);
    for (int i = 0; i < 4 * WAYS_TO_WAIT; i++)
        take_in_wait(SIGNALS[i % 4], i / 4);
    return 0;
}
