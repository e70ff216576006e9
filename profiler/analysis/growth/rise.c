#include "profiler/analysis/growth/rise.h"

#include "profiler/analysis/growth/trend.h"

static size_t without_clearing_up(const uint64_t *floors, size_t count) {
    size_t end = count;
    while (end > count - count / 8 && floors[end - 1] <= floors[end - 2])
        end--;
    return floors[count - 1] < floors[end - 1] ? end : count;
}

static uint64_t deepest_fall(const uint64_t *floors, const uint64_t *kept, size_t from, size_t count) {
    uint64_t fall = 0;
    for (size_t i = from; i < count; i++)
        fall = LP_MAX(fall, floors[i] - kept[i]);
    return fall;
}

/* A cache slows down as it fills, and a single jump is no trend. */
static bool keeps_pace(uint64_t start, uint64_t middle, uint64_t end) {
    double earlier = (double)(middle - start), later = (double)(end - middle);
    return later > 0 && later >= 0.4 * earlier && later <= 8 * earlier;
}

static bool rises_steadily(const uint64_t *kept, size_t last) {
    return keeps_pace(kept[last / 2], kept[last * 3 / 4], kept[last]) && kept[last] > kept[last * 7 / 8];
}

/* An array that is doubled whenever it is full grows only once while the time doubles. */
static bool rises_by_doubling(const uint64_t *kept, size_t last) {
    size_t jumps = 0;
    for (size_t i = last / 4; i < last; i++)
        jumps += kept[i + 1] > kept[i];
    uint64_t quarter = kept[last / 4], half = kept[last / 2];
    return jumps <= 4 && quarter > 0 && (double)half >= 1.4 * (double)quarter &&
           (double)kept[last] >= 1.4 * (double)half;
}

/* Under a sawtooth only the troughs tell, and it takes many in a row to rule out chance. */
static bool troughs_rise(const uint64_t *kept, size_t last) {
    for (size_t eighth = 1; eighth < 7; eighth++)
        if (kept[last * (eighth + 1) / 8] == kept[last * eighth / 8])
            return false;
    return keeps_pace(kept[last * 3 / 8], kept[last * 5 / 8], kept[last * 7 / 8]);
}

static struct lp_rise rise_between(const uint64_t *kept, size_t from, size_t to, size_t count) {
    return (struct lp_rise){kept[to] - kept[from], to - from, count, true};
}

struct lp_rise lp_find_rise(const uint64_t *floors, size_t count, bool has_exited) {
    if (count < LP_RISE_STEPS_MIN)
        return (struct lp_rise){0};
    count = has_exited ? without_clearing_up(floors, count) : count;
    size_t last = count - 1;
    uint64_t kept[LP_TREND_STEPS]; /* from each step to the end */
    kept[last] = floors[last];
    for (size_t i = last; i > 0; i--)
        kept[i - 1] = LP_MIN(kept[i], floors[i - 1]);

    /* As much as has been seen to fall may be the next tooth, which would count as a rise. */
    struct lp_rise rise = rise_between(kept, last / 2, last, count);
    uint64_t fall = deepest_fall(floors, kept, last / 4, count);
    if (fall > rise.bytes / 8 && troughs_rise(kept, last))
        return rise_between(kept, last * 3 / 8, last * 7 / 8, count);
    rise.has_fallen = fall > 0;
    bool rises = fall <= rise.bytes / 2 && (rises_steadily(kept, last) || rises_by_doubling(kept, last));
    return rises ? rise : (struct lp_rise){0};
}
