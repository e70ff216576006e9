/* The collector's part in sampling a heap (wire/heap_sampling.h). Context: the collector's thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct lp_thinning {
    uint64_t interval; /* 0 if the heap is not sampled */
    uint64_t random;
};

/* Whether to keep a block that the agent has chosen. pre: the heap is sampled. */
bool lp_thinning_keeps_chosen(struct lp_thinning *thinning, uint64_t size);

/* Whether to keep a block of a hooked allocator, all of whose calls are reported. */
bool lp_thinning_keeps_any(struct lp_thinning *thinning, uint64_t size);
