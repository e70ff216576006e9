#include "profiler/analysis/lock_profile.h"

static void add_wait(struct lp_lock_parties *parties, uint32_t thread, uint32_t stack, uint64_t time) {
    uint64_t place = lp_map_get(&parties->place, lp_pair(thread, stack));
    if (!place) {
        LP_VECTOR_PUSH(&parties->list, {thread, stack});
        lp_map_put(&parties->place, lp_pair(thread, stack), place = parties->list.count);
    }
    parties->list.items[place - 1].waits++;
    parties->list.items[place - 1].time += time;
}

void lp_lock_profile_take(struct lp_lock_profile *profile, const struct lp_event *event) {
    if (event->kind == LP_EVENT_LOCK_HOLDER) {
        profile->holder = (struct lp_lock_party){event->subject, event->stack};
        return;
    }
    LP_VECTOR_EXTEND(&profile->locks, (size_t)event->subject + 1);
    struct lp_lock_figures *lock = &profile->locks.items[event->subject];
    lock->acquisitions += event->kind == LP_EVENT_LOCK_TAKE;
    lock->hold_time += event->kind == LP_EVENT_LOCK_RELEASE ? event->amount : 0;
    if (event->kind != LP_EVENT_LOCK_WAIT)
        return;
    lock->waits++;
    lock->wait_time += event->amount;
    lock->longest_wait = LP_MAX(lock->longest_wait, event->amount);
    add_wait(&lock->waiters, event->thread, event->stack, event->amount);
    if (profile->holder.thread)
        add_wait(&lock->holders, profile->holder.thread, profile->holder.stack, event->amount);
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
