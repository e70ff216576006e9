#include "agent/linux/bundles.h"

#include <sys/mman.h>

#include "agent/bundle.h"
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

struct lp_mapped_bundle *lp_bundle_number(size_t index) {
    return index < bundle_count ? &bundles[index] : NULL;
}

static void unmap(struct lp_mapped_bundle *bundle) {
    struct lp_range range = bundle->range;
    bundle->range.end = range.start;
    LP_CALL(munmap, range.start, range.end - range.start);
    *bundle = (struct lp_mapped_bundle){0};
}

void lp_bundles_drop_orphans(const struct lp_module *newcomer) {
    struct lp_module module;
    for (struct lp_mapped_bundle *each = bundles; each < bundles + bundle_count; each++)
        if (each->range.end &&
            (lp_range_has(newcomer->range, each->module_start) || !lp_module_at(each->module_start, &module)))
            unmap(each);
}

static struct lp_mapped_bundle *find_vacancy(void) {
    for (size_t i = 0; i < bundle_count; i++)
        if (!bundles[i].range.end)
            return &bundles[i];
    return bundle_count < LP_COUNT(bundles) ? &bundles[bundle_count++] : NULL;
}

struct lp_mapped_bundle *lp_bundle_or_twin(struct lp_mapped_bundle *bundle) {
    uint64_t digest = lp_bundle_digest(bundle->range, bundle->plan_flags);
    for (struct lp_mapped_bundle *twin = bundles; twin < bundles + bundle_count; twin++) {
        if (twin != bundle && twin->digest == digest && twin->module_start == bundle->module_start) {
            unmap(bundle);
            return twin;
        }
    }
    bundle->digest = digest;
    return bundle;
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

struct lp_mapped_bundle *lp_bundle_map(const struct lp_module *module, size_t size, uint32_t plan_flags) {
    struct lp_mapped_bundle *bundle = find_vacancy();
    uint8_t *memory = bundle ? map_near(module->range, size) : NULL;
    if (memory)
        *bundle =
            (struct lp_mapped_bundle){module->range.start, {(uintptr_t)memory, (uintptr_t)memory + size}, plan_flags};
    return memory ? bundle : NULL;
}

void lp_bundles_announce(const struct lp_mapped_bundle *bundle, struct lp_ring *ring) {
    for (const struct lp_mapped_bundle *each = bundles; each < bundles + bundle_count; each++)
        if (each->state == LP_BUNDLE_APPLIED && (!bundle || each == bundle))
            lp_bundle_announce(ring, each->module_start, each->range.start, each->plan_flags);
}
