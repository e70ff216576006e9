// Sends a busy thread SIGVTALRM, and sends no more until that one is handled, as schedulers do.
// A signal that merges with a pending sample would leave it waiting.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "testing.h"

static atomic_int handled, is_over;

static void on_signal(int number) {
    handled += number == SIGVTALRM;
}

static void *spin(void *unused) {
    while (!is_over)
        continue;
    return unused;
}

int main(void) {
    pthread_t thread;
#ifndef HANDLES_LATE
    signal(SIGVTALRM, on_signal);
#endif
    burn(20);
    CHECK(pthread_create(&thread, NULL, spin, NULL) == 0);
    signal(SIGVTALRM, on_signal);
    for (int sent = 1; sent <= 3000; sent++) {
        pthread_kill(thread, SIGVTALRM);
        for (int waits = 0; handled < sent; waits++) {
            CHECK(waits < 200000);
            usleep(50);
        }
    }
    is_over = 1;
    pthread_join(thread, NULL);
    printf("handled %d\n", handled);
    return 0;
}
