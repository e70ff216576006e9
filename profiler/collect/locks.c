#include "profiler/collect/locks.h"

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

static void note_holder(struct lp_image *image, struct lp_lock_wait *wait, const struct lp_lock_record *record) {
    uint32_t holder = (uint32_t)lp_map_get(&image->thread_of_tid, record->holder_tid);
    if (!holder || wait->holder_site || (wait->holder && wait->holder != holder))
        return;
    wait->holder = holder;
    wait->holder_site = lp_site_stack(image, record->holder_site);
}

static void find_joined(const struct lp_image *image, struct lp_lock_wait *wait) {
    if (!wait->holder && wait->joined_tid)
        wait->holder = (uint32_t)lp_map_get(&image->thread_of_tid, wait->joined_tid);
}

static void begin_wait(struct lp_image *image, struct lp_stream *stream, const struct lp_lock_record *record) {
    struct lp_lane_locks *locks = &stream->lane->locks;
    uint32_t stack =
        record->flags & LP_LOCK_HAS_STACK ? lp_stream_stack(stream, record->stack) : lp_site_stack(image, record->site);
    locks->wait =
        (struct lp_lock_wait){record->address, image->time,          lp_lock_at(image, record->kind, record->address),
                              stack,           .kind = record->kind, record->flags};
    locks->wait.joined_tid = record->kind == LP_LOCK_JOIN ? record->holder_tid : 0;
    note_holder(image, &locks->wait, record);
    locks->held_in_wait.count = 0;
    for (size_t i = 0; i < (record->record.size - sizeof *record) / sizeof *record->held; i++)
        LP_VECTOR_PUSH(&locks->held_in_wait, record->held[i]);
}

static void emit_wait(struct lp_image *image, struct lp_lane *lane) {
    const struct lp_lock_wait *wait = &lane->locks.wait;
    const struct lp_recording *recording = &image->collection->catalog->recording;
    if (wait->kind == LP_LOCK_JOIN && recording->locks != LP_LOCKS_ALL && !recording->records_waits)
        return;
    lp_calls_end_interrupt(image, lane);
    lp_image_show_zones(image, lane);
    lp_image_emit(image, lane,
                  (struct lp_event){.stack = wait->holder_site, .kind = LP_EVENT_LOCK_HOLDER, wait->holder});
    lp_image_emit(
        image, lane,
        (struct lp_event){0, wait->address, image->time - wait->since, wait->stack, 0, LP_EVENT_LOCK_WAIT, wait->lock});
}

static void end_wait(struct lp_image *image, struct lp_lane *lane, const struct lp_lock_record *record) {
    struct lp_lock_wait *wait = &lane->locks.wait;
    if (wait->lock && wait->address == record->address && !(record->flags & LP_LOCK_WAS_REFUSED)) {
        note_holder(image, wait, record); /* the holder may have had no time to say so before */
        find_joined(image, wait);
        emit_wait(image, lane);
    }
    wait->lock = 0;
}

static void take(struct lp_image *image, struct lp_lane *lane, const struct lp_lock_record *record) {
    struct lp_lane_locks *locks = &lane->locks;
    uint32_t lock = lp_lock_at(image, record->kind, record->address);
    uint32_t stack = record->flags & LP_LOCK_HAS_STACK ? locks->wanted_stack : lp_site_stack(image, record->site);
    lp_image_emit(image, lane, (struct lp_event){0, record->address, 0, stack, 0, LP_EVENT_LOCK_TAKE, lock});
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
        begin_wait(image, stream, record);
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
        /* Any other kind of wait may have been cancelled long ago. */
        if (lane->locks.wait.lock && lane->locks.wait.kind <= LP_LOCK_SPIN)
            emit_wait(image, lane);
        while (lane->locks.holds.count > 0)
            release(image, lane, lane->locks.holds.items[lane->locks.holds.count - 1].address);
    }
}
