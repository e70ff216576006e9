#include "agent/linux/crash.h"

#include "agent/crash_record.h"
#include "agent/linux/actions.h"
#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/linux/signals.h"

static const int CRASH_SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

static _Atomic uint32_t watched; /* a bit for each signal's number */

static bool is_fault(const siginfo_t *info) {
    int number = info->si_signo;
    return (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE) && info->si_code > 0 &&
           info->si_code != SI_KERNEL && !(number == SIGBUS && info->si_code == BUS_MCEERR_AO);
}

static void record_crash(const siginfo_t *info, const ucontext_t *context, bool is_fatal) {
    struct lp_area *area = lp_own_area();
    if (!area || !area->slot || lp_memory_is_borrowed() || !lp_agent_is_recording())
        return;
    struct lp_registers registers;
    lp_registers_of_context(context, &registers);
    if (info->si_signo == SIGSEGV && is_fault(info) && (uintptr_t)info->si_addr == registers.pc)
        lp_registers_undo_call(&registers); /* through a bad pointer: the caller is what matters */

    lp_record_crash(&area->thread, &area->thread.sample_walker, &registers, (uint32_t)info->si_signo,
                    (struct lp_crash_record){.address = (uintptr_t)info->si_addr, is_fault(info), is_fatal});
}

void lp_record_handled_crash(const siginfo_t *info, const ucontext_t *context) {
    record_crash(info, context, false);
}

/* The first process of a pid namespace ignores what it does not handle. */
bool lp_is_fatal_by_default(int number) {
    return number != SIGURG && LP_CALL(getpid) != 1;
}

/* A fault happens again on return; anything else is sent again. */
void lp_die_by_signal(const siginfo_t *info, ucontext_t *context) {
    int number = info->si_signo;
    if (lp_crashes_are_watched_for(number))
        record_crash(info, context, true);
    if (lp_self.activity == LP_ACTIVITY_PROGRAM && !lp_memory_is_borrowed())
        lp_record_usage(LP_USAGE_FINAL);
    lp_libc.sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (!is_fault(info))
        lp_send_to_own_thread(info);
    /* It may have come during a wait with another mask. */
    *lp_mask_of(&context->uc_sigmask) &= ~LP_SIGNAL_BIT(number);
}

bool lp_crashes_are_watched_for(int number) {
    return (unsigned)number < 32 && watched >> number & 1;
}

/* After some handlers the default comes back behind the hooks: abort() and SA_RESETHAND both see to that. Other
 * handlers are left alone, since runtimes fault on purpose and often. */
bool lp_may_end_in_crash(int number, sighandler_t handler, unsigned long flags) {
    return lp_crashes_are_watched_for(number) && handler != SIG_IGN &&
           (handler == SIG_DFL || number == SIGABRT || flags & SA_RESETHAND);
}

void lp_crashes_watch(void) {
    for (const int *number = CRASH_SIGNALS; number < CRASH_SIGNALS + LP_COUNT(CRASH_SIGNALS); number++) {
        watched |= 1U << *number;
        lp_update_action(*number);
    }
}

void lp_crashes_stop_watching(void) {
    if (!atomic_exchange(&watched, 0))
        return;
    for (const int *number = CRASH_SIGNALS; number < CRASH_SIGNALS + LP_COUNT(CRASH_SIGNALS); number++)
        lp_update_action(*number);
}
