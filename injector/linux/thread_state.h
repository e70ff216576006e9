/* The registers of a thread that ptrace has stopped. Each processor has its own state_layout.h and thread_state.c.
 * Context: the tracing thread. */
#pragma once

#include <stddef.h>

#include "state_layout.h"
#include "symbolizer/frame_table.h"

bool lp_state_get(uint32_t tid, lp_thread_state *ret);
bool lp_state_set(uint32_t tid, const lp_thread_state *state);

struct lp_system_call {
    long number; /* -1 for none */
    uint64_t arguments[6];
    long result;
};

/* The call that the thread is in, or the result of the one that it has just left. */
struct lp_system_call lp_state_system_call(const lp_thread_state *state);

bool lp_state_will_restart(const lp_thread_state *state);

/* The instruction with which it will go on: that of the call, if that is to be repeated. */
uint64_t lp_state_next_pc(const lp_thread_state *state);
void lp_state_set_next_pc(lp_thread_state *state, uint64_t pc);

struct lp_frame_registers lp_state_frame(const lp_thread_state *state);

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

/* Where a ucontext_t has the address at which the thread goes on. */
extern const size_t lp_context_pc_offset;

struct lp_code {
    const void *bytes;
    size_t size;
    const char *near; /* a function of libc's, or NULL for the vDSO */
};

/* What to look for in the process: a system call that a return follows, and the end of a signal handler. */
extern const struct lp_code lp_system_call_code, lp_handler_return_code;

/* remote_call.S, which is copied into the process. */
extern const uint8_t lp_remote_call_start[], lp_remote_call_end[];

/* Each makes the thread do that above the frame. `code` is where the process has what is needed of the above. */
void lp_state_aim_at_system_call(lp_thread_state *state, uint64_t code, const struct lp_return_frame *frame,
                                 const struct lp_system_call *call);
void lp_state_aim_at_function(lp_thread_state *state, uint64_t code, const struct lp_return_frame *frame,
                              uint64_t function, const uint64_t arguments[2]);
uint64_t lp_state_function_result(const lp_thread_state *state);
