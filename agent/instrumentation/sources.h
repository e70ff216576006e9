/* The places in the source that a thread has told the collector of. Each is copied when it is first used, so its
 * library may be unloaded afterwards. Context: signal-safe; the thread is on a visit. A zeroed table is empty. */
#pragma once

#include "agent/agent.h"
#include "agent/instrumentation/api.h"
#include "agent/ring.h"

struct lp_known_sources {
    uint32_t count;
    uint64_t keys[LP_SOURCE_ID_MASK + 1]; /* by id, with open addressing; 0 is vacant */
};

/* An address alone could be that of another source, once its memory has been reused. */
static LP_ALWAYS_INLINE uint64_t lp_source_key(const struct limpet_source *source) {
    uint64_t texts = (uintptr_t)source->name + ((uintptr_t)source->function << 12) + ((uintptr_t)source->file << 24);
    uint64_t place =
        (uintptr_t)source + ((uint64_t)(source->line + (LP_LOAD_RELAXED(&lp_agent.code_epoch) << 9)) << 40);
    return (place * 0x9e3779b97f4a7c15U + texts * 0xc2b2ae3d27d4eb4fU) | 1;
}

/* Where the key is, or where it would go. */
static LP_ALWAYS_INLINE uint16_t lp_source_slot(const struct lp_known_sources *known, uint64_t key) {
    size_t id = key >> (64 - LP_SOURCE_ID_BITS);
    while (LP_UNLIKELY(known->keys[id] != key) && known->keys[id])
        id = (id + 1) & LP_SOURCE_ID_MASK;
    return (uint16_t)id;
}

/* Defines it in the ring if that is needed. */
uint16_t lp_source_id(struct lp_known_sources *known, struct lp_ring *ring, const struct limpet_source *source);

void lp_sources_forget(struct lp_known_sources *known);

/* 0 for NULL. */
size_t lp_length_up_to(const char *text, size_t most);
