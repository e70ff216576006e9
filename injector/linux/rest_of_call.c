#include "injector/linux/rest_of_call.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include "base/linux/proc.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/units.h"

struct reading {
    const struct lp_target *target;
    const struct lp_held_thread *thread;
    uint64_t address; /* of the request in the process */
    struct lp_rest *rest;
    bool was_asleep; /* in this very call */
};

/* Where the process will have this part of the request. */
static void *remote(const struct reading *reading, const void *part) {
    return (void *)(reading->address + (uint64_t)((const char *)part - (const char *)reading->rest));
}

/* Makes the pointer lead to the time that is left. False if there is no timeout, or one of over a century. */
static bool take_timeout(const struct reading *reading, uint64_t *pointer) {
    struct lp_rest *rest = reading->rest;
    struct timespec time;
    if (!*pointer || !lp_target_read(reading->target, *pointer, &time, sizeof time) ||
        (uint64_t)time.tv_sec > UINT32_MAX || (!time.tv_sec && !time.tv_nsec))
        return false;
    rest->timeout = (uint64_t)time.tv_sec * LP_SECOND + (uint64_t)time.tv_nsec;
    *pointer = (uint64_t)remote(reading, &rest->time_left);
    return true;
}

static bool read_wait(const struct reading *reading, size_t timeout_index) {
    reading->rest->kind = LP_REST_OF_WAIT;
    return reading->rest->result == -EINTR && take_timeout(reading, &reading->rest->arguments[timeout_index]);
}

static bool read_epoll_wait(const struct reading *reading) {
    struct lp_rest *rest = reading->rest;
    int milliseconds = (int)rest->arguments[3];
    rest->kind = LP_REST_OF_WAIT;
    rest->timeout = (uint64_t)milliseconds * LP_MILLISECOND;
    rest->time_left_ms = remote(reading, &rest->arguments[3]);
    return rest->result == -EINTR && milliseconds > 0;
}

static bool read_events(const struct reading *reading) {
    struct lp_rest *rest = reading->rest;
    rest->kind = LP_REST_OF_EVENTS;
    if (rest->number == SYS_io_pgetevents && rest->arguments[5])
        lp_target_read(reading->target, rest->arguments[5], &rest->mask, sizeof(uint64_t));
    bool is_endless = !rest->arguments[4], is_timed = take_timeout(reading, &rest->arguments[4]);
    return rest->result == -EINTR
               ? is_timed
               : (is_timed || is_endless) && rest->result > 0 && rest->result < (long)rest->arguments[1];
}

static bool read_ring(const struct reading *reading) {
    enum { /* io_uring_enter(2) */
        GETS_EVENTS = 1,
        HAS_ARGUMENTS = 8,
        HAS_ABSOLUTE_TIME = 32,
        HAS_REGISTERED_ARGUMENTS = 64
    };
    struct lp_rest *rest = reading->rest;
    uint64_t flags = rest->arguments[3];
    rest->kind = LP_REST_OF_RING;
    if (!(flags & GETS_EVENTS) || flags & HAS_REGISTERED_ARGUMENTS || !(uint32_t)rest->arguments[2])
        return false;
    struct lp_ring_arguments *extra = &rest->ring_arguments;
    extra->mask = rest->arguments[4];
    if (flags & HAS_ARGUMENTS) {
        if (!lp_target_read(reading->target, rest->arguments[4], extra, sizeof *extra))
            return false;
        rest->arguments[4] = (uint64_t)remote(reading, extra);
    }
    rest->mask = (const uint64_t *)extra->mask;
    bool is_timed = !(flags & HAS_ABSOLUTE_TIME) && take_timeout(reading, &extra->timeout);
    return rest->result == -EINTR ? is_timed : reading->was_asleep;
}

/* Adds it to the call's files, and returns its status, which is 0 if it cannot be read. */
static struct stat use_file(const struct reading *reading, int fd) {
    struct stat status = {0};
    char *path = lp_format("/proc/%u/fd/%d", reading->thread->tid, fd);
    stat(path, &status);
    free(path);
    struct lp_rest *rest = reading->rest;
    if (rest->used_file_count < LP_COUNT(rest->used_files))
        rest->used_files[rest->used_file_count++] = (struct lp_used_file){fd, status.st_dev, status.st_ino};
    return status;
}

static bool is_blocking(const struct reading *reading) {
    char name[32], text[256];
    snprintf(name, sizeof name, "fdinfo/%d", reading->rest->fd);
    lp_proc_read_of(reading->thread->tid, name, text, sizeof text);
    const char *flags = strstr(text, "flags:");
    return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK) &&
           !(reading->rest->flags & MSG_DONTWAIT);
}

/* False unless a stop can cut a call on this file short. A regular file only gives way to a fatal signal. */
static bool take_file(const struct reading *reading, uint64_t fd, bool is_input) {
    enum {
        MEMORY_DEVICES = 1 /* /dev/zero and /dev/urandom */
    };
    struct lp_rest *rest = reading->rest;
    rest->fd = (int)fd;
    rest->is_input = is_input;
    struct stat status = use_file(reading, rest->fd);
    if (S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES)
        return rest->result > 0;
    if (S_ISSOCK(status.st_mode))
        rest->file = LP_FILE_SOCKET;
    else if (S_ISFIFO(status.st_mode))
        rest->file = LP_FILE_PIPE;
    else if (S_ISCHR(status.st_mode))
        rest->file = LP_FILE_DEVICE;
    if (rest->result == -EINTR) /* only a socket's timeout would start anew */
        return rest->file == LP_FILE_SOCKET && reading->thread->has_failed_by_stop;
    return rest->file != LP_FILE_OTHER && rest->result > 0 && is_blocking(reading);
}

static uint64_t size_of_buffers(const struct reading *reading, const struct iovec *buffers, uint64_t count) {
    struct iovec copy[UIO_MAXIOV];
    uint64_t size = 0;
    if (count <= LP_COUNT(copy) && lp_target_read(reading->target, (uint64_t)buffers, copy, count * sizeof *copy))
        for (size_t i = 0; i < count; i++)
            size += copy[i].iov_len;
    return size;
}

/* Most reads are meant to return what there is. One that has slept may have been waiting for more. */
static bool may_want_more(const struct reading *reading) {
    const struct lp_rest *rest = reading->rest;
    if (!rest->is_input || rest->file == LP_FILE_OTHER)
        return true;
    return rest->file != LP_FILE_PIPE && (rest->flags & MSG_WAITALL || reading->was_asleep);
}

static bool read_bytes(const struct reading *reading, bool is_input, uint64_t size) {
    struct lp_rest *rest = reading->rest;
    rest->kind = LP_REST_OF_BYTES;
    if (rest->result >= 0 && (uint64_t)rest->result >= size)
        return false;
    return take_file(reading, rest->arguments[0], is_input) && (rest->result == -EINTR || may_want_more(reading));
}

static void take_buffer(const struct reading *reading, uint64_t start, uint64_t size) {
    struct lp_rest *rest = reading->rest;
    rest->only_buffer = (struct iovec){(void *)start, size};
    rest->buffers = remote(reading, &rest->only_buffer);
    rest->buffer_count = 1;
}

static bool read_buffer(const struct reading *reading, bool is_input) {
    take_buffer(reading, reading->rest->arguments[1], reading->rest->arguments[2]);
    return read_bytes(reading, is_input, reading->rest->arguments[2]);
}

static bool read_buffers(const struct reading *reading, bool is_input, uint64_t buffers, uint64_t count) {
    struct lp_rest *rest = reading->rest;
    rest->buffers = (const struct iovec *)buffers;
    rest->buffer_count = count;
    return read_bytes(reading, is_input, size_of_buffers(reading, rest->buffers, count));
}

/* Without room for control data, the rest of a receive would drop the descriptors that come with it. */
static bool read_message(const struct reading *reading, bool is_input) {
    struct lp_rest *rest = reading->rest;
    struct msghdr message;
    if (!lp_target_read(reading->target, rest->arguments[1], &message, sizeof message))
        return false;
    rest->flags = (int)rest->arguments[2];
    if (is_input) {
        rest->message = (struct msghdr *)rest->arguments[1];
        if (rest->result == -EINTR || !message.msg_control)
            rest->control_size = message.msg_controllen;
        else if (reading->was_asleep)
            rest->control_size = LP_MAX(reading->thread->before.control_size, message.msg_controllen);
        else
            return false;
    }
    return read_buffers(reading, is_input, (uint64_t)message.msg_iov, message.msg_iovlen);
}

static bool read_messages(const struct reading *reading, bool is_input) {
    struct lp_rest *rest = reading->rest;
    rest->kind = LP_REST_OF_MESSAGES;
    rest->flags = (int)rest->arguments[3];
    if (!take_file(reading, rest->arguments[0], is_input))
        return false;
    if (rest->flags & MSG_WAITFORONE) {
        rest->kind = LP_REST_OF_WAIT;
        return rest->result == -EINTR;
    }
    if (rest->result < (long)(uint32_t)rest->arguments[2])
        return true;
    struct mmsghdr last;
    return (!is_input || rest->flags & MSG_WAITALL) &&
           lp_target_read(reading->target, rest->arguments[1] + (uint64_t)(rest->result - 1) * sizeof last, &last,
                          sizeof last) &&
           last.msg_len < size_of_buffers(reading, last.msg_hdr.msg_iov, last.msg_hdr.msg_iovlen);
}

/* A copy into a pipe ends when that is full, and waits only if it has copied nothing. One into a regular file does
 * give way to a stop. */
static bool read_copy(const struct reading *reading, uint64_t from, uint64_t to, size_t count_index) {
    struct lp_rest *rest = reading->rest;
    rest->kind = LP_REST_OF_COPY;
    rest->count = remote(reading, &rest->arguments[count_index]);
    use_file(reading, (int)from);
    mode_t type = use_file(reading, (int)to).st_mode;
    if (S_ISFIFO(type))
        return rest->result == -EINTR && take_file(reading, from, true);
    if (rest->result > 0 && (uint64_t)rest->result >= rest->arguments[count_index])
        return false;
    return S_ISREG(type) ? rest->result > 0 : take_file(reading, to, false);
}

static bool read_transfer(const struct reading *reading) {
    struct lp_rest *rest = reading->rest;
    const uint64_t *arguments = rest->arguments;
    long number = rest->number;
    switch (number) {
    case SYS_recvfrom:
    case SYS_sendto:
        rest->flags = (int)arguments[3];
        return read_buffer(reading, number == SYS_recvfrom);
    case SYS_read:
    case SYS_pread64:
    case SYS_write:
        return read_buffer(reading, number != SYS_write);
    case SYS_readv:
    case SYS_preadv:
    case SYS_writev:
        return read_buffers(reading, number != SYS_writev, arguments[1], arguments[2]);
    case SYS_preadv2:
    case SYS_pwritev2:
        return !((int)arguments[5] & RWF_NOWAIT) &&
               read_buffers(reading, number == SYS_preadv2, arguments[1], arguments[2]);
    case SYS_recvmsg:
    case SYS_sendmsg:
        return read_message(reading, number == SYS_recvmsg);
    case SYS_recvmmsg:
    case SYS_sendmmsg:
        return read_messages(reading, number == SYS_recvmmsg);
    case SYS_sendfile:
        return read_copy(reading, arguments[1], arguments[0], 3);
    case SYS_splice:
    case SYS_copy_file_range:
        return read_copy(reading, arguments[0], arguments[2], 4);
    case SYS_getrandom:
        rest->kind = LP_REST_OF_BYTES;
        take_buffer(reading, arguments[0], arguments[1]);
        return rest->result > 0 && (uint64_t)rest->result < arguments[1];
    default:
        return false;
    }
}

static bool read_call(const struct reading *reading) {
    struct lp_rest *rest = reading->rest;
    switch (rest->number) {
    case SYS_epoll_pwait:
        rest->mask = (const uint64_t *)rest->arguments[4];
        return read_epoll_wait(reading);
    case SYS_epoll_pwait2:
        rest->mask = (const uint64_t *)rest->arguments[4];
        return read_wait(reading, 3);
    case SYS_rt_sigtimedwait:
        return read_wait(reading, 2);
    case SYS_semtimedop:
        return read_wait(reading, 3);
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return read_events(reading);
    case SYS_io_uring_enter:
        return read_ring(reading);
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
        rest->kind = LP_REST_OF_WAIT;
        return rest->result == -EINTR && take_file(reading, rest->arguments[0], rest->number != SYS_connect);
    default:
        return rest->number == LP_OLD_EPOLL_CALL ? read_epoll_wait(reading) : read_transfer(reading);
    }
}

bool lp_rest_of_call(const struct lp_target *target, const struct lp_held_thread *thread, uint64_t address,
                     struct lp_rest *ret) {
    struct lp_system_call call = lp_call_interrupted(thread);
    if (call.number < 0 || (call.result < 0 && call.result != -EINTR))
        return false;
    *ret = (struct lp_rest){.number = call.number, .result = call.result};
    memcpy(ret->arguments, call.arguments, sizeof ret->arguments);
    const struct lp_system_call *before = &thread->before.call;
    bool was_asleep =
        before->number == call.number && memcmp(before->arguments, call.arguments, sizeof call.arguments) == 0;
    return read_call(&(struct reading){target, thread, address, ret, was_asleep});
}
