#include "injector/linux/injected/sleeps.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/units.h"
#include "injector/linux/injected/kernel.h"

static uint64_t now(void) {
    struct timespec time = {0};
    lp_kernel(SYS_clock_gettime, CLOCK_MONOTONIC, (uint64_t)&time, 0, 0, 0);
    return (uint64_t)time.tv_sec * LP_SECOND + (uint64_t)time.tv_nsec;
}

void lp_sleeper_set_timeout(struct lp_sleeper *sleeper, uint64_t timeout) {
    const struct lp_rest *rest = sleeper->rest;
    if (timeout)
        sleeper->deadline =
            (rest->held_at ? rest->held_at : now()) + (timeout > rest->waited ? timeout - rest->waited : 0);
}

void lp_sleeper_renew_timeout(struct lp_sleeper *sleeper, uint64_t timeout) {
    sleeper->deadline = timeout ? now() + timeout : 0;
}

static void update_time_left(const struct lp_sleeper *sleeper) {
    if (!sleeper->deadline)
        return;
    struct lp_rest *rest = sleeper->rest;
    uint64_t time = now(), left = sleeper->deadline > time ? sleeper->deadline - time : 0;
    rest->time_left = (struct timespec){(time_t)(left / LP_SECOND), (long)(left % LP_SECOND)};
    if (rest->time_left_ms)
        *rest->time_left_ms = (left + LP_MILLISECOND - 1) / LP_MILLISECOND;
}

/* The kernel repeats this call after a stop, with the time that is left. A handler ends it even with SA_RESTART. */
static long poll_files(const struct lp_rest *rest, struct pollfd *files, uint64_t count, struct timespec *timeout) {
    return lp_kernel(SYS_ppoll, (uint64_t)files, count, (uint64_t)timeout, (uint64_t)rest->mask, sizeof *rest->mask);
}

bool lp_has_same_files(const struct lp_rest *rest) {
    for (unsigned i = 0; i < rest->used_file_count; i++) {
        const struct lp_used_file *file = &rest->used_files[i];
        struct stat status = {0};
        if (lp_kernel(SYS_fstat, (uint64_t)file->fd, (uint64_t)&status, 0, 0, 0) != 0 ||
            status.st_dev != file->device || status.st_ino != file->inode)
            return false;
    }
    return true;
}

/* It wakes once a second, since poll() would go on to wait for a file that has taken the descriptor's number. */
long lp_sleep_until_ready(struct lp_sleeper *sleeper) {
    struct lp_rest *rest = sleeper->rest;
    struct pollfd file = {rest->fd, rest->is_input ? POLLIN : POLLOUT};
    while (lp_has_same_files(rest)) {
        update_time_left(sleeper);
        bool is_last = sleeper->deadline && rest->time_left.tv_sec == 0;
        long result = poll_files(rest, &file, 1, is_last ? &rest->time_left : &(struct timespec){.tv_sec = 1});
        if (result != 0 || is_last)
            return result > 0 ? file.revents : result;
    }
    return -EBADF;
}

long lp_injected_sleep(long number, const uint64_t arguments[6]) {
    return lp_enter_kernel(number, (const long *)arguments);
}

long lp_sleep_in_call(struct lp_sleeper *sleeper, long number, const uint64_t arguments[6]) {
    const struct lp_rest *rest = sleeper->rest;
    for (;;) {
        sleeper->was_stopped = false;
        update_time_left(sleeper);
        if (poll_files(rest, NULL, 0, &(struct timespec){0}) == -EINTR)
            return -EINTR;
        if (!lp_has_same_files(rest))
            return -EBADF;
        lp_change_mask(SIG_SETMASK, *rest->mask);
        long result = lp_injected_sleep(number, arguments);
        lp_change_mask(SIG_SETMASK, lp_mask_between_sleeps(*rest->frame.mask));
        if (!lp_is_result_of_stop(result))
            return result;
        result -= LP_RESULT_OF_STOP;
        sleeper->was_stopped = true;
        if (result != -EINTR)
            return result;
    }
}

int lp_socket_option(const struct lp_rest *rest, int name) {
    int value = -1;
    socklen_t size = sizeof value;
    lp_kernel(SYS_getsockopt, (uint64_t)rest->fd, SOL_SOCKET, (uint64_t)name, (uint64_t)&value, (uint64_t)&size);
    return value;
}
