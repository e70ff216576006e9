/* System calls, made without libc: its wrappers set errno, are cancellation points, and can be interposed.
 * Context: signal-safe. */
#pragma once

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "agent/os.h"

/* Returns the result, or minus an errno value. A call that the program's seccomp filter would not allow is not made,
 * and gives -EPERM. */
long lp_call(long number, const long arguments[6]);

#define LP_CALL(name, ...) LP_CALL_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define LP_CALL_PADDED(number, a, b, c, d, e, f, ...)                                                                  \
    lp_call(number, (const long[]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})

/* What mmap or mremap returned, or NULL. */
static inline void *lp_mapped(long result) {
    return result < 0 ? NULL : (void *)result;
}

/* Private memory that is neither filled in nor counted as locked, even after mlockall(); or NULL. */
void *lp_map_unlocked(size_t size, int protection, int flags);

/* The calling thread's CPU time in nanoseconds, or 0 if it cannot be read. */
uint64_t lp_thread_cpu_time(void);

/* The soft limit; the greatest number if there is none, or it cannot be read. */
uint64_t lp_limit_on(int resource);

/* 0 if the thread has ended. */
uint32_t lp_thread_id(pthread_t thread);

static inline uint64_t lp_nanoseconds(struct timeval time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

/* The kernel marks a robust mutex when the thread that holds it ends. This looks without touching the mutex. */
static inline bool lp_lock_owner_died(const pthread_mutex_t *lock) {
    return __atomic_load_n(&lock->__data.__lock, __ATOMIC_ACQUIRE) & FUTEX_OWNER_DIED;
}

/* Two paths' worth: a working directory and a path within it. */
enum {
    LP_PATH_ROOM = 2 * 4096
};

/* Copies `path` without a NUL, behind the working directory if it is relative, and returns the length. */
size_t lp_copy_full_path(char out[LP_PATH_ROOM], const char *path);
