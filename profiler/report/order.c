#include "profiler/report/order.h"

static int compare(const void *a, const void *b) {
    const struct lp_ranked *first = a, *second = b;
    if (first->value != second->value)
        return LP_COMPARE(second->value, first->value);
    return first->tiebreak != second->tiebreak ? LP_COMPARE(second->tiebreak, first->tiebreak)
                                               : LP_COMPARE(first->index, second->index);
}

static lp_order sorted(lp_order order) {
    LP_VECTOR_SORT(&order, compare);
    return order;
}

lp_order lp_order_zones(const struct lp_profile *profile) {
    lp_order order = {0};
    for (uint32_t id = 1; id < profile->zones.zones.count; id++)
        if (profile->zones.zones.items[id])
            LP_VECTOR_PUSH(&order, {id, profile->zones.zones.items[id]->total});
    return sorted(order);
}

lp_order lp_order_gpu_zones(const struct lp_profile *profile) {
    lp_order order = {0};
    for (uint32_t i = 0; i < profile->gpu.zones.count; i++)
        if (profile->gpu.zones.items[i]->calls.durations.count > 0)
            LP_VECTOR_PUSH(&order, {i, profile->gpu.zones.items[i]->total});
    return sorted(order);
}

lp_order lp_order_waits(const struct lp_profile *profile) {
    lp_order order = {0};
    for (uint32_t i = 0; i < profile->zones.waits.count; i++)
        LP_VECTOR_PUSH(&order, {i, profile->zones.waits.items[i].time});
    return sorted(order);
}

lp_order lp_order_locks(const struct lp_profile *profile) {
    lp_order order = {0};
    for (uint32_t id = 1; id < profile->locks.locks.count; id++) {
        const struct lp_lock_figures *lock = &profile->locks.locks.items[id];
        bool is_contended = lp_lock_is_contended(profile->catalog->locks.items[id].kind);
        if (lock->waits || lock->acquisitions)
            LP_VECTOR_PUSH(&order,
                           {id, is_contended ? lock->wait_time : 0, is_contended ? lock->hold_time : lock->wait_time});
    }
    return sorted(order);
}

lp_order lp_order_parties(const struct lp_lock_parties *parties) {
    lp_order order = {0};
    for (uint32_t i = 0; i < parties->list.count; i++)
        LP_VECTOR_PUSH(&order, {i, parties->list.items[i].time});
    return sorted(order);
}
