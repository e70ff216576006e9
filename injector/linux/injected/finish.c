/* The rest of a system call that a stop has cut short (injector/linux/cut_calls.h). */
#include <errno.h>
#include <linux/aio_abi.h>
#include <sys/time.h>

#include "base/units.h"
#include "injector/linux/injected/kernel.h"
#include "injector/linux/injected/transfers.h"

static uint64_t socket_timeout(const struct lp_rest *rest) {
    struct timeval timeout = {0};
    socklen_t size = sizeof timeout;
    lp_kernel(SYS_getsockopt, (uint64_t)rest->fd, SOL_SOCKET, rest->is_input ? SO_RCVTIMEO : SO_SNDTIMEO,
              (uint64_t)&timeout, (uint64_t)&size);
    bool is_endless = timeout.tv_sec > UINT32_MAX;
    return is_endless ? 0 : (uint64_t)timeout.tv_sec * LP_SECOND + (uint64_t)timeout.tv_usec * LP_MICROSECOND;
}

/* For a call that has done nothing yet. */
static long start_over(struct lp_sleeper *sleeper) {
    const struct lp_rest *rest = sleeper->rest;
    long events = rest->file == LP_FILE_SOCKET ? lp_sleep_until_ready(sleeper) : 1;
    if (events == 0)
        return rest->number == SYS_connect ? -EINPROGRESS : -EAGAIN;
    return events < 0 ? events : lp_sleep_in_call(sleeper, rest->number, rest->arguments);
}

static long finish_events(struct lp_sleeper *sleeper, long done) {
    const struct lp_rest *rest = sleeper->rest;
    const uint64_t *given = rest->arguments;
    for (sleeper->was_stopped = true; sleeper->was_stopped && done < (long)given[1];) {
        uint64_t count = (uint64_t)done;
        uint64_t arguments[6] = {given[0],         given[1] - count,
                                 given[2] - count, given[3] + count * sizeof(struct io_event),
                                 given[4],         given[5]};
        long more = lp_sleep_in_call(sleeper, rest->number, arguments);
        if (more <= 0)
            break;
        done += more;
    }
    return done;
}

/* Its result is the number of entries that it has submitted, however the wait for completions ends. */
static long finish_ring(struct lp_sleeper *sleeper, long submitted) {
    struct lp_rest *rest = sleeper->rest;
    rest->arguments[1] = 0;
    for (sleeper->was_stopped = true; sleeper->was_stopped;)
        lp_sleep_in_call(sleeper, rest->number, rest->arguments);
    return submitted;
}

static long go_on(struct lp_sleeper *sleeper, long result) {
    switch (sleeper->rest->kind) {
    case LP_REST_OF_RING:
        return result >= 0 ? finish_ring(sleeper, result) : result;
    case LP_REST_OF_EVENTS:
        return result > 0 ? finish_events(sleeper, result) : result;
    case LP_REST_OF_BYTES:
        return result > 0 ? lp_finish_bytes(sleeper, result) : result;
    case LP_REST_OF_MESSAGES:
        return result > 0 ? lp_finish_messages(sleeper, result) : result;
    case LP_REST_OF_COPY:
        return result > 0 && !sleeper->rest->is_input ? lp_finish_copy(sleeper, result) : result;
    default:
        return result;
    }
}

static __attribute__((noinline)) void finish(struct lp_rest *rest) {
    struct lp_sleeper sleeper = {rest, .was_stopped = true};
    if (rest->file == LP_FILE_SOCKET)
        rest->timeout = socket_timeout(rest);
    lp_sleeper_set_timeout(&sleeper, rest->timeout);
    long result = rest->result == -EINTR ? start_over(&sleeper) : rest->result;
    *rest->frame.result = sleeper.was_stopped ? go_on(&sleeper, result) : result;
}

/* The program's unwinder has no tables for this code. When pthread_cancel() makes it stop here, libc jumps to the
 * latest cleanup handler, and would skip all destructors up to that. So this is one. */
static __attribute__((noinline)) bool finish_unless_cancelled(struct lp_rest *rest) {
    struct lp_cancellation *cancellation = &rest->cancellation;
    if (!cancellation->set_jump) {
        finish(rest);
        return true;
    }
    if (cancellation->set_jump(&cancellation->buffer, false))
        return false;
    cancellation->push(&cancellation->buffer);
    finish(rest);
    cancellation->pop(&cancellation->buffer);
    return true;
}

/* By a tail call, the unwinding goes on straight from the frame. */
void lp_injected_finish(struct lp_rest *rest) {
    if (!finish_unless_cancelled(rest))
        rest->cancellation.go_on_unwinding(&rest->cancellation.buffer);
}
