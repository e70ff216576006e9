#include "profiler/collect/heap/inheritance.h"

#include "base/memory.h"
#include "profiler/collect/image.h"

/* Past these limits a child's inheritance is unknown, and all its heap counts as a root. */
enum {
    UNCLAIMED_MAX = 256, /* a fork may fail, and its child may not be recorded */
    LISTED_BLOCKS_MAX = 32 << 20
};

enum {
    LOG_LENGTH_MAX = 1 << 18
};

struct lp_logged_change {
    struct lp_listed_block block;
    bool is_free;
};

/* Other threads go on while one forks, so the child may have any block that was live between `begin` and `end`. */
struct lp_fork {
    uint32_t parent_id, number;
    uint32_t rank;           /* among the parent's forks, from 1 */
    struct lp_image *parent; /* until the blocks are listed */
    size_t begin, end;       /* in its log */
    bool is_known;
    lp_block_list blocks; /* in order; they may overlap */
    struct lp_map ignored;
};

static struct lp_forks *forks_of(const struct lp_image *image) {
    return &image->collection->leaks.forks;
}

static void remove_fork(lp_fork_list *list, const struct lp_fork *fork) {
    size_t kept = 0;
    LP_VECTOR_EACH (other, list)
        if (*other != fork)
            list->items[kept++] = *other;
    list->count = kept;
}

static void part_from_parent(struct lp_fork *fork) {
    if (!fork->parent)
        return;
    struct lp_inheritance *inheritance = &fork->parent->scan.inheritance;
    remove_fork(&inheritance->unlisted, fork);
    if (inheritance->unlisted.count == 0)
        LP_VECTOR_DEINIT(&inheritance->log);
    lp_leak_scan_update_watch(&fork->parent->scan);
    fork->parent = NULL;
}

static void destroy_fork(struct lp_forks *forks, struct lp_fork *fork) {
    part_from_parent(fork);
    forks->listed_count -= fork->blocks.count;
    LP_VECTOR_DEINIT(&fork->blocks);
    lp_map_deinit(&fork->ignored);
    free(fork);
}

static int compare_blocks(const void *a, const void *b) {
    return LP_COMPARE(((const struct lp_listed_block *)a)->address, ((const struct lp_listed_block *)b)->address);
}

/* Both are in order. Empties `more`. */
static void merge_into(lp_block_list *blocks, lp_block_list *more) {
    size_t left = blocks->count;
    LP_VECTOR_EXTEND(blocks, left + more->count);
    for (size_t at = blocks->count; more->count > 0;) {
        bool takes_own = left > 0 && blocks->items[left - 1].address > more->items[more->count - 1].address;
        blocks->items[--at] = takes_own ? blocks->items[--left] : more->items[--more->count];
    }
    LP_VECTOR_DEINIT(more);
}

static struct lp_listed_block as_inherited(const struct lp_image *parent, uint64_t address, struct lp_block block) {
    return (struct lp_listed_block){address, lp_size_to_scan(parent, address, block.size), block.stack,
                                    .is_inherited = true};
}

struct listing {
    struct lp_fork *fork;
    struct lp_map too_new;
};

static void list_unless_too_new(void *context, uint64_t address, struct lp_block block) {
    struct listing *listing = context;
    if (!lp_map_get(&listing->too_new, address))
        LP_VECTOR_PUSH(&listing->fork->blocks, as_inherited(listing->fork->parent, address, block));
}

static void list_parents_own(struct lp_fork *fork) {
    const struct lp_inheritance *inheritance = &fork->parent->scan.inheritance;
    struct listing listing = {fork};
    lp_block_list freed = {0};
    for (size_t i = fork->begin; i < inheritance->log.count; i++) {
        const struct lp_logged_change *change = &inheritance->log.items[i];
        if (!change->is_free && i >= fork->end)
            lp_map_put(&listing.too_new, change->block.address, true);
        else if (change->is_free && !lp_map_remove(&listing.too_new, change->block.address))
            LP_VECTOR_PUSH(&freed, change->block);
    }
    lp_live_blocks_each(&fork->parent->blocks[LP_POOL_HEAP], list_unless_too_new, &listing);
    lp_map_deinit(&listing.too_new);
    LP_VECTOR_SORT(&freed, compare_blocks);
    merge_into(&fork->blocks, &freed);
}

/* Those that the image still had at its fork of this rank. pre: its origin is listed. */
static lp_block_list inherited_by(const struct lp_image *image, uint32_t rank) {
    const struct lp_inheritance *inheritance = &image->scan.inheritance;
    lp_block_list blocks = {0};
    LP_VECTOR_EACH (block, &inheritance->origin->blocks) {
        uint64_t first_without = lp_map_get(&inheritance->freed_before, block->address);
        if (!first_without || first_without > rank)
            LP_VECTOR_PUSH(&blocks, as_inherited(image, block->address, (struct lp_block){block->size, block->stack}));
    }
    return blocks;
}

/* Returns whether they are known. */
static bool list_blocks(struct lp_fork *fork) { // NOLINT(misc-no-recursion): once for each living ancestor
    struct lp_image *parent = fork->parent;
    if (!parent)
        return fork->is_known;
    struct lp_fork *origin = parent->scan.inheritance.origin;
    fork->is_known = lp_leaks_knows_own_blocks(parent) && forks_of(parent)->listed_count < LISTED_BLOCKS_MAX &&
                     (!parent->identity.forked_from || (origin && list_blocks(origin)));
    if (fork->is_known) {
        lp_block_list inherited = origin ? inherited_by(parent, fork->rank) : (lp_block_list){0};
        list_parents_own(fork);
        merge_into(&fork->blocks, &inherited);
        forks_of(parent)->listed_count += fork->blocks.count;
    }
    part_from_parent(fork);
    return fork->is_known;
}

static void list_for_all_children(struct lp_inheritance *inheritance) {
    while (inheritance->unlisted.count > 0)
        list_blocks(inheritance->unlisted.items[inheritance->unlisted.count - 1]);
}

void lp_fork_begin(struct lp_image *parent, uint32_t number) {
    struct lp_forks *forks = forks_of(parent);
    struct lp_inheritance *inheritance = &parent->scan.inheritance;
    if (forks->unclaimed.count == UNCLAIMED_MAX) {
        struct lp_fork *oldest = forks->unclaimed.items[0];
        remove_fork(&forks->unclaimed, oldest);
        destroy_fork(forks, oldest);
    }
    struct lp_fork *fork = LP_NEW(struct lp_fork);
    *fork = (struct lp_fork){.parent_id = parent->identity.id,
                             .number = number,
                             .rank = ++inheritance->fork_count,
                             .parent = parent,
                             .begin = inheritance->log.count,
                             .end = SIZE_MAX};
    LP_MAP_EACH (entry, &parent->scan.ignored)
        lp_map_put(&fork->ignored, entry->key, entry->value);
    LP_VECTOR_PUSH(&forks->unclaimed, fork);
    LP_VECTOR_PUSH(&inheritance->unlisted, fork);
    lp_leak_scan_update_watch(&parent->scan);
}

void lp_fork_end(struct lp_image *parent, uint32_t number) {
    LP_VECTOR_EACH (fork, &parent->scan.inheritance.unlisted)
        if ((*fork)->number == number)
            (*fork)->end = parent->scan.inheritance.log.count;
}

void lp_fork_claim(struct lp_image *child) {
    lp_fork_list *unclaimed = &forks_of(child)->unclaimed;
    for (size_t i = 0; i < unclaimed->count; i++) {
        struct lp_fork *fork = unclaimed->items[i];
        if (fork->parent_id != child->identity.forked_from || fork->number != child->identity.fork_number)
            continue;
        remove_fork(unclaimed, fork);
        child->scan.inheritance.origin = fork;
        child->scan.ignored = fork->ignored;
        fork->ignored = (struct lp_map){0};
        return;
    }
}

static void log_change(struct lp_inheritance *inheritance, struct lp_logged_change change) {
    if (inheritance->unlisted.count == 0)
        return;
    LP_VECTOR_PUSH(&inheritance->log, change);
    if (inheritance->log.count >= LOG_LENGTH_MAX)
        list_for_all_children(inheritance);
}

void lp_inheritance_note_allocation(struct lp_image *image, uint64_t address) {
    log_change(&image->scan.inheritance, (struct lp_logged_change){.block.address = address});
}

void lp_inheritance_note_free(struct lp_image *image, uint64_t address, struct lp_block block) {
    log_change(&image->scan.inheritance,
               (struct lp_logged_change){as_inherited(image, address, block), .is_free = true});
}

void lp_inheritance_note_unknown_free(struct lp_image *image, uint64_t address) {
    struct lp_inheritance *inheritance = &image->scan.inheritance;
    if (inheritance->origin && !lp_map_get(&inheritance->freed_before, address))
        lp_map_put(&inheritance->freed_before, address, (uint64_t)inheritance->fork_count + 1);
}

static uint64_t end_of(const struct lp_listed_block *block) {
    return block->address + LP_MAX(block->size, 1);
}

/* One that overlaps a block of the child's was never in the child. Two that overlap each other become one. */
static void settle_overlaps(lp_block_list *inherited, const lp_block_list *own) {
    size_t kept = 0, next_own = 0;
    LP_VECTOR_EACH (block, inherited) {
        while (next_own < own->count && end_of(&own->items[next_own]) <= block->address)
            next_own++;
        if (next_own < own->count && own->items[next_own].address < end_of(block))
            continue;
        struct lp_listed_block *last = kept ? &inherited->items[kept - 1] : NULL;
        if (last && block->address < end_of(last))
            last->size = LP_MAX(last->size, block->address + block->size - last->address);
        else
            inherited->items[kept++] = *block;
    }
    inherited->count = kept;
}

bool lp_inheritance_add_blocks(struct lp_image *image, lp_block_list *blocks) {
    if (!image->scan.inheritance.origin || !list_blocks(image->scan.inheritance.origin))
        return false;
    lp_block_list inherited = inherited_by(image, UINT32_MAX);
    settle_overlaps(&inherited, blocks);
    merge_into(blocks, &inherited);
    return true;
}

void lp_inheritance_deinit(struct lp_image *image) {
    struct lp_inheritance *inheritance = &image->scan.inheritance;
    list_for_all_children(inheritance);
    if (inheritance->origin)
        destroy_fork(forks_of(image), inheritance->origin);
    lp_map_deinit(&inheritance->freed_before);
    LP_VECTOR_DEINIT(&inheritance->unlisted);
}

void lp_forks_deinit(struct lp_forks *forks) {
    LP_VECTOR_EACH (fork, &forks->unclaimed)
        destroy_fork(forks, *fork);
    LP_VECTOR_DEINIT(&forks->unclaimed);
}
