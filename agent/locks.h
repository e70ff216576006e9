/* Records what the lock hooks see. Taking a free lock writes no record by default: it only notes the holder, for
 * whoever may come to wait. Context: signal-safe; takes no lock and leaves errno alone. */
#pragma once

#include "agent/thread.h"

struct lp_lock_call {
    uintptr_t address;
    uintptr_t frame; /* the hook's LP_OWN_FRAME() */
    uint8_t kind, flags;
    uintptr_t mutex; /* a condition's */
};

/* Who took a lock last. Locks share entries, and nothing guards them, so each is only a hint. */
struct lp_taker {
    _Alignas(64) _Atomic uintptr_t address;
    _Atomic uintptr_t site;
    _Atomic uint32_t tid;
    _Atomic uintptr_t callers[LP_LOCK_CALLERS_MAX];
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

/* Before any attempt. */
static LP_ALWAYS_INLINE void lp_lock_want(const struct lp_thread *thread, struct lp_lock_call call) {
    if (LP_UNLIKELY(thread->locks.choice == LP_LOCKS_ALL))
        lp_lock_record(LP_LOCK_WANTED, call, 0);
}

/* Without optimisation, C++ takes every lock from one place, in functions with small frames that are chained. */
static LP_ALWAYS_INLINE bool lp_lock_is_taken_by_wrapper(uintptr_t frame) {
    return lp_caller_has_small_frame(frame);
}

/* pre: the thread holds fewer than LP_HELD_LOCKS_MAX. */
static LP_ALWAYS_INLINE void lp_lock_note_held(struct lp_thread *thread, uintptr_t address, uintptr_t site) {
    thread->locks.held[thread->locks.held_count++ % LP_HELD_LOCKS_MAX] = (struct lp_held_lock){address, site};
}

static LP_ALWAYS_INLINE void lp_lock_note_taker(const struct lp_thread *thread, uintptr_t address, uintptr_t site) {
    struct lp_taker *taker = lp_taker_of(address);
    LP_STORE_RELAXED(&taker->address, address);
    LP_STORE_RELAXED(&taker->site, site);
    LP_STORE_RELAXED(&taker->tid, thread->tid);
    LP_STORE_RELAXED(&taker->callers[0], 0);
}

void lp_lock_taken(struct lp_thread *thread, struct lp_lock_call call);

/* Before the real call, so that the next holder's record comes later. */
void lp_lock_release(uintptr_t address);

/* The same for the common case, which is the lock that was taken last. False if it is not that. */
static LP_ALWAYS_INLINE bool lp_lock_release_quickly(uintptr_t address) {
    struct lp_thread *thread = lp_self.thread;
    if (LP_UNLIKELY(!thread || thread->locks.choice != LP_LOCKS_CONTENDED))
        return false;
    uint32_t last = thread->locks.held_count - 1;
    if (LP_UNLIKELY(last >= LP_HELD_LOCKS_MAX || thread->locks.held[last].address != address))
        return false;
    thread->locks.held_count = last;
    return true;
}

/* For any thread, which may be changing that. */
bool lp_thread_holds(const struct lp_thread *thread, uintptr_t address);

/* Around a wait for a condition. The first releases the mutex; the caller notes that it is taken again. The thread
 * holds it before and after, so it cannot unwind: only the site is recorded. */
void lp_condition_begin(struct lp_thread *thread, const void *condition, const void *mutex, uintptr_t frame);
void lp_condition_end(const struct lp_thread *thread, const void *condition, uintptr_t frame);
