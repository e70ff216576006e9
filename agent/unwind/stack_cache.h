/* The first tier of the unwinder: recognises a stack that was walked before, by the words that decided that walk.
 * Comparing them is a run of independent loads, with no rule to look up.
 *
 * The entries form a trie. A root is found by the hook's frame and return address. Where a comparison fails, the word
 * that was found instead leads to the entry that goes on from there. Each word is thus read only after all that a walk
 * would have read before it have matched, so it is a word that the walk would read too.
 *
 * Context: one thread, outside its signal handler. A zeroed cache is empty. */
#pragma once

#include "agent/unwind/walk.h"
#include "machine.h"

struct lp_known_stack {
    uintptr_t origin; /* the hook's frame, or the address of the check that failed */
    uintptr_t found;  /* the return address, or the word that failed that check */
    uint32_t next;    /* in the same bucket */
    uint16_t id;
    uint16_t check_count;
    struct lp_check checks[];
};

enum {
    LP_STACK_BUCKET_BITS = 13,
    LP_STACK_CACHE_WORDS = 288 * 1024
};

struct lp_stack_cache {
    uint32_t code_epoch;
    uint32_t used_words;
    uint16_t last_id;
    uint32_t buckets[1 << LP_STACK_BUCKET_BITS]; /* indexes of `words`, of which the first is never used */
    uint64_t words[LP_STACK_CACHE_WORDS];
};

/* Where a search ended. */
struct lp_stack_miss {
    uintptr_t origin, found;
    size_t checks_passed; /* with the one that gave `found` */
};

static LP_ALWAYS_INLINE size_t lp_stack_bucket(uintptr_t origin, uintptr_t found) {
    return (origin * 3 + (found << 20) + found) * 0x9e3779b97f4a7c15U >> (64 - LP_STACK_BUCKET_BITS);
}

static LP_ALWAYS_INLINE const struct lp_known_stack *lp_stack_entry(const struct lp_stack_cache *cache,
                                                                    uintptr_t origin, uintptr_t found) {
    for (uint32_t at = cache->buckets[lp_stack_bucket(origin, found)]; at;) {
        const struct lp_known_stack *entry = (const struct lp_known_stack *)&cache->words[at];
        if (LP_LIKELY(entry->origin == origin && entry->found == found))
            return entry;
        at = entry->next;
    }
    return NULL;
}

/* The id of the stack above the hook's frame record, or 0. */
static LP_ALWAYS_INLINE uint16_t lp_stack_cache_find(const struct lp_stack_cache *cache, uintptr_t frame,
                                                     struct lp_stack_miss *miss) {
    uintptr_t origin = frame, found = lp_word_at(frame + LP_FRAME_RETURN_ADDRESS);
    size_t passed = 1;
    for (const struct lp_known_stack *entry; (entry = lp_stack_entry(cache, origin, found));) {
        const struct lp_check *check = entry->checks, *end = check + entry->check_count;
        while (check < end && lp_word_at(frame + check->offset) == check->value)
            check++;
        if (check == end)
            return entry->id;
        origin = (uintptr_t)check;
        found = lp_word_at(frame + check->offset);
        passed += (size_t)(check - entry->checks) + 1;
    }
    *miss = (struct lp_stack_miss){origin, found, passed};
    return 0;
}

/* Adds the stack that a search has just missed, and returns its id; or 0 if it cannot be kept this time. */
uint16_t lp_stack_cache_add(struct lp_stack_cache *cache, const struct lp_stack_miss *miss,
                            const struct lp_checks *checks);

void lp_stack_cache_clear(struct lp_stack_cache *cache);
