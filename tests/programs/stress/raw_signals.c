// Resets and blocks every signal, and then runs a program, all through syscall(). Sandboxes and runtimes that avoid
// libc's wrappers do this.
// records: 1000
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "testing.h"

int main(int argc, char **argv) {
    uint64_t all = UINT64_MAX, mask = 0;
    if (argc > 1) {
        for (int i = 0; i < 1000; i++)
            free(keep(malloc(1)));
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, 8);
        dprintf(1, "inherited mask %#lx\n", mask);
        return 0;
    }
    int handlers = 0;
    for (int number = 1; number <= 64; number++) {
        uint64_t to_default[4] = {0}, old[4] = {0};
        syscall(SYS_rt_sigaction, number, to_default, old, 8);
        handlers += old[0] > (uint64_t)SIG_IGN;
    }
    stack_t stack;
    syscall(SYS_sigaltstack, NULL, &stack);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, 8);
    burn(40);
    struct signalfd_siginfo info;
    long strays = read((int)syscall(SYS_signalfd4, -1, &all, 8, SFD_NONBLOCK), &info, sizeof info);
    long bad_pointer = syscall(SYS_rt_sigprocmask, SIG_BLOCK, 8, NULL, 8);
    dprintf(1, "handlers %d, stack flags %d, strays %ld, bad pointer %ld\n", handlers, stack.ss_flags, strays,
            bad_pointer);
    return (int)syscall(SYS_execve, argv[0], (char *[]){argv[0], "again", NULL}, NULL);
}
