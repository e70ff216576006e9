#include "agent/linux/scratch.h"

#include "agent/linux/calls.h"

enum {
    ENTRIES_MAX = 256,
    RESERVE_SIZE = 16 * 1024
};

/* Each is a robust futex, which the kernel marks when its owner calls exec or dies. */
static struct lp_scratch_entry {
    struct robust_list_head list;
    struct robust_list link;
    _Atomic uint32_t owner;
    bool is_registered;
    void *mapping;
    size_t size;
} entries[ENTRIES_MAX];

/* The first entry's. It saves the usual call a mapping, and is there when a limit allows none. */
static _Alignas(16) char reserve[RESERVE_SIZE];

static void unmap(struct lp_scratch_entry *entry) {
    if (entry->mapping)
        LP_CALL(munmap, entry->mapping, entry->size);
    entry->mapping = NULL;
}

static struct lp_scratch_entry *claim_entry(uint32_t tid) {
    for (struct lp_scratch_entry *entry = entries; entry < entries + ENTRIES_MAX; entry++) {
        uint32_t owner = entry->owner;
        if ((!owner || owner & FUTEX_OWNER_DIED) && atomic_compare_exchange_strong(&entry->owner, &owner, tid)) {
            unmap(entry);
            return entry;
        }
    }
    return NULL;
}

/* A task has one list. libc registers its own in each task that it knows of, and a vfork child is none of those. */
static bool register_with_kernel(struct lp_scratch_entry *entry, uint32_t tid) {
    if (tid == lp_thread_id(pthread_self()))
        return false;
    entry->link.next = &entry->list.list;
    entry->list = (struct robust_list_head){
        .list.next = &entry->link,
        .futex_offset = (char *)&entry->owner - (char *)&entry->link,
    };
    return LP_CALL(set_robust_list, &entry->list, sizeof entry->list) == 0;
}

struct lp_scratch lp_scratch_take(size_t size) {
    long tid = LP_CALL(gettid);
    struct lp_scratch_entry *entry = tid > 0 ? claim_entry((uint32_t)tid) : NULL;
    bool uses_reserve = entry == entries && size <= sizeof reserve;
    struct lp_scratch scratch = {.memory = uses_reserve ? reserve : lp_os_map(size), .size = size, .entry = entry};
    if (!entry)
        return scratch;
    if (!scratch.memory) {
        entry->owner = 0;
        return (struct lp_scratch){0};
    }
    entry->mapping = uses_reserve ? NULL : scratch.memory;
    entry->size = size;
    entry->is_registered = register_with_kernel(entry, (uint32_t)tid);
    return scratch;
}

void lp_scratch_release(const struct lp_scratch *scratch) {
    struct lp_scratch_entry *entry = scratch->entry;
    if (!entry) {
        if (scratch->memory)
            LP_CALL(munmap, scratch->memory, scratch->size);
        return;
    }
    if (entry->is_registered)
        LP_CALL(set_robust_list, NULL, sizeof entry->list);
    unmap(entry);
    entry->owner = 0;
}
