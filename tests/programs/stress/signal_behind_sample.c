// Sets a handler for SIGVTALRM while a sample may be pending on another thread, and then sends that thread one.
// Only a handler's mask keeps a sample pending for certain, but a busy machine does so too.
// warns: signal-taken
// samples: no
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#include "testing.h"

static atomic_int handled, step;

static void on_signal(int number) {
    handled += number == SIGVTALRM;
}

static void linger(int number) {
    (void)number;
    burn(30);
    for (step = 1; step == 1;)
        continue;
}

static void *lag(void *unused) {
    struct sigaction action = {.sa_handler = linger};
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    return unused;
}

int main(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, lag, NULL) == 0);
    while (step == 0)
        usleep(1000);
    signal(SIGVTALRM, on_signal);
    pthread_kill(thread, SIGVTALRM);
    step = 2;
    pthread_join(thread, NULL);
    printf("handled %d\n", handled);
    return 0;
}
