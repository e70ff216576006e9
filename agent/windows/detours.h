/* The agent's own hooks. Nothing here binds a name to another module, so each function is patched where it lies.
 * Context: as for agent/windows/patches.h. */
#pragma once

#include "agent/windows/module.h"
#include "wire/patches.h"
#include "wire/windows/detours.h"

struct lp_detour {
    const char *name;
    void *hook;
    void **next; /* where the hook finds the function's own code */
};

enum lp_detour_purpose {
    LP_FOR_HEAP,
    LP_FOR_LOCKS,
    LP_FOR_LIFE,
    LP_FOR_WINE /* where that differs from Windows */
};

/* Hooks of one module. Those for the heap or for locks give right figures only together, so they go in all or none. */
struct lp_detour_group {
    const char *module;
    enum lp_detour_purpose purpose;
    const struct lp_detour *detours; /* up to one without a name */
};

/* The hook is the function OWNER_NAME, and `next` the field OWNER.NAME. */
#define LP_DETOUR(owner, name)                                                                                         \
    { #name, (void *)owner##_##name, (void **)&(owner).name }

/* Each detour is followed by a comma. */
#define LP_DETOUR_GROUP(name, module, purpose, ...)                                                                    \
    const struct lp_detour_group name = {module, purpose, (const struct lp_detour[]){__VA_ARGS__{0}}}

extern const struct lp_detour_group lp_system_heap_detours, lp_msvcrt_detours, lp_ucrtbase_detours, lp_lock_detours,
    lp_ntdll_life_detours, lp_wine_life_detours, lp_kernel32_life_detours, lp_kernelbase_life_detours,
    lp_msvcrt_abort_detours, lp_ucrtbase_abort_detours;

bool lp_has_detours(const struct lp_module *module);

/* Chooses among the bundle's detours. One that `is_new` also has its thunks turned into jumps. */
void lp_detours_prepare(const struct lp_module *module, const struct lp_bundle *bundle, bool is_new);

bool lp_detour_is_wanted(const uint8_t *thunk);

/* Whether the system's heap has its hooks, without which no other's figures are whole. */
bool lp_detours_cover_heap(void);
