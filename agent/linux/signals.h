/* The agent borrows one signal and each thread's alternate stack. The program still sees, and gets, what it would have
 * without the agent: its own action for that signal, its own masks, and its own alternate stack.
 *
 * A thread that blocks the signal only believes that it has. If the program then sends the signal itself, the thread
 * "holds" it: the signal is raised again and truly blocked, and sampling pauses until the program has taken it.
 *
 * Context: signal-safe. */
#pragma once

#include "agent/linux/sampler.h"
#include "agent/thread.h"

/* Masks are the kernel's: signal n is bit n - 1. */
#define LP_SIGNAL_BIT(number) ((uint64_t)1 << ((number)-1))
#define LP_SAMPLE_SIGNAL_BIT LP_SIGNAL_BIT(lp_sample_signal)

/* As rt_sigaction takes it, which is not as libc does. */
struct lp_kernel_action {
    union {
        sighandler_t handler;
        void (*handler_with_info)(int, siginfo_t *, void *);
    };
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

struct lp_thread_signals {
    /* The whole mask, as the program believes it, when it last blocked the sample signal; or 0. siglongjmp() and the
     * like restore masks behind the hooks' back, so the belief holds only while the rest of this is still blocked. */
    uint64_t blocked_with;
    bool holds;
    void *agent_stack;
    stack_t program_stack; /* what the program believes while the agent's is installed; a zeroed one is disabled */
};

extern LP_INTERNAL LP_THREAD_LOCAL struct lp_thread_signals lp_thread_signals;

/* Whether the agent has borrowed the signal in this process. */
extern LP_INTERNAL bool lp_signal_is_borrowed;

static inline uint64_t *lp_mask_of(const sigset_t *set) {
    return (uint64_t *)set;
}

static inline bool lp_has_sample_signal(const sigset_t *set) {
    return set && *lp_mask_of(set) & LP_SAMPLE_SIGNAL_BIT;
}

/* The true mask, with the sample signal added if the program believes that it is blocked. */
uint64_t lp_believed_mask(uint64_t true_mask);

/* Changes the true mask, and returns what it was. */
uint64_t lp_change_true_mask(int how, uint64_t mask);

static inline uint64_t lp_true_mask(void) {
    return lp_change_true_mask(SIG_BLOCK, 0);
}

/* Installs the handler, and takes it away again. pre: no other thread runs. */
void lp_signals_borrow(void);
void lp_signals_restore_action(void);

/* Together, these move the sampler to the spare signal. pre: this is the only thread. */
void lp_signals_give_back(void);
void lp_signals_borrow_spare(void);

/* Lets the calling thread take samples and crashes, on `stack` unless the program has an alternate stack. */
void lp_signals_prepare_thread(void *stack);

bool lp_signals_program_has_handler(void);

/* sigaction() for the borrowed signal. Either pointer may be NULL. */
void lp_signals_swap_action(const struct sigaction *action, struct sigaction *old);

/* Installs the agent's alternate stack unless `program_stack`, which is the one installed now, has room for a sample.
 */
void lp_signals_choose_stack(const stack_t *program_stack);

/* A sample is pending only where the signal is truly blocked, as in a handler. Whatever else is pending is put back. */
void lp_signals_discard_pending_sample(void);

/* The same for all threads, also those that wait for a CPU. pre: their samplers have been stopped. */
void lp_signals_discard_all_samples(void);

/* Resumes sampling if the calling thread held a signal that the program has now taken. */
void lp_signals_end_hold(void);

/* Around a wait that swaps the mask. The sampler rests, since a sample that was pending would end the wait. */
void lp_signals_block_for_wait(void);
void lp_signals_end_wait(void);

/* What lp_signals_make_true() has changed. */
struct lp_signal_truth {
    bool ignores, blocks, has_stopped_sampler;
};

/* Makes what the program believes true, for a program that it starts to inherit. `replaces_image` is for exec. */
struct lp_signal_truth lp_signals_make_true(bool replaces_image);
void lp_signals_pretend_again(struct lp_signal_truth truth);

/* The rest are for the injector, which holds the other threads. A context is one to which the calling thread will
 * return, since its true mask now blocks everything. */

/* Borrows the usual signal, or the spare one if the program handles the first. */
void lp_signals_borrow_late(void);
void lp_signals_give_back_late(void);

void lp_signals_enter_context(ucontext_t *context);
void lp_signals_leave_context(ucontext_t *context);

/* Takes back lp_signals_prepare_thread(). */
void lp_signals_release_thread(void);

/* From action_hooks.c: makes each handler on an alternate stack block the signal as long as that is borrowed. */
void lp_signals_renew_shields(void);
