/* The sampler borrows one signal. The program still sees, and gets, what it would have without the agent: its own
 * action for that signal (actions.h), and its own masks.
 *
 * A thread that blocks the signal along with most others only believes that it has. If the program shows that it uses
 * the signal, by naming it among a few or by sending it, the sampler moves to another. Where it cannot, a thread that
 * blocks the signal "holds" it: the block is true, and sampling pauses until that ends.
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
    volatile bool must_leave; /* a detach has met the thread in a hook, which finishes that when it ends */
};

extern LP_INTERNAL LP_THREAD_LOCAL struct lp_thread_signals lp_thread_signals;

/* Set by a hook while it changes the mask or the stack, which a detach must not do at the same time. */
extern LP_INTERNAL LP_THREAD_LOCAL volatile bool lp_is_in_signal_hook;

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

/* Truly blocks the signal if the calling thread believes that it has, and returns whether it did. */
bool lp_make_belief_true(void);

/* With all its details. */
void lp_send_to_own_thread(const siginfo_t *info);

/* Chooses the signal and installs the handler, and takes that away again. pre: no other thread runs. */
void lp_signals_borrow(void);
void lp_signals_give_back(void);

/* The program is about to handle or ignore the borrowed signal. Moves the sampler to another, if that can be done. */
void lp_signals_make_way(void);

/* The program is about to load another libc, whose calls pass the hooks and may reset the signal to its default. Moves
 * the sampler to one that is harmless then, or else ends sampling. */
void lp_signals_before_second_libc(void);

/* The program is about to block these signals. */
void lp_signals_before_blocking(uint64_t mask);

/* The program is about to send a signal to one thread. */
void lp_signals_before_sending(int number, bool is_to_itself);

/* Lets the calling thread take samples and crashes, on `stack` (signal_stack.h). */
void lp_signals_prepare_thread(void *stack);

/* For the signal handler: takes a sample, or holds a signal that the program has blocked. False if the program's action
 * is due. */
bool lp_signals_intercept(const siginfo_t *info, ucontext_t *context);

/* A sample is pending only where the signal is truly blocked, as in a handler. Whatever else is pending is put back. */
void lp_signals_discard_pending_sample(void);

/* Whether a mask that blocks the signal must do so truly. */
bool lp_must_block_truly(uint64_t mask);

/* Resumes sampling if the calling thread held the signal, and has unblocked it. */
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

/* Whether the agent's handler has yet to move one of the program's. */
bool lp_signals_are_delivering(const ucontext_t *context);

/* Takes back lp_signals_prepare_thread(). The first context is the one that the injector has interrupted. */
void lp_signals_leave(ucontext_t *const *contexts, size_t count);

/* Context: the end of a hook that has set lp_is_in_signal_hook. */
void lp_signals_end_hook(void);
