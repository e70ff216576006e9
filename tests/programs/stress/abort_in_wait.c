// Blocks SIGABRT except while it waits, and is sent one. It must die, and not come back from the wait.
// status: -6
#include <signal.h>
#include <stdio.h>

#include "testing.h"

int main(void) {
    sigset_t blocked, none;
    sigemptyset(&none);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGABRT);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    free(keep(malloc(1)));
    burn(20);
    kill(getpid(), SIGABRT);
    sigsuspend(&none);
    puts("survived");
    return 0;
}
