// Replaces itself again and again while using CPU. Interval timers and pending signals survive
// exec but handlers do not. Launchers such as rustup's proxies, ccache and env do this.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int generation = argc > 1 ? atoi(argv[1]) : 0;
    for (clock_t end = clock() + 3000 + generation * 100; clock() < end;)
        for (volatile int n = 0; n < 10000; n++) {
        }
    if (generation == 30) {
        printf("reached generation %d\n", generation);
        return 0;
    }
    char next[16];
    snprintf(next, sizeof next, "%d", generation + 1);
    execl(argv[0], argv[0], next, (char *)NULL);
    puts("exec failed");
    return 1;
}
