#include "profiler/collect/linux/watch.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/linux/proc.h"
#include "base/os.h"
#include "profiler/collect/linux/station_parts.h"

bool lp_watch_init(struct lp_watch *watch) {
    *watch = (struct lp_watch){.poll_fd = epoll_create1(EPOLL_CLOEXEC)};
    pthread_mutex_init(&watch->lock, NULL);
    return watch->poll_fd >= 0;
}

/* The map holds each descriptor plus one. */
static int take_fd(struct lp_watch *watch, uint32_t pid) {
    return (int)lp_map_remove(&watch->fd_of_pid, pid) - 1;
}

void lp_watch_deinit(struct lp_watch *watch) {
    LP_MAP_EACH (entry, &watch->fd_of_pid)
        close((int)entry->value - 1);
    lp_map_deinit(&watch->fd_of_pid);
    LP_VECTOR_DEINIT(&watch->unwatchable);
    LP_VECTOR_DEINIT(&watch->ends);
    pthread_mutex_destroy(&watch->lock);
    if (watch->poll_fd >= 0)
        close(watch->poll_fd);
}

static struct lp_process_end end_with(uint32_t pid, int status) {
    if (WIFSIGNALED(status))
        return (struct lp_process_end){pid, LP_END_SIGNAL, (uint32_t)WTERMSIG(status)};
    return (struct lp_process_end){pid, LP_END_EXIT, (uint32_t)WEXITSTATUS(status)};
}

/* PIDFD_GET_INFO of Linux 6.15, which older headers lack. It answers once the process has been reaped. */
static bool read_reaped_status(int pidfd, int *ret) {
    enum {
        INFO_EXIT = 1 << 3
    };
    struct pidfd_info {
        uint64_t mask, cgroup;
        uint32_t ids[11];
        int32_t status;
    } info = {.mask = INFO_EXIT};
    bool is_known = ioctl(pidfd, _IOWR(0xff, 11, struct pidfd_info), &info) == 0 && info.mask & INFO_EXIT;
    *ret = info.status;
    return is_known;
}

static struct lp_process_end find_status(uint32_t pid, int pidfd) {
    /* /proc shows a status of 0 also where it may not tell. */
    struct lp_proc_state state;
    if (lp_proc_read_state(pid, &state) && state.letter == 'Z' && state.wait_status != 0)
        return end_with(pid, state.wait_status);
    int status;
    return pidfd >= 0 && read_reaped_status(pidfd, &status) ? end_with(pid, status) : (struct lp_process_end){pid};
}

static struct lp_process_end find_end(uint32_t pid, int pidfd) {
    struct lp_cpu_usage usage = lp_os_cpu_usage(pid);
    struct lp_process_end end = find_status(pid, pidfd);
    end.usage = usage;
    return end;
}

/* Takes `fd` if it succeeds. pre: the lock is held. */
static bool watch_fd(struct lp_watch *watch, uint32_t pid, int fd) {
    if (epoll_ctl(watch->poll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.u32 = pid}}) != 0)
        return false;
    lp_map_put(&watch->fd_of_pid, pid, (uint64_t)fd + 1);
    return true;
}

/* pre: the lock is held. */
static void watch_process(struct lp_watch *watch, uint32_t pid) {
    int fd = lp_os_keep_descriptor((int)syscall(SYS_pidfd_open, pid, 0), LP_DESCRIPTORS_FOR_MODULES);
    if (fd < 0 && errno == ESRCH) {
        LP_VECTOR_PUSH(&watch->ends, {pid});
    } else if (fd < 0 || !watch_fd(watch, pid, fd)) {
        LP_VECTOR_PUSH(&watch->unwatchable, pid);
        if (fd >= 0)
            close(fd);
    }
}

void lp_station_watch(struct lp_station *station, uint32_t pid) {
    struct lp_watch *watch = &station->watch;
    pthread_mutex_lock(&watch->lock);
    if (!lp_map_get(&watch->fd_of_pid, pid))
        watch_process(watch, pid);
    pthread_mutex_unlock(&watch->lock);
    lp_station_ring_doorbell(station); /* it may have ended already */
}

void lp_station_watch_launched(struct lp_station *station, uint32_t pid, int fd) {
    struct lp_watch *watch = &station->watch;
    pthread_mutex_lock(&watch->lock);
    if (watch_fd(watch, pid, fd))
        watch->launched_pid = pid;
    else
        watch_process(watch, pid);
    pthread_mutex_unlock(&watch->lock);
}

/* Takes `fd`. pre: the lock is held. */
static void hear_from_launcher(struct lp_watch *watch, uint32_t pid, int fd) {
    struct lp_child_end child;
    watch->launched_pid = 0;
    if (pid && lp_os_read_all(fd, &child, sizeof child) == sizeof child) {
        struct lp_process_end end = end_with(pid, child.wait_status);
        end.usage = child.usage;
        LP_VECTOR_PUSH(&watch->ends, end);
        if (watch_fd(watch, 0, fd))
            return;
    } else if (pid) {
        kill((pid_t)pid, SIGKILL);
        watch_process(watch, pid);
    }
    LP_VECTOR_PUSH(&watch->ends, {0});
    close(fd);
}

static bool has_ended(uint32_t pid) {
    struct lp_proc_state state;
    if (lp_proc_read_state(pid, &state))
        return state.letter == 'Z' && state.thread_count <= 1;
    return kill((pid_t)pid, 0) != 0 && errno == ESRCH;
}

/* pre: the lock is held. */
static void ask_after_unwatchable(struct lp_watch *watch) {
    size_t kept = 0;
    LP_VECTOR_EACH (pid, &watch->unwatchable) {
        if (has_ended(*pid))
            LP_VECTOR_PUSH(&watch->ends, find_end(*pid, -1));
        else
            watch->unwatchable.items[kept++] = *pid;
    }
    watch->unwatchable.count = kept;
}

bool lp_watch_check(struct lp_watch *watch) {
    struct epoll_event events[64];
    int count = epoll_wait(watch->poll_fd, events, LP_COUNT(events), 0);
    pthread_mutex_lock(&watch->lock);
    for (int i = 0; i < count; i++) {
        uint32_t pid = events[i].data.u32;
        int fd = take_fd(watch, pid);
        epoll_ctl(watch->poll_fd, EPOLL_CTL_DEL, fd, NULL);
        if (pid == watch->launched_pid) {
            hear_from_launcher(watch, pid, fd);
        } else {
            LP_VECTOR_PUSH(&watch->ends, find_end(pid, fd));
            close(fd);
        }
    }
    ask_after_unwatchable(watch);
    bool any = watch->ends.count > 0;
    pthread_mutex_unlock(&watch->lock);
    return any;
}

bool lp_station_next_end(struct lp_station *station, struct lp_process_end *ret) {
    struct lp_watch *watch = &station->watch;
    pthread_mutex_lock(&watch->lock);
    bool any = watch->ends_taken < watch->ends.count;
    if (any)
        *ret = watch->ends.items[watch->ends_taken++];
    else
        watch->ends.count = watch->ends_taken = 0;
    pthread_mutex_unlock(&watch->lock);
    return any;
}

uint32_t lp_process_parent(uint32_t pid) {
    struct lp_proc_state state;
    return lp_proc_read_state(pid, &state) ? state.parent_pid : 0;
}

struct lp_resident_size lp_process_resident_size(uint32_t pid) {
    static const char *const names[] = {"VmRSS", "VmHWM", "RssAnon", "RssFile", "RssShmem", "VmLck", "VmStk", NULL};
    uint64_t sizes[LP_COUNT(names)] = {0};
    lp_proc_status_fields(pid, names, sizes);
    if (!sizes[0]) /* a main thread that has ended shows no memory */
        lp_proc_status_fields(lp_proc_live_thread(pid), names, sizes);
    for (size_t i = 0; i < LP_COUNT(sizes); i++)
        sizes[i] *= 1024;
    return (struct lp_resident_size){
        .now = sizes[0],
        .peak = sizes[1],
        .parts = {
            .anonymous = sizes[2], .file = sizes[3], .shared = sizes[4], .locked = sizes[5], .main_stack = sizes[6]}};
}
