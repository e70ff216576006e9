#include "agent/linux/passage.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/linux/calls.h"
#include "agent/linux/environment.h"
#include "agent/linux/sandbox.h"
#include "agent/linux/scratch.h"
#include "elf_machine.h"
#include "wire/linux/loader_check.h"

enum {
    LEAST_DATA_LIMIT = 32 << 20,
    LEAST_ADDRESS_LIMIT = 64 << 20
};

/* Besides those that the loader makes too. */
static const struct lp_call_probe AGENT_CALLS[] = {
    {SYS_socket, {AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC}},
    {SYS_connect},
    {SYS_getsockopt, {0, SOL_SOCKET, SO_PEERCRED}},
    {SYS_setsockopt, {0, SOL_SOCKET, SO_RCVTIMEO}},
    {SYS_sendto},
    {SYS_recvmsg},
    {SYS_mmap, {0, 0, PROT_READ | PROT_WRITE, MAP_SHARED}},
    {SYS_mremap, {0, 0, 0, MREMAP_MAYMOVE}},
    {SYS_munlock},
    {SYS_mprotect, {0, 0, PROT_READ | PROT_WRITE | PROT_EXEC}},
    {SYS_madvise, {0, 0, MADV_WIPEONFORK}},
    {SYS_madvise, {0, 0, MADV_DONTFORK}},
    {SYS_madvise, {0, 0, MADV_DONTDUMP}},
    {SYS_madvise, {0, 0, MADV_NOHUGEPAGE}},
    {SYS_futex, {0, FUTEX_WAIT}},
    {SYS_futex, {0, FUTEX_WAKE}},
    {SYS_futex, {0, FUTEX_WAIT_PRIVATE}},
    {SYS_getpid},
    {SYS_getppid},
    {SYS_gettid},
    {SYS_geteuid},
    {SYS_getcwd},
    {SYS_getrusage},
    {SYS_prlimit64, {0, RLIMIT_STACK}},
    {SYS_prctl, {PR_GET_NAME}},
    {SYS_readlinkat},
    {SYS_faccessat},
    {SYS_newfstatat},
    {SYS_pread64},
    {SYS_clock_gettime, {CLOCK_THREAD_CPUTIME_ID}},
    {SYS_timer_create, {CLOCK_THREAD_CPUTIME_ID}},
    {SYS_timer_settime},
    {SYS_timer_delete},
    {SYS_sigaltstack},
    {SYS_rt_sigaction},
    {SYS_rt_sigprocmask},
    {SYS_rt_sigpending},
    {SYS_rt_sigtimedwait},
    {SYS_rt_sigqueueinfo},
    {SYS_rt_tgsigqueueinfo},
    {SYS_rt_sigreturn},
};

static const struct lp_call_probe LEAK_SCAN_CALLS[] = {
    {SYS_getdents64},
    {SYS_mincore},
    {SYS_statfs},
    {SYS_clock_nanosleep, {CLOCK_MONOTONIC}},
    {SYS_madvise, {0, 0, MADV_HUGEPAGE}},
};

static bool any_is_fatal(const struct lp_call_probe *calls, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (lp_sandbox_verdict(calls[i].number, calls[i].arguments) == LP_CALL_FATAL)
            return true;
    return false;
}

/* The new image inherits the seccomp filters, but not the agent's copies of them. So each call that an agent makes
 * must be harmless under them. */
static bool sandbox_admits_agent(void) {
    if (any_is_fatal(AGENT_CALLS, LP_COUNT(AGENT_CALLS)) ||
        (lp_agent.settings.scans_leaks && any_is_fatal(LEAK_SCAN_CALLS, LP_COUNT(LEAK_SCAN_CALLS))))
        return false;
    /* Many filters forbid only perf, which the agent can do without. */
    if (lp_sandbox_verdict(SYS_perf_event_open, (const long[6]){0}) == LP_CALL_FATAL ||
        lp_sandbox_verdict(SYS_fcntl, (const long[6]){0, F_SETSIG}) == LP_CALL_FATAL)
        lp_agent.arena->perf_is_dangerous = true;
    return true;
}

static size_t read_file(const char *path, uint64_t offset, void *bytes, size_t size) {
    long fd = LP_CALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return 0;
    long got = LP_CALL(pread64, fd, bytes, size, offset);
    LP_CALL(close, fd);
    return got > 0 ? (size_t)got : 0;
}

static bool rejects_agent(const struct lp_exec_target *target) {
    struct buffers {
        struct lp_loader_check check;
        char path[LP_PATH_ROOM];
    };
    struct lp_scratch scratch = lp_scratch_take(sizeof(struct buffers));
    struct buffers *buffers = scratch.memory;
    if (!buffers)
        return false;
    buffers->check.read = read_file;
    bool rejects = lp_exec_target_find(target, buffers->path) &&
                   lp_loader_rejects_agent(&buffers->check, buffers->path, LP_USUAL_LOADER, LP_ELF_MACHINE);
    lp_scratch_release(&scratch);
    return rejects;
}

enum lp_passage lp_passage_into(const struct lp_exec_target *target) {
    if (!sandbox_admits_agent())
        return LP_PASSAGE_SANDBOXED;
    if (lp_limit_on(RLIMIT_DATA) < LEAST_DATA_LIMIT || lp_limit_on(RLIMIT_AS) < LEAST_ADDRESS_LIMIT)
        return LP_PASSAGE_NO_ROOM;
    /* After chroot, or as another user. */
    long readable = LP_CALL(faccessat, AT_FDCWD, lp_environment_agent_path(), R_OK);
    if (readable < 0 && readable != -EPERM)
        return LP_PASSAGE_OUT_OF_REACH;
    return rejects_agent(target) ? LP_PASSAGE_WRONG_LOADER : LP_PASSAGE_OPEN;
}
