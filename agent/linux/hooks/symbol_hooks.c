/* dlsym(). A program that asks libc itself for sigaction(), as ctypes and JNA do, would set its actions behind the
 * hooks. To reset the sampler's that way would be fatal. One that asks it for free() would seem to leak. */
#include "agent/agent.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/leaks/lsan.h"
#include "agent/linux/next.h"

static bool sets_actions(const char *name) {
    static const char *const names[] = {"sigaction", "__sigaction", "signal",        "bsd_signal",
                                        "ssignal",   "sysv_signal", "__sysv_signal", "sigset"};
    for (size_t i = 0; i < LP_COUNT(names); i++)
        if (lp_names_match(name, names[i]))
            return true;
    return false;
}

/* A library that stands between the hooks and libc may be the one that asks, and would then call itself. */
static LP_OUT_OF_LINE void *find_hook_instead(void *handle, const char *name) {
    void *function = lp_next.dlsym(handle, name);
    const struct link_map *agent = lp_own_object();
    bool is_libcs = function && function == lp_object_function(lp_next.libc, name);
    bool is_wrapped = lp_next.sigaction != lp_libc.sigaction ||
                      (void *)lp_next.signal != lp_object_function(lp_next.libc, "signal") ||
                      (!lp_next.is_late && lp_object_defining(agent->l_next, name) != lp_next.libc);
    void *hook = is_libcs && !is_wrapped && lp_agent.arena ? lp_object_function(agent, name) : NULL;
    return hook ? hook : function;
}

static bool is_of_heap(const char *name) {
    static const char *const names[] = {"malloc", "calloc",   "realloc",       "reallocarray",   "free",
                                        "valloc", "memalign", "aligned_alloc", "posix_memalign", "pvalloc"};
    for (size_t i = 0; i < LP_COUNT(names); i++)
        if (lp_names_match(name, names[i]))
            return true;
    return false;
}

/* Only where the hook leads straight to the function that was found, and no wrapper can be the one that asks. After an
 * attach, libc's own functions lead to the hooks. */
static LP_OUT_OF_LINE void *find_heap_hook_instead(void *handle, const char *name) {
    void *function = lp_next.dlsym(handle, name);
    const struct link_map *agent = lp_own_object();
    bool is_libcs = function && function == lp_object_function(lp_next.libc, name);
    bool is_plain = lp_agent.arena && lp_agent.settings.records_heap && !lp_next.is_late &&
                    lp_next.allocator == lp_next.libc && lp_object_defining(lp_first_object(), name) == agent &&
                    lp_object_defining(agent->l_next, name) == lp_next.libc;
    return is_libcs && is_plain ? lp_object_function(agent, name) : function;
}

static LP_OUT_OF_LINE void *find_annotation(const char *name) {
    void *function = lp_next.dlsym(RTLD_DEFAULT, name);
    if (function)
        return function;
    lp_next.dlsym(RTLD_DEFAULT, "malloc"); /* takes back the message of the failure */
    return lp_lsan_function(name);
}

/* Ends in a tail call, since the other two handles depend on who calls. */
LP_EXPORT void *dlsym(void *handle, const char *name) {
    __typeof__(dlsym) *next = LP_NEXT(dlsym);
    if (lp_agent.settings.scans_leaks && handle == RTLD_DEFAULT && lp_lsan_function(name))
        return find_annotation(name);
    bool has_library = handle != RTLD_DEFAULT && handle != RTLD_NEXT;
    if (has_library && is_of_heap(name))
        return find_heap_hook_instead(handle, name);
    return has_library && sets_actions(name) ? find_hook_instead(handle, name) : next(handle, name);
}
