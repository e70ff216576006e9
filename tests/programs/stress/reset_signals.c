// Resets every signal to its default, unblocks them all and carries on computing; no handler can be
// in place at startup. systemd's services and the recipe in daemon(7) begin like this.
#include <signal.h>
#include <stdio.h>
#include <time.h>

int main(void) {
    int handlers = 0;
    for (int number = 1; number < NSIG; number++) {
        void (*old)(int) = signal(number, SIG_DFL);
        handlers += old != SIG_ERR && old != SIG_DFL && old != SIG_IGN;
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (clock_t end = clock() + 80000; clock() < end;)
        for (volatile int n = 0; n < 10000; n++) {
        }
    printf("handlers found at startup: %d\n", handlers);
    return handlers != 0;
}
