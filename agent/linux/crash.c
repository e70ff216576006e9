#include "agent/linux/crash.h"

#include "agent/crash_record.h"
#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"
#include "agent/linux/signals.h"

static const int CRASH_SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

static _Atomic uint32_t watched; /* a bit for each signal's number */
static struct sigaction program_actions[32];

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

/* The action is back at its default by now. A fault happens again on return; anything else is sent again. */
static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    record_crash(info, context, true);
    if (lp_self.activity == LP_ACTIVITY_PROGRAM && !lp_memory_is_borrowed())
        lp_record_usage(LP_USAGE_FINAL);
    lp_libc.sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    long pid = LP_CALL(getpid), tid = LP_CALL(gettid);
    if (!is_fault(info))
        LP_CALL(rt_tgsigqueueinfo, pid, tid, number, info);
    /* It may have come during a wait with another mask. */
    *lp_mask_of(&((ucontext_t *)context)->uc_sigmask) &= ~LP_SIGNAL_BIT(number);
}

static LP_OUT_OF_LINE void record_handled_signal(const siginfo_t *info, const ucontext_t *context) {
    uint64_t mask = lp_change_true_mask(SIG_BLOCK, UINT64_MAX);
    record_crash(info, context, false);
    lp_change_true_mask(SIG_SETMASK, mask);
}

/* For handlers after which the default comes back behind the hooks: abort() and SA_RESETHAND both see to that. Other
 * handlers are left alone, since runtimes fault on purpose and often. */
static void on_handled_signal(int number, siginfo_t *info, void *context) {
    record_handled_signal(info, context);
    program_actions[number].sa_sigaction(number, info, context);
}

bool lp_crashes_are_watched_for(int number) {
    return (unsigned)number < LP_COUNT(program_actions) && watched >> number & 1;
}

bool lp_crash_is_fatal(int number) {
    struct sigaction installed;
    return lp_libc.sigaction(number, NULL, &installed) == 0 && installed.sa_sigaction == on_fatal_signal;
}

const struct sigaction *lp_crash_action_to_install(int number, const struct sigaction *wanted, struct sigaction *room) {
    bool is_default = wanted->sa_handler == SIG_DFL;
    bool is_last_word = number == SIGABRT || (unsigned)wanted->sa_flags & SA_RESETHAND;
    if (wanted->sa_handler == SIG_IGN || (!is_default && !is_last_word))
        return wanted;
    program_actions[number] = *room = *wanted;
    room->sa_sigaction = is_default ? on_fatal_signal : on_handled_signal;
    room->sa_flags |= SA_SIGINFO;
    if (is_default) {
        room->sa_flags = (int)(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
        *lp_mask_of(&room->sa_mask) = UINT64_MAX;
    }
    return room;
}

struct sigaction lp_crash_program_action(int number) {
    return program_actions[number];
}

void lp_crash_action_to_show(const struct sigaction *before, struct sigaction *installed) {
    if (installed->sa_sigaction == on_fatal_signal || installed->sa_sigaction == on_handled_signal)
        *installed = *before;
}

void lp_crashes_watch(void) {
    for (const int *number = CRASH_SIGNALS; number < CRASH_SIGNALS + LP_COUNT(CRASH_SIGNALS); number++) {
        struct sigaction installed, room;
        if (lp_libc.sigaction(*number, NULL, &installed) != 0)
            continue;
        if (installed.sa_handler == SIG_DFL)
            lp_libc.sigaction(*number, lp_crash_action_to_install(*number, &installed, &room), NULL);
        watched |= 1U << *number;
    }
}

void lp_crashes_stop_watching(void) {
    for (const int *number = CRASH_SIGNALS; number < CRASH_SIGNALS + LP_COUNT(CRASH_SIGNALS); number++) {
        struct sigaction installed;
        if (!lp_crashes_are_watched_for(*number) || lp_libc.sigaction(*number, NULL, &installed) != 0)
            continue;
        lp_crash_action_to_show(&program_actions[*number], &installed);
        lp_libc.sigaction(*number, &installed, NULL);
    }
    watched = 0;
}
