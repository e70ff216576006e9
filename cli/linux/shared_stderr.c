#include "cli/linux/shared_stderr.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/os.h"
#include "base/text.h"
#include "base/units.h"

/* How long a program must have been without it. One that is on its way out does not sleep. */
enum {
    GRACE_ASLEEP = 100 * LP_MILLISECOND,
    GRACE_RUNNING = LP_SECOND
};

enum holding {
    HOLDS_IT,
    HAS_CLOSED_IT,
    UNKNOWN /* it has ended, or may not be looked at */
};

bool lp_stderr_has_reader(void) {
    struct stat status;
    return fstat(STDERR_FILENO, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/* It may have been mounted for another pid namespace, where the program's pid is a stranger's. */
static bool proc_has_our_pids(void) {
    char pid[16] = "";
    return readlink("/proc/self", pid, sizeof pid - 1) > 0 && strtol(pid, NULL, 10) == getpid();
}

void lp_shared_stderr_init(struct lp_shared_stderr *stream, uint32_t program) {
    *stream = (struct lp_shared_stderr){.program = proc_has_our_pids() ? program : 0,
                                        .path_fd = open("/proc/self/fd/2", O_PATH | O_CLOEXEC)};
    fstat(STDERR_FILENO, &stream->identity);
}

void lp_shared_stderr_deinit(struct lp_shared_stderr *stream) {
    if (stream->path_fd >= 0)
        close(stream->path_fd);
}

static enum holding look_at_descriptor(const struct lp_shared_stderr *stream, DIR *folder, const char *name) {
    /* Without AT_STATX_DONT_SYNC, each of the program's files on a network would cost a request. */
    struct statx status;
    if (statx(dirfd(folder), name, AT_STATX_DONT_SYNC, STATX_INO, &status) != 0)
        return errno == ENOENT || errno == ESTALE ? HAS_CLOSED_IT : UNKNOWN;
    bool is_same = status.stx_ino == stream->identity.st_ino &&
                   makedev(status.stx_dev_major, status.stx_dev_minor) == stream->identity.st_dev;
    /* Both ends of a pipe are one file. The link's own mode says which this is. */
    struct stat link;
    bool can_write = is_same && fstatat(dirfd(folder), name, &link, AT_SYMLINK_NOFOLLOW) == 0 && link.st_mode & S_IWUSR;
    return can_write ? HOLDS_IT : HAS_CLOSED_IT;
}

/* It may have the stream under any number. */
static enum holding look_at_thread(const struct lp_shared_stderr *stream, uint32_t tid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/fd", tid);
    DIR *folder = opendir(path);
    if (!folder)
        return UNKNOWN;
    enum holding holding = look_at_descriptor(stream, folder, "2");
    for (const struct dirent *entry; holding == HAS_CLOSED_IT && (entry = readdir(folder));)
        holding = look_at_descriptor(stream, folder, entry->d_name);
    closedir(folder);
    return holding;
}

static uint32_t live_thread(const struct lp_shared_stderr *stream) {
    return stream->program ? lp_proc_live_thread(stream->program) : 0;
}

/* Whether its stderr leads to some other file than /dev/null. One that is read-only or closed on exec is no stderr, and
 * has only been given the free number. */
static bool has_redirected(uint32_t tid) {
    char path[32], text[256];
    lp_proc_read_of(tid, "fdinfo/2", text, sizeof text);
    const char *label = strstr(text, "flags:");
    unsigned long flags = label ? strtoul(label + strlen("flags:"), NULL, 8) : O_RDONLY;
    if ((flags & O_ACCMODE) == O_RDONLY || flags & O_CLOEXEC)
        return false;
    snprintf(path, sizeof path, "/proc/%u/fd/2", tid);
    struct stat status;
    return stat(path, &status) != 0 || !S_ISCHR(status.st_mode) || status.st_rdev != makedev(1, 3);
}

/* Two recordings that share the stream must not keep it for each other. */
static bool is_limpet(uint32_t pid) {
    static const char *const names[] = {"limpet\n", "limpet-collect\n", "lp-monitor\n", NULL};
    char name[32];
    lp_proc_read_of(pid, "comm", name, sizeof name);
    return pid == (uint32_t)getpid() || lp_glob_matches_any(names, name);
}

static bool is_writer(const struct lp_shared_stderr *stream, uint32_t pid) {
    uint32_t tid = lp_proc_live_thread(pid);
    return tid && look_at_thread(stream, tid) == HOLDS_IT && !is_limpet(pid);
}

/* An orphan cannot be traced to the program, so any process that is no older counts. While one holds the stream, its
 * reader sees no end anyway. */
static bool has_other_writer(struct lp_shared_stderr *stream) {
    if (stream->other_writer && is_writer(stream, stream->other_writer))
        return true;
    stream->other_writer = 0;
    struct lp_proc_state program = {0}, other;
    lp_proc_read_state(stream->program, &program);
    lp_proc_ids pids = lp_proc_list(0);
    for (size_t i = 0; i < pids.count && !stream->other_writer; i++) {
        uint32_t pid = pids.items[i];
        if (lp_proc_read_state(pid, &other) && other.start_ticks >= program.start_ticks && is_writer(stream, pid))
            stream->other_writer = pid;
    }
    LP_VECTOR_DEINIT(&pids);
    return stream->other_writer != 0;
}

static void put_in_place(int fd) {
    if (fd < 0)
        return;
    dup2(fd, STDERR_FILENO);
    close(fd);
}

static void release(struct lp_shared_stderr *stream) {
    put_in_place(open("/dev/null", O_WRONLY | O_CLOEXEC));
    stream->is_released = true;
}

void lp_shared_stderr_keep_for_summary(struct lp_shared_stderr *stream) {
    if (stream->is_released)
        return;
    uint32_t tid = live_thread(stream);
    struct lp_proc_state state;
    bool has_given_it_up =
        tid && !has_redirected(tid) && look_at_thread(stream, tid) == HAS_CLOSED_IT && !has_other_writer(stream);
    if (!has_given_it_up || !lp_proc_read_state(tid, &state) || state.is_ending) {
        stream->closed_since = 0;
        return;
    }
    if (!stream->closed_since)
        stream->closed_since = lp_os_now();
    if (lp_os_now() - stream->closed_since >= (state.letter == 'S' ? GRACE_ASLEEP : GRACE_RUNNING))
        release(stream);
}

/* Gives -1 also for a pipe that has lost its reader. */
static int open_again(const struct lp_shared_stderr *stream) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", stream->path_fd);
    struct pollfd opened = {open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), POLLOUT};
    if (opened.fd < 0)
        return -1;
    poll(&opened, 1, 0);
    if (opened.revents & POLLERR) {
        close(opened.fd);
        return -1;
    }
    fcntl(opened.fd, F_SETFL, 0);
    return opened.fd;
}

void lp_shared_stderr_keep_for_warnings(struct lp_shared_stderr *stream) {
    if (stream->is_released || S_ISREG(stream->identity.st_mode))
        return;
    int again = open_again(stream);
    if (again >= 0)
        close(again);
    uint32_t tid = again < 0 ? live_thread(stream) : 0;
    if (!tid || look_at_thread(stream, tid) != HOLDS_IT)
        release(stream);
}

void lp_shared_stderr_reopen(struct lp_shared_stderr *stream) {
    if (!stream->is_released)
        return;
    int fd = open_again(stream);
    put_in_place(fd >= 0 ? fd : open("/dev/tty", O_WRONLY | O_NOCTTY | O_CLOEXEC));
    stream->is_released = false;
}
