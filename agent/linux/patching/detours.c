#include "agent/linux/patching/detours.h"

#include "agent/linux/dynamic.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "hooked_call.h"
#include "wire/linux/detours.h"

#define DESCRIBE(name) {#name, (void **)&lp_next.name},
static const struct detour {
    const char *name;
    void **next;
} DETOURS[] = {LP_DETOURED_FUNCTIONS(DESCRIBE)};

static void *bypassed[LP_COUNT(DETOURS)]; /* what `next` was */

static bool begins_at(const struct detour *detour, uintptr_t patched) {
    return lp_is_patch_of((uintptr_t)lp_object_function(lp_next.allocator, detour->name), patched);
}

void lp_detour_prepare(uintptr_t patched, uint8_t *thunk) {
    const struct detour *detour = DETOURS;
    while (detour < DETOURS + LP_COUNT(DETOURS) && !begins_at(detour, patched))
        detour++;
    bool is_known = detour < DETOURS + LP_COUNT(DETOURS);
    lp_thunk_lead_to(thunk, is_known ? lp_object_function(lp_own_object(), detour->name) : NULL);
}

/* Two names may share a function. */
void lp_detour_begin(uintptr_t patched, uintptr_t body) {
    for (size_t i = 0; i < LP_COUNT(DETOURS); i++) {
        if (!bypassed[i] && begins_at(&DETOURS[i], patched)) {
            bypassed[i] = *DETOURS[i].next;
            *DETOURS[i].next = (void *)body;
        }
    }
}

void lp_detours_end(void) {
    for (size_t i = 0; i < LP_COUNT(DETOURS); i++) {
        *DETOURS[i].next = bypassed[i] ? bypassed[i] : *DETOURS[i].next;
        bypassed[i] = NULL;
    }
}

bool lp_is_detoured(const char *name) {
    for (size_t i = 0; i < LP_COUNT(DETOURS); i++)
        if ((bypassed[i] || lp_records_itself(*DETOURS[i].next)) && strcmp(DETOURS[i].name, name) == 0)
            return true;
    return false;
}
