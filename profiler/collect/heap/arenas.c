#include "profiler/collect/heap/arenas.h"

#include "base/memory.h"
#include "profiler/collect/heap/blocks.h"

struct arena {
    LP_VECTOR(uint64_t) handles;
    struct lp_map blocks; /* a set of addresses */
};

static struct arena *find_arena(const struct lp_arenas *arenas, uint64_t handle) {
    return lp_map_get_pointer(&arenas->arena_of_handle, handle);
}

static void add_handle(struct lp_arenas *arenas, struct arena *arena, uint64_t handle) {
    LP_VECTOR_PUSH(&arena->handles, handle);
    lp_map_put_pointer(&arenas->arena_of_handle, handle, arena);
}

static struct arena *get_arena(struct lp_arenas *arenas, uint64_t handle) {
    struct arena *arena = find_arena(arenas, handle);
    if (!arena)
        add_handle(arenas, arena = LP_NEW(struct arena), handle);
    return arena;
}

/* Its blocks stay live. Accepts NULL. */
static void delete_arena(struct lp_arenas *arenas, struct arena *arena) {
    if (!arena)
        return;
    LP_MAP_EACH (block, &arena->blocks)
        lp_map_remove(&arenas->arena_of_block, block->key);
    LP_VECTOR_EACH (handle, &arena->handles)
        lp_map_remove(&arenas->arena_of_handle, *handle);
    lp_map_deinit(&arena->blocks);
    LP_VECTOR_DEINIT(&arena->handles);
    free(arena);
}

void lp_arenas_deinit(struct lp_arenas *arenas) {
    LP_VECTOR(uint64_t) handles = {0};
    LP_MAP_EACH (entry, &arenas->arena_of_handle)
        LP_VECTOR_PUSH(&handles, entry->key);
    LP_VECTOR_EACH (handle, &handles)
        delete_arena(arenas, find_arena(arenas, *handle));
    LP_VECTOR_DEINIT(&handles);
    lp_map_deinit(&arenas->arena_of_handle);
    lp_map_deinit(&arenas->arena_of_block);
}

void lp_arenas_forget_block(struct lp_arenas *arenas, uint64_t address) {
    struct arena *arena = (struct arena *)(uintptr_t)lp_map_remove(&arenas->arena_of_block, address);
    if (arena)
        lp_map_remove(&arena->blocks, address);
}

uint64_t lp_arena_of_block(const struct lp_arenas *arenas, uint64_t address) {
    const struct arena *arena = lp_map_get_pointer(&arenas->arena_of_block, address);
    return arena ? arena->handles.items[0] : 0;
}

void lp_arenas_add_block(struct lp_image *image, uint64_t address, uint64_t handle) {
    struct lp_arenas *arenas = &image->arenas;
    if (lp_map_get(&arenas->arena_of_block, address) || !lp_live_blocks_has(&image->blocks[LP_POOL_HEAP], address))
        return;
    struct arena *arena = get_arena(arenas, handle);
    lp_map_put(&arena->blocks, address, true);
    lp_map_put_pointer(&arenas->arena_of_block, address, arena);
}

static int compare_addresses(const void *a, const void *b) {
    return LP_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* In order of address, which a capture stores in fewer bytes. */
static void clear(struct lp_image *image, const struct lp_lane *lane, struct arena *arena) {
    LP_VECTOR(uint64_t) addresses = {0};
    LP_MAP_EACH (block, &arena->blocks)
        LP_VECTOR_PUSH(&addresses, block->key);
    delete_arena(&image->arenas, arena);
    LP_VECTOR_SORT(&addresses, compare_addresses);
    LP_VECTOR_EACH (address, &addresses)
        lp_block_free(image, lane, LP_POOL_HEAP, *address);
    LP_VECTOR_DEINIT(&addresses);
}

/* A handle that another arena has must be of one that has ended unseen. */
static void name_arena(struct lp_arenas *arenas, uint64_t handle, uint64_t other_handle) {
    struct arena *other = find_arena(arenas, other_handle);
    if (handle == other_handle || (other && other == find_arena(arenas, handle)))
        return;
    delete_arena(arenas, other);
    add_handle(arenas, get_arena(arenas, handle), other_handle);
}

bool lp_arenas_change(struct lp_image *image, const struct lp_lane *lane, const struct lp_block_note_record *record) {
    struct arena *arena = find_arena(&image->arenas, record->value);
    switch (record->record.detail) {
    case LP_BLOCK_IS_IN_ARENA:
        lp_arenas_add_block(image, record->address, record->value);
        return true;
    case LP_ARENA_HAS_HANDLE:
        name_arena(&image->arenas, record->value, record->address);
        return true;
    case LP_ARENA_IS_DELETED:
        delete_arena(&image->arenas, arena);
        return true;
    case LP_ARENA_IS_CLEARED:
        if (arena)
            clear(image, lane, arena);
        return true;
    default:
        return false;
    }
}
