// Handles both signals that the sampler can use, and many times reads one that it has blocked. It must be its own.
// may-warn: unsampled
#include <signal.h>
#include <sys/signalfd.h>

#include "testing.h"

static void ignore(int number) {
    (void)number;
}

int main(void) {
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGVTALRM);
    signal(SIGPROF, ignore);
    signal(SIGVTALRM, ignore);
    free(keep(malloc(1)));
    for (int i = 0, fd = signalfd(-1, &timer, 0); i < 50; i++) {
        struct signalfd_siginfo info;
        sigprocmask(SIG_UNBLOCK, &timer, NULL);
        burn(8); // long enough for the sampler to reach its full rate again
        sigprocmask(SIG_BLOCK, &timer, NULL);
        burn(2);
        kill(getpid(), SIGVTALRM);
        CHECK(read(fd, &info, sizeof info) > 0 && info.ssi_pid == (unsigned)getpid());
    }
    return 0;
}
