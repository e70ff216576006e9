/* The pools that instrumented code names. They are apart from the heap, which may well hold the same blocks. */
#include <string.h>

#include "profiler/collect/heap/blocks.h"

/* LP_POOLS_MAX if there is none. */
static uint32_t find_pool(struct lp_catalog *catalog, const char *name, bool may_add) {
    if (!*name)
        name = LP_UNNAMED_POOL;
    else if (strcmp(name, "heap") == 0)
        name = "heap (named)";
    else if (strcmp(name, "mmap") == 0)
        name = "mmap (named)";
    uint32_t string = lp_strings_find(&catalog->strings, name), pool = 0;
    while (pool < catalog->pools.count && catalog->pools.items[pool] != string)
        pool++;
    if (pool < catalog->pools.count)
        return pool;
    if (!may_add || pool == LP_POOLS_MAX)
        return LP_POOLS_MAX;
    LP_VECTOR_PUSH(&catalog->pools, lp_strings_intern(&catalog->strings, name));
    return pool;
}

static void allocate(const struct lp_reading_of_note *note, uint32_t pool) {
    struct lp_image *image = note->image;
    if (pool == LP_POOLS_MAX) {
        image->instrumented.repairs.of[LP_REPAIR_NO_POOL]++;
        return;
    }
    image->instrumented.repairs.of[LP_REPAIR_DOUBLE_ALLOCATION] +=
        lp_block_free(image, note->lane, pool, note->values[0]);
    lp_block_allocate(image, note->lane, pool, note->values[0], (struct lp_block){note->values[1], note->stack});
}

struct discarding {
    const struct lp_reading_of_note *note;
    uint32_t pool;
};

static void discard_block(void *context, uint64_t address, struct lp_block block) {
    const struct discarding *job = context;
    lp_emit_block(job->note->image, job->note->lane, LP_EVENT_FREE, job->pool, address, block);
}

void lp_note_block(const struct lp_reading_of_note *note) {
    struct lp_image *image = note->image;
    struct lp_catalog *catalog = image->collection->catalog;
    if (note->kind != LP_NOTE_DISCARD && !note->values[0]) /* a failure, or a free of NULL */
        return;
    uint32_t pool = find_pool(catalog, note->text, note->kind == LP_NOTE_ALLOCATE);
    if (note->kind == LP_NOTE_ALLOCATE) {
        allocate(note, pool);
    } else if (note->kind == LP_NOTE_FREE) {
        if (pool < LP_POOLS_MAX ? !lp_block_free(image, note->lane, pool, note->values[0])
                                : catalog->pools.count < LP_POOLS_MAX)
            lp_count_stray_end(image, LP_REPAIR_STRAY_FREE);
    } else if (pool < LP_POOLS_MAX) {
        lp_live_blocks_each(&image->blocks[pool], discard_block, &(struct discarding){note, pool});
        lp_live_blocks_deinit(&image->blocks[pool]);
    }
}
