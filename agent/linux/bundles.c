#include "agent/linux/bundles.h"

#include <sys/mman.h>

#include "agent/linux/calls.h"
#include "agent/modules.h"
#include "hooked_call.h"
#include "system_call.h"

static struct lp_mapped_bundle bundles[1024];
static _Atomic size_t bundle_count;

const struct lp_mapped_bundle *lp_bundle_at(uintptr_t address) {
    for (size_t i = 0, count = bundle_count; i < count; i++)
        if (lp_range_has(bundles[i].range, address))
            return &bundles[i];
    return NULL;
}

bool lp_is_moved_code(uintptr_t pc) {
    return lp_bundle_at(pc);
}

static void unmap_if_orphaned(struct lp_mapped_bundle *bundle, const struct lp_module *newcomer) {
    struct lp_module module;
    struct lp_range range = bundle->range;
    if (!range.end ||
        (!lp_range_has(newcomer->range, bundle->module_start) && lp_module_at(bundle->module_start, &module)))
        return;
    bundle->range.end = range.start;
    LP_CALL(munmap, range.start, range.end - range.start);
    bundle->range = (struct lp_range){0};
}

static struct lp_mapped_bundle *find_vacancy(const struct lp_module *newcomer) {
    struct lp_mapped_bundle *vacancy = NULL;
    for (size_t i = 0; i < bundle_count; i++) {
        unmap_if_orphaned(&bundles[i], newcomer);
        vacancy = bundles[i].range.end ? vacancy : &bundles[i];
    }
    return vacancy || bundle_count == LP_COUNT(bundles) ? vacancy : &bundles[bundle_count++];
}

static uint8_t *map_if_near(struct lp_range module, uintptr_t hint, size_t size) {
    uint8_t *memory = lp_mapped(LP_CALL(mmap, hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    uintptr_t start = (uintptr_t)memory;
    if (!memory || (start < module.start ? module.end - start : start + size - module.start) < LP_JUMP_REACH)
        return memory;
    LP_CALL(munmap, memory, size);
    return NULL;
}

/* Below the module if it can, since the heap grows up from an executable. Above, it keeps as far off as it may. */
static uint8_t *map_near(struct lp_range module, size_t size) {
    uintptr_t start = module.start & -(uintptr_t)LP_PAGE_SIZE, step = (size + LP_PAGE_SIZE - 1) & -(size_t)LP_PAGE_SIZE;
    uint8_t *memory = NULL;
    for (size_t distance = step; !memory && distance < lp_least(start, LP_JUMP_REACH); distance *= 2)
        memory = map_if_near(module, start - distance, size);
    for (size_t distance = 2 * step; !memory && distance < LP_JUMP_REACH; distance *= 2)
        memory = map_if_near(module, start + LP_JUMP_REACH - distance, size);
    return memory;
}

void *lp_bundle_map(const struct lp_module *module, size_t size, uint32_t plan_flags) {
    struct lp_mapped_bundle *bundle = find_vacancy(module);
    uint8_t *memory = bundle ? map_near(module->range, size) : NULL;
    if (memory)
        *bundle =
            (struct lp_mapped_bundle){module->range.start, {(uintptr_t)memory, (uintptr_t)memory + size}, plan_flags};
    return memory;
}

void lp_bundles_announce(const void *bundle, struct lp_ring *ring) {
    for (const struct lp_mapped_bundle *each = bundles; each < bundles + bundle_count; each++) {
        if (!each->range.end || (bundle && each->range.start != (uintptr_t)bundle))
            continue;
        struct lp_patched_record *record = lp_ring_begin(ring, LP_RECORD_PATCHED, sizeof *record, each->plan_flags);
        if (!record)
            return;
        *record = (struct lp_patched_record){record->record, each->module_start, each->range.start};
        lp_ring_end(ring, &record->record);
    }
}
