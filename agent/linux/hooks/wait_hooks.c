/* Waits for other threads that no lock's holder is behind: conditions, semaphores, barriers and joins. */
#include "agent/linux/calls.h"
#include "agent/linux/next.h"
#include "agent/locks.h"

static int end_wait(struct lp_lock_call call, int result) {
    lp_lock_record(LP_LOCK_WAITED, call, 0);
    return result;
}

#define WAIT_FOR(object, kind, flags, owner, waiting)                                                                  \
    struct lp_lock_call call = {(uintptr_t)(object), LP_OWN_FRAME(), kind, LP_LOCK_HAS_STACK | (flags)};               \
    lp_lock_record(LP_LOCK_WAITING, call, owner);                                                                      \
    return end_wait(call, waiting)

static void end_condition(struct lp_thread *thread, const void *condition, const void *mutex, uintptr_t frame) {
    lp_condition_end(thread, condition, frame);
    if (((const pthread_mutex_t *)mutex)->__data.__owner == (int)thread->tid)
        lp_lock_taken(thread, (struct lp_lock_call){(uintptr_t)mutex, frame, LP_LOCK_MUTEX});
}

#define WAIT_FOR_CONDITION(condition, mutex, waiting)                                                                  \
    struct lp_thread *thread = lp_locks_watch();                                                                       \
    if (!thread)                                                                                                       \
        return waiting;                                                                                                \
    lp_condition_begin(thread, condition, mutex, LP_OWN_FRAME());                                                      \
    int result = waiting;                                                                                              \
    end_condition(thread, condition, mutex, LP_OWN_FRAME());                                                           \
    return result

LP_EXPORT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    WAIT_FOR_CONDITION(condition, mutex, lp_next.pthread_cond_wait(condition, mutex));
}

LP_EXPORT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                     const struct timespec *deadline) {
    WAIT_FOR_CONDITION(condition, mutex, lp_next.pthread_cond_timedwait(condition, mutex, deadline));
}

LP_EXPORT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                                     const struct timespec *deadline) {
    WAIT_FOR_CONDITION(condition, mutex, lp_next.pthread_cond_clockwait(condition, mutex, clock, deadline));
}

LP_EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex) {
    WAIT_FOR_CONDITION(condition, mutex, lp_next.cnd_wait(condition, mutex));
}

LP_EXPORT int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline) {
    WAIT_FOR_CONDITION(condition, mutex, lp_next.cnd_timedwait(condition, mutex, deadline));
}

static bool takes_at_once(sem_t *semaphore) {
    int saved_errno = errno;
    lp_libc.pthread_testcancel(); /* as libc does, even where it need not wait */
    bool has_taken = lp_libc.sem_trywait(semaphore) == 0;
    errno = saved_errno;
    return has_taken;
}

LP_EXPORT int sem_wait(sem_t *semaphore) {
    if (!lp_locks_watch())
        return lp_next.sem_wait(semaphore);
    if (takes_at_once(semaphore))
        return 0;
    WAIT_FOR(semaphore, LP_LOCK_SEMAPHORE, 0, 0, lp_next.sem_wait(semaphore));
}

/* With a deadline, what libc checks first differs by version. So these only look at the count. */
static bool is_worth_recording(const sem_t *semaphore) {
    return lp_locks_watch() && *(const volatile uint32_t *)semaphore == 0;
}

LP_EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
    if (!is_worth_recording(semaphore))
        return lp_next.sem_timedwait(semaphore, deadline);
    WAIT_FOR(semaphore, LP_LOCK_SEMAPHORE, LP_LOCK_IS_TIMED, 0, lp_next.sem_timedwait(semaphore, deadline));
}

LP_EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline) {
    if (!is_worth_recording(semaphore))
        return lp_next.sem_clockwait(semaphore, clock, deadline);
    WAIT_FOR(semaphore, LP_LOCK_SEMAPHORE, LP_LOCK_IS_TIMED, 0, lp_next.sem_clockwait(semaphore, clock, deadline));
}

LP_EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier) {
    if (!lp_locks_watch())
        return lp_next.pthread_barrier_wait(barrier);
    struct lp_lock_call call = {(uintptr_t)barrier, LP_OWN_FRAME(), LP_LOCK_BARRIER, LP_LOCK_HAS_STACK};
    lp_lock_record(LP_LOCK_WAITING, call, 0);
    int result = lp_next.pthread_barrier_wait(barrier);
    call.flags |= result == 0 ? 0 : LP_LOCK_WAS_REFUSED; /* the last to come does not wait */
    return end_wait(call, result);
}

/* Recorded even by default, since a join can be part of a deadlock. */
#define JOIN(thread, flags, joining)                                                                                   \
    uint32_t tid = lp_locks_watch() ? lp_thread_id(thread) : 0;                                                        \
    if (!tid)                                                                                                          \
        return joining;                                                                                                \
    WAIT_FOR(0, LP_LOCK_JOIN, flags, tid, joining)

LP_EXPORT int pthread_join(pthread_t thread, void **ret) {
    JOIN(thread, 0, lp_next.pthread_join(thread, ret));
}

LP_EXPORT int pthread_timedjoin_np(pthread_t thread, void **ret, const struct timespec *deadline) {
    JOIN(thread, LP_LOCK_IS_TIMED, lp_next.pthread_timedjoin_np(thread, ret, deadline));
}

LP_EXPORT int pthread_clockjoin_np(pthread_t thread, void **ret, clockid_t clock, const struct timespec *deadline) {
    JOIN(thread, LP_LOCK_IS_TIMED, lp_next.pthread_clockjoin_np(thread, ret, clock, deadline));
}

LP_EXPORT int thrd_join(thrd_t thread, int *ret) {
    JOIN(thread, 0, lp_next.thrd_join(thread, ret));
}
