/* The registers of a thread that ptrace has stopped, on x86-64 Linux. Context: the tracing thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

typedef struct user_regs_struct lp_thread_state;

static inline uint64_t lp_state_pc(const lp_thread_state *state) {
    return state->rip;
}

static inline uint64_t lp_state_sp(const lp_thread_state *state) {
    return state->rsp;
}

static inline uint64_t lp_state_thread_pointer(const lp_thread_state *state) {
    return state->fs_base;
}

/* Whether libc has set it up, by the word that it leads to: its descriptor of a thread begins with its own address. */
static inline bool lp_is_libcs_thread_pointer(uint64_t pointer, uint64_t first_word) {
    return first_word == pointer;
}

#define LP_OLD_EPOLL_CALL SYS_epoll_wait

/* The kernel's own errors, which make it repeat a call. */
enum {
    LP_RESTART_FIRST = 512,
    LP_RESTART_UNLESS_HANDLED = 514,
    LP_RESTART_BY_BLOCK = 516,
    LP_RESTART_LAST = 516
};

/* From a stack pointer in the code that a signal handler returns to. */
static inline uint64_t lp_context_of_handler(uint64_t sp) {
    return sp;
}

/* What a call can change beyond the general registers. */
struct lp_extended_state {
    size_t size;
    _Alignas(64) uint8_t bytes[16384];
};
