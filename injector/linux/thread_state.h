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

/* Whether it will do so by restart_syscall(), with what the kernel has kept of a sleep. */
bool lp_state_resumes_sleep(const lp_thread_state *state);

/* Makes the call that the thread is in, or has just left, return this. */
void lp_state_end_call(lp_thread_state *state, long result);

void lp_state_set_fourth_argument(lp_thread_state *state, uint64_t value);

/* An aligned place below all that the thread may keep on its stack. */
uint64_t lp_state_room_on_stack(const lp_thread_state *state, size_t size);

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

/* Where a ucontext_t has the address at which the thread goes on, and the result of a system call. */
extern const size_t lp_context_pc_offset, lp_context_result_offset;

struct lp_code {
    const void *bytes;
    size_t size;
    const char *near; /* a function of libc's, or NULL for the vDSO */
};

/* What to look for in the process: a system call that a return follows, and the end of a signal handler. */
extern const struct lp_code lp_system_call_code, lp_handler_return_code;

/* Makes the thread go on at `code`, which returns through the frame. That is a system call instruction, or a function
 * that takes the first three of the call's arguments. */
void lp_state_aim(lp_thread_state *state, uint64_t code, const struct lp_return_frame *frame,
                  const struct lp_system_call *call);
