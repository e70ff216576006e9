#include "agent/linux/imports.h"

#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "agent/linux/patching/detours.h"
#include "agent/modules.h"
#include "system_call.h"

static bool is_unbound(const struct lp_module *module, const struct lp_import *import) {
    return import->may_be_unbound && lp_range_has(module->range, *import->slot) &&
           *import->slot != (uintptr_t)lp_object_function(module->object, import->name);
}

static void redirect(const struct lp_module *module, const struct lp_import *import, void *hook) {
    if (lp_module_segment_at(module, (uintptr_t)import->slot, PF_W).end)
        lp_module_overwrite(module, import->slot, (uintptr_t)hook);
}

struct redirecting {
    const struct lp_module *module;
    const struct lp_redirection *list;
    size_t count;
};

static void redirect_if_listed(const struct lp_import *import, void *context) {
    const struct redirecting *job = context;
    for (const struct lp_redirection *each = job->list; each < job->list + job->count; each++)
        if (*each->real && lp_names_match(import->name, each->name) &&
            (*import->slot == (uintptr_t)*each->real || is_unbound(job->module, import)))
            redirect(job->module, import, each->hook);
}

void lp_imports_redirect(const struct lp_module *module, const struct lp_redirection *list, size_t count) {
    lp_object_each_import(module->object, redirect_if_listed, &(struct redirecting){module, list, count});
}

static void restore_if_listed(const struct lp_import *import, void *context) {
    const struct redirecting *job = context;
    for (const struct lp_redirection *each = job->list; each < job->list + job->count; each++)
        if (*import->slot == (uintptr_t)each->hook)
            redirect(job->module, import, *each->real);
}

void lp_imports_restore(const struct lp_module *module, const struct lp_redirection *list, size_t count) {
    lp_object_each_import(module->object, restore_if_listed, &(struct redirecting){module, list, count});
}

/* Every module imports this, and is bound to it at once: so its slot shows whether the module looks past the agent. */
LP_EXPORT void __cxa_finalize(void *module) {
    LP_NEXT(__cxa_finalize)(module);
}

struct rebinding {
    const struct lp_module *module;
    const struct link_map *agent;
    bool is_deep, misses_heap;
};

static void look_for_deep_binding(const struct lp_import *import, void *context) {
    struct rebinding *rebinding = context;
    if (strcmp(import->name, "__cxa_finalize") == 0 && *import->slot == (uintptr_t)lp_next.__cxa_finalize)
        rebinding->is_deep = true;
}

/* The one object besides the agent that defines the function, or NULL. */
static const struct link_map *sole_definer(const struct link_map *agent, const char *name) {
    if (lp_object_defining(lp_first_object(), name) != agent)
        return NULL;
    const struct link_map *definer = lp_object_defining(agent->l_next, name);
    return definer && !lp_object_defining(definer->l_next, name) ? definer : NULL;
}

/* A library such as libbsd has a reallocarray() that only calls realloc(). An allocator's comes with its free(). */
static bool is_allocators_own(const char *name) {
    return strcmp(name, "free") == 0 || (strstr(name, "alloc") && strcmp(name, "reallocarray") != 0);
}

static void rebind(const struct lp_import *import, void *context) {
    struct rebinding *rebinding = context;
    void *hook = lp_object_function(rebinding->agent, import->name);
    if (!hook || *import->slot == (uintptr_t)hook)
        return;
    const struct link_map *definer = sole_definer(rebinding->agent, import->name);
    bool is_bound_to_it = definer && *import->slot == (uintptr_t)lp_object_function(definer, import->name);
    if (is_bound_to_it || (definer && is_unbound(rebinding->module, import)))
        redirect(rebinding->module, import, hook);
    rebinding->misses_heap |= *import->slot != (uintptr_t)hook && is_allocators_own(import->name) &&
                              !lp_is_in_allocator_library(*import->slot);
}

bool lp_imports_undo_deep_binding(const struct lp_module *module) {
    struct rebinding rebinding = {module, lp_own_object()};
    lp_object_each_import(module->object, look_for_deep_binding, &rebinding);
    if (rebinding.is_deep)
        lp_object_each_import(module->object, rebind, &rebinding);
    return !rebinding.misses_heap;
}

/* The first condition variables have a layout of their own, and the first pthread_kill() other results. */
static bool wants_old_version(const struct link_map *object, const struct lp_import *import) {
    if (strstr(import->name, "_cond_"))
        return strcmp(lp_import_version(object, import), "GLIBC_2.2.5") == 0;
    return strcmp(import->name, "pthread_kill") == 0 && strcmp(lp_import_version(object, import), "GLIBC_2.34") != 0;
}

/* An import that is still unbound could lead to another definition: to one of the module's own libraries', under
 * RTLD_DEEPBIND, or to an old version. */
static bool will_be_bound_to(const struct rebinding *rebinding, const struct lp_import *import,
                             const struct link_map *definer) {
    if (!is_unbound(rebinding->module, import) || wants_old_version(rebinding->module->object, import))
        return false;
    const struct link_map *other = definer;
    do
        other = lp_object_defining(other->l_next, import->name);
    while (other && (other == rebinding->agent || other == lp_next.libc));
    return !other;
}

static void bind_late(const struct lp_import *import, void *context) {
    const struct rebinding *rebinding = context;
    void *hook = lp_object_function(rebinding->agent, import->name);
    const struct link_map *definer = hook ? lp_object_defining(lp_first_object(), import->name) : NULL;
    if (!definer || definer == lp_first_object() || definer == rebinding->agent || lp_is_detoured(import->name))
        return;
    if (*import->slot == (uintptr_t)lp_object_function(definer, import->name) ||
        will_be_bound_to(rebinding, import, definer))
        redirect(rebinding->module, import, hook);
}

void lp_imports_bind_late(const struct lp_module *module) {
    lp_object_each_import(module->object, bind_late, &(struct rebinding){module, lp_own_object()});
}

static void unbind(const struct lp_import *import, void *context) {
    const struct rebinding *rebinding = context;
    void *hook = lp_is_agent_code(*import->slot) ? lp_object_function(rebinding->agent, import->name) : NULL;
    if (hook && *import->slot == (uintptr_t)hook)
        redirect(rebinding->module, import,
                 lp_object_function(lp_object_defining(lp_first_object(), import->name), import->name));
}

static void unbind_unless_of_signals(const struct lp_import *import, void *context) {
    if (lp_is_agent_code(*import->slot) && !strstr(import->name, "sig"))
        unbind(import, context);
}

void lp_imports_unbind_late(const struct lp_module *module) {
    lp_object_each_import(module->object, unbind_unless_of_signals, &(struct rebinding){module, lp_own_object()});
}

void lp_imports_unbind_signal_hooks(const struct lp_module *module) {
    lp_object_each_import(module->object, unbind, &(struct rebinding){module, lp_own_object()});
}
