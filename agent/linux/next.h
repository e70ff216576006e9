/* The functions that the hooks stand in front of: for each, the definition that the program would have reached without
 * the agent. Context: signal-safe. */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "agent/guest.h"

/* No header declares these for the agent's use. */
void __cxa_finalize(void *module);
void __longjmp_chk(jmp_buf place, int value);

// clang-format off
#define LP_HOOKED_FUNCTIONS(X)                                                                                         \
    X(malloc) X(free) X(calloc) X(realloc) X(reallocarray) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc)    \
    X(pvalloc)                                                                                                         \
    X(pthread_create) X(thrd_create) X(pthread_setname_np) X(prctl) X(syscall) X(dlclose) X(_exit)                     \
    X(execve) X(execv) X(execvp) X(execvpe) X(fexecve) X(execveat) X(posix_spawn) X(posix_spawnp) X(system) X(popen)   \
    X(sigaction) X(signal) X(sysv_signal) X(sigprocmask) X(pthread_sigmask) X(sigaltstack) X(sigpending) X(sigwait)    \
    X(sigwaitinfo) X(sigtimedwait) X(sigsuspend) X(ppoll) X(pselect) X(epoll_pwait) X(_Fork) X(__cxa_finalize)              \
    X(longjmp) X(_longjmp) X(siglongjmp) X(__longjmp_chk) X(dl_iterate_phdr)

/* What the agent needs from libc itself, past any library that fakes time, watches locks or checks memory. */
#define LP_LIBC_FUNCTIONS(X)                                                                                           \
    X(clock_gettime) X(sigaction) X(sysconf) X(pthread_mutexattr_init) X(pthread_mutexattr_setrobust)                  \
    X(pthread_mutex_init) X(pthread_mutex_lock) X(pthread_attr_init) X(pthread_attr_getstacksize)                      \
    X(pthread_getcpuclockid)                                                                                           \
    X(memcpy) X(mempcpy) X(memmove) X(memset) X(memcmp) X(bcmp) X(memmem) X(stpcpy) X(strcpy) X(strncpy) X(strlen)     \
    X(strnlen) X(strcmp) X(strncmp) X(strspn) X(strcspn) X(strchr) X(strrchr) X(strstr)
// clang-format on

#define LP_FUNCTION_POINTER(name) __typeof__(name) *(name);

struct lp_next {
    _Atomic bool is_resolved;
    const struct link_map *sanitizer; /* one with an allocator of its own, or NULL */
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

/* For hooks that may pass their call on without catching up. */
#define LP_NEXT(name) (LP_LIKELY(lp_next.is_resolved) ? lp_next.name : (lp_next_resolve(), lp_next.name))
