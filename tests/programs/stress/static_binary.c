// Is statically linked, so nothing can be preloaded into it, and runs a dynamic child.
// BusyBox, ldconfig and most Go programs are like this.
// build: -static
// status: 7
// samples: no
// warns: static-program
// may-warn: no-match
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

int main(void) {
    for (int i = 0; i < 5000; i++) {
        free(malloc(100 + i));
        for (volatile int n = 0; n < 10000; n++) {
        }
    }
    int status = system("echo from the shell; exit 3");
    printf("shell wait status %#x\n", status);
    return WIFEXITED(status) && WEXITSTATUS(status) == 3 ? 7 : 1;
}
