/* Critical sections, slim locks and their conditions. A lock is first tried, and only a thread that finds it busy
 * records anything. */
#include "agent/locks.h"
#include "agent/windows/detours.h"

static struct {
    NTSTATUS (*RtlEnterCriticalSection)(CRITICAL_SECTION *), (*RtlLeaveCriticalSection)(CRITICAL_SECTION *);
    BOOL (*RtlTryEnterCriticalSection)(CRITICAL_SECTION *);
    void (*RtlAcquireSRWLockExclusive)(SRWLOCK *), (*RtlReleaseSRWLockExclusive)(SRWLOCK *);
    void (*RtlAcquireSRWLockShared)(SRWLOCK *), (*RtlReleaseSRWLockShared)(SRWLOCK *);
    BOOLEAN (*RtlTryAcquireSRWLockExclusive)(SRWLOCK *), (*RtlTryAcquireSRWLockShared)(SRWLOCK *);
    NTSTATUS (*RtlSleepConditionVariableCS)(CONDITION_VARIABLE *, CRITICAL_SECTION *, const LARGE_INTEGER *);
    NTSTATUS (*RtlSleepConditionVariableSRW)(CONDITION_VARIABLE *, SRWLOCK *, const LARGE_INTEGER *, ULONG);
} ntdll;

/* Whether any lock that shares this entry of lp_takers has had a reader. Most slim locks serve as plain mutexes. */
static _Atomic bool has_had_reader[LP_COUNT(lp_takers)];

/* The heap's own locks are not the program's. */
static LP_ALWAYS_INLINE struct lp_thread *watch(void) {
    bool is_programs = lp_self.activity <= LP_ACTIVITY_PROGRAM && !lp_self.is_in_lock;
    return is_programs ? lp_locks_watch() : NULL;
}

/* One of the system's functions may use another. */
#define UNSEEN(statement)                                                                                              \
    lp_self.is_in_lock = true;                                                                                         \
    statement;                                                                                                         \
    lp_self.is_in_lock = false

#define CALL_OF(lock, kind, flags)                                                                                     \
    ((struct lp_lock_call){(uintptr_t)(lock), LP_OWN_FRAME(), kind, LP_LOCK_HAS_STACK | (flags)})

static LP_ALWAYS_INLINE void release(const void *lock) {
    if (lp_self.activity == LP_ACTIVITY_PROGRAM && !lp_self.is_in_lock && !lp_lock_release_quickly((uintptr_t)lock))
        lp_lock_release((uintptr_t)lock);
}

static NTSTATUS ntdll_RtlEnterCriticalSection(CRITICAL_SECTION *section) {
    struct lp_thread *thread = watch();
    if (!thread)
        return ntdll.RtlEnterCriticalSection(section);
    struct lp_lock_call call = CALL_OF(section, LP_LOCK_MUTEX, 0);
    NTSTATUS status = 0;
    lp_lock_want(thread, call);
    if (LP_UNLIKELY(!ntdll.RtlTryEnterCriticalSection(section))) {
        lp_lock_record(LP_LOCK_WAITING, call, HandleToULong(*(volatile HANDLE *)&section->OwningThread));
        UNSEEN(status = ntdll.RtlEnterCriticalSection(section));
        lp_lock_record(LP_LOCK_WAITED, call, 0);
    }
    lp_lock_taken(thread, call);
    return status;
}

static NTSTATUS ntdll_RtlLeaveCriticalSection(CRITICAL_SECTION *section) {
    release(section);
    return ntdll.RtlLeaveCriticalSection(section);
}

#define DEFINE_TRY_HOOK(result_type, name, type, call_of)                                                              \
    static result_type ntdll_##name(type *lock) {                                                                      \
        struct lp_thread *thread = watch();                                                                            \
        if (!thread)                                                                                                   \
            return ntdll.name(lock);                                                                                   \
        struct lp_lock_call call = call_of;                                                                            \
        lp_lock_want(thread, call);                                                                                    \
        result_type is_taken = ntdll.name(lock);                                                                       \
        if (is_taken)                                                                                                  \
            lp_lock_taken(thread, call);                                                                               \
        return is_taken;                                                                                               \
    }

DEFINE_TRY_HOOK(BOOL, RtlTryEnterCriticalSection, CRITICAL_SECTION, CALL_OF(lock, LP_LOCK_MUTEX, 0))

static LP_ALWAYS_INLINE uint8_t slim_flags(const SRWLOCK *lock, bool is_shared) {
    _Atomic bool *had_reader = &has_had_reader[lp_taker_of((uintptr_t)lock) - lp_takers];
    if (is_shared && !LP_LOAD_RELAXED(had_reader))
        *had_reader = true;
    return is_shared ? LP_LOCK_IS_SHARED : 0;
}

/* A slim lock does not name its writer. The last one is that if it still holds the lock. */
static void record_slim_wait(struct lp_lock_call call) {
    const struct lp_taker *taker = lp_taker_of(call.address);
    const struct lp_thread *writer = taker->address == call.address ? lp_self_of(taker->tid)->thread : NULL;
    bool is_written = writer && lp_thread_holds(writer, call.address);
    if (call.flags & LP_LOCK_IS_SHARED || !has_had_reader[taker - lp_takers])
        call.flags |= LP_LOCK_HAS_NO_READERS;
    lp_lock_record(LP_LOCK_WAITING, call, is_written ? writer->tid : 0);
}

#define DEFINE_SLIM_HOOKS(way, is_shared)                                                                              \
    static void ntdll_RtlAcquireSRWLock##way(SRWLOCK *lock) {                                                          \
        struct lp_thread *thread = watch();                                                                            \
        if (!thread) {                                                                                                 \
            ntdll.RtlAcquireSRWLock##way(lock);                                                                        \
            return;                                                                                                    \
        }                                                                                                              \
        struct lp_lock_call call = CALL_OF(lock, LP_LOCK_RWLOCK, slim_flags(lock, is_shared));                         \
        lp_lock_want(thread, call);                                                                                    \
        if (LP_UNLIKELY(!ntdll.RtlTryAcquireSRWLock##way(lock))) {                                                     \
            record_slim_wait(call);                                                                                    \
            UNSEEN(ntdll.RtlAcquireSRWLock##way(lock));                                                                \
            lp_lock_record(LP_LOCK_WAITED, call, 0);                                                                   \
        }                                                                                                              \
        lp_lock_taken(thread, call);                                                                                   \
    }                                                                                                                  \
    static void ntdll_RtlReleaseSRWLock##way(SRWLOCK *lock) {                                                          \
        release(lock);                                                                                                 \
        ntdll.RtlReleaseSRWLock##way(lock);                                                                            \
    }                                                                                                                  \
    DEFINE_TRY_HOOK(BOOLEAN, RtlTryAcquireSRWLock##way, SRWLOCK,                                                       \
                    CALL_OF(lock, LP_LOCK_RWLOCK, slim_flags(lock, is_shared)))

DEFINE_SLIM_HOOKS(Exclusive, false)
DEFINE_SLIM_HOOKS(Shared, true)

#define WAIT_FOR_CONDITION(condition, lock, kind, flags, waiting)                                                      \
    struct lp_thread *thread = watch();                                                                                \
    if (!thread)                                                                                                       \
        return waiting;                                                                                                \
    lp_condition_begin(thread, condition, lock, LP_OWN_FRAME());                                                       \
    UNSEEN(NTSTATUS status = (waiting));                                                                               \
    lp_condition_end(thread, condition, LP_OWN_FRAME());                                                               \
    lp_lock_taken(thread, (struct lp_lock_call){(uintptr_t)(lock), LP_OWN_FRAME(), kind, flags});                      \
    return status

static NTSTATUS ntdll_RtlSleepConditionVariableCS(CONDITION_VARIABLE *condition, CRITICAL_SECTION *section,
                                                  const LARGE_INTEGER *time) {
    WAIT_FOR_CONDITION(condition, section, LP_LOCK_MUTEX, 0,
                       ntdll.RtlSleepConditionVariableCS(condition, section, time));
}

static NTSTATUS ntdll_RtlSleepConditionVariableSRW(CONDITION_VARIABLE *condition, SRWLOCK *lock,
                                                   const LARGE_INTEGER *time, ULONG mode) {
    WAIT_FOR_CONDITION(condition, lock, LP_LOCK_RWLOCK, slim_flags(lock, mode & CONDITION_VARIABLE_LOCKMODE_SHARED),
                       ntdll.RtlSleepConditionVariableSRW(condition, lock, time, mode));
}

#define DESCRIBE(name) LP_DETOUR(ntdll, name),
LP_DETOUR_GROUP(lp_lock_detours, "ntdll.dll", LP_FOR_LOCKS, LP_LOCK_FUNCTIONS(DESCRIBE));
