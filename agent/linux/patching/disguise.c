#include "agent/linux/patching/disguise.h"

#include <dlfcn.h>

#include "agent/agent.h"
#include "agent/linux/imports.h"
#include "agent/linux/patching/bundles.h"

/* The planner refuses a function that ends by a jump to one of these, but it cannot follow a jump through a pointer. */
#define MINDING_THEIR_CALLER(X) X(dlopen) X(dlmopen) X(dlsym) X(dlvsym)

/* stubs.S has the functions, and uses the variables. */
#define DECLARE(name)                                                                                                  \
    LP_INTERNAL void lp_unmasked_##name(void);                                                                         \
    LP_INTERNAL void *lp_real_##name;
MINDING_THEIR_CALLER(DECLARE)

static void *real_find_object;

/* An unwinder that starts in a signal handler may find the thread in a bundle, which is no module. */
static int find_object(void *address, struct dl_find_object *ret) {
    __typeof__(find_object) *real = real_find_object;
    const struct lp_mapped_bundle *bundle = lp_bundle_at((uintptr_t)address);
    int result = real(bundle ? (void *)bundle->module_start : address, ret);
    if (!bundle || result != 0)
        return result;
    ret->dlfo_map_start = (void *)bundle->range.start;
    ret->dlfo_map_end = (void *)bundle->range.end;
    ret->dlfo_eh_frame = (char *)bundle->range.start + ((const struct lp_bundle *)bundle->range.start)->unwind_index;
    return 0;
}

#define DESCRIBE(name) {#name, &lp_real_##name, lp_unmasked_##name},
static const struct lp_redirection REDIRECTIONS[] = {{"_dl_find_object", &real_find_object, find_object},
                                                     MINDING_THEIR_CALLER(DESCRIBE)};

void lp_disguise_hooks_from(const struct lp_module *module) {
    if (!lp_agent.has_hooks && !lp_agent.settings.hooks_functions)
        return;
    for (const struct lp_redirection *each = REDIRECTIONS; each < REDIRECTIONS + LP_COUNT(REDIRECTIONS); each++) {
        const struct link_map *definer = *each->real ? NULL : lp_object_defining(lp_first_object(), each->name);
        if (definer)
            *each->real = lp_object_function(definer, each->name);
    }
    /* An allocator's hooks use no stubs, so they need only the first. */
    lp_imports_redirect(module, REDIRECTIONS, lp_agent.settings.hooks_functions ? LP_COUNT(REDIRECTIONS) : 1);
}

void lp_disguise_take_off(const struct lp_module *module) {
    if (lp_agent.has_hooks)
        lp_imports_restore(module, REDIRECTIONS, LP_COUNT(REDIRECTIONS));
}
