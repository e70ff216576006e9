// usage: out_of_sight crash|ignore|trap
// Does what the agent's handlers cannot see: faults with all signals blocked, or ignores SIGVTALRM by an old call.
#define _GNU_SOURCE
#include <signal.h>
#include <string.h>

#include "machine.h"
#include "testing.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

int main(int argc, char **argv) {
    sigset_t all;
    sigfillset(&all);
    if (strcmp(argv[argc - 1], "crash") == 0) {
        sigprocmask(SIG_BLOCK, &all, NULL);
        *(volatile int *)keep(NULL) = 1;
    }
    if (strcmp(argv[argc - 1], "trap") == 0)
        __asm__ volatile(TRAP);
    sigignore(SIGVTALRM);
    burn(400);
    return 0;
}
