// Installs no signal handler, so it never retries on EINTR; these calls ignore SA_RESTART. It waits
// alone, then beside a busy thread. Small tools, test suites and game loops sleep like this.
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

static atomic_int stop;
static sem_t finished;

static void *compute(void *arg) {
    while (!stop) {
    }
    for (volatile int n = 0; n < 20000000; n++) {
    }
    sem_post(&finished);
    return arg;
}

static int wait_with(int call, int epoll) {
    struct epoll_event event;
    struct timespec deadline;
    switch (call) {
    case 0:
        return nanosleep(&(struct timespec){0, 2000000}, NULL);
    case 1:
        return poll(NULL, 0, 2);
    case 2:
        return epoll_wait(epoll, &event, 1, 2);
    case 3:
        return select(0, NULL, NULL, NULL, &(struct timeval){0, 2000});
    default:
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec += (deadline.tv_nsec + 2000000) / 1000000000;
        deadline.tv_nsec = (deadline.tv_nsec + 2000000) % 1000000000;
        return sem_clockwait(&finished, CLOCK_MONOTONIC, &deadline) == 0 || errno != ETIMEDOUT;
    }
}

int main(void) {
    static const char *names[] = {"nanosleep", "poll", "epoll_wait", "select", "sem_clockwait"};
    int epoll = epoll_create1(0), total = 0;
    pthread_t thread;
    sem_init(&finished, 0, 0);
    for (int step = 0; step < 10; step++) {
        int call = step % 5, interrupted = 0;
        if (step == 5)
            pthread_create(&thread, NULL, compute, NULL);
        for (int i = 0; i < 10; i++) {
            for (volatile int n = 0; n < 300000; n++) {
            }
            interrupted += wait_with(call, epoll) != 0;
        }
        printf("%s interrupted: %d\n", names[call], interrupted);
        total += interrupted;
    }
    stop = 1;
    int result = sem_wait(&finished);
    printf("sem_wait: %d\n", result);
    pthread_join(thread, NULL);
    return total != 0 || result != 0;
}
