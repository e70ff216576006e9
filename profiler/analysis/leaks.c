#include "profiler/analysis/leaks.h"

#include <xxhash.h>

void lp_leaks_add(struct lp_leaks *leaks, uint32_t owner, const struct lp_event *event) {
    uint32_t parts[] = {owner, event->stack, event->subject, event->thread};
    uint64_t key = XXH3_64bits(parts, sizeof parts), place = lp_map_get(&leaks->place, key);
    if (!place) {
        LP_VECTOR_PUSH(&leaks->list, {owner, event->stack, event->subject, event->thread});
        lp_map_put(&leaks->place, key, place = leaks->list.count);
    }
    leaks->list.items[place - 1].blocks++;
    leaks->list.items[place - 1].bytes += event->amount;
}

void lp_leaks_deinit(struct lp_leaks *leaks) {
    LP_VECTOR_DEINIT(&leaks->list);
    lp_map_deinit(&leaks->place);
}
