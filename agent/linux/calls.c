#include "agent/linux/calls.h"

#include <sys/mman.h>

#include "agent/agent.h"
#include "agent/linux/next.h"
#include "agent/linux/sandbox.h"
#include "agent/linux/text_files.h"
#include "system_call.h"

long lp_call(long number, const long arguments[6]) {
    return lp_sandbox_verdict(number, arguments) == LP_CALL_ALLOWED ? lp_enter_kernel(number, arguments) : -EPERM;
}

/* A mapping that grows keeps its flags. */
void *lp_map_unlocked(size_t size, int protection, int flags) {
    size_t page = lp_page_size();
    void *first = lp_mapped(LP_CALL(mmap, NULL, page, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0));
    if (!first)
        return NULL;
    LP_CALL(munlock, first, page);
    void *whole = lp_mapped(LP_CALL(mremap, first, page, size, MREMAP_MAYMOVE));
    if (!whole)
        LP_CALL(munmap, first, page);
    return whole;
}

void *lp_os_map(size_t size) {
    enum {
        SMALL = 64 * 1024
    };
    void *memory = size > SMALL ? lp_map_unlocked(size, PROT_READ | PROT_WRITE, 0) : NULL;
    return memory ? memory
                  : lp_mapped(LP_CALL(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

static uint64_t nanoseconds_of(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t lp_thread_cpu_time(void) {
    struct timespec time = {0};
    LP_CALL(clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
    return nanoseconds_of(time);
}

uint64_t lp_limit_on(int resource) {
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    LP_CALL(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

/* The id of a thread's CPU clock is made from the thread's own. */
uint32_t lp_thread_id(pthread_t thread) {
    clockid_t clock;
    return thread && lp_libc.pthread_getcpuclockid(thread, &clock) == 0 ? ~(uint32_t)clock >> 3 : 0;
}

size_t lp_copy_full_path(char out[LP_PATH_ROOM], const char *path) {
    long with_nul = path[0] == '/' ? 0 : LP_CALL(getcwd, out, LP_PATH_ROOM / 2);
    size_t prefix = with_nul > 0 ? (size_t)with_nul : 0;
    if (prefix)
        out[prefix - 1] = '/';
    size_t length = strnlen(path, LP_PATH_ROOM / 2);
    memcpy(out + prefix, path, length);
    return prefix + length;
}

uint64_t lp_os_now(void) {
    struct timespec time = {0};
    lp_libc.clock_gettime(CLOCK_MONOTONIC, &time);
    return nanoseconds_of(time);
}

/* The launcher leaves a dead collector as a zombie for a while. */
static bool has_ended(uint32_t pid) {
    char path[sizeof "/proc//stat" + LP_DECIMAL_SIZE], stat[64];
    stpcpy(lp_write_decimal(stpcpy(path, "/proc/"), pid), "/stat");
    lp_read_small_file(path, stat, sizeof stat);
    return strstr(stat, ") Z ") || LP_CALL(kill, pid, 0) == -ESRCH;
}

static LP_OUT_OF_LINE void look_for_emulated_collector(void) {
    uint32_t pid = lp_agent.arena->collector_pid;
    if (pid && lp_agent.image.pid == lp_agent.image.inner_pid && has_ended(pid))
        lp_agent.arena->closed = true;
}

void lp_os_wait(_Atomic uint32_t *word, uint32_t seen) {
    long result = LP_CALL(futex, word, FUTEX_WAIT, seen, (&(struct timespec){.tv_nsec = 100000000}));
    /* Where futex is forbidden, the collector's next visit is worth a short sleep, or failing that a spin. */
    if (result == -EPERM)
        LP_CALL(clock_nanosleep, CLOCK_REALTIME, 0, (&(struct timespec){.tv_nsec = 1000000}));
    if (result == -ETIMEDOUT && lp_agent.is_emulated && lp_agent.arena)
        look_for_emulated_collector();
}

void lp_os_wake(_Atomic uint32_t *word) {
    LP_CALL(futex, word, FUTEX_WAKE, 1);
}

/* futex reads the word before anything else, and nearly every sandbox allows it. */
bool lp_os_can_read(uintptr_t address) {
    enum {
        UNLIKELY_VALUE = 0x5d1c93a7
    };
    long result =
        LP_CALL(futex, address & -sizeof(uint32_t), FUTEX_WAIT_PRIVATE, UNLIKELY_VALUE, &(struct timespec){0});
    return result == -EAGAIN || result == -ETIMEDOUT;
}

bool lp_os_collector_died(const struct lp_arena *arena) {
    return lp_lock_owner_died((const pthread_mutex_t *)arena->collector_lock);
}
