/* A call that has made progress treats an error differently from one that has not: it returns its count, leaves the
 * error for the next call, and raises no SIGPIPE on a socket. So each further call first waits until it can make
 * progress too. */
#include "injector/linux/injected/transfers.h"

#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "base/macros.h"
#include "base/units.h"
#include "injector/linux/injected/kernel.h"

enum {
    TRANSFER_MAX = 0x7ffff000, /* the kernel moves no more in one call */
    KERNELS_RESTART_ERROR = 512
};

static long bytes_to_read(uint64_t fd) {
    int count = 0;
    lp_kernel(SYS_ioctl, fd, FIONREAD, (uint64_t)&count, 0, 0);
    return count;
}

static bool can_progress(struct lp_sleeper *sleeper) {
    const struct lp_rest *rest = sleeper->rest;
    if (rest->file == LP_FILE_OTHER)
        return true;
    long events = lp_sleep_until_ready(sleeper);
    if (events > 0 && events & POLLHUP && rest->file == LP_FILE_SOCKET)
        return rest->is_input && bytes_to_read((uint64_t)rest->fd) > 0;
    return events > 0;
}

/* Some of the program's buffers, the first of which may be the end of one. */
struct parts {
    struct iovec items[16];
    size_t count, size;
};

/* What lies between two counts of bytes, as far as that fits. */
static void take_parts(const struct lp_rest *rest, long start, long end, struct parts *ret) {
    size_t skipped = (size_t)start, wanted = (size_t)(end - start);
    ret->count = ret->size = 0;
    for (size_t i = 0; i < rest->buffer_count && ret->count < LP_COUNT(ret->items) && ret->size < wanted; i++) {
        struct iovec buffer = rest->buffers[i];
        if (skipped >= buffer.iov_len) {
            skipped -= buffer.iov_len;
            continue;
        }
        size_t size = LP_MIN(buffer.iov_len - skipped, wanted - ret->size);
        ret->items[ret->count++] = (struct iovec){(char *)buffer.iov_base + skipped, size};
        ret->size += size;
        skipped = 0;
    }
}

/* A receive ends with the bytes that descriptors came with. */
static bool has_descriptors(const struct msghdr *message) {
    if (!message || !message->msg_control)
        return false;
    for (size_t at = 0; at + sizeof(struct cmsghdr) <= message->msg_controllen;) {
        const struct cmsghdr *header = (const void *)((const char *)message->msg_control + at);
        if (header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
            return true;
        at += CMSG_ALIGN(LP_MAX(header->cmsg_len, sizeof *header));
    }
    return message->msg_flags & MSG_CTRUNC;
}

/* A blocking call would take the socket's whole timeout anew. That is right only for a send on a Unix socket, where
 * the timeout is for each wait. */
static long move_on_socket(struct lp_sleeper *sleeper, struct parts *parts, bool waits) {
    struct lp_rest *rest = sleeper->rest;
    struct msghdr message = {.msg_iov = parts->items, .msg_iovlen = parts->count};
    if (rest->message) {
        message.msg_control = rest->message->msg_control;
        message.msg_controllen = rest->control_size;
    }
    int flags = rest->is_input ? rest->flags : (rest->flags & ~(MSG_ZEROCOPY | MSG_FASTOPEN)) | MSG_NOSIGNAL;
    uint64_t arguments[6] = {(uint64_t)rest->fd, (uint64_t)&message, (uint64_t)(flags | (waits ? 0 : MSG_DONTWAIT))};
    long moved = lp_sleep_in_call(sleeper, rest->is_input ? SYS_recvmsg : SYS_sendmsg, arguments);
    if (moved > 0 && rest->message) {
        rest->message->msg_flags |= message.msg_flags;
        if (message.msg_controllen)
            rest->message->msg_controllen = message.msg_controllen;
    }
    return moved;
}

static long move(struct lp_sleeper *sleeper, struct parts *parts, bool waits) {
    const struct lp_rest *rest = sleeper->rest;
    if (rest->file == LP_FILE_SOCKET)
        return move_on_socket(sleeper, parts, waits);
    if (rest->number == SYS_getrandom)
        return lp_sleep_in_call(sleeper, SYS_getrandom,
                                (uint64_t[6]){(uint64_t)parts->items->iov_base, parts->size, rest->arguments[2]});
    return lp_sleep_in_call(sleeper, rest->is_input ? SYS_readv : SYS_writev,
                            (uint64_t[6]){(uint64_t)rest->fd, (uint64_t)parts->items, parts->count});
}

/* Goes on until the count has reached `enough`. */
static long move_until(struct lp_sleeper *sleeper, long done, long enough, bool polls) {
    struct lp_rest *rest = sleeper->rest;
    bool is_unix_send = rest->file == LP_FILE_SOCKET && !rest->is_input && lp_socket_option(rest, SO_DOMAIN) == AF_UNIX;
    bool waits = rest->file != LP_FILE_SOCKET || !sleeper->deadline || is_unix_send;
    while (done < enough && !has_descriptors(rest->message)) {
        struct parts parts;
        take_parts(rest, done, enough, &parts);
        if (!parts.size || (polls && !can_progress(sleeper)))
            break;
        long moved = move(sleeper, &parts, waits);
        if (moved == -EAGAIN && !waits) { /* it is ready only with a notification in its error queue */
            waits = true;
            continue;
        }
        if (moved <= 0)
            break;
        done += moved;
        if ((size_t)moved < parts.size && waits && !sleeper->was_stopped)
            break;
        if (waits)
            lp_sleeper_renew_timeout(sleeper, rest->timeout);
    }
    return done;
}

/* A read that waits for a least number of bytes also takes those that came with the last of them. */
static long read_at_least(struct lp_sleeper *sleeper, long done, long least, bool polls) {
    if (done >= least)
        return done;
    done = move_until(sleeper, done, least, polls);
    return done < least ? done : move_until(sleeper, done, done + bytes_to_read((uint64_t)sleeper->rest->fd), false);
}

static long finish_terminal_read(struct lp_sleeper *sleeper, long done) {
    struct lp_rest *rest = sleeper->rest;
    struct termios mode = {0};
    if (lp_kernel(SYS_ioctl, (uint64_t)rest->fd, TCGETS, (uint64_t)&mode, 0, 0) < 0 || mode.c_lflag & ICANON)
        return done;
    rest->timeout = (uint64_t)mode.c_cc[VTIME] * (LP_SECOND / 10);
    lp_sleeper_set_timeout(sleeper, rest->timeout);
    /* Without a timeout between bytes, poll() waits for all of VMIN. */
    return read_at_least(sleeper, done, mode.c_cc[VMIN], rest->timeout != 0);
}

/* A peek has taken nothing, and so starts over. */
static long peek_again(struct lp_sleeper *sleeper, long done) {
    struct lp_rest *rest = sleeper->rest;
    for (sleeper->was_stopped = true; sleeper->was_stopped;) {
        if (rest->message)
            rest->message->msg_controllen = rest->control_size;
        long seen = lp_sleep_in_call(sleeper, rest->number, rest->arguments);
        done = LP_MAX(done, seen);
    }
    return done;
}

long lp_finish_bytes(struct lp_sleeper *sleeper, long done) {
    const struct lp_rest *rest = sleeper->rest;
    if (rest->file == LP_FILE_DEVICE && rest->is_input)
        return finish_terminal_read(sleeper, done);
    if (rest->file != LP_FILE_SOCKET)
        return move_until(sleeper, done, TRANSFER_MAX, true);
    if (lp_socket_option(rest, SO_TYPE) != SOCK_STREAM)
        return done;
    if (rest->is_input && rest->flags & MSG_PEEK)
        return peek_again(sleeper, done);
    if (rest->is_input && !(rest->flags & MSG_WAITALL))
        return read_at_least(sleeper, done, lp_socket_option(rest, SO_RCVLOWAT), true);
    return move_until(sleeper, done, TRANSFER_MAX, true);
}

/* On a stream, the stop may have come in the middle of a message. Returns whether that is now whole. */
static bool finish_message(struct lp_sleeper *sleeper, struct mmsghdr *last) {
    struct lp_rest *rest = sleeper->rest;
    rest->buffers = last->msg_hdr.msg_iov;
    rest->buffer_count = last->msg_hdr.msg_iovlen;
    rest->message = rest->is_input ? &last->msg_hdr : NULL;
    if (!rest->is_input || (rest->flags & MSG_WAITALL && !last->msg_hdr.msg_control))
        last->msg_len = (unsigned)lp_finish_bytes(sleeper, last->msg_len);
    size_t size = 0;
    for (size_t i = 0; i < rest->buffer_count; i++)
        size += rest->buffers[i].iov_len;
    return last->msg_len == size;
}

/* recvmmsg() keeps the error that ended it for the socket's next call, even if that came from a stop. */
static bool clear_error_of_stop(const struct lp_rest *rest) {
    int error = lp_socket_option(rest, SO_ERROR);
    return error == 0 || error == EINTR || error == KERNELS_RESTART_ERROR;
}

long lp_finish_messages(struct lp_sleeper *sleeper, long done) {
    const struct lp_rest *rest = sleeper->rest;
    struct mmsghdr *messages = (struct mmsghdr *)rest->arguments[1];
    long count = LP_MIN((unsigned)rest->arguments[2], UIO_MAXIOV);
    const struct timespec *time_left = rest->is_input ? (const struct timespec *)rest->arguments[4] : NULL;
    for (sleeper->was_stopped = true; sleeper->was_stopped;) {
        if (!lp_has_same_files(rest) || (rest->is_input && !clear_error_of_stop(rest)))
            break;
        bool is_whole = finish_message(sleeper, &messages[done - 1]);
        bool is_late = time_left && !time_left->tv_sec && !time_left->tv_nsec;
        if ((!is_whole && !rest->is_input) || done == count || is_late || !can_progress(sleeper))
            break;
        uint64_t arguments[6] = {(uint64_t)rest->fd, (uint64_t)&messages[done], (uint64_t)(count - done),
                                 (uint64_t)rest->flags, (uint64_t)time_left};
        long moved = lp_sleep_in_call(sleeper, rest->number, arguments);
        if (moved <= 0)
            break;
        done += moved;
        lp_sleeper_renew_timeout(sleeper, rest->timeout);
    }
    return done;
}

/* The kernel has moved the offsets on. splice() does not wait for its pipe once it has taken something from that. */
long lp_finish_copy(struct lp_sleeper *sleeper, long done) {
    struct lp_rest *rest = sleeper->rest;
    long wanted = (long)LP_MIN(*rest->count, TRANSFER_MAX);
    bool is_from_pipe = rest->number == SYS_splice;
    if (is_from_pipe)
        rest->arguments[5] |= SPLICE_F_NONBLOCK;
    for (sleeper->was_stopped = true; sleeper->was_stopped && done < wanted;) {
        if ((is_from_pipe && bytes_to_read(rest->arguments[0]) == 0) || !can_progress(sleeper))
            break;
        *rest->count = (uint64_t)(wanted - done);
        long moved = lp_sleep_in_call(sleeper, rest->number, rest->arguments);
        if (moved <= 0)
            break;
        done += moved;
        lp_sleeper_renew_timeout(sleeper, rest->timeout);
    }
    return done;
}
