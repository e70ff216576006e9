// usage: watches_clock SLEEPING-THREADS
// Answers each line of its input with the longest time in nanoseconds, since the line before, for which it did not run.
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "testing.h"

FRAME static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void *sleep_for_ever(void *argument) {
    for (;;)
        pause();
    return argument;
}

int main(int argc, char **argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
        CHECK(pthread_create(&(pthread_t){0}, NULL, sleep_for_ever, NULL) == 0);
    char line[16];
    for (long longest = 0, last = now();;) {
        int has_input = poll(&(struct pollfd){0, POLLIN}, 1, 1);
        long time = now();
        longest = time - last > longest ? time - last : longest;
        last = time;
        if (has_input && read(0, line, sizeof line) <= 0)
            return 0;
        if (has_input) {
            dprintf(1, "%ld\n", longest);
            longest = 0;
        }
    }
}
