/* The ring decoder. The input fills the start of two chunks in each of two rings, and says where their heads are. */
#include <string.h>

#include "base/cursor.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/profiler/fake_image.h"

static void fill_ring(struct lp_ring_state *state, uint8_t *chunks, struct lp_cursor in, uint64_t head) {
    size_t size = LP_MIN(lp_cursor_left(&in), LP_CHUNK_SIZE);
    memcpy(chunks, in.at, size);
    memcpy(chunks + LP_CHUNK_SIZE, in.at + size / 2, size - size / 2);
    state->head = (uint32_t)(head ? head : size / 8 * 8);
    state->writer_waits = true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size < 8)
        return 0;
    struct fake_image *fake = fake_image_create(1);
    fake->image->calls.min_zone = size % 2 * 100;
    struct lp_slot *slot = fake->slots[0];
    struct lp_cursor in = lp_cursor_over(bytes, size);
    uint64_t event_head = lp_take_fixed(&in, 3), sample_head = lp_take_fixed(&in, 3), split = lp_take_fixed(&in, 2) * 8;
    struct lp_cursor samples = lp_take_bytes(&in, LP_MIN(split, lp_cursor_left(&in)));
    fill_ring(&slot->samples, (uint8_t *)slot + LP_SAMPLE_RING_OFFSET, samples, sample_head);
    fill_ring(&slot->events, (uint8_t *)slot + LP_EVENT_RING_OFFSET, in, event_head);

    lp_image_drain(fake->image, 1000);
    lp_image_drain(fake->image, lp_clock_now(&fake->collection.clock));
    lp_image_finish(fake->image, 0);
    lp_outlet_flush(&fake->collection.outlet);

    /* Whatever went in, what comes out keeps to the event model. */
    uint64_t time = 0;
    LP_VECTOR_EACH (event, &fake->kept.events) {
        bool has_stack = event->kind != LP_EVENT_ZONE_TALLY && event->kind != LP_EVENT_INNER_TALLY;
        if (event->time < time || (has_stack && event->stack >= fake->catalog.stacks.count) ||
            event->thread >= fake->catalog.threads.count)
            abort();
        time = event->time;
    }
    fake_image_destroy(fake);
    return 0;
}
