#include "agent/linux/patching/patches.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "agent/bundle.h"
#include "agent/linux/announce.h"
#include "agent/linux/area.h"
#include "agent/linux/calls.h"
#include "agent/linux/dynamic.h"
#include "agent/linux/hooks/allocator_hooks.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "agent/linux/patching/bundles.h"
#include "agent/linux/patching/detours.h"
#include "agent/linux/patching/disguise.h"
#include "agent/mailbox.h"
#include "system_call.h"

static const struct link_map *last_at_start;

static void notice(enum lp_notice what) {
    lp_ring_put(&lp_self.thread->events, LP_RECORD_NOTICE, what, NULL, 0);
}

static bool is_known_as_plain(uint64_t identity) {
    const struct lp_arena *arena = lp_agent.arena;
    for (size_t i = 0, count = lp_least(arena->plain_library_count, LP_PLAIN_LIBRARIES_MAX); identity && i < count; i++)
        if (LP_LOAD_RELAXED(&arena->plain_libraries[i]) == identity)
            return true;
    return false;
}

static void note_as_plain(uint64_t identity) {
    struct lp_arena *arena = lp_agent.arena;
    size_t index = arena->plain_library_count < LP_PLAIN_LIBRARIES_MAX ? arena->plain_library_count++ : SIZE_MAX;
    if (index < LP_PLAIN_LIBRARIES_MAX)
        arena->plain_libraries[index] = identity;
}

/* Any library may have an allocator in it, under names that it does not export. Only the collector can tell, so it is
 * asked once for each file. */
static uint32_t ask_about_library(const struct lp_module *module) {
    uintptr_t start = module->range.start;
    if (module->object == lp_next.libc || start == _r_debug.r_ldbase || start == getauxval(AT_SYSINFO_EHDR))
        return 0;
    uint64_t identity = lp_module_identity(module);
    if (is_known_as_plain(identity))
        return 0;
    uint32_t size = lp_bundle_ask(start, 0);
    if (identity && lp_own_mailbox()->flags & LP_PLAN_LACKS_ALLOCATOR)
        note_as_plain(identity);
    return size;
}

static struct lp_mapped_bundle *fetch(const struct lp_module *module, uint32_t flags) {
    uint32_t size = flags || lp_agent.settings.hooks_functions ? lp_bundle_ask(module->range.start, flags)
                                                               : ask_about_library(module);
    struct lp_mapped_bundle *bundle = size ? lp_bundle_map(module, size, flags) : NULL;
    if (size && !bundle)
        notice(LP_NOTICE_CANNOT_PATCH);
    return bundle && lp_bundle_fetch(module->range.start, flags, bundle->range) ? bundle : NULL;
}

static struct lp_bundle *contents_of(const struct lp_mapped_bundle *bundle) {
    return (struct lp_bundle *)bundle->range.start;
}

static void settle(struct lp_bundle *bundle, uintptr_t bias) {
    lp_bundle_settle(bundle, bias);
    bundle->heap_entry = (uintptr_t)lp_allocator_entry;
    LP_EACH_PATCH (patch, bundle)
        if (lp_patch_begins_detour(bundle, patch))
            lp_detour_prepare(bias + patch->address, lp_patch_thunk(bundle, patch));
    __builtin___clear_cache((char *)bundle, (char *)bundle + bundle->code_end);
}

/* The code stays executable, since it may be libc's. */
static bool set_writable(const struct lp_module *module, bool is_writable) {
    bool has_worked = true;
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++) {
        if (header->p_type != PT_LOAD || (header->p_flags & (PF_X | PF_W)) != PF_X)
            continue;
        uintptr_t start = module->object->l_addr + header->p_vaddr, lead = start % lp_page_size();
        int protection = PROT_READ | lp_module_code_protection(module) | (is_writable ? PROT_WRITE : 0);
        has_worked &= LP_CALL(mprotect, start - lead, lead + header->p_memsz, protection) == 0;
    }
    return has_worked;
}

static bool replace(const struct lp_module *module, const struct lp_patch *patch, bool undoes) {
    uintptr_t bias = module->object->l_addr;
    return lp_module_segment_at(module, bias + patch->address, PF_X).end && lp_patch_write(patch, bias, undoes);
}

/* False if some did not fit. */
static bool apply_all(const struct lp_bundle *bundle, const struct lp_module *module) {
    bool is_applied = true, all_are_applied = true;
    LP_EACH_PATCH (patch, bundle) {
        is_applied = (patch->thunk || is_applied) && replace(module, patch, false);
        all_are_applied &= is_applied;
        uintptr_t patched = module->object->l_addr + patch->address,
                  body = (uintptr_t)lp_patch_thunk(bundle, patch) + LP_THUNK_SIZE;
        if (is_applied && lp_patch_begins_detour(bundle, patch))
            lp_detour_begin(patched, body);
        else if (is_applied)
            lp_libc_bypass(patched, body);
    }
    if (!all_are_applied)
        notice(LP_NOTICE_CODE_DIFFERS);
    return all_are_applied;
}

/* The exported hooks go on recording the library behind them. Where only detours are lost, the imports are redirected
 * in their place. */
static void notice_if_missed(const struct lp_mapped_bundle *bundle, const struct lp_module *module) {
    bool is_behind_hooks = module->object == lp_next.allocator && !lp_allocator_ahead();
    if (contents_of(bundle)->flags & LP_BUNDLE_HAS_HEAP_THUNKS && !is_behind_hooks)
        notice(LP_NOTICE_UNHOOKED_ALLOCATOR);
    if (lp_agent.settings.hooks_functions || !is_behind_hooks)
        notice(LP_NOTICE_CANNOT_PATCH);
}

static void prepare(const struct lp_module *module, uint32_t flags) {
    struct lp_mapped_bundle *fetched =
        fetch(module, flags | (lp_agent.settings.records_heap ? 0 : LP_PLAN_SPARES_HEAP));
    if (!fetched)
        return;
    struct lp_mapped_bundle *bundle = lp_agent.image.is_attached ? lp_bundle_or_twin(fetched) : fetched;
    if (bundle == fetched)
        settle(contents_of(bundle), module->object->l_addr);
    if (LP_CALL(mprotect, bundle->range.start, bundle->range.end - bundle->range.start, PROT_READ | PROT_EXEC) == 0)
        bundle->state = LP_BUNDLE_READY;
    else
        notice_if_missed(bundle, module);
}

static void apply(struct lp_mapped_bundle *bundle, const struct lp_module *module) {
    bundle->state = lp_stubs_prepare() && set_writable(module, true) ? LP_BUNDLE_APPLIED : LP_BUNDLE_RETIRED;
    if (bundle->state == LP_BUNDLE_APPLIED) {
        lp_bundle_note_applied(contents_of(bundle));
        lp_bundles_announce(bundle, &lp_self.thread->events);
        bool is_whole = apply_all(contents_of(bundle), module);
        if (contents_of(bundle)->flags & LP_BUNDLE_HAS_HEAP_THUNKS && is_whole)
            lp_allocators_add(module, bundle);
        else if (contents_of(bundle)->flags & LP_BUNDLE_HAS_HEAP_THUNKS)
            notice(LP_NOTICE_UNHOOKED_ALLOCATOR);
    } else {
        notice_if_missed(bundle, module);
    }
    set_writable(module, false);
}

static void apply_those_ready(void) {
    struct lp_module module;
    struct lp_mapped_bundle *bundle;
    for (size_t i = 0; (bundle = lp_bundle_number(i)); i++)
        if (bundle->state == LP_BUNDLE_READY && lp_module_at(bundle->module_start, &module))
            apply(bundle, &module);
}

void lp_patches_prepare(void) {
    const struct link_map *allocator = lp_allocator_ahead();
    bool needs_detours = lp_next.is_late && !allocator && lp_agent.settings.records_heap;
    struct lp_module module;
    for (const struct link_map *object = lp_first_object(); object; object = object->l_next) {
        /* Those of a running process have been initialised, and any may yet be unloaded. */
        last_at_start = lp_agent.image.is_attached ? NULL : object;
        uint32_t flags = (object == lp_first_object() ? LP_PLAN_IS_EXECUTABLE : 0) |
                         (object == allocator ? LP_PLAN_DEFINES_MALLOC : 0) |
                         (object == lp_next.allocator && needs_detours ? LP_PLAN_DETOURS_MALLOC : 0);
        bool is_wanted = lp_agent.settings.hooks_functions || lp_agent.settings.records_heap;
        if (is_wanted && object->l_ld != _DYNAMIC && (flags || object != lp_next.sanitizer) &&
            lp_module_at((uintptr_t)object->l_ld, &module))
            prepare(&module, flags);
    }
}

void lp_patches_apply(void) {
    apply_those_ready();
    lp_each_module(lp_disguise_hooks_from);
}

void lp_patches_apply_to_newcomer(const struct lp_module *module) {
    const struct link_map *object = last_at_start;
    while (object && object != module->object)
        object = object->l_prev;
    if (object)
        return;
    lp_bundles_drop_orphans(module);
    if (lp_agent.settings.hooks_functions || lp_agent.settings.records_heap)
        prepare(module, 0);
    apply_those_ready();
    lp_disguise_hooks_from(module);
}

uintptr_t lp_patches_step_aside(uintptr_t pc) {
    struct lp_module module;
    struct lp_mapped_bundle *bundle;
    for (size_t i = 0; (bundle = lp_bundle_number(i)); i++) {
        bool is_near = bundle->state != LP_BUNDLE_RETIRED && lp_module_at(bundle->module_start, &module) &&
                       lp_range_has(module.range, pc);
        uintptr_t place = is_near ? lp_bundle_moved_place(contents_of(bundle), pc - module.object->l_addr) : 0;
        if (place)
            return place;
    }
    return pc;
}

bool lp_patches_have_thunk_at(uintptr_t pc) {
    const struct lp_mapped_bundle *bundle = lp_bundle_at(pc);
    for (uint32_t i = 0; bundle && i < contents_of(bundle)->patch_count; i++)
        if (pc - (uintptr_t)lp_patch_thunk(contents_of(bundle), &lp_bundle_patches(contents_of(bundle))[i]) <
            LP_THUNK_CALL_SIZE)
            return true;
    return false;
}

static void undo(const struct lp_mapped_bundle *bundle, bool in_padding) {
    const struct lp_bundle *contents = contents_of(bundle);
    struct lp_module module;
    if (bundle->state != LP_BUNDLE_APPLIED || !lp_module_at(bundle->module_start, &module))
        return;
    bool is_writable = set_writable(&module, true);
    LP_EACH_PATCH (patch, contents)
        if (is_writable && lp_patch_is_in_padding(contents, patch) == in_padding)
            replace(&module, patch, true);
    set_writable(&module, false);
}

void lp_patches_undo(void) {
    struct lp_mapped_bundle *bundle;
    for (size_t i = 0; (bundle = lp_bundle_number(i)); i++)
        undo(bundle, false);
    lp_each_module(lp_disguise_take_off);
}

void lp_patches_retire(void) {
    struct lp_mapped_bundle *bundle;
    for (size_t i = 0; (bundle = lp_bundle_number(i)); i++) {
        undo(bundle, true);
        lp_allocators_remove(bundle->module_start);
        bundle->state = LP_BUNDLE_RETIRED;
    }
}
