/* A child normally starts afresh, with its thread's memory zeroed. But a signal handler may fork while the agent is
 * halfway through a record, and the child may return into that. Such a child keeps a private copy, and is not
 * recorded. */
#include <sys/mman.h>

#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/imports.h"
#include "agent/linux/leaks/forks.h"
#include "agent/linux/link.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"

static struct lp_area *interrupted_area(void) {
    struct lp_area *area = lp_own_area();
    return lp_self.activity == LP_ACTIVITY_AGENT && area && area->slot ? area : NULL;
}

static void before_fork(void) {
    lp_leaks_before_fork();
    struct lp_area *area = interrupted_area();
    if (area) {
        LP_CALL(madvise, area, lp_area_size(), MADV_KEEPONFORK);
        LP_CALL(madvise, area->slot, lp_link_slot_size(), MADV_DOFORK);
    }
}

static void in_parent(void) {
    struct lp_area *area = interrupted_area();
    if (area && !lp_agent.wipes_by_hand) {
        LP_CALL(madvise, area, lp_area_size(), MADV_WIPEONFORK);
        LP_CALL(madvise, area->slot, lp_link_slot_size(), MADV_DONTFORK);
    }
    lp_leaks_after_fork_in_parent();
}

static void in_child(void) {
    struct lp_area *area = interrupted_area();
    lp_process_wipe_after_fork(area);
    if (area) {
        lp_link_let_go(area->slot, lp_link_slot_size());
        memset(&area->sampler, 0, sizeof area->sampler);
        lp_agent.phase = LP_PHASE_PASSIVE;
        lp_agent.arena->missed_processes++;
    }
    lp_agent_catch_up();
}

__attribute__((constructor)) static void watch_for_fork(void) {
    lp_agent_catch_up();
    pthread_atfork(before_fork, in_parent, in_child); /* even if passive, since the injector may start a recording */
}

/* The fork that runs no handlers. */
LP_EXPORT pid_t _Fork(void) {
    before_fork();
    pid_t pid = LP_NEXT(_Fork)();
    (pid == 0 ? in_child : in_parent)();
    return pid;
}

void lp_redirect_emulated_vfork(const struct lp_module *module) {
    void *real = lp_agent.is_emulated ? lp_object_function(lp_next.libc, "vfork") : NULL;
    if (real)
        lp_imports_redirect(module, &(struct lp_redirection){"vfork", &real, _Fork}, 1);
}
