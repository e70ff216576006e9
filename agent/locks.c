#include "agent/locks.h"

#include "stubs.h"

struct lp_taker lp_takers[1 << LP_TAKER_BITS];

struct lp_thread *lp_locks_watch_slowly(void) {
    uint8_t activity;
    if (!lp_visit_begin_anywhere(&activity))
        return NULL;
    lp_set_activity(activity);
    return lp_self.thread->locks.choice ? lp_self.thread : NULL;
}

static void drop_held(struct lp_thread_locks *locks, size_t index) {
    uint32_t count = (uint32_t)lp_least(locks->held_count, LP_HELD_LOCKS_MAX);
    memmove(&locks->held[index], &locks->held[index + 1], (count - index - 1) * sizeof *locks->held);
    locks->held_count = count - 1;
}

/* The latest entry for the lock, or NULL. */
static const struct lp_held_lock *find_held(const struct lp_thread_locks *locks, uintptr_t address) {
    for (size_t i = lp_least(locks->held_count, LP_HELD_LOCKS_MAX); i-- > 0;)
        if (locks->held[i].address == address)
            return &locks->held[i];
    return NULL;
}

bool lp_thread_holds(const struct lp_thread *thread, uintptr_t address) {
    return find_held(&thread->locks, address);
}

static void note_callers(struct lp_taker *taker, uintptr_t frame) {
    enum {
        SMALL_FRAME = 160
    };
    uintptr_t sp = lp_caller_sp(frame);
    for (size_t i = 0; i < LP_LOCK_CALLERS_MAX; i++) {
        uintptr_t outer = lp_word_at(frame);
        uintptr_t last = outer + LP_FRAME_SIZE - 1;
        bool is_readable = last / LP_SMALL_PAGE == frame / LP_SMALL_PAGE || lp_range_has(lp_self.home, last);
        bool is_chained = outer - sp <= SMALL_FRAME && is_readable;
        LP_STORE_RELAXED(&taker->callers[i], is_chained ? lp_word_at(outer + LP_FRAME_RETURN_ADDRESS) : 0);
        if (!is_chained)
            return;
        frame = outer;
        sp = outer + LP_FRAME_SIZE;
    }
}

void lp_lock_taken(struct lp_thread *thread, struct lp_lock_call call) {
    struct lp_thread_locks *locks = &thread->locks;
    uintptr_t site = lp_word_at(call.frame + LP_FRAME_RETURN_ADDRESS);
    /* A recursive mutex is held from where it was taken first. */
    if (!(call.flags & LP_LOCK_IS_SHARED) && !find_held(locks, call.address)) {
        lp_lock_note_taker(thread, call.address, site);
        if (lp_lock_is_taken_by_wrapper(call.frame))
            note_callers(lp_taker_of(call.address), call.frame);
    }
    if (locks->held_count >= LP_HELD_LOCKS_MAX)
        drop_held(locks, 0);
    lp_lock_note_held(thread, call.address, site);
    if (locks->choice == LP_LOCKS_ALL)
        lp_lock_record(LP_LOCK_TAKEN, call, 0);
}

void lp_lock_release(uintptr_t address) {
    struct lp_thread *thread = lp_self.thread;
    if (!thread || !thread->locks.choice)
        return;
    const struct lp_held_lock *held = find_held(&thread->locks, address);
    if (held)
        drop_held(&thread->locks, (size_t)(held - thread->locks.held));
    if (thread->locks.choice == LP_LOCKS_ALL)
        lp_lock_record(LP_LOCK_RELEASED, (struct lp_lock_call){address}, 0);
}

/* This takes time for each thread, so it is the last resort. */
static void search_for_holder(struct lp_lock_record *record) {
    const struct lp_thread *thread;
    for (size_t i = 0; !record->holder_site && (thread = lp_thread_at(i)); i++) {
        bool may_be_it = !record->holder_tid || thread->tid == record->holder_tid;
        const struct lp_held_lock *held = may_be_it ? find_held(&thread->locks, record->address) : NULL;
        if (held) {
            record->holder_tid = thread->tid;
            record->holder_site = held->site;
        }
    }
}

static void find_holder(struct lp_lock_record *record, enum lp_lock_step step) {
    const struct lp_taker *taker = lp_taker_of(record->address);
    bool is_plausible = record->holder_tid ? taker->tid == record->holder_tid : taker->tid != lp_self.thread->tid;
    bool is_held_by_readers =
        record->kind == LP_LOCK_RWLOCK && !record->holder_tid && !(record->flags & LP_LOCK_HAS_NO_READERS);
    record->flags |= is_held_by_readers && !(record->flags & LP_LOCK_IS_SHARED) ? LP_LOCK_HELD_BY_READERS : 0;
    if (taker->address == record->address && !is_held_by_readers && is_plausible) {
        record->holder_tid = taker->tid;
        record->holder_site = taker->site;
    } else if (step == LP_LOCK_WAITING) {
        search_for_holder(record);
    }
    record->holder_site = lp_true_return_address(record->holder_site);
}

static void describe_wait(struct lp_wait_record *record, const struct lp_thread_locks *locks, uintptr_t mutex) {
    const struct lp_taker *taker = lp_taker_of(record->lock.address);
    bool is_holders = taker->address == record->lock.address && taker->tid == record->lock.holder_tid;
    record->mutex = mutex;
    for (size_t i = 0; i < LP_LOCK_CALLERS_MAX; i++)
        record->holder_callers[i] = is_holders ? lp_true_return_address(taker->callers[i]) : 0;
    size_t count = lp_least(locks->held_count, LP_HELD_LOCKS_MAX);
    for (size_t i = 0; i < count; i++)
        record->held[i] = (struct lp_held_lock){locks->held[i].address, lp_true_return_address(locks->held[i].site)};
    record->lock.record.size = (uint32_t)(sizeof *record + count * sizeof *record->held);
}

/* In a pause, only the ends of what has been recorded. */
static bool is_wanted(struct lp_thread_locks *locks, enum lp_lock_step step) {
    if (step == LP_LOCK_WAITED || step == LP_LOCK_RELEASED)
        return true;
    bool wanted = !lp_agent_is_paused() || (step == LP_LOCK_TAKEN && locks->has_open_wait);
    locks->has_open_wait = wanted && step == LP_LOCK_WAITING;
    return wanted;
}

void lp_lock_record(enum lp_lock_step step, struct lp_lock_call call, uint32_t owner) {
    uint8_t activity;
    struct lp_ring *ring = lp_visit_begin_anywhere(&activity);
    if (!ring)
        return;
    struct lp_thread *thread = lp_self.thread;
    if (!is_wanted(&thread->locks, step)) {
        lp_set_activity(activity);
        return;
    }
    bool unwinds = step <= LP_LOCK_WAITING && call.flags & LP_LOCK_HAS_STACK;
    uint16_t stack = unwinds ? lp_stack_of_hook(&thread->hook_stacks, ring, call.frame) : 0;
    /* With room for the records that follow a wait, which would otherwise wait for the collector with the lock held. */
    size_t room = sizeof(struct lp_lock_record) * (step <= LP_LOCK_WAITING ? 4 : 1) +
                  (step == LP_LOCK_WAITING ? sizeof(struct lp_wait_record) + sizeof thread->locks.held : 0);
    struct lp_lock_record *record = lp_ring_begin(ring, LP_RECORD_LOCK, room, step);
    if (record) {
        uintptr_t site = call.frame ? lp_true_return_address(lp_word_at(call.frame + LP_FRAME_RETURN_ADDRESS)) : 0;
        record->record.size = sizeof *record;
        *record = (struct lp_lock_record){record->record, call.address, site, 0, owner, stack, call.kind, call.flags};
        if (call.kind <= LP_LOCK_SPIN && (step == LP_LOCK_WAITING || step == LP_LOCK_WAITED))
            find_holder(record, step);
        if (step == LP_LOCK_WAITING)
            describe_wait((struct lp_wait_record *)record, &thread->locks, call.mutex);
        lp_ring_end(ring, &record->record);
    }
    lp_set_activity(activity);
}

/* One that is waited for with other locks held can be part of a deadlock. */
static bool records_conditions(const struct lp_thread *thread) {
    return thread->locks.choice == LP_LOCKS_ALL || lp_agent.settings.records_waits || thread->locks.held_count > 0;
}

void lp_condition_begin(struct lp_thread *thread, const void *condition, const void *mutex, uintptr_t frame) {
    lp_lock_release((uintptr_t)mutex);
    if (records_conditions(thread))
        lp_lock_record(LP_LOCK_WAITING,
                       (struct lp_lock_call){(uintptr_t)condition, frame, LP_LOCK_CONDITION, .mutex = (uintptr_t)mutex},
                       0);
}

void lp_condition_end(const struct lp_thread *thread, const void *condition, uintptr_t frame) {
    if (records_conditions(thread))
        lp_lock_record(LP_LOCK_WAITED, (struct lp_lock_call){(uintptr_t)condition, frame, LP_LOCK_CONDITION}, 0);
}
