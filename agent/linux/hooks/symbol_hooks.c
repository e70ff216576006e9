/* dlsym(). A program that asks libc itself for sigaction(), as ctypes and JNA do, would set its actions behind the
 * hooks. To reset the sampler's that way would be fatal. One that asks it for free() would seem to leak. */
#include "agent/agent.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/leaks/lsan.h"
#include "agent/linux/module.h"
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
    static const char prefix[] = "__libc_";
    if (name[0] == '_' && strncmp(name, prefix, sizeof prefix - 1) == 0)
        name += sizeof prefix - 1;
    for (size_t i = 0; i < LP_COUNT(names); i++)
        if (lp_names_match(name, names[i]))
            return true;
    return false;
}

/* Whether the hook leads straight to libc's function, so that no wrapper can be the one that asks. After an attach,
 * libc's own functions lead to the hooks. */
static bool heap_hook_leads_to_libc(const char *name) {
    const struct link_map *agent = lp_own_object();
    return lp_agent.arena && lp_agent.settings.records_heap && !lp_next.is_late && lp_next.allocator == lp_next.libc &&
           lp_object_defining(lp_first_object(), name) == agent &&
           lp_object_defining(agent->l_next, name) == lp_next.libc;
}

static LP_OUT_OF_LINE void *find_heap_hook_instead(void *handle, const char *name) {
    void *function = lp_next.dlsym(handle, name);
    bool is_libcs = function && function == lp_object_function(lp_next.libc, name);
    return is_libcs && heap_hook_leads_to_libc(name) ? lp_object_function(lp_own_object(), name) : function;
}

/* The loader searches the libraries that were loaded together with the caller, breadth first, from the caller on. */
struct next_search {
    const struct link_map *caller;
    const char *name;
    bool is_past_libc, is_past_caller, is_dependency, has_rival;
};

static void search_module(const struct lp_module *module, void *context) {
    struct next_search *search = context;
    const struct link_map *object = module->object;
    if (search->is_past_libc && object != search->caller && lp_object_symbol(object, search->name))
        search->has_rival = true;
    search->is_past_libc |= object == lp_next.libc;
    search->is_past_caller |= object == search->caller;
    search->is_dependency |= !search->is_past_caller && lp_object_needs(object, search->caller);
}

/* Whether RTLD_NEXT is sure to give libc's function to the code at `pc`. The loader cannot be asked, since it would
 * answer for the agent. That holds between the agent and libc, and in a library that dlopen() was called for. */
static LP_OUT_OF_LINE bool next_is_libcs(uintptr_t pc, const char *name) {
    struct lp_module caller;
    if (!heap_hook_leads_to_libc(name) || !lp_module_at(pc, &caller) || lp_object_symbol(caller.object, name))
        return false;
    for (const struct link_map *object = lp_first_object(); object != lp_next.libc; object = object->l_next)
        if (object == caller.object)
            return true;
    lp_agent_catch_up();
    if (lp_agent.phase != LP_PHASE_RECORDING || lp_agent.image.forked_from)
        return false; /* after a fork, nobody may be left to release the lock on the loader's list */
    struct next_search search = {caller.object, name};
    lp_each_module_by_loader(search_module, &search);
    return search.is_past_caller && !search.is_dependency && !search.has_rival &&
           lp_object_needs(caller.object, lp_next.libc);
}

static LP_OUT_OF_LINE void *find_heap_hook(const char *name) {
    lp_next.dlsym(RTLD_DEFAULT, name); /* takes back the message of any earlier failure */
    return lp_object_function(lp_own_object(), name);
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
    if (handle == RTLD_NEXT && is_of_heap(name) && next_is_libcs((uintptr_t)__builtin_return_address(0), name))
        return find_heap_hook(name);
    bool has_library = handle != RTLD_DEFAULT && handle != RTLD_NEXT;
    if (has_library && is_of_heap(name))
        return find_heap_hook_instead(handle, name);
    return has_library && sets_actions(name) ? find_hook_instead(handle, name) : next(handle, name);
}
