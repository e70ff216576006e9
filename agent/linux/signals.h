/* The sampler borrows one signal. The program still sees, and gets, what it would have without the agent: its own
 * action for that signal (actions.h), and its own masks.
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

struct lp_thread_signals {
    /* The whole mask, as the program believes it, when it last blocked the sample signal; or 0. siglongjmp() and the
     * like restore masks behind the hooks' back, so the belief holds only while the rest of this is still blocked. */
    uint64_t blocked_with;
    bool holds;
};

extern LP_INTERNAL LP_THREAD_LOCAL struct lp_thread_signals lp_thread_signals;

/* Whether the agent has borrowed the signal in this process. */
extern LP_INTERNAL bool lp_signal_is_borrowed;

static inline bool lp_is_borrowed_signal(int number) {
    return lp_signal_is_borrowed && number == lp_sample_signal;
}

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

/* With all its details. */
void lp_send_to_own_thread(const siginfo_t *info);

/* Chooses the signal and installs the handler, and takes that away again. pre: no other thread runs. */
void lp_signals_borrow(void);
void lp_signals_give_back(void);

/* The program is about to handle or ignore the borrowed signal. Moves the sampler to another, if that can be done. */
void lp_signals_make_way(void);

/* The program is about to send a signal to one thread. */
void lp_signals_before_sending(int number, bool is_to_itself);

/* Lets the calling thread take samples and crashes, on `stack` (signal_stack.h). */
void lp_signals_prepare_thread(void *stack);

/* For the signal handler: takes a sample, or holds a signal that the program has blocked. False if the program's action
 * is due. */
bool lp_signals_intercept(const siginfo_t *info, ucontext_t *context);

/* A sample is pending only where the signal is truly blocked, as in a handler. Whatever else is pending is put back. */
void lp_signals_discard_pending_sample(void);

/* The same for all threads, also those that wait for a CPU. pre: their samplers have been stopped. */
void lp_signals_discard_all_samples(void);

/* pre: the sampler is stopped, and the signal is or will be truly blocked. */
void lp_signals_begin_hold(void);

/* Resumes sampling if the calling thread held a signal that the program has now taken. */
void lp_signals_end_hold(void);

/* What lp_signals_make_true() has changed. */
struct lp_signal_truth {
    bool ignores, blocks, has_stopped_sampler;
};

/* Makes what the program believes true, for a program that it starts to inherit. `replaces_image` is for exec. */
struct lp_signal_truth lp_signals_make_true(bool replaces_image);
void lp_signals_pretend_again(struct lp_signal_truth truth);

/* The rest are for the injector, which holds the other threads. A context is one to which the calling thread will
 * return, since its true mask now blocks everything. */

/* Gives back every action, and the signal. */
void lp_signals_end(void);

void lp_signals_enter_context(ucontext_t *context);
void lp_signals_leave_context(ucontext_t *context);

/* Takes back lp_signals_prepare_thread(). */
void lp_signals_release_thread(void);
