/* The code that the injector copies into a process, and what it passes to that. The code uses no library and has no
 * data. A thread runs it like a signal handler, above a frame that restores its registers, so it needs no tracer to get
 * back to the program.
 * Ownership: each request lies above that frame. Its addresses are those of the process. Context: signal-safe. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <time.h>

#include "wire/linux/perf_timer.h"

#define LP_INJECTED_EXPORT __attribute__((visibility("protected"), noinline))

enum {
    LP_INJECTED_STACK_USE = 1792 /* at most, without the function that lp_injected_call() is given */
};

/* Where the frame has the values with which the thread goes back. */
struct lp_frame_slots {
    long *result;
    uint64_t *pc, *mask;
};

struct lp_call_request {
    uint64_t function; /* 0 for a system call */
    long number;
    uint64_t arguments[6];
    long result;
    int signal;         /* tells the tracer that the call has ended; one that is ignored by default */
    bool resumes_sleep; /* the thread was in a call that goes on by restart_syscall() */
    struct lp_frame_slots frame;
};

/* pre: all signals are blocked. */
LP_INJECTED_EXPORT void lp_injected_call(struct lp_call_request *request);

enum lp_rest_kind {
    LP_REST_OF_WAIT,     /* does nothing until its end, but has a timeout */
    LP_REST_OF_EVENTS,   /* io_getevents() */
    LP_REST_OF_RING,     /* io_uring_enter() */
    LP_REST_OF_BYTES,    /* read(), write(), their variants, and getrandom() */
    LP_REST_OF_MESSAGES, /* sendmmsg() and recvmmsg() */
    LP_REST_OF_COPY      /* sendfile(), splice() and copy_file_range() */
};

enum lp_file_kind {
    LP_FILE_OTHER, /* none, or one that never makes a call wait */
    LP_FILE_PIPE,
    LP_FILE_SOCKET,
    LP_FILE_DEVICE
};

/* What pthread_cleanup_push() uses of libc. */
struct lp_cancellation {
    int (*set_jump)(__pthread_unwind_buf_t *buffer, int saves_mask);
    void (*push)(__pthread_unwind_buf_t *buffer);
    void (*pop)(__pthread_unwind_buf_t *buffer);
    void (*go_on_unwinding)(__pthread_unwind_buf_t *buffer);
    __pthread_unwind_buf_t buffer;
};

/* A system call that a stop has cut short. */
struct lp_rest {
    enum lp_rest_kind kind;
    long number;
    uint64_t arguments[6];
    long result; /* -EINTR if it has done nothing yet */

    /* What its descriptors led to when it was stopped. Another thread may close one, or put another file there. */
    struct lp_used_file {
        int fd;
        uint64_t device, inode;
    } used_files[2];
    unsigned used_file_count;

    /* For a call on a file. */
    int fd, flags;
    enum lp_file_kind file;
    bool is_input;
    const struct iovec *buffers;
    uint64_t buffer_count;
    struct iovec only_buffer;
    struct msghdr *message; /* of recvmsg(), or NULL */
    uint64_t control_size;  /* that the message had before the kernel wrote over it */
    uint64_t *count;        /* the argument that says how much to copy */

    uint64_t held_at;       /* on the monotonic clock; 0 if the process has its own */
    uint64_t waited;        /* by then, in nanoseconds */
    uint64_t timeout;       /* in nanoseconds; 0 for none */
    uint64_t *time_left_ms; /* the argument that takes what is left of that, or NULL */
    struct timespec time_left;
    struct lp_ring_arguments {
        uint64_t mask, sizes, timeout;
    } ring_arguments;

    const uint64_t *mask; /* of signals, with which it waits */
    struct lp_frame_slots frame;
    struct lp_cancellation cancellation; /* zeroed if no other thread could cancel this one */
};

static inline uint64_t lp_mask_of_samples(void) {
    uint64_t mask = 0;
    for (int signal = 1; signal <= SIGSYS; signal++)
        mask |= (uint64_t)lp_may_be_sample_signal(signal) << (signal - 1);
    return mask;
}

/* While it is not asleep, a thread that finishes a call blocks all signals, so that none can miss ending the call.
 * A sample must not end it, and so is not held back. */
static inline uint64_t lp_mask_between_sleeps(uint64_t mask) {
    return mask | ~lp_mask_of_samples();
}

/* Gives the frame the result that the call would have had. pre: the mask is lp_mask_between_sleeps(). */
LP_INJECTED_EXPORT void lp_injected_finish(struct lp_rest *rest);

/* Makes each call of lp_injected_finish() that a stop can cut short. A tracer that does so adds LP_RESULT_OF_STOP to
 * the result, and sets the mask to lp_mask_between_sleeps(). */
LP_INJECTED_EXPORT long lp_injected_sleep(long number, const uint64_t arguments[6]);

static const long LP_RESULT_OF_STOP = (long)1 << 40;

static inline bool lp_is_result_of_stop(long result) {
    return result > LP_RESULT_OF_STOP / 2;
}
