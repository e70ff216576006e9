// Overflows its stack. Its handler asks for an alternate stack where there is none, so it cannot run.
// status: -11
#include <signal.h>

#include "testing.h"

FRAME static void descend(volatile char *outer) {
    volatile char bytes[1024] = {0};
    if (!outer || !outer[0])
        descend(bytes);
}

int main(void) {
    free(keep(malloc(1)));
    burn(20);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = _exit, .sa_flags = SA_ONSTACK}, NULL);
    descend(NULL);
    return 0;
}
