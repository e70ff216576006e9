#include "tests/unit/profiler/fake_image.h"

#include <sys/mman.h>

#include "base/memory.h"

static void add_hooks(struct fake_image *fake) {
    static const struct lp_hook_purpose purposes[FAKE_HOOKS] = {
        {true},
        {true},
        {true, .loops_to_entry = true},
        {true, .is_part = true},
        {true, .is_wait = true, .has_stack = true},
        {true, .ends_frame = true, .value_argument = 1, LP_VALUE_INT, .text_argument = 2, LP_VALUE_LONG},
        {.allocator = {2, .size = 1}},
        {.allocator = {2, .pointer = 1}},
        {true, .allocator = {2, 1, 2}},
    };
    for (uint32_t i = 0; i < FAKE_HOOKS; i++) {
        LP_VECTOR_PUSH(&fake->catalog.zones, {.is_wait = purposes[i].is_wait});
        LP_VECTOR_PUSH(&fake->collection.hooks.hooks,
                       {purposes[i], purposes[i].is_zone ? i + 1 : 0, lp_hook_flags(&purposes[i]), i < 3});
    }
    LP_VECTOR_EXTEND(&fake->catalog.pools, 3);
}

struct fake_image *fake_image_create(size_t slot_count) {
    struct fake_image *fake = LP_NEW(struct fake_image);
    struct lp_collection *collection = &fake->collection;
    lp_catalog_init(&fake->catalog);
    fake->catalog.recording.sample_period = 1000;
    fake->kept = NEW_KEEPER;
    collection->catalog = &fake->catalog;
    collection->clock = (struct lp_clock){.scale = (uint64_t)1 << 32};
    lp_outlet_add_sink(&collection->outlet, &fake->kept.sink);
    lp_code_index_init(&collection->code, &fake->catalog, lp_resolver_create(&fake->catalog, &fake->options));
    add_hooks(fake);
    fake->image = lp_image_create(collection, &(struct lp_image_identity){.id = 1}, 0);
    for (uint32_t i = 0; i < slot_count; i++) {
        fake->slots[i] = mmap(NULL, LP_SLOT_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        lp_image_add_slot(fake->image, i, fake->slots[i]);
    }
    return fake;
}

static struct lp_obstacle no_obstacle(const char *program) {
    (void)program;
    return (struct lp_obstacle){0};
}

void fake_image_destroy(struct fake_image *fake) {
    lp_image_destroy(fake->image);
    lp_unseen_finish(&fake->collection);
    lp_expected_finish(&fake->collection.expected, &fake->catalog, no_obstacle);
    lp_harness_names_finish(&fake->collection.harness_names, &fake->catalog);
    lp_hook_table_deinit(&fake->collection.hooks);
    lp_map_deinit(&fake->collection.lock_of_identity);
    lp_map_deinit(&fake->collection.sources.zone_of_identity);
    lp_resolver_destroy(fake->collection.code.resolver);
    lp_code_index_deinit(&fake->collection.code);
    lp_catalog_deinit(&fake->catalog);
    LP_VECTOR_DEINIT(&fake->kept.events);
    for (size_t i = 0; i < FAKE_SLOTS_MAX && fake->slots[i]; i++)
        munmap(fake->slots[i], LP_SLOT_SIZE);
    free(fake);
}
