/* Libraries that come and go. dlopen() is not wrapped, because it searches on behalf of its caller. */
#include "agent/instrumentation/instrumentation.h"
#include "agent/linux/announce.h"
#include "agent/linux/hooks/operators.h"
#include "agent/linux/imports.h"
#include "agent/linux/leaks/lsan.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "agent/linux/patching/patches.h"
#include "agent/linux/process.h"
#include "agent/linux/signals.h"
#include "agent/linux/tracy_client.h"

/* A leftover of gprof: each module's _init calls this, if it exists, before the module's constructors. */
void __gmon_start__(void);

static void hook_newcomer(const struct lp_module *module, struct lp_ring *ring) {
    lp_patches_apply_to_newcomer(module);
    lp_operators_redirect(module);
    lp_watch_for_bypass(module);
    lp_redirect_emulated_vfork(module);
    lp_lsan_bind(module);
    lp_tracy_client_replace(module, ring);
    if (lp_next.is_late)
        lp_imports_bind_late(module);
    else if (!lp_imports_undo_deep_binding(module) && lp_agent.settings.records_heap)
        lp_ring_put(ring, LP_RECORD_NOTICE, LP_NOTICE_DEEP_BINDING, NULL, 0);
}

static void meet_newcomer(const struct lp_module *module, struct lp_ring *ring) {
    lp_agent.newcomers++;
    lp_module_announce_loaded(module, ring);
    lp_instrumentation_connect(lp_module_link(module), ring);
    if (!lp_agent.is_alone)
        hook_newcomer(module, ring);
    lp_agent.newcomers--;
}

LP_EXPORT void __gmon_start__(void) {
    struct lp_ring *ring = lp_visit_begin();
    struct lp_module module;
    bool is_known = lp_module_at((uintptr_t)__builtin_return_address(0), &module);
    if (ring && is_known)
        meet_newcomer(&module, ring);
    if (ring)
        lp_visit_end();
    if (is_known)
        lp_tracy_client_wake_for(&module);
}

/* Ends in a tail call, for the same reason. */
LP_EXPORT void *dlmopen(Lmid_t namespace, const char *path, int flags) {
    lp_agent_catch_up();
    if (namespace != LM_ID_BASE)
        lp_signals_before_second_libc();
    return lp_next.dlmopen(namespace, path, flags);
}

LP_EXPORT int dlclose(void *handle) {
    lp_malloc_is_bypassed(); /* while the module is there to show it */
    int result = LP_NEXT(dlclose)(handle);
    struct lp_ring *ring = lp_visit_begin();
    lp_modules_retire_unloaded(ring);
    lp_allocators_forget_unloaded();
    if (ring)
        lp_visit_end();
    return result;
}
