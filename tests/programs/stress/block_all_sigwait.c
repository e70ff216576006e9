// Blocks every signal and collects them with sigwait and signalfd; only the ones it sent may turn up,
// and no other thread may take them. MySQL's signal thread and systemd's event loop work this way.
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

static void burn(int ms) {
    for (clock_t end = clock() + ms * 1000; clock() < end;)
        for (volatile int n = 0; n < 10000; n++) {
        }
}

int main(void) {
    sigset_t all, set;
    int waited = 0, pending = 0;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);

    kill(getpid(), SIGTERM);
    burn(30);
    sigwait(&all, &waited);
    printf("sigwait: %d\n", waited);

    burn(30);
    sigpending(&set);
    for (int number = 1; number < NSIG; number++)
        pending += sigismember(&set, number) == 1;
    printf("pending: %d\n", pending);

    struct signalfd_siginfo info[8] = {0};
    int fd = signalfd(-1, &all, SFD_NONBLOCK);
    kill(getpid(), SIGHUP);
    burn(30);
    long count = read(fd, info, sizeof info) / (long)sizeof *info;
    printf("signalfd: %ld signal(s), first %u\n", count, info[0].ssi_signo);
    return waited != SIGTERM || pending != 0 || count != 1 || info[0].ssi_signo != SIGHUP;
}
