// Every call that waits with a signal mask of its own. Needs _GNU_SOURCE.
#pragma once

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include "testing.h"

// What _FORTIFY_SOURCE makes of ppoll(), and the sigpause() of BSD.
int fortified_ppoll(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *, size_t) __asm__("__ppoll_chk");
int bsd_sigpause(int mask) __asm__("sigpause");

enum {
    WAYS_TO_WAIT = 11
};

// Returns -1 once a handler has run, or if the system lacks the call.
static inline int wait_with_mask(int way, const sigset_t *mask) {
    static int epoll;
    const long mask_size = 8;
    struct epoll_event event;
    epoll = epoll ? epoll : epoll_create1(0);
    switch (way) {
    case 0:
        return sigsuspend(mask);
    case 1:
        return ppoll(NULL, 0, NULL, mask);
    case 2:
        return fortified_ppoll(NULL, 0, NULL, mask, 0);
    case 3:
        return pselect(0, NULL, NULL, NULL, NULL, mask);
    case 4:
        return epoll_pwait(epoll, &event, 1, -1, mask);
    case 5:
        return epoll_pwait2(epoll, &event, 1, NULL, mask);
    case 6:
        return bsd_sigpause(*(const int *)mask);
    case 7:
        return (int)syscall(SYS_rt_sigsuspend, mask, mask_size);
    case 8:
        return (int)syscall(SYS_ppoll, NULL, 0, NULL, mask, mask_size);
    case 9:
        return (int)syscall(SYS_pselect6, 0, NULL, NULL, NULL, NULL, (long[]){(long)mask, mask_size});
    default:
        return (int)syscall(SYS_epoll_pwait, epoll, &event, 1, -1, mask, mask_size);
    }
}
