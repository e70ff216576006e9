/* Libraries that come and go. dlopen() is not wrapped, because it searches on behalf of its caller. */
#include "agent/linux/announce.h"
#include "agent/linux/imports.h"
#include "agent/linux/next.h"
#include "agent/linux/operators.h"
#include "agent/linux/patches.h"
#include "agent/thread.h"

/* A leftover of gprof: each module's _init calls this, if it exists, before the module's constructors. */
void __gmon_start__(void);

LP_EXPORT void __gmon_start__(void) {
    struct lp_ring *ring = lp_visit_begin();
    if (!ring)
        return;
    lp_agent.newcomers++;
    struct lp_module module;
    if (lp_module_at((uintptr_t)__builtin_return_address(0), &module)) {
        lp_module_announce(&module, ring);
        lp_patches_apply_to_newcomer(&module);
        lp_operators_redirect(&module);
        if (lp_next.is_late)
            lp_imports_bind_late(&module);
        else if (!lp_imports_undo_deep_binding(&module) && lp_agent.settings.records_heap)
            lp_ring_put(ring, LP_RECORD_NOTICE, LP_NOTICE_DEEP_BINDING, NULL, 0);
    }
    lp_agent.newcomers--;
    lp_visit_end();
}

LP_EXPORT int dlclose(void *handle) {
    int result = LP_NEXT(dlclose)(handle);
    struct lp_ring *ring = lp_visit_begin();
    lp_modules_retire_unloaded(ring);
    if (ring)
        lp_visit_end();
    return result;
}
