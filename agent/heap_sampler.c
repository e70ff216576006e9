#include "agent/heap_sampler.h"

#include "wire/heap_sampling.h"

enum {
    PLACES = 7,
    OVERFLOWED = 1 << PLACES /* for good: every free in the bucket is reported */
};

_Atomic uint8_t lp_sampled_buckets[LP_SAMPLED_BUCKETS];

/* By place first, since most buckets only ever use their first, and the rest then takes no memory. */
struct places {
    _Atomic(const void *) blocks[PLACES][LP_SAMPLED_BUCKETS];
};

static _Atomic(struct places *) places;

/* NULL if there is no memory, or another thread is just getting it. */
static struct places *get_places(void) {
    static _Atomic bool is_asked_for;
    if (!places && !atomic_exchange(&is_asked_for, true))
        places = lp_os_map(sizeof(struct places));
    return places;
}

void lp_remember_sampled(const void *block) {
    size_t bucket = lp_sampled_bucket_of(block);
    struct places *table = get_places();
    for (unsigned place = 0; table && place < PLACES; place++) {
        uint8_t bit = (uint8_t)(1U << place);
        if (!(atomic_fetch_or(&lp_sampled_buckets[bucket], bit) & bit)) {
            table->blocks[place][bucket] = block;
            return;
        }
    }
    lp_sampled_buckets[bucket] |= OVERFLOWED;
}

bool lp_forget_sampled(const void *block) {
    size_t bucket = lp_sampled_bucket_of(block);
    unsigned taken = lp_sampled_buckets[bucket];
    for (unsigned left = taken % OVERFLOWED; left; left &= left - 1) {
        unsigned place = (unsigned)__builtin_ctz(left);
        if (places->blocks[place][bucket] == block) {
            places->blocks[place][bucket] = NULL;
            lp_sampled_buckets[bucket] &= (uint8_t) ~(1U << place);
            return true;
        }
    }
    return taken & OVERFLOWED;
}

/* Minus the binary logarithm of bits / 2^64, with 32 bits behind the point: the agent has no floating point. */
static uint64_t surprise_of(uint64_t bits) {
    unsigned zeros = (unsigned)__builtin_clzll(bits | 1);
    uint64_t mantissa = (bits | 1) << zeros, fraction = 0;
    for (int digit = 0; digit < 32; digit++) {
        mantissa = (uint64_t)((unsigned __int128)mantissa * mantissa >> 64);
        uint64_t is_two_or_more = mantissa >> 63;
        fraction = fraction << 1 | is_two_or_more;
        mantissa <<= !is_two_or_more;
    }
    return ((uint64_t)(zeros + 1) << 32) - fraction;
}

static void draw_gap(struct lp_heap_sampler *sampler) {
    unsigned __int128 surprise = surprise_of(lp_next_random(&sampler->random));
    sampler->gap = (uint64_t)(surprise * lp_agent.settings.heap_interval >> 33);
}

static void seed(struct lp_heap_sampler *sampler) {
    static _Atomic uint32_t threads;
    sampler->random = lp_random_stream(lp_agent.settings.heap_seed, (uint64_t)lp_agent.image.id << 32 | ++threads);
    sampler->is_seeded = true;
    draw_gap(sampler);
}

bool lp_heap_sampler_decide(struct lp_heap_sampler *sampler, const void *block, size_t size) {
    if (!sampler->is_seeded) {
        seed(sampler);
        if (lp_heap_sampler_passes(sampler, size))
            return false;
    }
    draw_gap(sampler);
    lp_remember_sampled(block);
    return true;
}
