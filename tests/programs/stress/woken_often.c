// Spends most of its time entering and leaving a wait, which a timer ends. Each time, the handler must have run once.
// samples: no
#define _GNU_SOURCE
#include <poll.h>
#include <signal.h>
#include <stdio.h>

#include "testing.h"

static volatile sig_atomic_t handled;

static void count(int number) {
    handled += number == SIGALRM;
}

int main(void) {
    static struct pollfd many[500]; // which keep it in the kernel
    sigset_t alarm, none;
    sigemptyset(&none);
    alarm = none;
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    signal(SIGALRM, count);
    int ends[2], wrong = 0;
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < 500; i++)
        many[i] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    for (long end = cpu_milliseconds() + 150; cpu_milliseconds() < end; handled = 0) {
        ualarm(1, 0);
        wrong += ppoll(many, 500, NULL, &none) != -1 || handled != 1;
    }
    printf("%d waits ended wrongly\n", wrong);
    return wrong != 0;
}
