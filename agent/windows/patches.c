#include "agent/windows/patches.h"

#include "agent/bundle.h"
#include "agent/windows/detours.h"
#include "agent/windows/native.h"

enum {
    GRANULARITY = 64 * 1024
};

/* One stays mapped after a detach, since a thread may be in a call that it has made. */
static struct mapped_bundle {
    struct lp_range module, range;
    uint32_t plan_flags;
    uint64_t digest;
    enum {
        RETIRED,
        READY,
        APPLIED
    } state;
} bundles[1024];
static _Atomic size_t bundle_count;

#define EACH_BUNDLE(each) for (struct mapped_bundle *each = bundles; each < bundles + bundle_count; each++)

static struct lp_bundle *contents_of(const struct mapped_bundle *bundle) {
    return (struct lp_bundle *)bundle->range.start;
}

/* A count, and then the table. */
static DWORD *function_index_of(const struct mapped_bundle *bundle) {
    return (DWORD *)(bundle->range.start + contents_of(bundle)->unwind_index);
}

bool lp_is_moved_code(uintptr_t pc) {
    EACH_BUNDLE(each)
    if (lp_range_has(each->range, pc))
        return true;
    return false;
}

static void unmap(struct mapped_bundle *bundle) {
    void *start = contents_of(bundle);
    bundle->range.end = bundle->range.start;
    NtFreeVirtualMemory(LP_OWN_PROCESS, &start, &(SIZE_T){0}, MEM_RELEASE);
    *bundle = (struct mapped_bundle){0};
}

void lp_patches_drop(uintptr_t module_start) {
    EACH_BUNDLE(each) {
        if (each->module.start == module_start && each->state != RETIRED) {
            RtlDeleteFunctionTable((RUNTIME_FUNCTION *)(function_index_of(each) + 1));
            unmap(each);
        }
    }
}

static uintptr_t map_near(struct lp_range module, size_t size) {
    const ULONG type = MEM_RESERVE | MEM_COMMIT;
    uintptr_t step = (size + GRANULARITY - 1) & -(uintptr_t)GRANULARITY, memory = 0;
    uintptr_t end = (module.end + GRANULARITY - 1) & -(uintptr_t)GRANULARITY;
    for (uintptr_t distance = step; !memory && distance + end - module.start < LP_JUMP_REACH;
         distance += distance / step / 8 * step + step)
        if (distance >= module.start ||
            !(memory = (uintptr_t)lp_allocate_pages((void *)(module.start - distance), size, type)))
            memory = (uintptr_t)lp_allocate_pages((void *)(end + distance - step), size, type);
    return memory;
}

static struct mapped_bundle *map_bundle(struct lp_range module, size_t size, uint32_t plan_flags) {
    struct mapped_bundle *bundle = bundles;
    while (bundle < bundles + bundle_count && bundle->range.end)
        bundle++;
    uintptr_t memory = bundle < bundles + LP_COUNT(bundles) ? map_near(module, size) : 0;
    if (!memory)
        return NULL;
    *bundle = (struct mapped_bundle){module, {memory, memory + size}, plan_flags};
    bundle_count += bundle == bundles + bundle_count;
    return bundle;
}

/* An earlier recording may have left the very same. */
static struct mapped_bundle *find_twin(const struct mapped_bundle *bundle) {
    EACH_BUNDLE(each)
    if (each != bundle && each->digest == bundle->digest && each->module.start == bundle->module.start)
        return each;
    return NULL;
}

static bool protect(uintptr_t start, size_t size, ULONG protection, ULONG *before) {
    return NT_SUCCESS(NtProtectVirtualMemory(LP_OWN_PROCESS, &(void *){(void *)start}, &size, protection, before));
}

static bool make_executable(const struct mapped_bundle *bundle) {
    DWORD *index = function_index_of(bundle);
    return protect(bundle->range.start, bundle->range.end - bundle->range.start, PAGE_EXECUTE_READ, &(ULONG){0}) &&
           (*index == 0 || RtlAddFunctionTable((RUNTIME_FUNCTION *)(index + 1), *index, bundle->range.start));
}

static bool make_ready(struct mapped_bundle *bundle, const struct lp_module *module) {
    bundle->digest = lp_bundle_digest(bundle->range, bundle->plan_flags);
    struct mapped_bundle *twin = find_twin(bundle);
    if (twin) {
        unmap(bundle);
        bundle = twin;
    } else {
        lp_bundle_settle(contents_of(bundle), bundle->module.start);
    }
    lp_detours_prepare(module, contents_of(bundle), !twin);
    if (!twin && !make_executable(bundle)) {
        unmap(bundle);
        return false;
    }
    bundle->state = READY;
    return true;
}

void lp_patches_prepare(const struct lp_module *module, struct lp_ring *ring) {
    struct lp_range range = module->tables.range;
    bool is_executable = !(module->tables.pe.headers->FileHeader.Characteristics & IMAGE_FILE_DLL);
    uint32_t flags =
        (is_executable ? LP_PLAN_IS_EXECUTABLE : 0) | (lp_has_detours(module) ? LP_PLAN_DETOURS_MALLOC : 0);
    if (!(flags || lp_agent.settings.hooks_functions) || lp_is_agent_code(range.start))
        return;
    flags |= lp_agent.settings.records_heap ? 0 : LP_PLAN_SPARES_HEAP;
    uint32_t size = lp_bundle_ask(range.start, flags);
    struct mapped_bundle *bundle = size ? map_bundle(range, size, flags) : NULL;
    if (bundle && !lp_bundle_fetch(range.start, flags, bundle->range))
        unmap(bundle);
    else if (size && (!bundle || !make_ready(bundle, module)))
        lp_ring_put(ring, LP_RECORD_NOTICE, LP_NOTICE_CANNOT_PATCH, NULL, 0);
}

/* The code stays executable, since it may be that which changes the protection. */
static bool replace(const struct mapped_bundle *bundle, const struct lp_patch *patch, bool undoes) {
    uintptr_t start = bundle->module.start + patch->address;
    ULONG before;
    if (!lp_range_has(bundle->module, start) || !protect(start, patch->size, PAGE_EXECUTE_READWRITE, &before))
        return false;
    bool is_written = lp_patch_write(patch, bundle->module.start, undoes);
    protect(start, patch->size, before, &before);
    NtFlushInstructionCache(LP_OWN_PROCESS, (const void *)start, patch->size);
    return is_written;
}

static bool apply(const struct mapped_bundle *bundle) {
    const struct lp_bundle *contents = contents_of(bundle);
    bool is_applied = true, all_are_applied = true;
    LP_EACH_PATCH (patch, contents) {
        if (lp_patch_begins_detour(contents, patch) && !lp_detour_is_wanted(lp_patch_thunk(contents, patch)))
            continue;
        is_applied = (patch->thunk || is_applied) && replace(bundle, patch, false);
        all_are_applied &= is_applied;
    }
    return all_are_applied;
}

void lp_patches_apply(struct lp_ring *ring) {
    EACH_BUNDLE(each) {
        if (each->state != READY)
            continue;
        each->state = APPLIED;
        lp_bundle_note_applied(contents_of(each));
        lp_bundle_announce(ring, each->module.start, each->range.start, each->plan_flags);
        if (!apply(each))
            lp_ring_put(ring, LP_RECORD_NOTICE, LP_NOTICE_CODE_DIFFERS, NULL, 0);
    }
}

void lp_patches_undo(void) {
    EACH_BUNDLE(each) {
        if (each->state == APPLIED)
            LP_EACH_PATCH (patch, contents_of(each))
                replace(each, patch, true);
        each->state = RETIRED;
    }
}

uintptr_t lp_patches_step_aside(uintptr_t pc) {
    EACH_BUNDLE(each) {
        bool is_near = each->state != RETIRED && lp_range_has(each->module, pc);
        uintptr_t place = is_near ? lp_bundle_moved_place(contents_of(each), pc - each->module.start) : 0;
        if (place)
            return place;
    }
    return pc;
}
