// Has one handler for every signal, on a large alternate stack, as a crash logger does. Go sets its own with the same
// flags and mask.
#include <signal.h>
#include <stdio.h>

#include "testing.h"

static char stack[1 << 20];

static void report(int number, siginfo_t *info, void *context) {
    volatile char bytes[400 << 10];
    for (int i = sizeof bytes - 1; i >= 0; i -= 512)
        bytes[i] = (char)number;
    printf("signal %d, on its stack %d, which its context shows %d\n", info->si_signo,
           (size_t)((char *)&number - stack) < sizeof stack, ((ucontext_t *)context)->uc_stack.ss_sp == stack);
}

int main(void) {
    struct sigaction action = {.sa_sigaction = report, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&action.sa_mask);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    for (int number = 1; number < 32; number++)
        sigaction(number, &action, NULL);
    burn(50);
    raise(SIGUSR1);
    burn(50);
    return raise(SIGUSR1);
}
