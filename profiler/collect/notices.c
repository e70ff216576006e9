#include "profiler/collect/notices.h"

/* Each text follows the program's name. */
static const struct {
    const char *code, *text;
} NOTICES[LP_NOTICE_COUNT] = {
    [LP_NOTICE_OWN_ALLOCATOR] = {"own-allocator",
                                 "has a malloc of its own that could not be hooked, so its heap was not recorded"},
    [LP_NOTICE_ALLOCATOR_AHEAD] =
        {"own-allocator",
         "has an allocator ahead of the agent in LD_PRELOAD that could not be hooked; put the agent first"},
    [LP_NOTICE_NO_TIMER] = {"no-timer", "has threads that got no timer and were not sampled; 'limpet doctor' says why"},
    [LP_NOTICE_SIGNAL_HELD] = {"signal-held",
                               "left the sampler's signal pending, so a thread went unsampled, perhaps to its end"},
    [LP_NOTICE_SIGNAL_TAKEN] = {"signal-taken",
                                "sent the sampler's signal to one of its own threads, and was not sampled after that"},
    [LP_NOTICE_NO_SIGNALS] = {"sandbox", "forbade itself signal handlers by seccomp, and was not sampled after that"},
    [LP_NOTICE_NO_CLOCK] = {"sandbox", "turned its clock off, as strict seccomp does, and was not recorded after that"},
    [LP_NOTICE_DEEP_BINDING] =
        {"deep-binding", "bound a library to another allocator by RTLD_DEEPBIND, whose allocations were not recorded"},
    [LP_NOTICE_NAMESPACE] = {"dlmopen", "loaded libraries by dlmopen, whose allocations were not recorded"},
    [LP_NOTICE_SECOND_LIBC] =
        {"signal-taken", "called dlmopen while it had several threads or used SIGURG, and was not sampled after that"},
    [LP_NOTICE_SANITIZER] =
        {"sanitizer",
         "is built with a sanitizer, so its heap was not recorded and its time is inflated; profile a plain build"},
    [LP_NOTICE_SHELL_OUT_OF_REACH] = {"unrecorded-program",
                                      "ran shell commands where the agent could not follow, so they were not recorded"},
    [LP_NOTICE_CANNOT_PATCH] = {"not-hooked",
                                "may not change its code, or had no room beside it, so its functions were not hooked"},
    [LP_NOTICE_CODE_DIFFERS] = {"not-hooked", "has code that differs from its file, so some functions were not hooked"},
    [LP_NOTICE_GENERATED_CALLER] =
        {"untimed", "called hooked functions from generated code; those calls are counted but not timed"},
    [LP_NOTICE_NO_STUBS] = {"untimed",
                            "called hooked functions from over 65,535 places; later ones are counted but not timed"},
    [LP_NOTICE_SHARED_TLS] = {"shared-tls",
                              "cloned a thread without storage of its own, and neither was recorded after that"},
    [LP_NOTICE_TOO_DEEP] =
        {"untimed",
         "called hooked functions from deep in a stack, or on one of its own making; those calls are counted but not timed"},
    [LP_NOTICE_NO_HEAP_HOOKS] =
        {"not-hooked",
         "has heap functions that could not be hooked, as when another tool has patched them, so its heap was not recorded"},
    [LP_NOTICE_OWN_TRACY_CLIENT] = {"own-tracy-client",
                                    "uses Tracy.hpp, whose zones go to Tracy's own client and not to limpet"},
    [LP_NOTICE_UNHOOKED_ALLOCATOR] =
        {"own-allocator",
         "uses an allocator that could not be hooked in full, as when it is inlined or limpet does not know all its functions, so some of its heap was not recorded"},
};

void lp_warn_of_notice(struct lp_catalog *catalog, uint32_t process, enum lp_notice notice) {
    if (notice == LP_NOTICE_NO_CLOCK || notice == LP_NOTICE_DEEP_BINDING || notice == LP_NOTICE_NAMESPACE ||
        notice == LP_NOTICE_SHELL_OUT_OF_REACH || notice == LP_NOTICE_SHARED_TLS ||
        notice == LP_NOTICE_UNHOOKED_ALLOCATOR)
        lp_catalog_edit_process(catalog, process)->has_gaps = true;
    lp_catalog_warn(catalog, process, NOTICES[notice].code, "%s %s", lp_process_name(catalog, process),
                    NOTICES[notice].text);
}
