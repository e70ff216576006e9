/* Chooses blocks as wire/heap_sampling.h says, and remembers them, so that no other block's free needs a record.
 * Context: signal-safe and lock-free; a sampler belongs to one thread. pre: the heap is sampled. */
#pragma once

#include "agent/agent.h"

/* A zeroed one is ready. */
struct lp_heap_sampler {
    uint64_t gap; /* bytes before the next point */
    uint64_t random;
    bool is_seeded;
};

enum {
    LP_SAMPLED_BUCKETS = 1 << 16
};

/* For each bucket of addresses, a bit for each of its places that is taken. */
extern LP_INTERNAL _Atomic uint8_t lp_sampled_buckets[LP_SAMPLED_BUCKETS];

static LP_ALWAYS_INLINE size_t lp_sampled_bucket_of(const void *block) {
    return ((uintptr_t)block >> 4 ^ (uintptr_t)block >> 20) % LP_SAMPLED_BUCKETS;
}

/* Counts the block if it is plain that it is not chosen. Otherwise lp_heap_sampler_decide() must follow. */
static LP_ALWAYS_INLINE bool lp_heap_sampler_passes(struct lp_heap_sampler *sampler, size_t size) {
    if (LP_UNLIKELY(size >= sampler->gap || size >= lp_agent.settings.heap_interval))
        return false;
    sampler->gap -= size + 1;
    return true;
}

/* Whether the block is chosen. It is then remembered. */
bool lp_heap_sampler_decide(struct lp_heap_sampler *sampler, const void *block, size_t size);

/* Quick, and false for nearly all blocks that are not remembered. */
static LP_ALWAYS_INLINE bool lp_may_be_sampled(const void *block) {
    return LP_LOAD_RELAXED(&lp_sampled_buckets[lp_sampled_bucket_of(block)]);
}

void lp_remember_sampled(const void *block);

/* False if the block is certain not to have been remembered. */
bool lp_forget_sampled(const void *block);
