/* Threads that share a few addresses are interleaved at random, a step at a time, and so is the collector. */
#include "tests/unit/profiler/fake_image.h"
#include "tests/unit/testing.h"

#include "agent/ring.h"

enum {
    ADDRESSES = 12,
    STEPS = 20000
};
enum ownership {
    AVAILABLE,
    BUSY,
    LIVE
};

/* What a hook does, in order. The clock is read in one step and the record is published in the next. */
enum step {
    IDLE,
    PUBLISH_RELEASE,
    RELEASE,
    ALLOCATE,
    PUBLISH_ALLOCATION
};

struct thread {
    struct lp_ring ring;
    enum step step;
    bool resizes;
    uint64_t ticks;
    uint32_t place;
};

struct world {
    uint64_t seed, ticks;
    enum ownership places[ADDRESSES];
    uint64_t sizes[ADDRESSES];
    uint64_t allocations, live_bytes;
    struct thread threads[FAKE_SLOTS_MAX];
};

static void publish(struct thread *thread, enum lp_record_kind kind, size_t size, uint64_t third) {
    uint64_t words[] = {lp_stamp(thread->ticks, kind), 0x1000 + (uint64_t)thread->place * 16, third};
    memcpy(lp_ring_reserve(&thread->ring, size), words, size);
    lp_ring_commit(&thread->ring, size);
}

static void begin_call(struct world *world, struct thread *thread) {
    uint32_t place = random_below(&world->seed, ADDRESSES);
    thread->resizes = false;
    if (world->places[place] != LIVE) {
        thread->step = ALLOCATE;
        return;
    }
    world->places[place] = BUSY;
    *thread = (struct thread){thread->ring, PUBLISH_RELEASE, random_below(&world->seed, 2), world->ticks, place};
}

static void release(struct world *world, struct thread *thread) {
    bool fails = thread->resizes && random_below(&world->seed, 4) == 0;
    world->places[thread->place] = fails ? LIVE : AVAILABLE;
    world->live_bytes -= fails ? 0 : world->sizes[thread->place];
    thread->step = thread->resizes && !fails ? ALLOCATE : IDLE;
}

static void allocate(struct world *world, struct thread *thread) {
    uint32_t place = random_below(&world->seed, ADDRESSES);
    if (world->places[place] != AVAILABLE) {
        thread->step = thread->resizes ? ALLOCATE : IDLE;
        return;
    }
    world->places[place] = BUSY;
    world->live_bytes += world->sizes[place] = ++world->allocations;
    *thread = (struct thread){thread->ring, PUBLISH_ALLOCATION, thread->resizes, world->ticks, place};
}

static void take_step(struct world *world, struct thread *thread) {
    world->ticks++;
    switch (thread->step) {
    case IDLE:
        begin_call(world, thread);
        break;
    case PUBLISH_RELEASE:
        publish(thread, thread->resizes ? LP_RECORD_RESIZING : LP_RECORD_FREE, sizeof(struct lp_free_record), 0);
        thread->step = RELEASE;
        break;
    case RELEASE:
        release(world, thread);
        break;
    case ALLOCATE:
        allocate(world, thread);
        break;
    case PUBLISH_ALLOCATION:
        publish(thread, thread->resizes ? LP_RECORD_RESIZED : LP_RECORD_ALLOCATION, sizeof(struct lp_allocation_record),
                world->sizes[thread->place] << 16);
        world->places[thread->place] = LIVE;
        thread->step = IDLE;
    }
}

static void start_thread(struct thread *thread, struct lp_slot *slot) {
    lp_ring_init(&thread->ring, &slot->events, (char *)slot + LP_EVENT_RING_OFFSET, LP_EVENT_CHUNKS, LP_FULL_WAIT);
    struct lp_stack_record *stack = lp_ring_begin(&thread->ring, LP_RECORD_STACK, sizeof *stack, LP_STACK_ID_LATEST);
    stack->record.stamp = lp_stamp(0, LP_RECORD_STACK);
    lp_ring_end(&thread->ring, &stack->record);
}

static void check_events(const struct world *world, const event_list *events) {
    uint64_t time = 0, allocations = 0, live_bytes = 0, sizes[ADDRESSES] = {0};
    LP_VECTOR_EACH (event, events) {
        assert_true(event->time >= time);
        time = event->time;
        uint64_t *size = &sizes[(event->address - 0x1000) / 16];
        assert_int_equal(*size, event->kind == LP_EVENT_FREE ? event->amount : 0);
        *size = event->kind == LP_EVENT_FREE ? 0 : event->amount;
        allocations += event->kind == LP_EVENT_ALLOCATION;
    }
    for (size_t place = 0; place < ADDRESSES; place++) {
        assert_int_equal(sizes[place], world->places[place] == LIVE ? world->sizes[place] : 0);
        live_bytes += sizes[place];
    }
    assert_int_equal(allocations, world->allocations);
    assert_int_equal(live_bytes, world->live_bytes);
}

static void run_world(uint64_t seed) {
    struct fake_image *fake = fake_image_create(FAKE_SLOTS_MAX);
    struct world world = {.seed = seed};
    for (size_t i = 0; i < FAKE_SLOTS_MAX; i++)
        start_thread(&world.threads[i], fake->slots[i]);

    /* The collector too may be held up between reading the clock and looking at the rings. */
    uint64_t watermark = 0;
    for (int step = 0; step < STEPS; step++) {
        take_step(&world, &world.threads[random_below(&world.seed, FAKE_SLOTS_MAX)]);
        if (random_below(&world.seed, 1 + seed * seed) == 0) {
            lp_image_drain(fake->image, watermark);
            watermark = world.ticks;
        }
    }
    for (int round = 0; round < 1000; round++)
        for (struct thread *thread = world.threads; thread < world.threads + FAKE_SLOTS_MAX; thread++)
            if (thread->step != IDLE)
                take_step(&world, thread);
    lp_image_drain(fake->image, world.ticks);
    lp_outlet_flush(&fake->collection.outlet);

    assert_true(world.allocations > STEPS / 20);
    check_events(&world, &fake->kept.events);
    fake_image_destroy(fake);
}

TEST(every_interleaving_gives_matched_frees_in_order) {
    for (uint64_t seed = 0; seed < 40; seed++)
        run_world(seed);
}

TEST(a_process_has_no_event_before_its_command) {
    struct fake_image *fake = fake_image_create(1);
    for (size_t words = 0; words < 2; words++) {
        LP_VECTOR_EXTEND(&fake->catalog.processes.items[fake->image->process].command, words);
        fake->image->measured = (struct lp_measurement){.usage.total = 1000, .is_new = true};
        lp_outlet_switch(&fake->collection.outlet, fake->image->process);
        lp_image_report_measurement(fake->image, 0);
        lp_outlet_flush(&fake->collection.outlet);
        assert_int_equal(fake->kept.events.count, words);
    }
    fake_image_destroy(fake);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_interleaving_gives_matched_frees_in_order),
                                       cmocka_unit_test(a_process_has_no_event_before_its_command)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
