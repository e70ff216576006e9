// Handles both signals that the sampler can use, and waits with another mask many times. No wait may be interrupted.
// samples: no
#define _GNU_SOURCE
#include <poll.h>
#include <signal.h>

#include "testing.h"

static void ignore(int number) {
    (void)number;
}

int main(void) {
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    signal(SIGPROF, ignore);
    signal(SIGVTALRM, ignore);
    sigprocmask(SIG_BLOCK, &all, NULL);
    free(keep(malloc(1)));
    for (int i = 0; i < 20000; i++)
        CHECK(ppoll(NULL, 0, &(struct timespec){0}, &none) == 0);
    return 0;
}
