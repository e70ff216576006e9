#include "agent/linux/patches.h"

#include <sys/mman.h>

#include "agent/linux/bundles.h"
#include "agent/linux/calls.h"
#include "agent/linux/disguise.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/mailbox.h"
#include "agent/linux/next.h"
#include "system_call.h"

static const struct link_map *last_at_start;

static void notice(enum lp_notice what) {
    lp_ring_put(&lp_self.thread->events, LP_RECORD_NOTICE, what, NULL, 0);
}

/* NULL if the collector has gone. */
static const struct lp_mailbox *ask(const struct lp_module *module, uint32_t flags, uint32_t offset) {
    struct lp_plan_request_record *request = lp_request_begin(LP_RECORD_PLAN_REQUEST, sizeof *request);
    if (!request)
        return NULL;
    *request = (struct lp_plan_request_record){request->record, module->range.start, offset, flags};
    return lp_request_send(&request->record);
}

static struct lp_bundle *fetch(const struct lp_module *module, uint32_t flags, uint32_t *size) {
    const struct lp_mailbox *mailbox = ask(module, flags, 0);
    if (!mailbox || !(*size = mailbox->size))
        return NULL;
    uint8_t *bundle = lp_bundle_map(module, *size, flags);
    if (!bundle)
        notice(LP_NOTICE_CANNOT_PATCH);
    for (uint32_t offset = 0; bundle && offset < *size; offset += sizeof mailbox->part) {
        if (offset > 0 && !ask(module, flags, offset))
            return NULL;
        memcpy(bundle + offset, mailbox->part, lp_least(*size - offset, sizeof mailbox->part));
    }
    return (struct lp_bundle *)bundle;
}

static struct lp_patch *patches_of(const struct lp_bundle *bundle) {
    return (struct lp_patch *)((uintptr_t)bundle + bundle->patches);
}

static void settle(struct lp_bundle *bundle, uintptr_t bias) {
    uint8_t *bytes = (uint8_t *)bundle;
    bundle->entry = (uintptr_t)lp_hook_entry;
    for (uint32_t i = 0; i < bundle->fixup_count; i++)
        lp_move_reference(bytes + ((const uint32_t *)(bytes + bundle->fixups))[i], bias - (uintptr_t)bundle);
    for (struct lp_patch *patch = patches_of(bundle); patch < patches_of(bundle) + bundle->patch_count; patch++)
        if (patch->thunk)
            lp_move_reference(lp_patch_reference(patch), (uintptr_t)bundle - bias);
}

/* The code stays executable, since it may be libc's. */
static bool set_writable(const struct lp_module *module, bool is_writable) {
    bool has_worked = true;
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++) {
        if (header->p_type != PT_LOAD || (header->p_flags & (PF_X | PF_W)) != PF_X)
            continue;
        uintptr_t start = module->object->l_addr + header->p_vaddr, lead = start % LP_PAGE_SIZE;
        int protection = PROT_READ | PROT_EXEC | (is_writable ? PROT_WRITE : 0);
        has_worked &= LP_CALL(mprotect, start - lead, lead + header->p_memsz, protection) == 0;
    }
    return has_worked;
}

/* Byte by byte, since memcpy itself may be the function. */
static bool apply(const struct lp_patch *patch, const struct lp_module *module) {
    volatile uint8_t *code = (uint8_t *)(module->object->l_addr + patch->address);
    if (!lp_module_segment_at(module, (uintptr_t)code, PF_X).end)
        return false;
    for (size_t i = 0; i < patch->size; i++)
        if (code[i] != patch->before[i])
            return false;
    for (size_t i = 0; i < patch->size; i++)
        code[i] = patch->after[i];
    return true;
}

static void apply_all(const struct lp_bundle *bundle, const struct lp_module *module) {
    const struct lp_patch *patches = patches_of(bundle);
    bool is_applied = true, all_are_applied = true;
    for (uint32_t i = 0; i < bundle->patch_count; i++) {
        is_applied = (patches[i].thunk || is_applied) && apply(&patches[i], module);
        all_are_applied &= is_applied;
        uint32_t thunk = patches[i].thunk || i == 0 ? patches[i].thunk : patches[i - 1].thunk;
        if (is_applied)
            lp_libc_bypass(module->object->l_addr + patches[i].address, (uintptr_t)bundle + thunk + LP_THUNK_SIZE);
    }
    if (!all_are_applied)
        notice(LP_NOTICE_CODE_DIFFERS);
}

static void patch_module(const struct lp_module *module, uint32_t flags) {
    uint32_t size;
    flags |= lp_agent.settings.records_heap ? 0 : LP_PLAN_SPARES_HEAP;
    struct lp_bundle *bundle = fetch(module, flags, &size);
    if (!bundle)
        return;
    settle(bundle, module->object->l_addr);
    if (LP_CALL(mprotect, bundle, size, PROT_READ | PROT_EXEC) == 0 && set_writable(module, true)) {
        bool needs_no_order = !(bundle->flags & LP_BUNDLE_HAS_ALLOCATOR) && lp_agent.settings.uses_cycle_counter;
        lp_agent.hooks_read_cycles = needs_no_order && (lp_agent.hooks_read_cycles || !lp_agent.has_hooks);
        lp_agent.has_hooks = true;
        lp_bundles_announce(bundle, &lp_self.thread->events);
        apply_all(bundle, module);
    } else {
        notice(LP_NOTICE_CANNOT_PATCH);
    }
    set_writable(module, false);
}

void lp_patches_start(void) {
    const struct link_map *allocator = lp_object_defining(lp_first_object(), "malloc");
    struct lp_module module;
    for (const struct link_map *object = lp_first_object(); object; object = object->l_next) {
        last_at_start = object;
        uint32_t flags = (object == lp_first_object() ? LP_PLAN_IS_EXECUTABLE : 0) |
                         (object == allocator ? LP_PLAN_DEFINES_MALLOC : 0);
        bool is_wanted = lp_agent.settings.hooks_functions || (flags && lp_agent.settings.records_heap);
        if (is_wanted && object->l_ld != _DYNAMIC && (flags || object != lp_next.sanitizer) &&
            lp_module_at((uintptr_t)object->l_ld, &module))
            patch_module(&module, flags);
    }
    for (const struct link_map *object = lp_first_object(); object; object = object->l_next)
        if (object->l_ld != _DYNAMIC && lp_module_at((uintptr_t)object->l_ld, &module))
            lp_disguise_hooks_from(&module);
}

void lp_patches_apply_to_newcomer(const struct lp_module *module) {
    const struct link_map *object = last_at_start;
    while (object && object != module->object)
        object = object->l_prev;
    if (object)
        return;
    if (lp_agent.settings.hooks_functions)
        patch_module(module, 0);
    lp_disguise_hooks_from(module);
}
