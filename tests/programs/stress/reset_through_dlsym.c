// Asks libc itself for signal() and sigaction(), as ctypes and JNA do, and resets every signal with them.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>

#include "testing.h"

int main(void) {
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    __typeof__(signal) *own_signal = dlsym(libc, "signal");
    __typeof__(sigaction) *own_sigaction = dlsym(libc, "sigaction");
    int handlers = 0;
    for (int number = 1; number < 32; number++) {
        struct sigaction old = {0};
        own_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &old);
        own_signal(number, SIG_DFL);
        handlers += old.sa_handler != SIG_DFL && old.sa_handler != SIG_IGN;
    }
    burn(100);
    printf("handlers found: %d, a missing name gives %p\n", handlers, dlsym(libc, "no_such_function"));
    return 0;
}
