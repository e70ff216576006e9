/* The program's signal actions. The agent's handler (delivery.h) is installed in the place of some: that of the
 * sampler's signal, those that end in a crash, and those that ask for an alternate stack. The program still sees its
 * own. Context: signal-safe. */
#pragma once

#include <signal.h>

#include "agent/guest.h"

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

/* SA_RESTORER, which libc adds to each action on some processors. */
enum {
    LP_ACTION_HAS_RESTORER = 0x04000000
};

static inline bool lp_is_handler(sighandler_t handler) {
    return handler != SIG_DFL && handler != SIG_IGN;
}

/* Whether handlers are moved off the agent's alternate stack. */
extern LP_INTERNAL _Atomic bool lp_handlers_are_moved;

/* The action that the agent's handler last replaced for this signal. */
struct lp_kernel_action lp_replaced_action(int number);

/* The handler that the program sees where this one is installed. */
sighandler_t lp_program_handler(int number, sighandler_t installed);

/* Whether the agent's handler would replace an action with these parts. */
bool lp_action_needs_agent(int number, sighandler_t handler, unsigned long flags);

/* sigaction(), as the program sees it. */
int lp_swap_action(int number, const struct sigaction *action, struct sigaction *old);

/* Installs the agent's handler again, after the signal has been ignored for a moment. */
void lp_reinstall_action(int number);

/* Installs or removes the agent's handler, whichever lp_action_needs_agent() now says. */
void lp_update_action(int number);

/* Sets lp_handlers_are_moved, and updates every action. */
void lp_move_handlers(bool moves);
