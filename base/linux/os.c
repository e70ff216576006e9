#include "base/os.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/memory.h"
#include "base/units.h"

char **lp_os_start(char **argv) {
    return argv;
}

bool lp_os_reader_has_left(FILE *stream) {
    (void)stream;
    return false;
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * LP_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t lp_os_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t lp_os_calendar_time(void) {
    return read_clock(CLOCK_REALTIME);
}

uint64_t lp_os_tick(void) {
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}

struct lp_cpu_usage lp_os_cpu_usage(uint32_t pid) {
    /* A process has three clocks, with neighbouring ids. Two count ticks, which give the kernel's share of the third.
     */
    enum {
        ALL_TICKS,
        USER_TICKS,
        EXACT
    };
    clockid_t first = (clockid_t)(~pid << 3);
    uint64_t user = read_clock(first + USER_TICKS), all = read_clock(first + ALL_TICKS),
             total = read_clock(first + EXACT);
    return (struct lp_cpu_usage){total,
                                 all > user ? (uint64_t)((double)total * (double)(all - user) / (double)all) : 0};
}

void lp_os_sleep(uint64_t nanoseconds) {
    struct timespec left = {(time_t)(nanoseconds / LP_SECOND), (long)(nanoseconds % LP_SECOND)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

int lp_os_write_all(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

size_t lp_os_read_all(int fd, void *bytes, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t got = read(fd, (char *)bytes + done, size - done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

size_t lp_os_read_at(int fd, void *bytes, size_t size, uint64_t offset) {
    ssize_t got = TEMP_FAILURE_RETRY(pread(fd, bytes, size, (off_t)offset));
    return got > 0 ? (size_t)got : 0;
}

void lp_os_lower_priority(void) {
    id_t thread = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + 10);
}

unsigned lp_os_terminal_width(FILE *stream) {
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

bool lp_os_is_same_file(const char *path, const char *other_path) {
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

char *lp_os_parent_name(void) {
    char name[32];
    lp_proc_read_of((uint32_t)getppid(), "comm", name, sizeof name);
    return lp_memdup(name, strcspn(name, "\n"));
}

char *lp_os_own_path(void) {
    char *path = realpath("/proc/self/exe", NULL);
    return path ? path : realpath((const char *)getauxval(AT_EXECFN), NULL);
}

char *lp_os_real_path(const char *path) {
    return realpath(path, NULL);
}

uint64_t lp_os_descriptor_limit(void) {
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_max;
}

void lp_os_raise_descriptor_limit(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

uint64_t lp_os_file_identity(int fd) {
    struct stat status = {0};
    fstat(fd, &status);
    return status.st_ino ^ status.st_dev << 40;
}
