// usage: signal_loops deliver|stack|action
// Makes one kind of signal call over and over until its input ends, and checks each result.
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "testing.h"

static char stacks[2][1 << 17];

static void check_stack(int number) {
    CHECK((size_t)((char *)&number - stacks[0]) < sizeof stacks[0]);
}

static void install(int which) {
    stack_t old;
    CHECK(sigaltstack(&(stack_t){.ss_sp = stacks[which], .ss_size = sizeof stacks[0]}, &old) == 0);
    CHECK(old.ss_sp == stacks[!which]);
}

static void swap_actions(void) {
    struct sigaction own, none;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = SIG_DFL}, &own);
    sigaction(SIGUSR1, &own, &none);
    CHECK(own.sa_handler == check_stack && none.sa_handler == SIG_DFL);
}

int main(int argc, char **argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sigaltstack(&(stack_t){.ss_sp = stacks[0], .ss_size = sizeof stacks[0]}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = check_stack, .sa_flags = SA_ONSTACK}, NULL);
    CHECK(read(STDIN_FILENO, &(char){0}, 1) == 1 && write(STDOUT_FILENO, "done\n", 5) == 5);
    for (long round = 1; round % 1000 || poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0; round++) {
        if (strcmp(argv[argc - 1], "deliver") == 0) {
            raise(SIGUSR1);
        } else if (strcmp(argv[argc - 1], "stack") == 0) {
            install(1);
            install(0);
        } else {
            swap_actions();
        }
        for (int i = 0; i < 5000; i++)
            __asm__ volatile("");
    }
    return 0;
}
