#include "agent/linux/patching/bundles.h"

#include <sys/mman.h>

#include "agent/bundle.h"
#include "agent/linux/calls.h"
#include "agent/linux/patching/allocators.h"
#include "agent/modules.h"
#include "hooked_call.h"
#include "system_call.h"

static struct lp_mapped_bundle bundles[1024];
static _Atomic size_t bundle_count;

const struct lp_mapped_bundle *lp_bundle_at(uintptr_t address) {
    for (size_t i = 0, count = bundle_count; i < count; i++) {
        /* The end is stored last and cleared first, or another thread could see a range from 0. */
        uintptr_t end = __atomic_load_n(&bundles[i].range.end, __ATOMIC_ACQUIRE), start = bundles[i].range.start;
        if (start && address >= start && address < end)
            return &bundles[i];
    }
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
    __atomic_store_n(&bundle->range.end, 0, __ATOMIC_RELEASE);
    LP_CALL(munmap, range.start, range.end - range.start);
    *bundle = (struct lp_mapped_bundle){0};
}

void lp_bundles_drop_orphans(const struct lp_module *newcomer) {
    struct lp_module module;
    for (struct lp_mapped_bundle *each = bundles; each < bundles + bundle_count; each++)
        if (each->range.end &&
            (lp_range_has(newcomer->range, each->module_start) || !lp_module_at(each->module_start, &module))) {
            lp_allocators_remove(each->module_start);
            unmap(each);
        }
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

/* The addresses at which a bundle of this size can start. */
static struct lp_range places_near(const struct lp_module *module, size_t size) {
    struct lp_range code = {UINTPTR_MAX, 0}, all = module->range;
    for (const Elf64_Phdr *header = module->headers; header < module->headers + module->header_count; header++) {
        uintptr_t start = module->object->l_addr + header->p_vaddr;
        if (header->p_type == PT_LOAD && header->p_flags & PF_X)
            code = (struct lp_range){lp_least(code.start, start), start + header->p_memsz};
    }
    uintptr_t for_code = code.end - lp_least(code.end, LP_JUMP_REACH),
              for_data = all.end - lp_least(all.end, LP_DATA_REACH);
    uintptr_t start = for_code > for_data ? for_code : for_data;
    uintptr_t end = lp_least(code.start + LP_JUMP_REACH, all.start + LP_DATA_REACH);
    return (struct lp_range){start, end > start + size ? end - size : start};
}

static uint8_t *map_if_among(struct lp_range places, uintptr_t hint, size_t size) {
    if (!lp_range_has(places, hint))
        return NULL;
    uint8_t *memory = lp_mapped(
        LP_CALL(mmap, hint & -lp_page_size(), size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (!memory || lp_range_has(places, (uintptr_t)memory))
        return memory;
    LP_CALL(munmap, memory, size);
    return NULL;
}

/* Below the module if it can, since the heap grows up from an executable. Above, it keeps as far off as it may. Where
 * the reach is short, thread stacks and arenas can fill nearly all of it, so at last it tries all over. */
static uint8_t *map_near(const struct lp_module *module, size_t size) {
    enum {
        LAST_TRIES = 1024
    };
    struct lp_range places = places_near(module, size);
    size_t step = (size + lp_page_size() - 1) & -lp_page_size(), width = places.end - places.start;
    uint8_t *memory = NULL;
    for (size_t distance = step; !memory && distance < width; distance *= 2)
        memory = map_if_among(places, module->range.start - distance, size);
    for (size_t distance = step; !memory && distance < width; distance *= 2)
        memory = map_if_among(places, places.end - distance, size);
    for (size_t i = 0; !memory && i < LAST_TRIES; i++)
        memory = map_if_among(places, places.start + width / LAST_TRIES * i, size);
    return memory;
}

struct lp_mapped_bundle *lp_bundle_map(const struct lp_module *module, size_t size, uint32_t plan_flags) {
    struct lp_mapped_bundle *bundle = find_vacancy();
    uint8_t *memory = bundle ? map_near(module, size) : NULL;
    if (!memory)
        return NULL;
    *bundle = (struct lp_mapped_bundle){module->range.start, {(uintptr_t)memory}, plan_flags};
    __atomic_store_n(&bundle->range.end, (uintptr_t)memory + size, __ATOMIC_RELEASE);
    return bundle;
}

void lp_bundles_announce(const struct lp_mapped_bundle *bundle, struct lp_ring *ring) {
    for (const struct lp_mapped_bundle *each = bundles; each < bundles + bundle_count; each++)
        if (each->state == LP_BUNDLE_APPLIED && (!bundle || each == bundle))
            lp_bundle_announce(ring, each->module_start, each->range.start, each->plan_flags);
}
