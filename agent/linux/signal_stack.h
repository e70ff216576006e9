/* Each recorded thread has an alternate signal stack of the agent's, so that a sample never writes to the program's
 * memory. The program's own alternate stack is only remembered, for its handlers to be moved to (delivery.h).
 * Context: signal-safe. Each function acts on the calling thread. */
#pragma once

#include <signal.h>

#include "agent/thread.h"

/* With its header. */
enum {
    LP_SIGNAL_STACK_SIZE = 256 * 1024
};

/* The flag is the kernel's SS_AUTODISARM, which libc does not define. */
#define LP_STACK_AUTODISARM INT32_MIN

/* Lies at the top of the stack, where a handler finds it without thread-local storage. */
struct lp_signal_stack {
    _Alignas(64) const struct lp_signal_stack *self;
    uintptr_t thread_pointer;
    stack_t program; /* zeroed if the program has none */
};

/* NULL if the thread has none. */
extern LP_INTERNAL LP_THREAD_LOCAL struct lp_signal_stack *lp_signal_stack;

/* By the kernel's rule, under which a stack pointer at the very top is on the stack. */
static inline bool lp_is_on_stack(const stack_t *stack, uintptr_t sp) {
    return sp - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

/* The header of a stack that the kernel describes, or NULL if that is not one of the agent's. */
static LP_ALWAYS_INLINE struct lp_signal_stack *lp_signal_stack_of(const stack_t *stack) {
    struct lp_signal_stack *header = (struct lp_signal_stack *)((char *)stack->ss_sp + stack->ss_size);
    return stack->ss_size == LP_SIGNAL_STACK_SIZE - sizeof *header && header->self == header ? header : NULL;
}

/* As sigaltstack() takes them. */
stack_t lp_agent_signal_stack(const struct lp_signal_stack *header);
stack_t lp_program_signal_stack(const struct lp_signal_stack *header);

/* Whether a handler of the program's is running on the program's alternate stack. */
bool lp_is_on_program_signal_stack(void);

/* `memory` has LP_SIGNAL_STACK_SIZE bytes, and stays mapped for good. */
void lp_signal_stack_begin(void *memory);

/* If the program has just installed or disabled a stack, remembers that and installs the agent's again. */
void lp_signal_stack_reinstall(void);

/* Installs the program's again, unless `keeps_agents`. */
void lp_signal_stack_end(bool keeps_agents);
