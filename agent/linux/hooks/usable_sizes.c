#include "agent/linux/hooks/usable_sizes.h"

#include "agent/heap.h"
#include "agent/linux/next.h"
#include "agent/linux/patching/allocators.h"
#include "agent/linux/patching/shortcuts.h"

enum {
    SITE_BITS = 13,
    PROBES_MAX = 16
};

_Atomic bool lp_has_usable_sites;

/* A site that finds no room still has each of its records corrected. */
static struct site {
    _Atomic uint64_t key;
    _Atomic(lp_usable_size_function *) function;
} sites[1 << SITE_BITS];

/* The site's entry, or a vacant one; or NULL. */
static struct site *find(uint64_t key) {
    for (size_t i = 0; i < PROBES_MAX; i++) {
        struct site *site = &sites[((key >> (64 - SITE_BITS)) + i) % LP_COUNT(sites)];
        uint64_t found = LP_LOAD_RELAXED(&site->key);
        if (found == key || !found)
            return site;
    }
    return NULL;
}

size_t lp_look_up_size_at_site(uint64_t key, const void *block, size_t size) {
    const struct site *site = find(key);
    lp_usable_size_function *function = site && site->key == key ? site->function : NULL;
    if (!function)
        return size;
    lp_self.thread->allocator.latest_block = 0; /* there is nothing more to learn */
    size_t usable = function(block, 0);
    return usable > size ? usable : size;
}

static void learn_site(uint64_t key, lp_usable_size_function *function) {
    struct site *site = find(key);
    if (site && atomic_compare_exchange_strong(&site->key, &(uint64_t){0}, key)) {
        site->function = function;
        lp_has_usable_sites = true;
    }
}

/* The collector reads the word once, so it gets one size or the other. A sampled block was chosen by the old size. */
static void correct_record(struct lp_thread *thread, size_t size) {
    struct lp_allocation_record *record = thread->allocator.latest_record;
    if (record && thread->allocator.latest_chunk == thread->events.left && !lp_agent.settings.heap_interval &&
        size > record->size_and_stack >> 16)
        __atomic_store_n(&record->size_and_stack, (uint64_t)size << 16 | (uint16_t)record->size_and_stack,
                         __ATOMIC_RELAXED);
}

/* For a block that an exported hook has recorded. */
static void find_latest_record(struct lp_thread *thread, const void *block) {
    const struct lp_ring *ring = &thread->events;
    struct lp_allocation_record *record = (struct lp_allocation_record *)ring->at - 1;
    bool is_there = (size_t)(ring->at - ring->chunks) % LP_CHUNK_SIZE >= sizeof *record &&
                    record->address == lp_untagged((uintptr_t)block) &&
                    ((uint8_t)record->stamp == LP_RECORD_ALLOCATION || (uint8_t)record->stamp == LP_RECORD_RESIZED);
    thread->allocator.latest_record = is_there ? record : NULL;
    thread->allocator.latest_chunk = ring->left;
}

void lp_usable_size_told(const void *block, size_t size, lp_usable_size_function *function) {
    struct lp_thread *thread = lp_self.thread;
    if (!block)
        return;
    if (function && (uintptr_t)block == thread->allocator.latest_block) {
        thread->allocator.latest_block = 0;
        correct_record(thread, size);
        learn_site(thread->allocator.latest_site, function);
    } else if (function && (uintptr_t)block == thread->last_allocation && lp_shortcuts_end()) {
        find_latest_record(thread, block);
        correct_record(thread, size);
    }
    /* The program may keep pointers past the size that it asked for. */
    if (lp_agent.settings.scans_leaks)
        lp_heap_note(LP_BLOCK_IS_USABLE, (uintptr_t)block, size);
}

static LP_OUT_OF_LINE size_t watched_usable_size(void *block) {
    if (!lp_heap_enter())
        return lp_next.malloc_usable_size(block);
    size_t size = lp_next.malloc_usable_size(block);
    lp_usable_size_told(block, size, NULL);
    lp_heap_leave();
    return size;
}

LP_EXPORT size_t malloc_usable_size(void *block) {
    __typeof__(malloc_usable_size) *next = LP_NEXT(malloc_usable_size);
    if (lp_allocators.usable_size_entry)
        return lp_allocators.usable_size_entry(block);
    return lp_agent.settings.scans_leaks && !lp_records_itself(next) ? watched_usable_size(block) : next(block);
}
