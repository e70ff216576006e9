/* An image whose slots are ordinary memory, and whose clock started a long time ago at tick 0. */
#pragma once

#include "profiler/collect/image.h"
#include "tests/unit/profiler/random_run.h"

enum {
    FAKE_SLOTS_MAX = 5,
    FAKE_HOOKS = 9 /* of every kind; the first two are plain zones, and each zone's id is its hook's plus one */
};

struct fake_image {
    struct lp_catalog catalog;
    struct lp_symbol_options options;
    struct lp_collection collection;
    struct keeper kept;
    struct lp_image *image;
    struct lp_slot *slots[FAKE_SLOTS_MAX];
};

struct fake_image *fake_image_create(size_t slot_count);
void fake_image_destroy(struct fake_image *fake);
