// Spends CPU time in the way that its argument names, and prints how much the kernel counted.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "testing.h"

FRAME static void three_quarters(void) {
    burn(750);
}

FRAME static void one_quarter(void) {
    burn(250);
}

static void *in_thread(void *argument) {
    one_quarter();
    return argument;
}

FRAME static void after_the_call(void) {
    for (int i = 0; i < 100; i++)
        __asm__ volatile("");
}

FRAME static void system_calls(void) {
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    while (cpu_milliseconds() < 800) {
        CHECK(read(zeros, buffer, sizeof buffer) > 0);
        after_the_call();
    }
}

static void *calls_in_thread(void *argument) {
    system_calls();
    return argument;
}

FRAME static void reads_the_clock(void) {
    struct timespec now;
    while (cpu_milliseconds() < 300)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    pthread_t thread;
    if (strcmp(argv[1], "split") == 0) {
        three_quarters();
        usleep(200000);
        one_quarter();
    } else if (strcmp(argv[1], "threads") == 0) {
        CHECK(pthread_create(&thread, NULL, in_thread, NULL) == 0);
        three_quarters();
        pthread_join(thread, NULL);
    } else if (strcmp(argv[1], "kernel") == 0) {
        system_calls();
    } else if (strcmp(argv[1], "kernel-thread") == 0) {
        CHECK(pthread_create(&thread, NULL, calls_in_thread, NULL) == 0);
        pthread_join(thread, NULL);
    } else if (strcmp(argv[1], "killed") == 0) {
        system_calls();
        raise(SIGKILL);
    } else {
        reads_the_clock();
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n",
           (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    return 0;
}
