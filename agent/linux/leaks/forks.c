#include "agent/linux/leaks/forks.h"

#include "agent/linux/leaks/requests.h"
#include "agent/linux/process.h"

static LP_THREAD_LOCAL uint32_t fork_in_progress;

void lp_leaks_before_fork(void) {
    static _Atomic uint32_t count;
    if (!lp_agent.settings.scans_leaks || !lp_follows_into(true))
        return;
    fork_in_progress = ++count;
    lp_send_leak_note(LP_NOTE_FORK_BEGINS, fork_in_progress, NULL);
}

void lp_leaks_after_fork_in_parent(void) {
    if (fork_in_progress)
        lp_send_leak_note(LP_NOTE_FORK_ENDS, lp_leaks_take_fork_number(), NULL);
}

uint32_t lp_leaks_take_fork_number(void) {
    uint32_t number = fork_in_progress;
    fork_in_progress = 0;
    return number;
}
