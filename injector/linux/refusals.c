#include "injector/hooks/refusals.h"

#include <stddef.h>

#include "base/text.h"
#include "wire/linux/detours.h"

// clang-format off
const char *const lp_blocking_functions[] = {
    "libc:read", "libc:readv", "libc:pread64", "libc:preadv", "libc:recv", "libc:recvfrom", "libc:recvmsg",
    "libc:write", "libc:writev", "libc:pwrite64", "libc:pwritev", "libc:send", "libc:sendto", "libc:sendmsg",
    "libc:fsync", "libc:fdatasync", "libc:poll", "libc:ppoll", "libc:select", "libc:pselect", "libc:epoll_wait",
    "libc:epoll_pwait", "libc:epoll_pwait2", "libc:sleep", "libc:usleep", "libc:nanosleep", "libc:clock_nanosleep",
    "libc:thrd_sleep", "libc:pause", "libc:connect", "libc:accept", "libc:accept4", "libc:wait", "libc:waitpid",
    "libc:waitid", "libc:wait3", "libc:wait4", "libc:open", "libc:openat",
    "libstdc++:std::__atomic_futex_unsigned_base::_M_futex_wait_until*", NULL,
};
// clang-format on

#define QUOTED(name) #name,
const char *const lp_detoured_functions[] = {LP_DETOURED_FUNCTIONS(QUOTED) NULL};

const char *const lp_functions_returning_twice[] = {"setjmp",      "sigsetjmp", "vfork",  "getcontext",
                                                    "swapcontext", "clone",     "clone3", NULL};
const char *const lp_unwinding_functions[] = {"Unwind_*", "morestack*", "mcount", "fentry__", "Builtins_*", NULL};

bool lp_name_minds_its_caller(const char *name) {
    static const char *const names[] = {"dlopen",  "dlopen@*", "dlmopen*",         "dlsym",
                                        "dlsym@*", "dlvsym*",  "dl_iterate_phdr*", NULL};
    return lp_name_is_among(name, names);
}

bool lp_name_is_no_entry(const char *name) {
    static const char *const names[] = {"*.cold",
                                        "*.cold.*",
                                        "_start",
                                        "__restore_rt",
                                        "__x86_*thunk*",
                                        "__llvm_retpoline*",
                                        "__startcontext",
                                        "call_weak_fn",
                                        "__AArch64*Thunk_*",
                                        "__*_veneer",
                                        NULL};
    return lp_glob_matches_any(names, name);
}

const char *lp_refusal_by_system(const char *name, const char *module) {
    static const char *const locks[] = {
        "pthread_mutex_*lock*", "pthread_rwlock_*lock*", "pthread_spin_*lock*", "mtx_*lock*", "sem_*wait*", NULL};
    static const char *const in_kernel_page[] = {"time", "gettimeofday", NULL};
    bool is_libc = lp_glob_matches("libc.so*", module);
    if (lp_glob_matches("ld-linux*", module))
        return "is part of the dynamic loader";
    if (is_libc && lp_name_is_among(name, locks))
        return "has a lock hook in front of it; the locks view has its waits";
    return is_libc && lp_name_is_among(name, in_kernel_page) ? "runs in the vDSO" : NULL;
}

bool lp_module_is_runtime(const char *module) {
    static const char *const names[] = {"libc.so*",      "libm.so*",    "libmvec.so*", "ld-linux*",   "libgcc_s.so*",
                                        "libstdc++.so*", "libc++*.so*", "libunwind*",  "lib*san.so*", NULL};
    return lp_glob_matches_any(names, module);
}
