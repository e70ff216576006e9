/* Mutexes, rwlocks and spin locks. A lock is first tried, and only a thread that finds it busy records anything. */
#include <errno.h>
#include <sys/single_threaded.h>

#include "agent/linux/next.h"
#include "agent/locks.h"

/* How one family of functions reports, and what can be read from its locks. */
struct family {
    uint8_t kind;
    int busy, timed_out, owner_died;
    uint32_t (*owner_of)(const volatile void *lock);
};

static uint32_t mutex_owner(const volatile void *lock) {
    int owner = ((const volatile pthread_mutex_t *)lock)->__data.__owner;
    return owner > 0 && owner < 1 << 30 ? (uint32_t)owner : 0; /* a robust mutex keeps its state there too */
}

static uint32_t rwlock_owner(const volatile void *lock) {
    return (uint32_t)((const volatile pthread_rwlock_t *)lock)->__data.__cur_writer;
}

static uint32_t no_owner(const volatile void *lock) {
    (void)lock;
    return 0;
}

static const struct family MUTEX = {LP_LOCK_MUTEX, EBUSY, ETIMEDOUT, EOWNERDEAD, mutex_owner};
static const struct family C_MUTEX = {LP_LOCK_MUTEX, thrd_busy, thrd_timedout, 0, mutex_owner};
static const struct family RWLOCK = {LP_LOCK_RWLOCK, EBUSY, ETIMEDOUT, 0, rwlock_owner};
static const struct family SPIN = {LP_LOCK_SPIN, EBUSY, ETIMEDOUT, 0, no_owner};

static LP_ALWAYS_INLINE int note_if_taken(struct lp_thread *thread, const struct family *family,
                                          struct lp_lock_call call, int result) {
    if (LP_LIKELY(result == 0 || result == family->owner_died))
        lp_lock_taken(thread, call);
    return result;
}

static LP_OUT_OF_LINE int end_wait(const struct family *family, struct lp_lock_call call, int result) {
    if (result != 0 && result != family->owner_died)
        call.flags |= result == family->timed_out ? LP_LOCK_TIMED_OUT : LP_LOCK_WAS_REFUSED;
    lp_lock_record(LP_LOCK_WAITED, call, 0);
    return result;
}

#define CALL_OF(family, lock, flags)                                                                                   \
    { (uintptr_t)(lock), LP_OWN_FRAME(), (family).kind, LP_LOCK_HAS_STACK | (flags) }

/* The body of a hook. `attempt` must do as `acquisition` would, except that it reports busy where that would wait. */
#define ACQUIRE(family, lock, flags, attempt, acquisition)                                                             \
    struct lp_thread *thread = lp_locks_watch();                                                                       \
    if (LP_UNLIKELY(!thread))                                                                                          \
        return acquisition;                                                                                            \
    struct lp_lock_call call = CALL_OF(family, lock, flags);                                                           \
    lp_lock_want(thread, call);                                                                                        \
    int result = attempt;                                                                                              \
    if (LP_UNLIKELY(result == (family).busy)) {                                                                        \
        lp_lock_record(LP_LOCK_WAITING, call, (family).owner_of(lock));                                                \
        result = end_wait(&(family), call, acquisition);                                                               \
    }                                                                                                                  \
    return note_if_taken(thread, &(family), call, result)

#define DEFINE_TRY_HOOK(name, type, family, flags)                                                                     \
    LP_EXPORT int name(type *lock) {                                                                                   \
        struct lp_thread *thread = lp_locks_watch();                                                                   \
        if (!thread)                                                                                                   \
            return lp_next.name(lock);                                                                                 \
        struct lp_lock_call call = CALL_OF(family, lock, flags);                                                       \
        lp_lock_want(thread, call);                                                                                    \
        return note_if_taken(thread, &(family), call, lp_next.name(lock));                                             \
    }

#define DEFINE_UNLOCK_HOOK(name, type)                                                                                 \
    static LP_OUT_OF_LINE int slow_##name(type *lock) {                                                                \
        lp_lock_release((uintptr_t)lock);                                                                              \
        return LP_NEXT(name)(lock);                                                                                    \
    }                                                                                                                  \
    LP_EXPORT int name(type *lock) {                                                                                   \
        return lp_lock_release_quickly((uintptr_t)lock) ? lp_next.name(lock) : slow_##name(lock);                      \
    }

/* The bits of a mutex's kind. */
enum {
    ROBUST_OR_PRIORITY = 16 | 32 | 64,
    SHARED = 128
};

/* Trying a robust or a priority mutex is not quite the same as locking it, so those are only looked at. So is a
 * private one while there is one thread, which libc then locks without an atomic instruction. */
static LP_ALWAYS_INLINE bool is_to_be_tried(const pthread_mutex_t *mutex) {
    int kind = mutex->__data.__kind;
    return !(kind & ROBUST_OR_PRIORITY) && (!__libc_single_threaded || kind & SHARED || mutex->__data.__lock);
}

static LP_ALWAYS_INLINE bool looks_busy(const pthread_mutex_t *mutex) {
    uint32_t owner = mutex_owner(mutex);
    return owner && owner != lp_self.thread->tid;
}

#define TRY_MUTEX(mutex, acquisition)                                                                                  \
    (is_to_be_tried(mutex) ? lp_next.pthread_mutex_trylock(mutex) : looks_busy(mutex) ? EBUSY : (acquisition))

static LP_OUT_OF_LINE int lock_any_mutex(pthread_mutex_t *mutex) {
    ACQUIRE(MUTEX, mutex, 0, TRY_MUTEX(mutex, lp_next.pthread_mutex_lock(mutex)), lp_next.pthread_mutex_lock(mutex));
}

/* The commonest call of all has a short way. The other is a tail call, so that its frame stands for this one. */
LP_EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex) {
    struct lp_thread *thread = lp_self.thread;
    if (LP_UNLIKELY(!thread || thread->locks.choice != LP_LOCKS_CONTENDED ||
                    thread->locks.held_count >= LP_HELD_LOCKS_MAX ||
                    mutex->__data.__kind & (ROBUST_OR_PRIORITY | SHARED) || mutex->__data.__lock ||
                    lp_lock_is_taken_by_wrapper(LP_OWN_FRAME())))
        return lock_any_mutex(mutex);
    if (LP_UNLIKELY((__libc_single_threaded ? lp_next.pthread_mutex_lock : lp_next.pthread_mutex_trylock)(mutex) != 0))
        return lock_any_mutex(mutex);
    lp_lock_note_taker(thread, (uintptr_t)mutex, (uintptr_t)__builtin_return_address(0));
    lp_lock_note_held(thread, (uintptr_t)mutex, (uintptr_t)__builtin_return_address(0));
    return 0;
}

/* libc refuses a bad deadline, in some functions even where the lock is free. */
static bool is_valid(clockid_t clock, const struct timespec *deadline) {
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && deadline &&
           (unsigned long)deadline->tv_nsec < 1000000000;
}

#define ACQUIRE_BY(clock, deadline, family, lock, flags, attempt, acquisition)                                         \
    ACQUIRE(family, lock, LP_LOCK_IS_TIMED | (flags), is_valid(clock, deadline) ? (attempt) : (acquisition),           \
            acquisition)

LP_EXPORT int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
    ACQUIRE_BY(CLOCK_REALTIME, deadline, MUTEX, mutex, 0,
               TRY_MUTEX(mutex, lp_next.pthread_mutex_timedlock(mutex, deadline)),
               lp_next.pthread_mutex_timedlock(mutex, deadline));
}

LP_EXPORT int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline) {
    ACQUIRE_BY(clock, deadline, MUTEX, mutex, 0,
               TRY_MUTEX(mutex, lp_next.pthread_mutex_clocklock(mutex, clock, deadline)),
               lp_next.pthread_mutex_clocklock(mutex, clock, deadline));
}

DEFINE_TRY_HOOK(pthread_mutex_trylock, pthread_mutex_t, MUTEX, 0)
DEFINE_UNLOCK_HOOK(pthread_mutex_unlock, pthread_mutex_t)

LP_EXPORT int mtx_lock(mtx_t *mutex) {
    ACQUIRE(C_MUTEX, mutex, 0, lp_next.mtx_trylock(mutex), lp_next.mtx_lock(mutex));
}

LP_EXPORT int mtx_timedlock(mtx_t *mutex, const struct timespec *deadline) {
    ACQUIRE(C_MUTEX, mutex, LP_LOCK_IS_TIMED, lp_next.mtx_trylock(mutex), lp_next.mtx_timedlock(mutex, deadline));
}

DEFINE_TRY_HOOK(mtx_trylock, mtx_t, C_MUTEX, 0)
DEFINE_UNLOCK_HOOK(mtx_unlock, mtx_t)

#define DEFINE_RWLOCK_HOOKS(way, flags)                                                                                \
    LP_EXPORT int pthread_rwlock_##way(pthread_rwlock_t *lock) {                                                       \
        ACQUIRE(RWLOCK, lock, flags, lp_next.pthread_rwlock_try##way(lock), lp_next.pthread_rwlock_##way(lock));       \
    }                                                                                                                  \
    LP_EXPORT int pthread_rwlock_timed##way(pthread_rwlock_t *lock, const struct timespec *deadline) {                 \
        ACQUIRE_BY(CLOCK_REALTIME, deadline, RWLOCK, lock, flags, lp_next.pthread_rwlock_try##way(lock),               \
                   lp_next.pthread_rwlock_timed##way(lock, deadline));                                                 \
    }                                                                                                                  \
    LP_EXPORT int pthread_rwlock_clock##way(pthread_rwlock_t *lock, clockid_t clock,                                   \
                                            const struct timespec *deadline) {                                         \
        ACQUIRE_BY(clock, deadline, RWLOCK, lock, flags, lp_next.pthread_rwlock_try##way(lock),                        \
                   lp_next.pthread_rwlock_clock##way(lock, clock, deadline));                                          \
    }                                                                                                                  \
    DEFINE_TRY_HOOK(pthread_rwlock_try##way, pthread_rwlock_t, RWLOCK, flags)

DEFINE_RWLOCK_HOOKS(rdlock, LP_LOCK_IS_SHARED)
DEFINE_RWLOCK_HOOKS(wrlock, 0)
DEFINE_UNLOCK_HOOK(pthread_rwlock_unlock, pthread_rwlock_t)

LP_EXPORT int pthread_spin_lock(pthread_spinlock_t *lock) {
    ACQUIRE(SPIN, lock, 0, lp_next.pthread_spin_trylock(lock), lp_next.pthread_spin_lock(lock));
}

DEFINE_TRY_HOOK(pthread_spin_trylock, pthread_spinlock_t, SPIN, 0)
DEFINE_UNLOCK_HOOK(pthread_spin_unlock, pthread_spinlock_t)
