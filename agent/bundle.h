/* A bundle of hooks (wire/patches.h), from the collector into a module. Context: the thread is on a visit. */
#pragma once

#include "agent/thread.h"

/* The size of the module's bundle; 0 if it has none, or the collector has gone. */
uint32_t lp_bundle_ask(uintptr_t module_start, uint32_t plan_flags);

/* Fills memory of that size. False if the collector has gone. pre: nothing else has been asked since. */
bool lp_bundle_fetch(uintptr_t module_start, uint32_t plan_flags, struct lp_range memory);

/* The same for the same bundle, until it is settled. */
uint64_t lp_bundle_digest(struct lp_range memory, uint32_t plan_flags);

/* Corrects its references, for where it and its module lie. */
void lp_bundle_settle(struct lp_bundle *bundle, uintptr_t bias);

/* Comes before its patches are written. */
void lp_bundle_note_applied(const struct lp_bundle *bundle);
void lp_bundle_announce(struct lp_ring *ring, uintptr_t module_start, uintptr_t bundle, uint32_t plan_flags);

/* 0 if the instruction at this file address stays as it is. */
uintptr_t lp_bundle_moved_place(const struct lp_bundle *bundle, uint64_t address);

/* Whether the code is as the patch expects it, before it is applied or before it is undone. */
bool lp_patch_fits(const struct lp_patch *patch, uintptr_t bias, bool undoes);

/* False, with nothing written, if it does not fit. pre: the code is writable, and no other thread runs it. */
bool lp_patch_write(const struct lp_patch *patch, uintptr_t bias, bool undoes);

#define LP_EACH_PATCH(patch, bundle)                                                                                   \
    for (struct lp_patch *patch = lp_bundle_patches(bundle);                                                           \
         patch < lp_bundle_patches(bundle) + (bundle)->patch_count; patch++)

static inline struct lp_patch *lp_bundle_patches(const struct lp_bundle *bundle) {
    return (struct lp_patch *)((uintptr_t)bundle + bundle->patches);
}

/* A short jump has that of the jump to which it leads. */
static inline uint8_t *lp_patch_thunk(const struct lp_bundle *bundle, const struct lp_patch *patch) {
    return (uint8_t *)bundle + (patch->thunk || patch == lp_bundle_patches(bundle) ? patch : patch - 1)->thunk;
}

static inline bool lp_patch_is_in_padding(const struct lp_bundle *bundle, const struct lp_patch *patch) {
    return patch + 1 < lp_bundle_patches(bundle) + bundle->patch_count && !patch[1].thunk;
}

static inline bool lp_patch_begins_detour(const struct lp_bundle *bundle, const struct lp_patch *patch) {
    return !lp_patch_is_in_padding(bundle, patch) &&
           ((const struct lp_hook_label *)lp_patch_thunk(bundle, patch))[-1].flags & LP_HOOK_IS_DETOUR;
}
