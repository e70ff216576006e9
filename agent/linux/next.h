/* The functions that the hooks stand in front of: for each, the definition that the program would have reached without
 * the agent. Context: signal-safe. */
#pragma once

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <threads.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "agent/linux/libc_imports.h"

/* No header declares these for the agent's use. */
void __cxa_finalize(void *module);
void __longjmp_chk(jmp_buf place, int value);
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask, size_t size);
void *__sbrk(intptr_t change);
__typeof__(posix_spawn) pidfd_spawn, pidfd_spawnp; /* glibc has them from 2.39 on */

// clang-format off
#define LP_HOOKED_FUNCTIONS(X)                                                                                         \
    X(malloc) X(free) X(calloc) X(realloc) X(reallocarray) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc)    \
    X(pvalloc) X(malloc_usable_size)                                                                                   \
    X(pthread_create) X(thrd_create) X(pthread_setname_np) X(prctl) X(syscall) X(dlclose) X(_exit)                     \
    X(execve) X(execv) X(execvp) X(execvpe) X(fexecve) X(execveat) X(posix_spawn) X(posix_spawnp) X(system) X(popen)   \
    X(pidfd_spawn) X(pidfd_spawnp)                                                                                     \
    X(sigaction) X(signal) X(sysv_signal) X(sigprocmask) X(pthread_sigmask) X(sigaltstack) X(sigpending) X(sigwait)    \
    X(sigwaitinfo) X(sigtimedwait) X(sigsuspend) X(ppoll) X(pselect) X(epoll_pwait) X(_Fork) X(__cxa_finalize)         \
    X(longjmp) X(_longjmp) X(siglongjmp) X(__longjmp_chk) X(dl_iterate_phdr) X(swapcontext) X(setcontext)              \
    X(backtrace) X(clone) X(mmap) X(munmap) X(mremap) X(brk) X(sbrk) X(mlockall) X(mprotect) X(shmat) X(__sbrk)        \
    X(__ppoll_chk) X(epoll_pwait2) X(raise) X(pthread_kill) X(pthread_sigqueue) X(tgkill) X(dlsym) X(dlmopen)          \
    X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_timedlock) X(pthread_mutex_clocklock)               \
    X(pthread_mutex_unlock) X(mtx_lock) X(mtx_trylock) X(mtx_timedlock) X(mtx_unlock)                                  \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_tryrdlock) X(pthread_rwlock_timedrdlock) X(pthread_rwlock_clockrdlock)   \
    X(pthread_rwlock_wrlock) X(pthread_rwlock_trywrlock) X(pthread_rwlock_timedwrlock) X(pthread_rwlock_clockwrlock)   \
    X(pthread_rwlock_unlock) X(pthread_spin_lock) X(pthread_spin_trylock) X(pthread_spin_unlock)                       \
    X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait) X(cnd_wait) X(cnd_timedwait)              \
    X(sem_wait) X(sem_timedwait) X(sem_clockwait) X(pthread_barrier_wait)                                              \
    X(pthread_join) X(pthread_timedjoin_np) X(pthread_clockjoin_np) X(thrd_join)

/* What the agent needs from libc itself, past any library that fakes time, watches locks or checks memory. */
#define LP_LIBC_FUNCTIONS(X)                                                                                           \
    X(clock_gettime) X(sigaction) X(sysconf) X(pthread_mutexattr_init) X(pthread_mutexattr_setrobust)                  \
    X(pthread_mutex_init) X(pthread_mutex_lock) X(pthread_attr_init) X(pthread_attr_getstacksize)                      \
    X(pthread_getcpuclockid) X(pthread_attr_getstack) X(pthread_testcancel) X(sem_trywait) X(sigdelset)                \
    X(memcpy) X(mempcpy) X(memmove) X(memset) X(memcmp) X(bcmp) X(memmem) X(stpcpy) X(strcpy) X(strncpy) X(strlen)     \
    X(strnlen) X(strcmp) X(strncmp) X(strspn) X(strcspn) X(strchr) X(strrchr) X(strstr)
// clang-format on

#define LP_FUNCTION_POINTER(name) __typeof__(name) *(name);

struct lp_next {
    _Atomic bool is_resolved;
    bool is_late;                     /* lp_agent_is_late() */
    const struct link_map *sanitizer; /* one with an allocator of its own, or NULL */
    const struct link_map *libc;
    const struct link_map *allocator; /* the library that has `malloc` */
    LP_HOOKED_FUNCTIONS(LP_FUNCTION_POINTER)
    sighandler_t (*sigset)(int, sighandler_t); /* naming the declaration would earn a warning, as it is obsolete */
};

struct lp_libc {
    LP_LIBC_FUNCTIONS(LP_FUNCTION_POINTER)
};

extern LP_INTERNAL struct lp_next lp_next;
extern LP_INTERNAL struct lp_libc lp_libc;

/* Fills in both tables. lp_agent_catch_up() sees to this, so a hook that has called that can use them. */
void lp_next_resolve(void);

/* The library whose definition of this name comes next, or NULL. pre: lp_next_resolve() has been called. */
const struct link_map *lp_next_object(const char *name);

/* The code at `patched` has been hooked. If it begins one of lp_libc's functions, the agent goes straight to `body`. */
void lp_libc_bypass(uintptr_t patched, uintptr_t body);

/* For hooks that may pass their call on without catching up. */
#define LP_NEXT(name) (LP_LIKELY(lp_next.is_resolved) ? lp_next.name : (lp_next_resolve(), lp_next.name))
