#include "profiler/capture/zone_balance.h"

void lp_zone_balance_switch(struct lp_zone_balance *balance, uint32_t thread, uint32_t fiber) {
    uint64_t key = lp_track_key(thread, fiber), place = lp_map_get(&balance->place_of_fiber, key);
    if (!place) {
        LP_VECTOR_PUSH(&balance->fibers, {.fiber = fiber});
        lp_map_put(&balance->place_of_fiber, key, place = balance->fibers.count);
    }
    balance->fibers.items[place - 1].thread = thread;
    lp_map_put(&balance->place_of_thread, thread, place);
}

uint64_t *lp_zone_depth(struct lp_zone_balance *balance, uint32_t thread) {
    if (!lp_map_get(&balance->place_of_thread, thread))
        lp_zone_balance_switch(balance, thread, 0);
    return &balance->fibers.items[lp_map_get(&balance->place_of_thread, thread) - 1].depth;
}

void lp_zone_balance_finish(struct lp_zone_balance *balance, struct lp_outlet *outlet, uint64_t time) {
    LP_VECTOR_EACH (fiber, &balance->fibers) {
        if (fiber->depth > 0)
            lp_outlet_put(outlet, (struct lp_event){time, .thread = fiber->thread, LP_EVENT_FIBER, fiber->fiber});
        for (; fiber->depth > 0; fiber->depth--)
            lp_outlet_put(outlet, (struct lp_event){time, .thread = fiber->thread, LP_EVENT_ZONE_END});
    }
    LP_VECTOR_DEINIT(&balance->fibers);
    lp_map_deinit(&balance->place_of_fiber);
    lp_map_deinit(&balance->place_of_thread);
}
