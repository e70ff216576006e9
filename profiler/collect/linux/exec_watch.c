#include "profiler/collect/linux/exec_watch.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/linux/perf.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "profiler/collect/station.h"
#include "wire/linux/handshake.h"

enum {
    RING_SIZE = 64 * 1024, /* a program takes about 100 bytes for each library */
    WAKE_UP_SIZE = 4096
};

void lp_exec_watch_init(struct lp_exec_watch *watch) {
    *watch = (struct lp_exec_watch){.poll_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void close_rings(struct lp_exec_watch *watch) {
    LP_VECTOR_EACH (ring, &watch->rings)
        lp_perf_ring_deinit(ring);
    LP_VECTOR_DEINIT(&watch->rings);
}

void lp_exec_watch_deinit(struct lp_exec_watch *watch) {
    close_rings(watch);
    if (watch->poll_fd >= 0)
        close(watch->poll_fd);
    lp_exec_log_deinit(&watch->log);
    lp_map_deinit(&watch->latest_of_pid);
}

void lp_exec_watch_leave(struct lp_exec_watch *watch) {
    LP_VECTOR_EACH (ring, &watch->rings)
        ring->page = NULL;
    close_rings(watch);
}

static bool add_cpu(struct lp_exec_watch *watch, uint32_t pid, uint32_t cpu) {
    struct perf_event_attr event = {.comm = true,
                                    .comm_exec = true,
                                    .task = true,
                                    .mmap = true,
                                    .watermark = true,
                                    .wakeup_watermark = WAKE_UP_SIZE};
    struct lp_perf_ring ring;
    int error = lp_perf_ring_init(&ring, event, pid, cpu, RING_SIZE);
    if (error)
        return error == ENODEV;
    LP_VECTOR_PUSH(&watch->rings, ring);
    return epoll_ctl(watch->poll_fd, EPOLL_CTL_ADD, ring.fd, &(struct epoll_event){EPOLLIN, {.fd = ring.fd}}) == 0;
}

static bool open_rings(struct lp_exec_watch *watch, uint32_t pid) {
    long count = sysconf(_SC_NPROCESSORS_CONF);
    if (lp_os_descriptor_limit() < (uint64_t)count + LP_DESCRIPTORS_FOR_MODULES || !lp_perf_is_safe_to_try())
        return false;
    watch->poll_fd = epoll_create1(EPOLL_CLOEXEC);
    for (long cpu = 0; cpu < count; cpu++)
        if (!add_cpu(watch, pid, (uint32_t)cpu))
            return false;
    return true;
}

static bool map_rings_again(struct lp_exec_watch *watch) {
    bool has_all = true;
    LP_VECTOR_EACH (ring, &watch->rings)
        has_all &= lp_perf_ring_map_again(ring);
    return has_all;
}

void lp_exec_watch_open(struct lp_exec_watch *watch, uint32_t pid) {
    if (watch->log.state == LP_EXECS_NOT_TOLD)
        return;
    bool is_open = watch->log.state == LP_EXECS_NOT_SOUGHT ? open_rings(watch, pid) : map_rings_again(watch);
    watch->log.state = is_open ? LP_EXECS_ALL_SEEN : LP_EXECS_NOT_TOLD;
    if (!is_open)
        close_rings(watch);
}

/* The text that follows a record's fixed fields. */
static void read_text(const struct lp_perf_ring *ring, const struct lp_perf_record *record, size_t offset, char *text,
                      size_t room) {
    size_t size = LP_MIN(record->header.size - offset, room - 1);
    lp_perf_ring_read(ring, offset, text, size);
    text[size] = '\0';
}

static void take_exec(struct lp_exec_watch *watch, const struct lp_perf_ring *ring,
                      const struct lp_perf_record *record) {
    enum {
        NAME_OFFSET = 16
    };
    struct lp_exec exec = {record->pid};
    read_text(ring, record, NAME_OFFSET, exec.name, sizeof exec.name);
    uint64_t previous = lp_map_get(&watch->latest_of_pid, record->pid);
    if (previous)
        watch->log.execs.items[previous - 1].next = watch->log.execs.count;
    LP_VECTOR_PUSH(&watch->log.execs, exec);
    lp_map_put(&watch->latest_of_pid, record->pid, watch->log.execs.count);
}

/* The first file that a new program maps as code is its executable. */
static void take_mapping(struct lp_exec_watch *watch, const struct lp_perf_ring *ring,
                         const struct lp_perf_record *record) {
    enum {
        PATH_OFFSET = 40
    };
    uint64_t place = lp_map_get(&watch->latest_of_pid, record->pid);
    if (!place)
        return;
    struct lp_exec *exec = &watch->log.execs.items[place - 1];
    char path[PATH_MAX];
    read_text(ring, record, PATH_OFFSET, path, sizeof path);
    bool is_file = path[0] == '/' && path[1] != '/';
    if (is_file && !exec->path)
        exec->path = lp_strdup(path);
    exec->has_agent |= strcmp(lp_path_name(path), LP_AGENT_NAME) == 0;
}

static void take_fork(struct lp_exec_watch *watch, const struct lp_perf_ring *ring) {
    struct {
        uint32_t pid, parent_pid;
    } ids;
    lp_perf_ring_read(ring, sizeof(struct perf_event_header), &ids, sizeof ids);
    if (ids.pid == ids.parent_pid || !ids.parent_pid) /* the first is a new thread */
        return;
    lp_map_put(&watch->log.parent_of_pid, ids.pid, ids.parent_pid);
    lp_map_remove(&watch->latest_of_pid, ids.pid);
}

static void take(struct lp_exec_watch *watch, const struct lp_perf_ring *ring, const struct lp_perf_record *record) {
    if (record->header.type == PERF_RECORD_COMM && record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
        take_exec(watch, ring, record);
    else if (record->header.type == PERF_RECORD_MMAP)
        take_mapping(watch, ring, record);
    else if (record->header.type == PERF_RECORD_FORK)
        take_fork(watch, ring);
    else if (record->header.type == PERF_RECORD_LOST)
        watch->log.state = LP_EXECS_PARTLY_LOST;
}

/* The kernel tells of a loss only with the next record that fits, which may never come. */
static bool may_have_overflowed(const struct lp_perf_ring *ring) {
    uint64_t used = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) - ring->page->data_tail;
    return ring->page->data_size - used < 256;
}

/* In order of time, since a process moves between CPUs. What is newer than `limit` may have overtaken a record that
 * is still being written. pre: the lock is held. */
static void read_until(struct lp_exec_watch *watch, uint64_t limit) {
    LP_VECTOR_EACH (ring, &watch->rings)
        if (may_have_overflowed(ring))
            watch->log.state = LP_EXECS_PARTLY_LOST;
    for (;;) {
        struct lp_perf_ring *first = NULL;
        struct lp_perf_record oldest = {.time = limit}, record;
        LP_VECTOR_EACH (ring, &watch->rings) {
            if (lp_perf_ring_peek(ring, &record) && record.time <= oldest.time) {
                first = ring;
                oldest = record;
            }
        }
        if (!first)
            return;
        take(watch, first, &oldest);
        lp_perf_ring_skip(first);
    }
}

void lp_exec_watch_read(struct lp_exec_watch *watch) {
    struct epoll_event events[64];
    pthread_mutex_lock(&watch->lock);
    int count = epoll_wait(watch->poll_fd, events, LP_COUNT(events), 0);
    for (int i = 0; i < count; i++)
        if (events[i].events & EPOLLHUP) /* the last descendant has ended, and it would stay readable */
            epoll_ctl(watch->poll_fd, EPOLL_CTL_DEL, events[i].data.fd, NULL);
    read_until(watch, lp_os_now());
    pthread_mutex_unlock(&watch->lock);
}

struct lp_exec_log lp_exec_watch_finish(struct lp_exec_watch *watch) {
    pthread_mutex_lock(&watch->lock);
    read_until(watch, lp_os_now());
    close_rings(watch);
    struct lp_exec_log log = watch->log;
    watch->log = (struct lp_exec_log){0};
    pthread_mutex_unlock(&watch->lock);
    return log;
}
