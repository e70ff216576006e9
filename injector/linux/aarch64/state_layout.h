/* The registers of a thread that ptrace has stopped, on arm64 Linux. Context: the tracing thread. */
#pragma once

#include <sys/user.h>

#include "signal_frame.h"

typedef struct {
    struct user_regs_struct general;
    uint64_t thread_pointer;
    bool is_at_call;     /* its next instruction is a system call, to which the kernel may have set it back */
    uint64_t first_call; /* the number of that in which it slept before it was interrupted, or 0 */
    bool has_left_call;  /* just now, with its result in place of this argument: */
    uint64_t first_argument;
} lp_thread_state;

static inline uint64_t lp_state_pc(const lp_thread_state *state) {
    return state->general.pc;
}

static inline uint64_t lp_state_sp(const lp_thread_state *state) {
    return state->general.sp;
}

static inline uint64_t lp_state_thread_pointer(const lp_thread_state *state) {
    return state->thread_pointer;
}

/* Whether libc has set it up, by the word that it leads to: that is the address of the table of TLS blocks. */
static inline bool lp_is_libcs_thread_pointer(uint64_t pointer, uint64_t first_word) {
    return first_word && (pointer | first_word) % 16 == 0;
}

#define LP_OLD_EPOLL_CALL SYS_epoll_pwait

/* From a stack pointer in the code that a signal handler returns to. */
static inline uint64_t lp_context_of_handler(uint64_t sp) {
    return sp + LP_SIGNAL_CONTEXT;
}

/* What a call can change beyond the general registers. */
struct lp_extended_state {
    struct user_fpsimd_struct fixed;
    size_t scalable_size; /* 0 unless SVE's registers are live */
    _Alignas(16) uint8_t scalable[10240];
};

bool lp_is_system_call_at(uint32_t tid, uint64_t address);
