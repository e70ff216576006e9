// Switches between coroutines from a timer's handler, which asks for an alternate stack where there is none. Each
// handler's frame must stay on its own coroutine's stack. Libraries of user-level threads preempt like this.
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

#include "testing.h"

static ucontext_t contexts[2];
static volatile sig_atomic_t current, switches, is_armed;

static void preempt(int number) {
    (void)number;
    switches++;
    is_armed = 0;
    current = !current;
    swapcontext(&contexts[!current], &contexts[current]);
}

// Its registers must survive each switch.
static void count_until(int enough) {
    long count = 0;
    for (double twin = 0; switches < enough; twin++) {
        CHECK(twin == (double)count++);
        if (!is_armed) {
            is_armed = 1;
            ualarm(2000, 0);
        }
    }
}

static void count_for_ever(void) {
    count_until(__INT_MAX__);
}

int main(void) {
    static char stack[1 << 16];
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&contexts[1], count_for_ever, 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = preempt, .sa_flags = SA_ONSTACK}, NULL);
    count_until(50);
    signal(SIGALRM, SIG_IGN);
    puts("switched");
    return 0;
}
