/* A perf event for each CPU, which every new thread and child inherits: so none is missed, however brief. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/linux/perf.h"
#include "base/memory.h"
#include "profiler/collect/switches.h"

/* The kernel lends an unprivileged user 512 KiB for each CPU, from which the samplers take their pages too. */
enum {
    RING_SIZE_MAX = 256 * 1024
};

struct lp_switch_ring {
    int fd;
    struct perf_event_mmap_page *page;
    size_t mapped_size;
    uint16_t next_size; /* of the record that was peeked at */
};

static int open_event(uint32_t pid, uint32_t cpu) {
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .inherit = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .task = 1, /* a thread's last run ends with its exit */
        .sample_id_all = 1,
        .use_clockid = 1,
        .context_switch = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    return (int)syscall(SYS_perf_event_open, &event, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Returns 0 or an errno value. */
static int add_cpu(struct lp_switches *switches, uint32_t pid, uint32_t cpu) {
    int fd = open_event(pid, cpu);
    if (fd < 0)
        return errno == ENODEV ? 0 : errno; /* it is offline */
    size_t page_size = (size_t)getpagesize();
    for (size_t size = RING_SIZE_MAX; size >= page_size; size /= 2) {
        void *page = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (page == MAP_FAILED)
            continue;
        struct lp_switch_ring *ring = LP_NEW(struct lp_switch_ring);
        *ring = (struct lp_switch_ring){fd, page, page_size + size};
        LP_VECTOR_PUSH(&switches->cpus, {ring, cpu});
        return 0;
    }
    close(fd);
    return ENOMEM;
}

struct lp_error *lp_switches_init(struct lp_switches *switches, uint32_t pid) {
    int error = lp_perf_is_safe_to_try() ? 0 : EPERM;
    for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_CONF); cpu < count && !error; cpu++)
        error = add_cpu(switches, pid, (uint32_t)cpu);
    if (!error)
        return NULL;
    lp_switches_deinit(switches);
    return lp_errorf("--switches needs perf events, which cannot be had here (%s); 'limpet doctor' has the cure",
                     strerror(error));
}

void lp_switches_deinit(struct lp_switches *switches) {
    LP_VECTOR_EACH (cpu, &switches->cpus) {
        munmap(cpu->ring->page, cpu->ring->mapped_size);
        close(cpu->ring->fd);
        free(cpu->ring);
    }
    LP_VECTOR_DEINIT(&switches->cpus);
}

/* Records are made of whole words, and wrap round between two of them. */
static void read_word(const struct lp_switch_ring *ring, uint64_t offset, void *ret) {
    const struct perf_event_mmap_page *page = ring->page;
    memcpy(ret, (const char *)page + page->data_offset + (page->data_tail + offset) % page->data_size,
           sizeof(uint64_t));
}

bool lp_switch_ring_peek(struct lp_switch_ring *ring, struct lp_switch *ret) {
    for (struct perf_event_header header;
         ring->page->data_tail != __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
         lp_switch_ring_skip(ring)) {
        read_word(ring, 0, &header);
        ring->next_size = header.size;
        if (header.type != PERF_RECORD_SWITCH && header.type != PERF_RECORD_EXIT && header.type != PERF_RECORD_LOST)
            continue;
        uint32_t ids[2]; /* every record ends with these and the time */
        read_word(ring, header.size - 16U, ids);
        *ret = (struct lp_switch){0, ids[0], ids[1], header.type == PERF_RECORD_LOST ? LP_SWITCH_LOST : LP_SWITCH_OUT};
        read_word(ring, header.size - 8U, &ret->time);
        if (header.type == PERF_RECORD_SWITCH && !(header.misc & PERF_RECORD_MISC_SWITCH_OUT))
            ret->kind = LP_SWITCH_IN;
        else if (header.type == PERF_RECORD_SWITCH && header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
            ret->kind = LP_SWITCH_PREEMPTED;
        return true;
    }
    return false;
}

void lp_switch_ring_skip(struct lp_switch_ring *ring) {
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + ring->next_size, __ATOMIC_RELEASE);
}
