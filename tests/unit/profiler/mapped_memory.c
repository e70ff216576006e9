#include "tests/unit/profiler/fake_image.h"
#include "tests/unit/testing.h"

enum {
    PAGES = 64,
    PAGE_SIZE = 4096
};

enum page {
    UNMAPPED,
    RESERVED,
    MAPPED,
    COMMITTED
};

static enum page after(enum page page, enum lp_mapping_change change) {
    switch (change) {
    case LP_MAPPING_ADDED:
        return MAPPED;
    case LP_MAPPING_RESERVED:
        return RESERVED;
    case LP_MAPPING_COMMITTED:
        return page == RESERVED ? COMMITTED : page;
    case LP_MAPPING_DECOMMITTED:
        return page == COMMITTED ? RESERVED : page;
    default:
        return UNMAPPED;
    }
}

static uint64_t live_bytes(struct fake_image *fake) {
    lp_outlet_flush(&fake->collection.outlet);
    uint64_t bytes = 0;
    LP_VECTOR_EACH (event, &fake->kept.events)
        bytes += event->kind == LP_EVENT_FREE ? -event->amount : event->amount;
    return bytes;
}

TEST(the_pool_agrees_with_an_array_of_pages) {
    static const enum lp_mapping_change changes[] = {LP_MAPPING_ADDED,     LP_MAPPING_REMOVED,     LP_MAPPING_RESERVED,
                                                     LP_MAPPING_COMMITTED, LP_MAPPING_DECOMMITTED, LP_MAPPING_OF_FILE};
    struct fake_image *fake = fake_image_create(1);
    enum page pages[PAGES] = {UNMAPPED};
    uint64_t seed = 1;
    lp_outlet_switch(&fake->collection.outlet, fake->image->process);
    for (int step = 0; step < 3000; step++) {
        uint64_t first = random_below(&seed, PAGES - 12), count = random_below(&seed, 12), usable = 0;
        enum lp_mapping_change change = changes[random_below(&seed, LP_COUNT(changes))];
        struct lp_mapping_record record = {{.detail = change}, .address = first * PAGE_SIZE, .size = count * PAGE_SIZE};
        assert_true(lp_mapped_memory_change(fake->image, &fake->image->lanes.items[0]->events, &record));
        for (uint64_t page = first; page < first + count; page++)
            pages[page] = after(pages[page], change);
        for (uint64_t page = 0; page < PAGES; page++) {
            assert_int_equal(lp_mapped_memory_find(&fake->image->mapped, page * PAGE_SIZE) != NULL,
                             pages[page] >= MAPPED);
            usable += pages[page] >= MAPPED;
        }
        assert_int_equal(live_bytes(fake), usable * PAGE_SIZE);
    }
    fake_image_destroy(fake);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_pool_agrees_with_an_array_of_pages)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
