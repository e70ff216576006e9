// Prints its pid, and then a line for each signal that it gets, until SIGUSR2.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    sigset_t wanted;
    sigemptyset(&wanted);
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR2, SIGRTMIN};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(&wanted, numbers[i]);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    for (int number; sigwait(&wanted, &number) == 0 && number != SIGUSR2;)
        printf("%d\n", number);
    return 0;
}
