// Stops busy threads as a garbage collector does: each handler does some work with all signals blocked, and then sleeps
// until the signal to go on. It sleeps once, since nothing else can wake it.
// samples: no
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#include "testing.h"

enum {
    THREADS = 3
};
static sem_t acknowledged;
static atomic_int is_stopped, is_over, escaped;

static void on_resume(int number) {
    (void)number;
}

static void on_stop(int number) {
    sigset_t only_resume;
    sigfillset(&only_resume);
    for (int other = 1; other < 32; other++)
        if (other != number)
            sigdelset(&only_resume, other);
    burn(5);
    sem_post(&acknowledged);
    sigsuspend(&only_resume);
    escaped += is_stopped;
    sem_post(&acknowledged);
}

static void *spin(void *unused) {
    while (!is_over)
        continue;
    return unused;
}

static void signal_all(const pthread_t *threads, int number) {
    for (int i = 0; i < THREADS; i++)
        pthread_kill(threads[i], number);
    for (int i = 0; i < THREADS; i++)
        sem_wait(&acknowledged);
}

int main(void) {
    pthread_t threads[THREADS];
    struct sigaction stop = {.sa_handler = on_stop};
    sigfillset(&stop.sa_mask);
    sigaction(SIGPWR, &stop, NULL);
    signal(SIGXCPU, on_resume);
    sem_init(&acknowledged, 0, 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, spin, NULL) == 0);
    for (int round = 0; round < 5 && !escaped; round++) {
        is_stopped = 1;
        signal_all(threads, SIGPWR);
        usleep(2000);
        is_stopped = 0;
        signal_all(threads, SIGXCPU);
    }
    printf("ran while the world was stopped: %d\n", escaped);
    return escaped;
}
