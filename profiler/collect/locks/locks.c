#include "profiler/collect/locks/locks.h"

#include <string.h>

#include "profiler/collect/image.h"

enum {
    HOLDS_MAX = 1024
};

void lp_lane_locks_deinit(struct lp_lane_locks *locks) {
    LP_VECTOR_DEINIT(&locks->held_in_wait);
    LP_VECTOR_DEINIT(&locks->holds);
    *locks = (struct lp_lane_locks){0};
}

uint32_t lp_site_stack(struct lp_image *image, uint64_t site) {
    return site ? lp_address_space_call(&image->space, 0, site - 1) : 0;
}

static uint32_t holders_stack(struct lp_image *image, uint64_t site, const uint64_t *callers) {
    size_t count = 0;
    while (site && callers && count < LP_LOCK_CALLERS_MAX && lp_address_space_mapping(&image->space, callers[count]))
        count++;
    uint32_t stack = 0;
    while (count-- > 0)
        stack = lp_address_space_call(&image->space, stack, callers[count] - 1);
    return site ? lp_address_space_call(&image->space, stack, site - 1) : 0;
}

/* `callers` may be NULL. */
static void note_holder(struct lp_image *image, struct lp_lock_wait *wait, const struct lp_lock_record *record,
                        const uint64_t *callers) {
    uint32_t holder = (uint32_t)lp_map_get(&image->thread_of_tid, record->holder_tid);
    if (!holder || wait->holder_site || (wait->holder && wait->holder != holder))
        return;
    wait->holder = holder;
    wait->holder_site = holders_stack(image, record->holder_site, callers);
}

static bool has_holder(const struct lp_lock_wait *wait) {
    return wait->lock && wait->kind <= LP_LOCK_SPIN && !wait->is_announced;
}

static void emit_step(struct lp_image *image, const struct lp_lane *lane, enum lp_event_kind kind) {
    const struct lp_lock_wait *wait = &lane->locks.wait;
    if (wait->lock && lp_lock_is_contended(wait->kind) && !wait->is_announced)
        lp_image_emit(image, lane,
                      (struct lp_event){0, wait->address, wait->flags & LP_LOCK_IS_SHARED, wait->stack, 0,
                                        (uint8_t)kind, wait->lock});
}

static void forget_wait(struct lp_image *image, struct lp_lock_wait *wait) {
    if (has_holder(wait))
        lp_blame_end_wait(image, wait);
    wait->lock = 0;
}

void lp_locks_end_thread(struct lp_image *image, struct lp_lane *lane) {
    emit_step(image, lane, LP_EVENT_LOCK_GIVEN_UP);
    forget_wait(image, &lane->locks.wait);
    lp_lane_locks_deinit(&lane->locks);
}

static void find_joined(const struct lp_image *image, struct lp_lock_wait *wait) {
    if (!wait->holder && wait->joined_tid)
        wait->holder = (uint32_t)lp_map_get(&image->thread_of_tid, wait->joined_tid);
}

static void begin_wait(struct lp_image *image, struct lp_stream *stream, const struct lp_wait_record *whole) {
    const struct lp_lock_record *record = &whole->lock;
    struct lp_lane_locks *locks = &stream->lane->locks;
    struct lp_lock_wait *wait = &locks->wait;
    uint32_t stack =
        record->flags & LP_LOCK_HAS_STACK ? lp_stream_stack(stream, record->stack) : lp_site_stack(image, record->site);
    emit_step(image, stream->lane, LP_EVENT_LOCK_GIVEN_UP);
    forget_wait(image, wait);
    *wait = (struct lp_lock_wait){
        record->address, image->time,          whole->mutex, lp_lock_at(image, record->kind, record->address),
        stack,           .kind = record->kind, record->flags};
    wait->is_announced = stream->lane->instrumented.wanted_lock;
    wait->joined_tid = record->kind == LP_LOCK_JOIN ? record->holder_tid : 0;
    note_holder(image, wait, record, whole->holder_callers);
    locks->held_in_wait.count = 0;
    for (size_t i = 0; i < (record->record.size - sizeof *whole) / sizeof *whole->held; i++)
        LP_VECTOR_PUSH(&locks->held_in_wait, whole->held[i]);
    if (has_holder(wait))
        lp_blame_begin_wait(image, wait);
    if (has_holder(wait) && wait->holder)
        lp_outlet_put(&image->collection->outlet,
                      (struct lp_event){image->time, wait->address, (wait->flags & LP_LOCK_HELD_BY_READERS) != 0,
                                        wait->holder_site, wait->holder, LP_EVENT_LOCK_HELD, wait->lock});
    emit_step(image, stream->lane, LP_EVENT_LOCK_BLOCKED);
}

static void emit_wait(struct lp_image *image, struct lp_lane *lane) {
    const struct lp_lock_wait *wait = &lane->locks.wait;
    const struct lp_recording *recording = &image->collection->catalog->recording;
    uint64_t waited = image->time - wait->since;
    if (wait->is_announced ||
        (!lp_lock_is_contended(wait->kind) && recording->locks != LP_LOCKS_ALL && !recording->records_waits))
        return;
    lp_calls_end_interrupt(image, lane);
    lp_image_show_zones(image, lane);
    lp_image_emit(image, lane,
                  (struct lp_event){0, wait->address, waited, wait->stack, 0, LP_EVENT_LOCK_WAIT, wait->lock});
    if (wait->kind == LP_LOCK_JOIN && wait->holder)
        lp_outlet_put(&image->collection->outlet,
                      (struct lp_event){image->time, 1, waited, 0, wait->holder, LP_EVENT_LOCK_BLAME, wait->lock});
}

static void end_wait(struct lp_image *image, struct lp_lane *lane, const struct lp_lock_record *record) {
    struct lp_lock_wait *wait = &lane->locks.wait;
    bool has_waited = wait->lock && wait->address == record->address && !(record->flags & LP_LOCK_WAS_REFUSED);
    bool has_lock = has_waited && !(record->flags & LP_LOCK_TIMED_OUT);
    if (!has_lock)
        emit_step(image, lane, LP_EVENT_LOCK_GIVEN_UP);
    if (has_waited) {
        note_holder(image, wait, record, NULL); /* the holder may have had no time to say so before */
        find_joined(image, wait);
        emit_wait(image, lane);
    }
    forget_wait(image, wait);
    if (has_lock)
        lp_blame_holder(image, wait->address, lane->thread, wait->stack);
}

static void take(struct lp_image *image, struct lp_lane *lane, const struct lp_lock_record *record) {
    struct lp_lane_locks *locks = &lane->locks;
    uint32_t lock = lp_lock_at(image, record->kind, record->address);
    bool has_stack = record->flags & LP_LOCK_HAS_STACK && locks->wanted_stack;
    uint32_t stack = has_stack ? locks->wanted_stack : lp_site_stack(image, record->site);
    locks->wanted_stack = 0;
    lp_image_emit(
        image, lane,
        (struct lp_event){0, record->address, record->flags & LP_LOCK_IS_SHARED, stack, 0, LP_EVENT_LOCK_TAKE, lock});
    lp_blame_holder(image, record->address, lane->thread, stack);
    if (locks->holds.count == HOLDS_MAX) /* other threads must have released them */
        locks->holds.count = 0;
    LP_VECTOR_PUSH(&locks->holds, {record->address, image->time, lock});
}

static void release(struct lp_image *image, struct lp_lane *lane, uint64_t address) {
    struct lp_lane_locks *locks = &lane->locks;
    for (size_t at = locks->holds.count; at-- > 0;) {
        struct lp_lock_hold *hold = &locks->holds.items[at];
        if (hold->address != address)
            continue;
        lp_image_emit(
            image, lane,
            (struct lp_event){0, address, image->time - hold->since, 0, 0, LP_EVENT_LOCK_RELEASE, hold->lock});
        memmove(hold, hold + 1, (--locks->holds.count - at) * sizeof *hold);
        return;
    }
}

bool lp_locks_read(struct lp_image *image, struct lp_stream *stream, const struct lp_lock_record *record) {
    if (record->kind >= LP_LOCK_KIND_COUNT)
        return false;
    switch (record->record.detail) {
    case LP_LOCK_WANTED:
        stream->lane->locks.wanted_stack = lp_stream_stack(stream, record->stack);
        return true;
    case LP_LOCK_WAITING:
        if (record->record.size < sizeof(struct lp_wait_record))
            return false;
        begin_wait(image, stream, (const struct lp_wait_record *)record);
        return true;
    case LP_LOCK_WAITED:
        end_wait(image, stream->lane, record);
        return true;
    case LP_LOCK_TAKEN:
        take(image, stream->lane, record);
        return true;
    case LP_LOCK_RELEASED:
        release(image, stream->lane, record->address);
        return true;
    default:
        return false;
    }
}

void lp_locks_finish(struct lp_image *image) {
    LP_VECTOR_EACH (lane, &image->lanes)
        find_joined(image, &(*lane)->locks.wait);
    lp_deadlocks_find(image);
    LP_VECTOR_EACH (each, &image->lanes) {
        struct lp_lane *lane = *each;
        emit_step(image, lane, LP_EVENT_LOCK_GIVEN_UP);
        /* Any other kind of wait may have been cancelled long ago. */
        if (has_holder(&lane->locks.wait))
            emit_wait(image, lane);
        forget_wait(image, &lane->locks.wait);
        while (lane->locks.holds.count > 0)
            release(image, lane, lane->locks.holds.items[lane->locks.holds.count - 1].address);
    }
}
