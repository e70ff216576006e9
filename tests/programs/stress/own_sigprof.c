// Owns SIGPROF and ITIMER_PROF: no tick before it arms the timer, one tick from a one-shot timer,
// none after. PHP's max_execution_time, gprof builds and Ruby's stackprof use this timer.
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>

static volatile sig_atomic_t ticks;

static void on_tick(int number) {
    ticks += number == SIGPROF;
}

static void burn(int ms) {
    for (clock_t end = clock() + ms * 1000; clock() < end;)
        for (volatile int n = 0; n < 10000; n++) {
        }
}

int main(void) {
    struct sigaction action = {.sa_handler = on_tick}, old;
    struct itimerval timer;
    sigaction(SIGPROF, &action, &old);
    getitimer(ITIMER_PROF, &timer);
    int fresh = old.sa_handler == SIG_DFL && !timer.it_value.tv_sec && !timer.it_value.tv_usec;
    burn(40);
    int before = ticks;
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, 20000}}, NULL);
    for (int i = 0; i < 100 && ticks == before; i++)
        burn(10);
    burn(40);
    printf("unused at start: %d, ticks before arming: %d, after: %d\n", fresh, before, ticks - before);
    return !fresh || before != 0 || ticks != 1;
}
