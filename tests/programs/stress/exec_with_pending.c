// Works in a handler that blocks every signal, and starts a program from there. That one has no agent, and unblocks
// them all. Servers restart like this on SIGHUP.
// build: -Wl,-z,now
// samples: no
// scanned: no
// may-warn: no-room
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "testing.h"

static char *self;

static void restart(int number) {
    (void)number;
    burn(30);
    setrlimit(RLIMIT_DATA, &(struct rlimit){16 << 20, RLIM_INFINITY}); // too little for the agent
    execl(self, self, "again", NULL);
}

int main(int argc, char **argv) {
    sigset_t pending, none;
    self = argv[0];
    if (argc == 1) {
        struct sigaction action = {.sa_handler = restart};
        sigfillset(&action.sa_mask);
        sigaction(SIGHUP, &action, NULL);
        free(keep(malloc(1)));
        return raise(SIGHUP) + 1;
    }
    sigpending(&pending);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    printf("pending: %#x\n", (unsigned)pending.__val[0]);
    return 0;
}
