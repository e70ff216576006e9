#include "agent/unwind/stack_cache.h"

uint16_t lp_stack_cache_add(struct lp_stack_cache *cache, const struct lp_stack_miss *miss,
                            const struct lp_checks *checks) {
    size_t passed = miss->checks_passed;
    if (!checks->are_complete || checks->count < passed || checks->items[passed - 1].value != miss->found)
        return 0;

    size_t count = checks->count - passed;
    size_t words = lp_record_padded(sizeof(struct lp_known_stack) + count * sizeof(struct lp_check)) / sizeof(uint64_t);
    uint32_t at = cache->used_words + 1;
    if (at + words > LP_STACK_CACHE_WORDS || cache->last_id == LP_STACK_ID_MAX) {
        lp_stack_cache_clear(cache);
        return 0;
    }

    uint32_t *bucket = &cache->buckets[lp_stack_bucket(miss->origin, miss->found)];
    struct lp_known_stack *entry = (struct lp_known_stack *)&cache->words[at];
    *entry = (struct lp_known_stack){miss->origin, miss->found, *bucket, ++cache->last_id, (uint16_t)count};
    memcpy(entry->checks, &checks->items[passed], count * sizeof(struct lp_check));
    cache->used_words += (uint32_t)words;
    *bucket = at;
    return entry->id;
}

void lp_stack_cache_clear(struct lp_stack_cache *cache) {
    if (!cache->used_words) /* a write would cost a new thread a page */
        return;
    memset(cache->buckets, 0, sizeof cache->buckets);
    cache->used_words = 0;
    cache->last_id = 0;
}
