// Is sent the signals that it ignores, by default or by choice, while it sleeps or writes. None may end the call.
// samples: no
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "machine.h"
#include "testing.h"

enum {
    NAP = 15,
    WAYS = 5
};
static char text[1 << 18];
static int ends[2];

static long sleep_in(int way) {
    struct epoll_event event;
    switch (way) {
    case 0:
        return usleep(NAP * 1000);
    case 1:
        return poll(NULL, 0, NAP);
    case 2:
        return epoll_wait(epoll_create1(0), &event, 1, NAP);
    case 3:
        return enter_kernel(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP * 1000000L}, NULL);
    default:
        return write(ends[1], text, sizeof text) - (long)sizeof text;
    }
}

static void pester(pid_t parent, int number) {
    close(ends[1]);
    do {
        usleep(2000);
        kill(parent, number);
    } while (poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0) == 0 || read(ends[0], text, 1 << 15) > 0);
    _exit(0);
}

static int count_cut_short(int number) {
    pid_t self = getpid();
    CHECK(pipe(ends) == 0);
    if (fork() == 0)
        pester(self, number);
    int count = 0;
    for (int way = 0; way < WAYS; way++)
        count += sleep_in(way) != 0;
    close(ends[1]);
    wait(NULL);
    printf("signal %d ended %d calls\n", number, count);
    return count;
}

static void on_urgent(int number) {
    (void)number;
}

int main(void) {
    int count = count_cut_short(SIGURG);
    signal(SIGURG, SIG_IGN);
    count += count_cut_short(SIGURG);
    signal(SIGURG, on_urgent);
    count += count_cut_short(SIGWINCH);
    signal(SIGVTALRM, SIG_IGN);
    return count + count_cut_short(SIGVTALRM);
}
