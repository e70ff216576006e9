#include "agent/linux/tracy_client.h"

#include <unistd.h>

#include "agent/linux/dynamic.h"
#include "agent/linux/environment.h"
#include "agent/thread.h"
#include "agent/tracy/client.h"

#define SONAME_STEM "libTracyClient.so.0."

static struct {
    struct lp_module module; /* without an object, unless its constructors are held back */
    size_t constructor_count;
    bool is_needed;
} client;

/* NULL for a library that is no client of a known version. The drop-ins have sonames of their own. */
static const struct lp_tracy_function *named_pools_of(const struct link_map *object) {
    const char *soname = lp_object_soname(object);
    if (strncmp(soname, SONAME_STEM, strlen(SONAME_STEM)) != 0)
        return NULL;
    const char *series = soname + strlen(SONAME_STEM);
    if (series[0] != '1' || series[1] < '1' || series[1] > '4' || series[2] != '.')
        return NULL;
    return series[1] == '4' ? lp_tracy_pools_0_14 : lp_tracy_pools_0_13;
}

static void note_use_of_cpp(const struct lp_import *import, void *unused) {
    (void)unused;
    client.is_needed |= strncmp(import->name, "_ZN", 3) == 0 && strncmp(import->name + 3, "5tracy", 6) == 0;
}

static void look_for_use_of_cpp(const struct lp_module *module) {
    if (module->object != client.module.object)
        lp_object_each_import(module->object, note_use_of_cpp, NULL);
}

/* For every later look-up: lazy binding, another library, or dlsym(). */
static void redefine(const struct lp_tracy_function *list) {
    for (; list->name; list++) {
        char name[80];
        stpcpy(stpcpy(name, LP_TRACY_PREFIX), list->name);
        const Elf64_Sym *symbol = lp_object_symbol(client.module.object, name);
        if (symbol)
            lp_module_overwrite(&client.module, &symbol->st_value,
                                (uintptr_t)list->function - client.module.object->l_addr);
    }
}

static void rebind(const struct lp_import *import, void *module) {
    if (lp_range_has(client.module.range, *import->slot) &&
        strncmp(import->name, LP_TRACY_PREFIX, strlen(LP_TRACY_PREFIX)) == 0)
        lp_module_overwrite(module, import->slot, (uintptr_t)lp_object_function(client.module.object, import->name));
}

static void rebind_imports(const struct lp_module *module) {
    if (module->object != client.module.object)
        lp_object_each_import(module->object, rebind, (void *)module);
}

/* The loader reads their number after _init has returned. */
static bool hold_back_constructors(void) {
    const Elf64_Dyn *size = lp_object_entry(client.module.object, DT_INIT_ARRAYSZ);
    client.constructor_count = size ? size->d_un.d_val / sizeof(uintptr_t) : 0;
    return size && lp_module_overwrite(&client.module, &size->d_un.d_val, 0);
}

void lp_tracy_client_replace(const struct lp_module *newcomer, struct lp_ring *ring) {
    const struct lp_tracy_function *named_pools = named_pools_of(newcomer->object);
    if (!named_pools || lp_agent.settings.keeps_tracy_client)
        return;
    client = (__typeof__(client)){*newcomer};
    lp_each_module(look_for_use_of_cpp);
    if (client.is_needed || !hold_back_constructors()) {
        client.module.object = NULL;
        lp_ring_put(ring, LP_RECORD_NOTICE, LP_NOTICE_OWN_TRACY_CLIENT, NULL, 0);
        return;
    }
    const struct lp_tracy_function *const lists[] = {lp_tracy_zones, lp_tracy_notes, lp_tracy_life, lp_tracy_gpu,
                                                     lp_tracy_locks, lp_tracy_pools, named_pools};
    for (size_t i = 0; i < LP_COUNT(lists); i++)
        redefine(lists[i]);
    lp_each_module(rebind_imports);
}

static bool is_still_loaded(void) {
    struct lp_module now;
    return lp_module_at(client.module.range.start, &now) && now.object == client.module.object &&
           named_pools_of(now.object) && lp_object_entry(now.object, DT_INIT_ARRAYSZ)->d_un.d_val == 0;
}

void lp_tracy_client_wake_for(const struct lp_module *newcomer) {
    if (!client.module.object)
        return;
    look_for_use_of_cpp(newcomer);
    if (!client.is_needed)
        return;
    const struct link_map *object = is_still_loaded() ? client.module.object : NULL;
    client.module.object = NULL;
    if (!object)
        return;
    typedef void constructor(int, char *const *, char **);
    constructor *const *constructors = (void *)(object->l_addr + lp_object_entry(object, DT_INIT_ARRAY)->d_un.d_ptr);
    char *const *arguments = lp_initial_arguments();
    for (size_t i = 0; i < client.constructor_count; i++)
        constructors[i]((int)(intptr_t)arguments[-1], arguments, environ);
    lp_visit_put(LP_RECORD_NOTICE, LP_NOTICE_OWN_TRACY_CLIENT, NULL, 0);
}
