// Forks while another thread holds the loader's lock, which the child then can never take. Both end with _exit.
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>

#include "testing.h"

static sem_t is_inside;

static int stay(struct dl_phdr_info *module, size_t size, void *context) {
    (void)module, (void)size, (void)context;
    sem_post(&is_inside);
    for (;;)
        pause();
    return 0;
}

static void *hold_lock(void *unused) {
    dl_iterate_phdr(stay, NULL);
    return unused;
}

int main(void) {
    pthread_t thread;
    CHECK(sem_init(&is_inside, 0, 0) == 0 && pthread_create(&thread, NULL, hold_lock, NULL) == 0);
    CHECK(sem_wait(&is_inside) == 0);
    if (fork() == 0) {
        alarm(10);
        _exit(0);
    }
    int status;
    CHECK(wait(&status) > 0);
    alarm(10);
    _exit(status != 0);
}
