#include "agent/ring.h"

#include "agent/agent.h"

_Static_assert(LP_EVENT_CHUNKS <= 64 && LP_SAMPLE_CHUNKS <= LP_EVENT_CHUNKS, "a ring's chunks are bits of one word");

static void enter_chunk(struct lp_ring *ring, unsigned chunk) {
    ring->free_chunks &= ~((uint64_t)1 << chunk);
    ring->at = ring->chunks + (size_t)chunk * LP_CHUNK_SIZE;
    ring->limit = ring->at + LP_RECORD_SIZE_MAX;
}

void lp_ring_init(struct lp_ring *ring, struct lp_ring_state *state, void *chunks, unsigned chunk_count,
                  enum lp_when_full when_full) {
    *ring = (struct lp_ring){
        .chunks = chunks,
        .state = state,
        .when_full = when_full,
        .free_chunks = UINT64_MAX >> (64 - chunk_count),
    };
    enter_chunk(ring, 0);
}

/* Returns the count of released chunks that it went by. */
static uint32_t reclaim(struct lp_ring *ring) {
    /* Acquire: the collector has read a chunk to its end before it is written again. */
    uint32_t released = atomic_load_explicit(&ring->state->released, memory_order_acquire);
    for (; ring->reclaimed != released && ring->reclaimed != ring->left; ring->reclaimed++)
        ring->free_chunks |= (uint64_t)1 << ring->order[ring->reclaimed % LP_COUNT(ring->order)];
    return released;
}

static bool find_free_chunk(struct lp_ring *ring) {
    while (lp_agent_is_recording()) {
        uint32_t released = reclaim(ring);
        if (lp_agent.is_short_of_memory)
            ring->free_chunks &= ((uint64_t)1 << LP_LEAST_EVENT_CHUNKS) - 1;
        if (ring->free_chunks)
            return true;
        if (ring->when_full == LP_FULL_DROP)
            break;
        ring->state->left = ring->left; /* in case the program has overwritten it */
        /* Sequentially consistent, against the fence in lp_ring_rest(): either the collector sees this, or the wait
         * sees its new count. The same makes `left` visible before it. */
        ring->state->writer_waits = true;
        lp_agent_ring_doorbell();
        lp_os_wait(&ring->state->released, released);
    }
    return false;
}

bool lp_ring_turn(struct lp_ring *ring) {
    if (!find_free_chunk(ring))
        return false;

    unsigned next = (unsigned)__builtin_ctzll(ring->free_chunks);
    *(struct lp_record *)ring->at = (struct lp_record){LP_RECORD_NEXT_CHUNK, sizeof(struct lp_record), next};
    ring->order[ring->left++ % LP_COUNT(ring->order)] = (uint8_t)((ring->at - ring->chunks) / LP_CHUNK_SIZE);
    enter_chunk(ring, next);
    lp_ring_commit(ring, 0);
    /* Release: after a fault the collector frees as many chunks as this says, so they must have been left by then. */
    atomic_store_explicit(&ring->state->left, ring->left, memory_order_release);

    /* The collector comes by of its own accord, which costs the program nothing. It is called only when it is late. */
    if ((int)(ring->left - ring->reclaimed) >= __builtin_popcountll(ring->free_chunks))
        lp_agent_ring_doorbell();
    return true;
}

void *lp_ring_begin(struct lp_ring *ring, enum lp_record_kind kind, size_t size, uint32_t detail) {
    struct lp_record *record = lp_ring_reserve(ring, lp_record_padded(size));
    if (record)
        *record = (struct lp_record){lp_stamp(lp_now(), kind), (uint32_t)size, detail};
    return record;
}

void lp_ring_end(struct lp_ring *ring, const struct lp_record *record) {
    lp_ring_commit(ring, lp_record_padded(record->size));
}

void lp_ring_put(struct lp_ring *ring, enum lp_record_kind kind, uint32_t detail, const void *bytes, size_t size) {
    size = lp_least(size, LP_RECORD_SIZE_MAX - sizeof(struct lp_record));
    struct lp_record *record = lp_ring_begin(ring, kind, sizeof *record + size, detail);
    if (!record)
        return;
    if (size > 0)
        memcpy(record + 1, bytes, size);
    lp_ring_end(ring, record);
}

void lp_ring_count_loss(struct lp_ring *ring) {
    /* Atomic, since a handler may count too. No order: whoever must know of a loss has read a later record. */
    atomic_fetch_add_explicit(&ring->state->lost, 1, memory_order_relaxed);
}
