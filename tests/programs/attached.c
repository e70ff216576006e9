// A busy server that checks its own results, until its input ends. It answers each line with the number of its rounds.
// usage: attached [WORKERS]
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

#include "testing.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_ended = PTHREAD_COND_INITIALIZER;
static volatile long counted, counted_again, ends;
static void (*volatile stored_free)(void *);

FRAME static uint64_t digest(const unsigned char *bytes, size_t size) {
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += bytes[i];
    return sum;
}

FRAME static double scale(double value, double factor) {
    return value * factor;
}

FRAME static void handle_request(size_t size) {
    unsigned char *block = keep(malloc(size));
    memset(block, 3, size);
    block = keep(realloc(block, 2 * size));
    CHECK(digest(block, size) == 3 * size);
    CHECK(stored_free == free);
    stored_free(block);
}

FRAME static void count(void) {
    pthread_mutex_lock(&lock);
    CHECK(counted++ == counted_again);
    counted_again = (long)scale((double)counted, 1);
    pthread_mutex_unlock(&lock);
}

static void *work(void *argument) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_setname_np(pthread_self(), "worker");
    for (size_t round = 0; !ends; round++) {
        volatile int *error = &errno;
        *error = EDOM;
        double total = 0;
        for (int i = 0; i < 20; i++)
            total += scale(i, 0.5);
        CHECK(total == 95 && *error == EDOM);
        handle_request(1 + round % 2000);
        count();
        if (round % 200 == 0)
            CHECK(usleep(500) == 0);
    }
    return argument;
}

static void *do_briefly(void *argument) {
    handle_request(10);
    return argument;
}

// None of these calls may end early.
static void *sleep_in_many_ways(void *argument) {
    int events = epoll_create1(0);
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &never, NULL);
    for (pthread_t brief; !ends;) {
        CHECK(epoll_wait(events, &(struct epoll_event){0}, 1, 3) == 0);
        CHECK(poll(NULL, 0, 3) == 0);
        CHECK(sigtimedwait(&never, NULL, &(struct timespec){.tv_nsec = 3000000}) < 0 && errno == EAGAIN);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL) == 0);
        CHECK(pthread_create(&brief, NULL, do_briefly, NULL) == 0 && pthread_join(brief, NULL) == 0);
    }
    return argument;
}

static void *await_the_end(void *argument) {
    pthread_mutex_lock(&lock);
    while (!ends)
        CHECK(pthread_cond_wait(&has_ended, &lock) == 0);
    pthread_mutex_unlock(&lock);
    return argument;
}

int main(int argc, char **argv) {
    stored_free = free;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    long total = 2 + (argc > 1 ? strtol(argv[1], NULL, 10) : 2);
    pthread_t *threads = calloc((size_t)total, sizeof *threads);
    for (long i = 0; i < total; i++)
        CHECK(pthread_create(&threads[i], NULL,
                             i == 0   ? await_the_end
                             : i == 1 ? sleep_in_many_ways
                                      : work,
                             NULL) == 0);
    for (char line[16]; fgets(line, sizeof line, stdin);)
        CHECK(printf("%ld\n", counted) > 0 && fflush(stdout) == 0);
    CHECK(feof(stdin));
    pthread_mutex_lock(&lock);
    ends = 1;
    pthread_cond_signal(&has_ended);
    pthread_mutex_unlock(&lock);
    for (long i = 0; i < total; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    free(threads);
    return 0;
}
