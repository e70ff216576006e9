/* The writing end of a ring (wire/arena.h). A record belongs to the collector as soon as it is committed.
 * Context: signal-safe, but one writer at a time: a ring is never shared between a thread and its signal handler. */
#pragma once

#include "agent/guest.h"
#include "wire/arena.h"
#include "wire/records.h"

enum lp_when_full {
    LP_FULL_WAIT,
    LP_FULL_DROP
};

struct lp_ring {
    uint8_t *at, *limit; /* the room left in the current chunk */
    uint8_t *chunks;
    struct lp_ring_state *state;
    enum lp_when_full when_full;
    uint64_t free_chunks;           /* a bit for each */
    uint32_t left, reclaimed;       /* how many chunks the writer has left, and how many of those came back */
    uint8_t order[LP_EVENT_CHUNKS]; /* the chunks that were left, in the order in which they will come back */
};

/* Each chunk keeps room for the record that leads out of it. */
enum {
    LP_RECORD_SIZE_MAX = LP_CHUNK_SIZE - sizeof(struct lp_record)
};

/* pre: the state is blank. */
void lp_ring_init(struct lp_ring *ring, struct lp_ring_state *state, void *chunks, unsigned chunk_count,
                  enum lp_when_full when_full);

bool lp_ring_turn(struct lp_ring *ring);

static LP_ALWAYS_INLINE bool lp_ring_has_room(const struct lp_ring *ring, size_t size) {
    return ring->limit - ring->at >= (ptrdiff_t)size;
}

/* Room for one record, or NULL if the recording is over or a dropping ring is full.
 * pre: `size` is padded, and at most LP_RECORD_SIZE_MAX. */
static LP_ALWAYS_INLINE void *lp_ring_reserve(struct lp_ring *ring, size_t size) {
    if (LP_UNLIKELY(!lp_ring_has_room(ring, size)) && !lp_ring_turn(ring))
        return NULL;
    if (!ring->at) /* this spares each caller a second test */
        __builtin_unreachable();
    return ring->at;
}

/* Release: whoever sees the head sees the records before it. It need not hold back what follows, since the allocator or
 * the lock passes a block on to another thread by a release of its own, which comes after this store. */
static LP_ALWAYS_INLINE void lp_ring_commit(struct lp_ring *ring, size_t size) {
    ring->at += size;
    atomic_store_explicit(&ring->state->head, (uint32_t)(ring->at - ring->chunks), memory_order_release);
}

/* For records that start with a struct lp_record: reserves one, and fills that part in. */
void *lp_ring_begin(struct lp_ring *ring, enum lp_record_kind kind, size_t size, uint32_t detail);
void lp_ring_end(struct lp_ring *ring, const struct lp_record *record);

/* A struct lp_record and the bytes behind it, cut to what a record can hold. */
void lp_ring_put(struct lp_ring *ring, enum lp_record_kind kind, uint32_t detail, const void *bytes, size_t size);

void lp_ring_count_loss(struct lp_ring *ring);
