/* The calls that set and show signal actions (agent/linux/actions.h). */
#include "agent/linux/actions.h"
#include "agent/linux/crash.h"
#include "agent/linux/next.h"
#include "agent/linux/signals.h"

LP_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    lp_agent_catch_up();
    if (lp_is_borrowed_signal(number) && action && action->sa_handler != SIG_DFL)
        lp_signals_make_way();
    return lp_swap_action(number, action, old);
}

__typeof__(sigaction) __sigaction;

LP_EXPORT int __sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    return sigaction(number, action, old);
}

/* libc's simpler calls would go past the hook above. */
static bool needs_hook(int number, sighandler_t handler) {
    lp_agent_catch_up();
    return handler != SIG_ERR && (lp_is_borrowed_signal(number) || lp_crashes_are_watched_for(number));
}

static sighandler_t swap_handler(int number, sighandler_t handler, unsigned flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    *lp_mask_of(&action.sa_mask) = flags & SA_RESTART ? LP_SIGNAL_BIT(number) : 0;
    return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

LP_EXPORT sighandler_t signal(int number, sighandler_t handler) {
    return needs_hook(number, handler) ? swap_handler(number, handler, SA_RESTART)
                                       : lp_program_handler(number, lp_next.signal(number, handler));
}

sighandler_t bsd_signal(int number, sighandler_t handler);

LP_EXPORT sighandler_t bsd_signal(int number, sighandler_t handler) {
    return signal(number, handler);
}

LP_EXPORT sighandler_t ssignal(int number, sighandler_t handler) {
    return signal(number, handler);
}

LP_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler) {
    return needs_hook(number, handler) ? swap_handler(number, handler, SA_RESETHAND | SA_NODEFER)
                                       : lp_program_handler(number, lp_next.sysv_signal(number, handler));
}

/* What signal() becomes in a program built as strict ISO C. */
LP_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return sysv_signal(number, handler);
}

LP_EXPORT sighandler_t sigset(int number, sighandler_t handler) {
    if (!needs_hook(number, handler))
        return lp_program_handler(number, lp_next.sigset(number, handler));
    struct sigaction old = {0};
    if (handler == SIG_HOLD)
        sigaction(number, NULL, &old);
    else
        old.sa_handler = swap_handler(number, handler, 0);
    sigset_t just_this = {0}, before = {0};
    *lp_mask_of(&just_this) = LP_SIGNAL_BIT(number);
    sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &just_this, &before);
    return *lp_mask_of(&before) & *lp_mask_of(&just_this) ? SIG_HOLD : old.sa_handler;
}
