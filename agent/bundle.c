#include "agent/bundle.h"

#include "agent/mailbox.h"
#include "agent/zones.h"

/* NULL if the collector has gone. */
static const struct lp_mailbox *ask(uintptr_t module_start, uint32_t flags, uint32_t offset) {
    struct lp_plan_request_record *request = lp_request_begin(LP_RECORD_PLAN_REQUEST, sizeof *request);
    if (!request)
        return NULL;
    *request = (struct lp_plan_request_record){request->record, module_start, offset, flags};
    return lp_request_send(&request->record);
}

uint32_t lp_bundle_ask(uintptr_t module_start, uint32_t plan_flags) {
    const struct lp_mailbox *mailbox = ask(module_start, plan_flags, 0);
    return mailbox ? mailbox->size : 0;
}

bool lp_bundle_fetch(uintptr_t module_start, uint32_t plan_flags, struct lp_range memory) {
    const struct lp_mailbox *mailbox = lp_own_mailbox();
    for (uintptr_t at = memory.start; at < memory.end; at += sizeof mailbox->part) {
        if (at > memory.start && !ask(module_start, plan_flags, (uint32_t)(at - memory.start)))
            return false;
        memcpy((void *)at, mailbox->part, lp_least(memory.end - at, sizeof mailbox->part));
    }
    return true;
}

uint64_t lp_bundle_digest(struct lp_range memory, uint32_t plan_flags) {
    uint64_t digest = plan_flags + 1;
    for (uintptr_t at = memory.start; at < memory.end; at += sizeof digest)
        digest = lp_mix(digest, lp_word_at(at));
    return digest;
}

void lp_bundle_settle(struct lp_bundle *bundle, uintptr_t bias) {
    uint8_t *bytes = (uint8_t *)bundle;
    bundle->entry = (uintptr_t)lp_hook_entry;
    const uint32_t *fixups = (const uint32_t *)(bytes + bundle->fixups);
    for (const uint32_t *at = fixups; at < fixups + bundle->fixup_count; at++) {
        if (*at < bundle->code_end)
            lp_move_reference(bytes + *at, bias - (uintptr_t)bundle);
        else
            __builtin_memcpy(bytes + *at, &(uintptr_t){lp_word_at((uintptr_t)bytes + *at) + bias}, sizeof bias);
    }
    LP_EACH_PATCH (patch, bundle)
        if (patch->thunk)
            lp_move_reference(lp_patch_reference(patch), (uintptr_t)bundle - bias);
}

void lp_bundle_note_applied(const struct lp_bundle *bundle) {
    if (!lp_agent.has_hooks)
        lp_vectors_prepare();
    bool needs_no_order = !(bundle->flags & LP_BUNDLE_HAS_ALLOCATOR) && lp_agent.settings.uses_cycle_counter;
    lp_agent.hooks_read_cycles = needs_no_order && (lp_agent.hooks_read_cycles || !lp_agent.has_hooks);
    lp_agent.has_hooks = true;
    if (bundle->flags & LP_BUNDLE_RECORDS_CALLS)
        lp_agent.follows_stacks = true;
}

void lp_bundle_announce(struct lp_ring *ring, uintptr_t module_start, uintptr_t bundle, uint32_t plan_flags) {
    struct lp_patched_record *record = lp_ring_begin(ring, LP_RECORD_PATCHED, sizeof *record, plan_flags);
    if (!record)
        return;
    *record = (struct lp_patched_record){record->record, module_start, bundle};
    lp_ring_end(ring, &record->record);
}

uintptr_t lp_bundle_moved_place(const struct lp_bundle *bundle, uint64_t address) {
    LP_EACH_PATCH (patch, bundle)
        if (patch->address == address && lp_patch_is_in_padding(bundle, patch))
            return (uintptr_t)lp_patch_thunk(bundle, patch);
    const struct lp_moved_instruction *moved = (const void *)((uintptr_t)bundle + bundle->moved);
    for (size_t i = 0; i < bundle->moved_count; i++)
        if (moved[i].address == address)
            return (uintptr_t)bundle + moved[i].offset;
    return 0;
}

/* Byte by byte, since memcpy itself may be the function. */
bool lp_patch_fits(const struct lp_patch *patch, uintptr_t bias, bool undoes) {
    for (size_t i = 0; i < patch->size; i++)
        if (((const volatile uint8_t *)(bias + patch->address))[i] != (undoes ? patch->after : patch->before)[i])
            return false;
    return true;
}

bool lp_patch_write(const struct lp_patch *patch, uintptr_t bias, bool undoes) {
    if (!lp_patch_fits(patch, bias, undoes))
        return false;
    lp_code_store(bias + patch->address, undoes ? patch->before : patch->after, patch->size);
    return true;
}
