/* Records what the lock hooks see. Taking a free lock writes no record by default: it only notes the holder, for
 * whoever may come to wait. Context: signal-safe; takes no lock and leaves errno alone. */
#pragma once

#include "agent/thread.h"

struct lp_lock_call {
    uintptr_t address;
    uintptr_t frame; /* the hook's LP_OWN_FRAME() */
    uint8_t kind, flags;
};

/* Who took a lock last. Locks share entries, and nothing guards them, so each is only a hint. */
struct lp_taker {
    _Alignas(32) _Atomic uintptr_t address;
    _Atomic uintptr_t site;
    _Atomic uint32_t tid;
};

enum {
    LP_TAKER_BITS = 12
};

extern LP_INTERNAL struct lp_taker lp_takers[1 << LP_TAKER_BITS];

static LP_ALWAYS_INLINE struct lp_taker *lp_taker_of(uintptr_t address) {
    return &lp_takers[address * 0x9e3779b97f4a7c15U >> (64 - LP_TAKER_BITS)];
}

struct lp_thread *lp_locks_watch_slowly(void);

/* The calling thread, or NULL if its locks are not recorded. */
static LP_ALWAYS_INLINE struct lp_thread *lp_locks_watch(void) {
    struct lp_thread *thread = lp_self.thread;
    return LP_LIKELY(thread && thread->locks.choice) ? thread : lp_locks_watch_slowly();
}

/* `owner` is the holder's id if the lock itself tells that, or 0. With LP_LOCK_HAS_STACK in the flags it unwinds, so
 * the thread must not be holding the lock. */
void lp_lock_record(enum lp_lock_step step, struct lp_lock_call call, uint32_t owner);

void lp_locks_drop_held(struct lp_thread_locks *locks, size_t index);

/* Before any attempt. */
static LP_ALWAYS_INLINE void lp_lock_want(const struct lp_thread *thread, struct lp_lock_call call) {
    if (LP_UNLIKELY(thread->locks.choice == LP_LOCKS_ALL))
        lp_lock_record(LP_LOCK_WANTED, call, 0);
}

static LP_ALWAYS_INLINE void lp_lock_taken(struct lp_thread *thread, struct lp_lock_call call) {
    struct lp_thread_locks *locks = &thread->locks;
    uintptr_t site = lp_word_at(call.frame + LP_FRAME_RETURN_ADDRESS);
    if (!(call.flags & LP_LOCK_IS_SHARED)) {
        struct lp_taker *taker = lp_taker_of(call.address);
        LP_STORE_RELAXED(&taker->address, call.address);
        LP_STORE_RELAXED(&taker->site, site);
        LP_STORE_RELAXED(&taker->tid, thread->tid);
    }
    if (LP_UNLIKELY(locks->held_count >= LP_HELD_LOCKS_MAX))
        lp_locks_drop_held(locks, 0);
    locks->held[locks->held_count++ % LP_HELD_LOCKS_MAX] = (struct lp_held_lock){call.address, site};
    if (LP_UNLIKELY(locks->choice == LP_LOCKS_ALL))
        lp_lock_record(LP_LOCK_TAKEN, call, 0);
}

void lp_lock_release_slowly(struct lp_thread *thread, uintptr_t address);

/* Before the real call, so that the next holder's record comes later. */
static LP_ALWAYS_INLINE void lp_lock_release(uintptr_t address) {
    struct lp_thread *thread = lp_self.thread;
    if (LP_UNLIKELY(!thread || !thread->locks.choice))
        return;
    struct lp_thread_locks *locks = &thread->locks;
    uint32_t last = locks->held_count - 1;
    if (LP_LIKELY(last < LP_HELD_LOCKS_MAX && locks->held[last].address == address && locks->choice != LP_LOCKS_ALL))
        locks->held_count = last;
    else
        lp_lock_release_slowly(thread, address);
}
