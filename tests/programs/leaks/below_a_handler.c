// The program ends in a handler whose stack is a local array, with live frames below that.
// lost: 0 0
#include <signal.h>

#include "leaks.h"

static void leave(int number) {
    _exit(number != SIGUSR1);
}

FRAME static void work(void) {
    void *volatile held = malloc(100);
    scrub();
    raise(SIGUSR1);
    free(held);
}

int main(void) {
    char stack[65536];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
    work();
    return 1;
}
