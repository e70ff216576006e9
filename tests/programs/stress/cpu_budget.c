// Keeps SIGVTALRM blocked, and has a thread wait for it, with no handler. Another thread's sleep goes on meanwhile.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/time.h>

#include "testing.h"

static sigset_t budget;
static atomic_int slices, interruptions;

static void block_another(int number) {
    sigset_t other;
    sigemptyset(&other);
    sigaddset(&other, number + 1);
    sigprocmask(SIG_BLOCK, &other, NULL);
}

static void *count_slices(void *unused) {
    for (int number; sigwait(&budget, &number) == 0;)
        slices++;
    return unused;
}

static void *sleep_on(void *unused) {
    while (interruptions < 1000)
        interruptions += usleep(300000) != 0;
    return unused;
}

int main(void) {
    pthread_t thread;
    sigaddset(&budget, SIGVTALRM);
    sigprocmask(SIG_BLOCK, &budget, NULL);
    signal(SIGUSR1, block_another);
    raise(SIGUSR1);
    CHECK(pthread_create(&thread, NULL, sleep_on, NULL) == 0 && pthread_create(&thread, NULL, count_slices, NULL) == 0);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    while (slices < 10)
        burn(5);
    printf("interrupted sleeps: %d\n", interruptions);
    return 0;
}
