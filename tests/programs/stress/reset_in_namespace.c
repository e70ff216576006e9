// Resets every signal through the libc of another namespace, whose calls pass the hooks.
// warns: dlmopen
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>

#include "testing.h"

int main(void) {
    void *libc = dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_NOW);
    CHECK(libc);
    burn(150);
    __typeof__(signal) *other_signal = dlsym(libc, "signal");
    for (int number = 1; number < 32; number++)
        other_signal(number, SIG_DFL);
    burn(50);
    return 0;
}
