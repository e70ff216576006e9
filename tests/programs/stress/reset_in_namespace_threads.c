// Resets every signal through the libc of another namespace, while a second thread is at work.
// warns: dlmopen signal-taken
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

#include "testing.h"

static pthread_barrier_t barrier;

static void *work(void *unused) {
    pthread_barrier_wait(&barrier);
    burn(50);
    pthread_barrier_wait(&barrier);
    burn(50);
    return unused;
}

int main(void) {
    burn(150);
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
    pthread_barrier_wait(&barrier);
    void *libc = dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_NOW);
    CHECK(libc);
    __typeof__(signal) *other_signal = dlsym(libc, "signal");
    for (int number = 1; number < 32; number++)
        other_signal(number, SIG_DFL);
    pthread_barrier_wait(&barrier);
    burn(50);
    CHECK(pthread_join(thread, NULL) == 0);
    return 0;
}
