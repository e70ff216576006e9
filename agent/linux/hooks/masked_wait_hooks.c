/* Every function of libc that waits with a signal mask of its own (agent/linux/masked_wait.h). */
#include "agent/linux/masked_wait.h"
#include "agent/linux/next.h"
#include "agent/linux/signals.h"

/* No header declares these for the agent's use. */
int __sigsuspend(const sigset_t *mask);
int __xpg_sigpause(int number);
int __sigpause(int number_or_mask, int is_number);

#define RETURN_WAIT(mask, name, ...)                                                                                   \
    if (!(mask))                                                                                                       \
        return LP_NEXT(name)(__VA_ARGS__);                                                                             \
    int result;                                                                                                        \
    LP_WAIT_WITH_MASK(result, &(mask), LP_NEXT(name)(__VA_ARGS__));                                                    \
    return result

LP_EXPORT int sigsuspend(const sigset_t *mask) {
    int result;
    LP_WAIT_WITH_MASK(result, &mask, LP_NEXT(sigsuspend)(mask));
    return result;
}

LP_EXPORT int __sigsuspend(const sigset_t *mask) {
    return sigsuspend(mask);
}

LP_EXPORT int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask) {
    RETURN_WAIT(mask, ppoll, fds, count, timeout, mask);
}

LP_EXPORT int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
                          size_t size) {
    RETURN_WAIT(mask, __ppoll_chk, fds, count, timeout, mask, size);
}

LP_EXPORT int pselect(int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *timeout,
                      const sigset_t *mask) {
    RETURN_WAIT(mask, pselect, count, in, out, odd, timeout, mask);
}

LP_EXPORT int epoll_pwait(int fd, struct epoll_event *events, int count, int timeout, const sigset_t *mask) {
    RETURN_WAIT(mask, epoll_pwait, fd, events, count, timeout, mask);
}

LP_EXPORT int epoll_pwait2(int fd, struct epoll_event *events, int count, const struct timespec *timeout,
                           const sigset_t *mask) {
    RETURN_WAIT(mask, epoll_pwait2, fd, events, count, timeout, mask);
}

/* Inside libc, the three kinds of sigpause() pass the hooks. The first takes a mask of the lowest 32 signals. */
LP_EXPORT int lp_bsd_sigpause(int blocked) __asm__("sigpause");

int lp_bsd_sigpause(int blocked) {
    sigset_t mask = {0};
    *lp_mask_of(&mask) = (unsigned)blocked;
    return sigsuspend(&mask);
}

LP_EXPORT int __xpg_sigpause(int number) {
    sigset_t mask;
    return sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && lp_libc.sigdelset(&mask, number) == 0 ? sigsuspend(&mask) : -1;
}

LP_EXPORT int __sigpause(int number_or_mask, int is_number) {
    return is_number ? __xpg_sigpause(number_or_mask) : lp_bsd_sigpause(number_or_mask);
}
