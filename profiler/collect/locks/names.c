/* A lock is known by the variable that it is, or else by where its memory was allocated. */
#include <xxhash.h>

#include "profiler/collect/image.h"

enum {
    ADDRESSES_REMEMBERED = 1 << 16
};

uint32_t lp_lock_intern(struct lp_image *image, struct lp_lock lock) {
    struct lp_collection *collection = image->collection;
    uint64_t parts[] = {lock.kind, lock.home, lock.stack, lock.address, lock.address ? image->process : 0, lock.name};
    uint64_t identity = XXH3_64bits(parts, sizeof parts), id = lp_map_get(&collection->lock_of_identity, identity);
    if (!id) {
        lp_map_put(&collection->lock_of_identity, identity, id = collection->catalog->locks.count);
        LP_VECTOR_PUSH(&collection->catalog->locks, lock);
    }
    return (uint32_t)id;
}

static bool find_block(const struct lp_image *image, uint32_t pool, uint64_t address, uint64_t *start,
                       uint32_t *stack) {
    if (pool == LP_POOL_MMAP) {
        const struct lp_mapped_range *range = lp_mapped_memory_find(&image->mapped, address);
        *start = range ? range->start : 0;
        *stack = range ? range->stack : 0;
        return range;
    }
    struct lp_block block = {0};
    bool is_found = lp_live_blocks_find(&image->blocks[pool], address, start, &block);
    *stack = block.stack;
    return is_found;
}

static struct lp_named_lock name(struct lp_image *image, enum lp_lock_kind kind, uint64_t address) {
    if (lp_address_space_mapping(&image->space, address))
        return (struct lp_named_lock){
            .lock =
                lp_lock_intern(image, (struct lp_lock){kind, LP_LOCK_IN_MODULE, lp_site_stack(image, address + 1)})};
    /* The user's pools come first, since they are carved from the others. */
    for (uint32_t pool = LP_POOLS_MAX, stack; pool-- > 0;) {
        uint64_t start;
        if (find_block(image, pool, address, &start, &stack))
            return (struct lp_named_lock){start, pool,
                                          lp_lock_intern(image, (struct lp_lock){kind, LP_LOCK_IN_BLOCK, stack})};
    }
    return (struct lp_named_lock){.lock = lp_lock_intern(image, (struct lp_lock){kind, LP_LOCK_ELSEWHERE, 0, address})};
}

static bool still_holds(const struct lp_image *image, const struct lp_named_lock *named, enum lp_lock_kind kind) {
    const struct lp_lock *lock = &image->collection->catalog->locks.items[named->lock];
    uint64_t start;
    uint32_t stack;
    return lock->kind == kind && (!named->block || (find_block(image, named->pool, named->block, &start, &stack) &&
                                                    start == named->block && stack == lock->stack));
}

static void forget_names(struct lp_image_locks *locks) {
    LP_VECTOR_DEINIT(&locks->named);
    lp_map_deinit(&locks->place_of_address);
}

void lp_image_locks_deinit(struct lp_image_locks *locks) {
    forget_names(locks);
    lp_blame_deinit(locks);
}

uint32_t lp_lock_at(struct lp_image *image, enum lp_lock_kind kind, uint64_t address) {
    struct lp_image_locks *locks = &image->locks;
    uint64_t place = lp_map_get(&locks->place_of_address, address);
    if (place && still_holds(image, &locks->named.items[place - 1], kind))
        return locks->named.items[place - 1].lock;
    if (locks->named.count == ADDRESSES_REMEMBERED)
        forget_names(locks);
    struct lp_named_lock named = name(image, kind, address);
    LP_VECTOR_PUSH(&locks->named, named);
    lp_map_put(&locks->place_of_address, address, locks->named.count);
    return named.lock;
}
