/* The reading end of a ring (wire/arena.h). Whatever the ring holds, it reads only within it, comes to an end, and
 * lets the writer go on. Ownership: borrows the shared memory. Context: one thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"
#include "wire/arena.h"
#include "wire/records.h"

struct lp_ring_reader {
    struct lp_ring_state *state;
    const uint8_t *chunks;
    uint32_t size;
    uint32_t at, head; /* offsets in the ring */
    uint32_t released;
    uint32_t hops_left; /* how many more chunks may lie before the head */
    uint64_t faults;    /* how often the ring made no sense, and was skipped up to its head */
};

void lp_ring_reader_init(struct lp_ring_reader *ring, struct lp_ring_state *state, const void *chunks,
                         uint32_t chunk_count);

/* Notes how far the ring has been written. Only that much is read until the next look. */
void lp_ring_look(struct lp_ring_reader *ring);

/* Gives up on all that was written up to the last look. */
void lp_ring_fault(struct lp_ring_reader *ring);

/* Whether the writer must be woken, now that the reader has done what it can. */
bool lp_ring_rest(struct lp_ring_reader *ring);

/* The program can change the word at any moment, so it is read exactly once. Relaxed, here and wherever a
 * record is read in place: the look at the head has given the order. */
static inline uint64_t lp_ring_word(const struct lp_ring_reader *ring, size_t index) {
    return __atomic_load_n((const uint64_t *)(ring->chunks + ring->at) + index, __ATOMIC_RELAXED);
}

void lp_ring_next_chunk(struct lp_ring_reader *ring);

/* The next record's stamp, or 0 if there is none. Its first two words can then be read. */
static inline uint64_t lp_ring_peek(struct lp_ring_reader *ring) {
    while (ring->at != ring->head) {
        __builtin_prefetch(ring->chunks + ring->at + 1024); /* the lines come from another core */
        uint64_t stamp = lp_ring_word(ring, 0);
        if (LP_LIKELY((uint8_t)stamp != LP_RECORD_NEXT_CHUNK && stamp))
            return stamp;
        if (stamp)
            lp_ring_next_chunk(ring);
        else
            lp_ring_fault(ring);
    }
    return 0;
}

/* How many bytes of records may follow in this chunk. A record never ends in its last two words. */
static inline uint32_t lp_ring_room(const struct lp_ring_reader *ring) {
    uint32_t to_head = ring->head - ring->at; /* huge unless the head is further on */
    return LP_MIN(to_head, LP_CHUNK_SIZE - (uint32_t)sizeof(struct lp_record) - ring->at % LP_CHUNK_SIZE);
}

/* Whether the next record can have this padded size. */
static inline bool lp_ring_holds(const struct lp_ring_reader *ring, uint64_t size) {
    return size <= lp_ring_room(ring);
}

/* pre: lp_ring_holds(). */
static inline void lp_ring_skip(struct lp_ring_reader *ring, uint32_t size) {
    ring->at += size;
}

/* Takes a record that starts with a struct lp_record, as a private copy with a NUL behind it. NULL after a fault. */
const struct lp_record *lp_ring_take(struct lp_ring_reader *ring, uint64_t copy[LP_CHUNK_SIZE / sizeof(uint64_t)]);
