/* Turns an image's lock records into events, gives each lock a name, and finds the deadlocks in which it ends.
 * Ownership: each part is empty when zeroed, and owns its storage.
 * Context: the collector's thread; the outlet is switched to the image. */
#pragma once

#include <stdbool.h>

#include "base/map.h"
#include "base/vector.h"
#include "profiler/event/catalog.h"
#include "wire/records.h"

struct lp_image;
struct lp_lane;
struct lp_stream;

struct lp_lock_wait {
    uint64_t address, since;
    uint64_t mutex; /* a condition's */
    uint32_t lock;  /* 0 if the thread is not waiting */
    uint32_t stack, holder, holder_site;
    uint32_t joined_tid; /* that thread may not have begun yet */
    uint8_t kind, flags;
    bool is_announced; /* it is how the program waits for a lock that it has announced, and counts as that */
};

struct lp_lock_hold {
    uint64_t address, since;
    uint32_t lock;
};

struct lp_lane_locks {
    struct lp_lock_wait wait;
    LP_VECTOR(struct lp_held_lock) held_in_wait;
    LP_VECTOR(struct lp_lock_hold) holds; /* with --locks all */
    uint32_t wanted_stack;
};

struct lp_named_lock {
    uint64_t block; /* the start of the one that it is in, or 0 */
    uint32_t pool, lock;
};

struct lp_image_locks {
    LP_VECTOR(struct lp_named_lock) named;
    struct lp_map place_of_address; /* in `named`, plus one */
    struct lp_map queue_of_address;
};

void lp_lane_locks_deinit(struct lp_lane_locks *locks);
void lp_image_locks_deinit(struct lp_image_locks *locks);

/* False if the record makes no sense. */
bool lp_locks_read(struct lp_image *image, struct lp_stream *stream, const struct lp_lock_record *record);

/* The lane's thread is dead. */
void lp_locks_end_thread(struct lp_image *image, struct lp_lane *lane);

/* Reports the deadlocks, and the waits that are still going on. */
void lp_locks_finish(struct lp_image *image);

/* For locks.c, from names.c and deadlocks.c. */
uint32_t lp_lock_intern(struct lp_image *image, struct lp_lock lock);
uint32_t lp_lock_at(struct lp_image *image, enum lp_lock_kind kind, uint64_t address);
void lp_deadlocks_find(struct lp_image *image);

/* From blame.c, which shares the time that is waited for a lock among those who hold it meanwhile. */
void lp_blame_begin_wait(struct lp_image *image, const struct lp_lock_wait *wait);
void lp_blame_end_wait(struct lp_image *image, const struct lp_lock_wait *wait);
void lp_blame_holder(struct lp_image *image, uint64_t address, uint32_t thread, uint32_t site);
void lp_blame_deinit(struct lp_image_locks *locks);

/* The stack of the one frame that a return address is in; 0 for 0. */
uint32_t lp_site_stack(struct lp_image *image, uint64_t site);
