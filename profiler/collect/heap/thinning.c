#include "profiler/collect/heap/thinning.h"

#include <math.h>

#include "wire/heap_sampling.h"

/* `chance` is that with which the block has come this far. */
static bool keeps(struct lp_thinning *thinning, uint64_t size, double chance) {
    uint64_t weight = lp_heap_weight(thinning->interval, size);
    return weight == 1 || (double)lp_next_random(&thinning->random) * 0x1p-64 * chance * (double)weight < 1;
}

bool lp_thinning_keeps_chosen(struct lp_thinning *thinning, uint64_t size) {
    return keeps(thinning, size, 1 - exp2(-2 * ((double)size + 1) / (double)thinning->interval));
}

bool lp_thinning_keeps_any(struct lp_thinning *thinning, uint64_t size) {
    return keeps(thinning, size, 1);
}
