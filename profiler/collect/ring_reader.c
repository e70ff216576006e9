#include "profiler/collect/ring_reader.h"

#include <string.h>

void lp_ring_reader_init(struct lp_ring_reader *ring, struct lp_ring_state *state, const void *chunks,
                         uint32_t chunk_count) {
    *ring = (struct lp_ring_reader){.state = state, .chunks = chunks, .size = chunk_count * LP_CHUNK_SIZE};
}

void lp_ring_look(struct lp_ring_reader *ring) {
    /* Acquire, against lp_ring_commit(): the records before the head are whole. */
    uint32_t head = atomic_load_explicit(&ring->state->head, memory_order_acquire);
    if (head < ring->size && head % sizeof(uint64_t) == 0 &&
        head % LP_CHUNK_SIZE <= LP_CHUNK_SIZE - sizeof(struct lp_record))
        ring->head = head;
    else
        ring->faults++;
    ring->hops_left = ring->size / LP_CHUNK_SIZE;
}

void lp_ring_fault(struct lp_ring_reader *ring) {
    ring->at = ring->head;
    ring->faults++;
}

void lp_ring_next_chunk(struct lp_ring_reader *ring) {
    uint64_t next = lp_ring_word(ring, 1) >> 32;
    if (next >= ring->size / LP_CHUNK_SIZE || ring->hops_left == 0) {
        lp_ring_fault(ring);
        return;
    }
    ring->hops_left--;
    ring->at = (uint32_t)next * LP_CHUNK_SIZE;
    /* Release: no load from the old chunk may come after the writer has it back. */
    atomic_store_explicit(&ring->state->released, ++ring->released, memory_order_release);
}

bool lp_ring_rest(struct lp_ring_reader *ring) {
    struct lp_ring_state *state = ring->state;
    /* A release lets a later load pass it. Without this, a writer could miss the count and this its flag. */
    atomic_thread_fence(memory_order_seq_cst);
    if (!state->writer_waits)
        return false;
    state->writer_waits = false;
    /* After a fault the count of chunks is off. With nothing left to read, all that the writer has left are free. */
    if (ring->faults > 0 && ring->at == ring->head)
        ring->released = state->left;
    state->released = ring->released; /* a release too, for the chunks that a fault has skipped */
    return true;
}

const struct lp_record *lp_ring_take(struct lp_ring_reader *ring, uint64_t copy[LP_CHUNK_SIZE / sizeof(uint64_t)]) {
    uint32_t size = (uint32_t)lp_ring_word(ring, 1);
    if (size < sizeof(struct lp_record) || !lp_ring_holds(ring, lp_record_padded(size))) {
        lp_ring_fault(ring);
        return NULL;
    }
    memcpy(copy, ring->chunks + ring->at, size);
    ((char *)copy)[size] = '\0';
    lp_ring_skip(ring, (uint32_t)lp_record_padded(size));
    struct lp_record *record = (struct lp_record *)copy;
    record->size = size;
    return record;
}
