/* The agent in a process that limpet did not start, where Tracy's drop-in has loaded it. No call of the program's is
 * bound to a hook there, so it records only what is instrumented. */
#include <dlfcn.h>
#include <sys/single_threaded.h>

#include "agent/instrumentation/instrumentation.h"
#include "agent/linux/bare.h"
#include "agent/linux/environment.h"
#include "agent/linux/imports.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"

enum {
    NOT_STARTED,
    STARTING,
    STARTED
};

/* What was learnt about a library's addresses must go with it. */
static void watch_unloading(const struct lp_module *module) {
    lp_imports_redirect(module, &(struct lp_redirection){"dlclose", (void **)&lp_next.dlclose, (void *)dlclose}, 1);
}

/* Other threads run, and the loader's lock keeps its list still meanwhile. */
static int describe_process(struct dl_phdr_info *first, size_t size, void *ring) {
    (void)first, (void)size;
    lp_process_describe(ring);
    lp_each_module(watch_unloading);
    return 1;
}

static void start(void) {
    struct lp_address address;
    lp_environment_set_agent_path(lp_own_object()->l_name);
    if (!lp_bare_start_collector(lp_environment_agent_path(), LP_FOR_DROP_IN, &address) || !lp_process_join(address))
        return;
    lp_agent.is_alone = true;
    if (!__libc_single_threaded)
        lp_agent_expect_threads();
    struct lp_ring *ring = lp_process_begin() ? lp_visit_begin() : NULL;
    if (!ring)
        return;
    lp_next.dl_iterate_phdr(describe_process, ring);
    lp_visit_end();
    lp_agent_ring_doorbell();
}

LP_EXPORT const struct lp_instrumentation *limpet_instrumentation_1(void) {
    static _Atomic uint32_t state;
    lp_agent_catch_up();
    if (lp_next.is_late && !lp_agent.arena &&
        atomic_compare_exchange_strong(&state, &(uint32_t){NOT_STARTED}, STARTING)) {
        start();
        state = STARTED;
        lp_os_wake(&state);
    }
    /* Not for ever: the thread that starts may be waiting for a lock of this one's, or be this one. */
    for (int naps = 0; state == STARTING && naps < 20; naps++)
        lp_os_wait(&state, STARTING);
    return &lp_instrumentation;
}
