// Handles every real-time signal, and every other one that can be caught, and counts what arrives.
// Mono and QEMU claim real-time signals, editors SIGWINCH, and the Go runtime nearly all of them.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t received[NSIG], strays;

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    if (info->si_code == SI_QUEUE && info->si_value.sival_int == number * 7)
        received[number]++;
    else
        strays++;
}

static int mine(int number) {
    return number >= SIGRTMIN || (number < 32 && number != SIGKILL && number != SIGSTOP);
}

int main(void) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    int wrong = 0;
    for (int number = 1; number <= SIGRTMAX; number++)
        if (mine(number))
            wrong += sigaction(number, &action, NULL) != 0;
    for (int round = 0; round < 10; round++) {
        for (volatile int n = 0; n < 6000000; n++) {
        }
        for (int number = 1; number <= SIGRTMAX; number++)
            if (mine(number))
                sigqueue(getpid(), number, (union sigval){.sival_int = number * 7});
    }
    for (int number = 1; number <= SIGRTMAX; number++)
        wrong += mine(number) && received[number] != 10;
    printf("range %d..%d, wrong counts: %d, strays: %d\n", SIGRTMIN, SIGRTMAX, wrong, strays);
    return wrong || strays;
}
