#include "profiler/analysis/lock_profile.h"

static void add_waits(struct lp_lock_parties *parties, const struct lp_event *event, uint64_t count) {
    uint64_t key = lp_pair(event->thread, event->stack), place = lp_map_get(&parties->place, key);
    if (!place) {
        LP_VECTOR_PUSH(&parties->list, {event->thread, event->stack});
        lp_map_put(&parties->place, key, place = parties->list.count);
    }
    parties->list.items[place - 1].waits += count;
    parties->list.items[place - 1].time += event->amount;
}

void lp_lock_profile_take(struct lp_lock_profile *profile, const struct lp_event *event) {
    LP_VECTOR_EXTEND(&profile->locks, (size_t)event->subject + 1);
    struct lp_lock_figures *lock = &profile->locks.items[event->subject];
    lock->acquisitions += event->kind == LP_EVENT_LOCK_TAKE;
    lock->hold_time += event->kind == LP_EVENT_LOCK_RELEASE ? event->amount : 0;
    if (event->kind == LP_EVENT_LOCK_BLAME)
        add_waits(&lock->holders, event, event->address);
    if (event->kind != LP_EVENT_LOCK_WAIT)
        return;
    lock->waits++;
    lock->wait_time += event->amount;
    lock->longest_wait = LP_MAX(lock->longest_wait, event->amount);
    add_waits(&lock->waiters, event, 1);
}

static void deinit_parties(struct lp_lock_parties *parties) {
    LP_VECTOR_DEINIT(&parties->list);
    lp_map_deinit(&parties->place);
}

void lp_lock_profile_deinit(struct lp_lock_profile *profile) {
    LP_VECTOR_EACH (lock, &profile->locks) {
        deinit_parties(&lock->waiters);
        deinit_parties(&lock->holders);
    }
    LP_VECTOR_DEINIT(&profile->locks);
}
