/* What the encoder and the decoder of event blocks must agree on. docs/capture-format.md describes it. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/macros.h"

enum lp_column {
    LP_COLUMN_OPERATIONS,
    LP_COLUMN_TIMES,
    LP_COLUMN_STACKS,
    LP_COLUMN_SIZES,
    LP_COLUMN_ALLOCATED,
    LP_COLUMN_FREED,
    LP_COLUMN_OTHER,
    LP_COLUMN_ZONES,
    LP_COLUMN_BYTES,
    LP_COLUMN_COUNT,
};

enum lp_operation {
    LP_OP_ALLOCATION,
    LP_OP_ALLOCATION_REUSING, /* the block that was freed last in its size class */
    LP_OP_FREE,
    LP_OP_FREE_OF_LATEST, /* the block that was allocated last */
    LP_OP_SAMPLE,
    LP_OP_CPU_TIME,
    LP_OP_REMAINDER,
    LP_OP_ZONE_BEGIN,
    LP_OP_ZONE_END,
    LP_OP_ANY, /* an event of another kind, or with more to say, field by field */
    LP_OP_THREAD,
    LP_OP_POOL,
    LP_OP_END_PROCESS,
};

enum {
    LP_SIZE_CLASSES = 65,
    LP_FREED_REMEMBERED = 32
};

/* Imitates an allocator, which mostly hands out what was freed last. It is zeroed at the start of each block. */
struct lp_address_model {
    uint64_t last_allocated, last_freed, last_other;
    struct lp_size_class {
        uint64_t last_allocated;
        uint32_t top;
        uint64_t freed[LP_FREED_REMEMBERED]; /* a stack that overwrites its bottom */
    } classes[LP_SIZE_CLASSES];
};

static inline struct lp_size_class *lp_size_class_of(struct lp_address_model *model, uint64_t size) {
    /* The classes of glibc, whose smallest chunk holds 24 bytes. */
    uint64_t index = (LP_MAX(size, 24) - 9) / 16;
    return &model->classes[LP_MIN(index, LP_SIZE_CLASSES - 1)];
}

static inline uint64_t lp_last_freed_in(const struct lp_size_class *class) {
    return class->freed[class->top % LP_FREED_REMEMBERED];
}

static inline void lp_model_allocation(struct lp_address_model *model, struct lp_size_class *class, uint64_t address) {
    class->top -= address == lp_last_freed_in(class);
    class->last_allocated = model->last_allocated = address;
}

static inline void lp_model_free(struct lp_address_model *model, uint64_t address, uint64_t size) {
    struct lp_size_class *class = lp_size_class_of(model, size);
    class->freed[++class->top % LP_FREED_REMEMBERED] = model->last_freed = address;
}

/* Blocks are mostly 16 bytes apart or a multiple of that, so the low bits of a distance are moved to the top. */
static inline uint64_t lp_fold_distance(uint64_t distance) {
    return lp_zigzag((uint64_t)((int64_t)distance >> 4)) | distance << 60;
}

static inline uint64_t lp_unfold_distance(uint64_t folded) {
    return lp_unzigzag(folded << 4 >> 4) << 4 | folded >> 60;
}
