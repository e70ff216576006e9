// Handles both signals that the sampler can use, and many times reads one that it has blocked. It must be its own.
// warns: signal-held
#include <signal.h>
#include <sys/signalfd.h>

#include "testing.h"

static void ignore(int number) {
    (void)number;
}

int main(void) {
    sigset_t resize;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    signal(SIGURG, ignore);
    signal(SIGWINCH, ignore);
    free(keep(malloc(1)));
    for (int i = 0, fd = signalfd(-1, &resize, 0); i < 150; i++) {
        struct signalfd_siginfo info;
        sigprocmask(SIG_BLOCK, &resize, NULL);
        burn(8); // long enough for the sampler to reach its full rate again
        kill(getpid(), SIGWINCH);
        CHECK(read(fd, &info, sizeof info) > 0 && info.ssi_pid == (unsigned)getpid());
    }
    return 0;
}
