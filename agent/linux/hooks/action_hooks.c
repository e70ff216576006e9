/* The calls that set and show signal actions (agent/linux/signals.h, agent/linux/crash.h). */
#include "agent/linux/area.h"
#include "agent/linux/crash.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/linux/signals.h"

/* The signals whose handlers block the sample signal only because the agent made them. */
static _Atomic uint64_t shielded_signals;

/* A sample must not land on an alternate stack that one of the program's handlers is using: there may be no room. */
static int swap_shielded_action(int number, const struct sigaction *action, struct sigaction *old) {
    uint64_t bit = (uint64_t)1 << (unsigned)(number - 1) % 64;
    bool was_shielded = shielded_signals & bit;
    bool shields =
        lp_signal_is_borrowed && action && action->sa_flags & SA_ONSTACK && !lp_has_sample_signal(&action->sa_mask);
    struct sigaction shielded;
    if (shields) {
        shielded = *action;
        *lp_mask_of(&shielded.sa_mask) |= LP_SAMPLE_SIGNAL_BIT;
    }
    if (lp_next.sigaction(number, shields ? &shielded : action, old) != 0)
        return -1;
    if (old && was_shielded && old->sa_flags & SA_ONSTACK)
        *lp_mask_of(&old->sa_mask) &= ~LP_SAMPLE_SIGNAL_BIT;
    if (action && shields != was_shielded && !lp_memory_is_borrowed())
        shielded_signals ^= bit;
    return 0;
}

static int swap_crash_action(int number, const struct sigaction *action, struct sigaction *old) {
    struct sigaction before = lp_crash_program_action(number), room;
    if (action && !lp_memory_is_borrowed())
        action = lp_crash_action_to_install(number, action, &room);
    int result = swap_shielded_action(number, action, old);
    if (result == 0 && old)
        lp_crash_action_to_show(&before, old);
    return result;
}

static bool is_borrowed(int number) {
    return lp_signal_is_borrowed && number == lp_sample_signal;
}

void lp_signals_renew_shields(void) {
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (lp_libc.sigaction(number, NULL, &action) == 0 && action.sa_flags & SA_ONSTACK &&
            swap_shielded_action(number, NULL, &action) == 0)
            swap_shielded_action(number, &action, NULL);
}

/* A signal that is sent to a thread is lost if a sample is pending there, and Go's scheduler would wait for it for
 * ever. So a program that handles the signal gets it to itself. */
static LP_OUT_OF_LINE void step_aside(void) {
    if (!lp_area_is_only_one()) {
        lp_areas_stop_sampling(LP_NOTICE_SIGNAL_TAKEN);
        lp_signals_discard_all_samples();
        return;
    }
    lp_signals_give_back();
    lp_signals_renew_shields();
    lp_signals_borrow_spare();
    lp_signals_renew_shields();
}

static bool takes_usual_signal(int number, const struct sigaction *action) {
    return number == LP_USUAL_SAMPLE_SIGNAL && is_borrowed(number) && action && action->sa_handler != SIG_DFL &&
           action->sa_handler != SIG_IGN && lp_agent.settings.sample_period && !lp_memory_is_borrowed();
}

LP_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    lp_agent_catch_up();
    if (takes_usual_signal(number, action))
        step_aside();
    if (lp_crashes_are_watched_for(number))
        return swap_crash_action(number, action, old);
    if (!is_borrowed(number))
        return swap_shielded_action(number, action, old);
    lp_signals_swap_action(action, old);
    return 0;
}

/* libc's simpler calls would go past the hook above. */
static bool needs_hook(int number, sighandler_t handler) {
    lp_agent_catch_up();
    return handler != SIG_ERR && (is_borrowed(number) || lp_crashes_are_watched_for(number));
}

static sighandler_t swap_handler(int number, sighandler_t handler, unsigned flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    *lp_mask_of(&action.sa_mask) = flags & SA_RESTART ? LP_SIGNAL_BIT(number) : 0;
    return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

LP_EXPORT sighandler_t signal(int number, sighandler_t handler) {
    return needs_hook(number, handler) ? swap_handler(number, handler, SA_RESTART) : lp_next.signal(number, handler);
}

sighandler_t bsd_signal(int number, sighandler_t handler);

LP_EXPORT sighandler_t bsd_signal(int number, sighandler_t handler) {
    return signal(number, handler);
}

LP_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler) {
    return needs_hook(number, handler) ? swap_handler(number, handler, SA_RESETHAND | SA_NODEFER)
                                       : lp_next.sysv_signal(number, handler);
}

/* What signal() becomes in a program built as strict ISO C. */
LP_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return sysv_signal(number, handler);
}

LP_EXPORT sighandler_t sigset(int number, sighandler_t handler) {
    if (!needs_hook(number, handler))
        return lp_next.sigset(number, handler);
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
