// Lets anyone attach to it, says so, and waits for the end of its input.
#include <stdio.h>
#include <sys/prctl.h>

int main(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
