// Its handler nearly fills the alternate stack, and then faults. It dies by that signal, and by no other.
// build: -Wl,-z,now
// status: -5
#include <alloca.h>
#include <signal.h>

#include "machine.h"
#include "testing.h"

static char stack[1 << 16];

static void fill_and_trap(int number) {
    keep(alloca((size_t)((char *)&number - stack) - 300));
    __asm__ volatile(TRAP);
}

int main(void) {
    free(keep(malloc(1)));
    burn(20);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = fill_and_trap, .sa_flags = SA_ONSTACK}, NULL);
    return raise(SIGUSR1);
}
