/* The registers of a thread that ptrace has stopped, on x86-64 Linux. Context: the tracing thread. */
#pragma once

#include <stddef.h>
#include <sys/user.h>

#include "symbolizer/frame_table.h"

typedef struct user_regs_struct lp_thread_state;

static inline uint64_t lp_state_pc(const lp_thread_state *state) {
    return state->rip;
}

static inline uint64_t lp_state_sp(const lp_thread_state *state) {
    return state->rsp;
}

/* Where libc's descriptor of the thread is. That begins with its own address. */
static inline uint64_t lp_state_thread_pointer(const lp_thread_state *state) {
    return state->fs_base;
}

struct lp_system_call {
    long number; /* -1 for none */
    uint64_t arguments[6];
    long result;
};

/* The call that the thread is in, or has just left. */
struct lp_system_call lp_state_system_call(const lp_thread_state *state);
void lp_state_set_result(lp_thread_state *state, long result);

#define LP_OLD_EPOLL_CALL SYS_epoll_wait

/* The kernel's own errors, which make it repeat a call. */
enum {
    LP_RESTART_FIRST = 512,
    LP_RESTART_UNLESS_HANDLED = 514,
    LP_RESTART_LAST = 516
};

bool lp_state_will_restart(const lp_thread_state *state);

/* The instruction with which it will go on: that of the call, if that is to be repeated. */
uint64_t lp_state_next_pc(const lp_thread_state *state);
void lp_state_set_next_pc(lp_thread_state *state, uint64_t pc);

struct lp_frame_registers lp_state_frame(const lp_thread_state *state);

/* From a stack pointer in the code that a signal handler returns to. */
static inline uint64_t lp_context_of_handler(uint64_t sp) {
    return sp;
}

/* What a call can change beyond the general registers. */
struct lp_extended_state {
    size_t size;
    _Alignas(64) uint8_t bytes[16384];
};

bool lp_extended_state_get(uint32_t tid, struct lp_extended_state *ret);
bool lp_extended_state_set(uint32_t tid, const struct lp_extended_state *state);

/* A frame as the kernel makes for a signal handler. By it the thread restores itself, should its tracer die. */
struct lp_return_frame {
    uint64_t start, context; /* where it is to lie, and its ucontext_t there */
    size_t size;
    uint8_t bytes[sizeof(struct lp_extended_state) + 2048];
};

/* It lies below `top`, by more than a function may keep below its stack pointer. */
void lp_return_frame_make(struct lp_return_frame *frame, uint64_t top, uint64_t return_address,
                          const lp_thread_state *state, const struct lp_extended_state *extended, uint64_t mask);

/* What the agent may have changed in it. */
uint64_t lp_return_frame_pc(const struct lp_return_frame *frame);
uint64_t lp_return_frame_mask(const struct lp_return_frame *frame);

struct lp_code {
    const void *bytes;
    size_t size;
};

/* What to look for in libc: a system call that a return follows, and the end of a signal handler. */
extern const struct lp_code lp_system_call_code, lp_handler_return_code;

/* remote_call.S, which is copied into the process. */
extern const uint8_t lp_remote_call_start[], lp_remote_call_end[];

/* Each makes the thread do that above the frame. `code` is where the process has what is needed of the above. */
void lp_state_aim_at_system_call(lp_thread_state *state, uint64_t code, const struct lp_return_frame *frame,
                                 const struct lp_system_call *call);
void lp_state_aim_at_function(lp_thread_state *state, uint64_t code, const struct lp_return_frame *frame,
                              uint64_t function, const uint64_t arguments[2]);
uint64_t lp_state_function_result(const lp_thread_state *state);
