#include "agent/windows/detours.h"

#include "agent/bundle.h"

static const struct lp_detour_group *const GROUPS[] = {
    &lp_system_heap_detours,  &lp_msvcrt_detours,         &lp_ucrtbase_detours,      &lp_lock_detours,
    &lp_ntdll_life_detours,   &lp_wine_life_detours,      &lp_kernel32_life_detours, &lp_kernelbase_life_detours,
    &lp_msvcrt_abort_detours, &lp_ucrtbase_abort_detours,
};

/* The module that each group's hooks lead to. A second of the same name gets none. */
static struct choice {
    uintptr_t module_start;
    bool is_wanted;
} choices[LP_COUNT(GROUPS)];

#define EACH_DETOUR(each, group) for (const struct lp_detour *each = (group)->detours; each->name; each++)

bool lp_has_detours(const struct lp_module *module) {
    for (size_t i = 0; i < LP_COUNT(GROUPS); i++)
        if (lp_module_is_named(module, GROUPS[i]->module))
            return true;
    return false;
}

/* NULL if the function could not be moved, or something else has patched it. */
static uint8_t *thunk_of(const struct lp_bundle *bundle, uintptr_t bias, uintptr_t function) {
    LP_EACH_PATCH (patch, bundle)
        if (lp_patch_begins_detour(bundle, patch) && lp_is_patch_of(function, bias + patch->address))
            return lp_patch_fits(patch, bias, false) && (patch->thunk || lp_patch_fits(patch - 1, bias, false))
                       ? lp_patch_thunk(bundle, patch)
                       : NULL;
    return NULL;
}

static bool prepare_group(const struct lp_detour_group *group, const struct lp_module *module,
                          const struct lp_bundle *bundle, bool is_new) {
    bool is_whole = true;
    EACH_DETOUR(detour, group) {
        uintptr_t function = lp_module_export(module, detour->name);
        uint8_t *thunk = thunk_of(bundle, module->tables.range.start, function);
        is_whole &= thunk || !function;
        if (thunk && is_new)
            lp_thunk_lead_to(thunk, detour->hook);
        if (thunk)
            *detour->next = thunk + LP_THUNK_SIZE;
    }
    if (group->purpose == LP_FOR_LIFE)
        return true;
    if (group->purpose == LP_FOR_WINE)
        return lp_module_export(module, "wine_get_version") != 0;
    return is_whole && (group->purpose == LP_FOR_HEAP ? lp_agent.settings.records_heap : lp_agent.settings.locks);
}

static bool is_taken(const struct choice *choice, const struct lp_module *module) {
    struct lp_unwind_tables other;
    return choice->module_start != module->tables.range.start && lp_module_tables(choice->module_start, NULL, &other);
}

void lp_detours_prepare(const struct lp_module *module, const struct lp_bundle *bundle, bool is_new) {
    if (is_new)
        LP_EACH_PATCH (patch, bundle)
            if (lp_patch_begins_detour(bundle, patch))
                lp_thunk_lead_to(lp_patch_thunk(bundle, patch), NULL);
    for (size_t i = 0; i < LP_COUNT(GROUPS); i++)
        if (lp_module_is_named(module, GROUPS[i]->module) && !is_taken(&choices[i], module))
            choices[i] = (struct choice){module->tables.range.start, prepare_group(GROUPS[i], module, bundle, is_new)};
}

bool lp_detour_is_wanted(const uint8_t *thunk) {
    for (size_t i = 0; i < LP_COUNT(GROUPS); i++)
        EACH_DETOUR(detour, GROUPS[i])
    if (*detour->next == thunk + LP_THUNK_SIZE)
        return choices[i].is_wanted;
    return false;
}

bool lp_detours_cover_heap(void) {
    return choices[0].is_wanted;
}
